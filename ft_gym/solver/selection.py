"""Chooses which positions of one layer of the beam go on to the next.

A *ticket* is an integer that sorts best first, and holds its node in the low `NODE_BITS`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.hashing import mix, random_bits
from ft_gym.rules.state import FOUNDATIONS, TALON, WASTE_SIZE, State
from ft_gym.search.move_ordering import HASH_MULTIPLIER, buried_hash
from ft_gym.search.tree import MAX_NODES
from ft_gym.solver.seen import Table, slot_of
from ft_gym.solver.sorting import Tickets

NODE_BITS = MAX_NODES.bit_length() - 1

_STEPS = 1 << 12  # for each unit of value
_SIBLINGS = 0.4  # the cost of each doubling of those that differ only in their top runs
_NOISE = 0.1  # so that runs of one width differ


class Crowds(NamedTuple):
    """How many positions of each kind have been ranked so far, by the kind's hash."""

    keys: Table
    sizes: NDArray[np.int32]
    stream: np.uint64


@inlined
def node_of(ticket: int) -> int:
    """The node that a ticket is for."""
    return ticket & MAX_NODES - 1


@inlined
def _cost(value: float) -> int:
    return int(value * _STEPS) * MAX_NODES


@kernel
def issue_tickets(values: NDArray[np.float32], tickets: Tickets) -> None:
    """Write a ticket for each of the first `len(tickets)` nodes, by its value alone."""
    for node in range(len(tickets)):
        tickets[node] = _cost(-float(values[node])) + node


@inlined
def _with_waste(state: State, key: np.uint64) -> np.uint64:
    for offset in range(FOUNDATIONS, FOUNDATIONS + 8):
        key = key * HASH_MULTIPLIER + np.uint64(state[offset])
    for index in range(state[WASTE_SIZE]):
        key = key * HASH_MULTIPLIER + np.uint64(state[TALON + index])
    return key


@inlined
def _join(crowds: Crowds, key: np.uint64) -> float:
    """Count one more of a kind, and return the logarithm of their number."""
    key = mix(key) | np.uint64(1)
    slot = slot_of(crowds.keys, key)
    while crowds.keys[slot] != 0 and crowds.keys[slot] != key:
        slot = slot + 1 if slot + 1 < len(crowds.keys) else 0
    crowds.sizes[slot] = crowds.sizes[slot] + 1 if crowds.keys[slot] else 1
    crowds.keys[slot] = key
    return float(np.log2(crowds.sizes[slot]))


@kernel
def spread(states: State, crowds: Crowds, tickets: Tickets) -> None:
    """Mark down positions that resemble better ones, or the beam would fill with one idea.

    `tickets` are sorted, and `crowds` has two slots for each.
    """
    for index in range(len(tickets)):
        state = states[node_of(tickets[index])]
        buried = buried_hash(state)
        penalty = _SIBLINGS * _join(crowds, _with_waste(state, buried))
        luck = float(random_bits(crowds.stream ^ buried, 0) >> np.uint64(40)) / 2**24
        tickets[index] += _cost(penalty + _NOISE * luck)
