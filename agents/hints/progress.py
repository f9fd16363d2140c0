"""Searches the column-to-column moves for a way to progress, to tell whether a game is over."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.hashing import hash_after, position_hash
from ft_gym.rules.moves import (
    DRAW,
    MAX_MOVES,
    Moves,
    apply_move,
    automatic_move,
    is_progress,
    list_moves,
)
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state
from ft_gym.search.heuristic import score

MAX_SEARCH_POSITIONS = 50_000
BRIEF_SEARCH_POSITIONS = 200  # settles nearly every position of real games

_NO_NODE, _OUT_OF_ROOM = -1, -2
_QUEUES = 1024  # one for each score; scores beyond them share the first or the last


class _Search(NamedTuple):
    """The positions found, a node each. Those still to expand wait in first-in-first-out queues."""

    states: State
    parents: NDArray[np.int32]
    moves: Moves  # the move that led to each node
    behind: NDArray[np.int32]  # the next node in the same queue
    heads: NDArray[np.int32]
    tails: NDArray[np.int32]
    seen: NDArray[np.uint64]  # an open-addressed set of hashes
    options: Moves


@inlined
def _is_new(seen: NDArray[np.uint64], key: np.uint64) -> bool:
    """Add a hash to the set, and say whether it was missing."""
    last = len(seen) - 1
    key |= np.uint64(1)
    slot = np.int64(key >> np.uint64(32)) & last
    while seen[slot] and seen[slot] != key:
        slot = (slot + 1) & last
    missing = seen[slot] == 0
    seen[slot] = key
    return bool(missing)


@inlined
def _enqueue(search: _Search, node: int, queue: int) -> None:
    if search.heads[queue] == _NO_NODE:
        search.heads[queue] = node
    else:
        search.behind[search.tails[queue]] = node
    search.tails[queue], search.behind[node] = node, _NO_NODE


@kernel
def _find_progress(search: _Search, visited: NDArray[np.uint64], breadth_first: bool) -> int:
    """Search from node 0. Returns the node that progress leads to, or why there is none."""
    for key in visited:
        _is_new(search.seen, key)
    _is_new(search.seen, position_hash(search.states[0]))
    _enqueue(search, 0, 0)
    size, lowest = 1, 0
    while lowest < _QUEUES:
        node = int(search.heads[lowest])
        if node == _NO_NODE:
            lowest += 1
            continue
        search.heads[lowest] = search.behind[node]
        state = search.states[node]
        key = position_hash(state)
        for index in range(list_moves(state, search.options)):
            move = int(search.options[index])
            if is_progress(move) or _is_new(search.seen, hash_after(state, key, move)):
                if size == len(search.states):
                    return _OUT_OF_ROOM
                later = search.states[size]
                copy_state(state, later)
                apply_move(later, move)
                search.parents[size], search.moves[size] = node, move
                if is_progress(move) or automatic_move(later):
                    return size
                queue = 0 if breadth_first else min(max(score(later), 0), _QUEUES - 1)
                _enqueue(search, size, queue)
                size, lowest = size + 1, min(lowest, queue)
    return _NO_NODE


def way_to_progress(
    state: State,
    visited: Collection[int] = (),
    *,
    shortest: bool = False,
    positions: int = MAX_SEARCH_POSITIONS,
) -> list[int] | None:
    """Find moves that end in progress, or in a position from which a card goes home by itself.

    Args:
        state: Where to start.
        visited: The hashes of positions to avoid.
        shortest: Search breadth first, and not the best positions first.
        positions: The most positions to look at.

    Returns:
        The moves; none if there is no way; or `None` if the positions ran out first.
    """
    if state[STOCK_SIZE]:
        return [DRAW]
    # Setting up a long search costs more than the whole of a brief one.
    for room in sorted({min(BRIEF_SEARCH_POSITIONS, positions), positions}):
        search = _Search(
            np.empty((room, STATE_SIZE), np.int8),
            np.empty(room, np.int32),
            np.empty(room, np.int16),
            np.empty(room, np.int32),
            np.full(_QUEUES, _NO_NODE, np.int32),
            np.empty(_QUEUES, np.int32),
            np.zeros(2 << (room + len(visited)).bit_length(), np.uint64),
            np.empty(MAX_MOVES, np.int16),
        )
        search.states[0] = state
        node = _find_progress(search, np.array(list(visited), np.uint64), shortest)
        if node != _OUT_OF_ROOM:
            line = []
            while node > 0:
                line.append(int(search.moves[node]))
                node = int(search.parents[node])
            return line[::-1]
    return None
