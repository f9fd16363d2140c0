"""Marks a table down for resembling others, or the beam would fill with variations of one idea."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined
from ft_gym.search.tables import Table, waste_key
from ft_gym.solver.macros.value import STEPS

# In log odds, the cost of each doubling of the tables with the same buried cards, of those with the
# same old waste, and of those with the same buried cards and the same whole waste.
_COSTS = (0.3, 0.6, 0.6)
_RECENT = 6  # the waste's top cards, which are not yet old
_COUNT_BITS = 12
_MOST = (1 << _COUNT_BITS) - 1
_TAG = (1 << 32) - 1 - _MOST


class Crowds(NamedTuple):
    """How many tables of each kind have been rated since the last draw.

    Attributes:
        counts: A hash table. Each entry holds some bits of a kind's hash and its count, and gives
            way to the next kind that lands on it.
        costs: For each of the three ways to be alike, what each count costs, in `STEPS`.
    """

    counts: NDArray[np.uint32]
    costs: NDArray[np.int32]


def new_crowds(slots: int) -> Crowds:
    """Crowds with so many slots, which must be a power of two."""
    costs = STEPS * np.outer(_COSTS, np.log2(1 + np.arange(_MOST)))
    return Crowds(np.zeros(slots, np.uint32), costs.round().astype(np.int32))


@inlined
def _count(counts: NDArray[np.uint32], kind: np.uint64) -> int:
    """Count one more of a kind, and return how many came before it."""
    slot, tag = np.int64(kind >> np.uint64(32)) & len(counts) - 1, np.int64(kind) & _TAG
    before = int(np.int64(counts[slot]) - tag)
    before = min(before, _MOST - 1) if 0 <= before <= _MOST else 0
    counts[slot] = tag + before + 1
    return before


@inlined
def join_crowds(crowds: Crowds, table: Table, buried: np.uint64) -> int:
    """Count a table whose buried cards have the hash `buried`, and return what that costs it."""
    old, size = table["waste_key"], int(table["waste_size"])
    for index in range(max(size - _RECENT, 0), size):
        old -= waste_key(index, table["waste"][index])
    cost = crowds.costs[0, _count(crowds.counts, buried)]
    cost += crowds.costs[1, _count(crowds.counts, old)]
    return cost + crowds.costs[2, _count(crowds.counts, buried + table["waste_key"])]
