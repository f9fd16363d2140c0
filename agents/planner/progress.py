"""Searches the column-to-column moves for a way to progress, to tell whether a game is over.

Progress is a draw, a card leaving the waste or a card going home. It can never be taken back.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import outlined
from ft_gym.envs.threads import per_thread
from ft_gym.rules.hashing import hash_after, position_hash
from ft_gym.rules.moves import (
    DRAW,
    MAX_MOVES,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    is_progress,
    list_moves,
)
from ft_gym.rules.replaying import play_and_spell
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, TALON_SLOTS, State, copy_state
from ft_gym.search.heuristic import score
from ft_gym.search.tree import Queue, pop, push
from ft_gym.solver.seen import HashSet, remember

MAX_SEARCH_POSITIONS = 50_000
BRIEF_SEARCH_POSITIONS = 200  # settles nearly every position of real games
MAX_RECENT = 1000
"""The most moves since the last progress that a caller may send."""
NO_WAY, OUT_OF_ROOM = 0, -1
"""What `way_to_progress` answers in place of the length of a way."""


class ProgressSearch(NamedTuple):
    """The positions found, a node each. Those still to expand wait in the queue."""

    states: State
    parents: NDArray[np.int32]
    moves: Moves  # the move that led to each node
    queue: Queue
    seen: HashSet
    options: Moves


@per_thread
def progress_search() -> ProgressSearch:
    """The calling thread's working memory. It is large, but little of it is ever touched."""
    return ProgressSearch(
        np.zeros((MAX_SEARCH_POSITIONS, STATE_SIZE), np.int8),
        np.zeros(MAX_SEARCH_POSITIONS, np.int32),
        np.zeros(MAX_SEARCH_POSITIONS, np.int16),
        np.zeros(1 + MAX_SEARCH_POSITIONS, np.int64),
        np.zeros(2 * (MAX_SEARCH_POSITIONS + MAX_RECENT), np.uint64),
        np.zeros(MAX_MOVES, np.int16),
    )


@outlined
def _find_progress(search: ProgressSearch, room: int, visited: HashSet, breadth_first: bool) -> int:
    """Search from node 0. Returns the node that progress leads to, or why there is none."""
    seen = search.seen[: 2 * (room + len(visited))]
    seen[:], search.queue[0], size = 0, 0, 1
    for key in visited:
        remember(seen, key)
    remember(seen, position_hash(search.states[0]))
    push(search.queue, 0, 0.0)
    while search.queue[0]:
        node, _ = pop(search.queue)
        state = search.states[node]
        key = position_hash(state)
        for index in range(list_moves(state, search.options)):
            move = int(search.options[index])
            if is_progress(move) or remember(seen, hash_after(state, key, move)):
                if size == room:
                    return OUT_OF_ROOM
                later = search.states[size]
                copy_state(state, later)
                apply_move(later, move)
                search.parents[size], search.moves[size] = node, move
                if is_progress(move) or automatic_move(later):
                    return size
                push(search.queue, size, 0.0 if breadth_first else -1.0 * score(later))
                size += 1
    return NO_WAY


@outlined
def way_to_progress(
    search: ProgressSearch, state: State, visited: HashSet, shortest: bool, room: int, line: Moves
) -> int:
    """Write moves that end in progress, automatic ones included, and then `NO_MOVE`.

    Args:
        search: Working memory.
        state: Where to start.
        visited: The hashes of up to `MAX_RECENT` positions to avoid.
        shortest: Search breadth first, and not the best positions first.
        room: The most positions to look at.
        line: Takes the moves.

    Returns:
        How many moves there are; `NO_WAY`; or `OUT_OF_ROOM` if the positions ran out first.
    """
    line[0], line[1] = DRAW if state[STOCK_SIZE] else NO_MOVE, NO_MOVE
    if state[STOCK_SIZE]:
        return 1
    copy_state(state, search.states[0])
    last = OUT_OF_ROOM
    # Clearing a large table outlasts a brief search.
    for positions in (BRIEF_SEARCH_POSITIONS, room):
        if last == OUT_OF_ROOM:
            last = _find_progress(search, positions, visited, shortest)
    node, length = last, 0
    while node > 0:
        node, length = search.parents[node], length + 1
    if last <= 0 or length + TALON_SLOTS >= len(line):
        return min(last, NO_WAY) if last <= 0 else OUT_OF_ROOM
    node = last
    for index in range(length - 1, -1, -1):
        line[index], node = search.moves[node], search.parents[node]
    length = play_and_spell(search.states[last], NO_MOVE, line, length)
    line[length] = NO_MOVE
    return length
