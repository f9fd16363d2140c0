"""Works out from a caller's recent moves which plan it is following.

Nothing is remembered between calls, but a plan is a pure function of its position. So the plan that
the caller was given after its last progress can be made again. While its moves are those of that
plan, the advice is the rest of it, which reaches progress and repeats no position. Any other move
is a *stray*, after which a new plan is made. That one is free to go back.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.planner.plans import LONGEST_STRETCH, PlanSearch, make_plan
from agents.planner.progress import MAX_RECENT
from ft_gym._errors import InputError, quote
from ft_gym._jit import inlined, kernel
from ft_gym.rules.facts import Output, emit, error
from ft_gym.rules.hashing import hash_after, position_hash
from ft_gym.rules.moves import (
    LEGAL,
    Moves,
    apply_move,
    broken_rule,
    builds_on,
    count_of,
    is_progress,
    make_move,
    moved_card,
    run_length,
    source_of,
    target_of,
)
from ft_gym.rules.notation import parse_move
from ft_gym.rules.state import COLUMNS, DEPTH, STATE_SIZE, State, column_top, copy_state, height
from ft_gym.solver.seen import HashSet

_IS_PROGRESS = error(
    "recent_is_progress",
    "`recent` has only the column-to-column moves since the last progress, "
    "and {move:move} is progress.",
)
_IMPOSSIBLE = error(
    "recent_is_impossible", "The `recent` move {move:move} cannot have led to this position."
)


class Past(NamedTuple):
    """Where a caller has been since its last progress.

    Attributes:
        start: The position before its recent moves.
        hashes: That of the position before each of them.
        now: Room for a position on the way.
    """

    start: State
    hashes: HashSet
    now: State


def new_past() -> Past:
    """Room for `MAX_RECENT` moves."""
    start, now = np.zeros(STATE_SIZE, np.int8), np.zeros(STATE_SIZE, np.int8)
    return Past(start, np.zeros(MAX_RECENT, np.uint64), now)


@kernel
def first_recent(line: Moves) -> int:
    """Where the recent moves of a game's line begin: where the planner would last have searched."""
    start = len(line)
    while start and not is_progress(line[start - 1]):
        start -= 1
    return len(line) - (len(line) - start) % LONGEST_STRETCH


def since_progress(line: Sequence[str]) -> Sequence[str]:
    """The recent moves of a game's line."""
    return line[first_recent(np.array([parse_move(move) for move in line], np.int16)) :]


def read_recent(recent: Sequence[str]) -> Moves:
    """A caller's recent moves, from a list or from one text."""
    if isinstance(recent, str):
        recent = recent.replace(",", " ").split()
    if not isinstance(recent, list | tuple) or len(recent) > MAX_RECENT:
        raise InputError(f"`recent` is a list of at most {MAX_RECENT} moves, not {quote(recent)}.")
    return np.array([parse_move(move) for move in recent], np.int16)


@inlined
def _take_back(state: State, move: int) -> bool:
    """Go back to where a column-to-column move was made from, if it can have been."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if max(source, target) >= state[COLUMNS] or source == target:
        return False
    if count > run_length(state, target):
        return False
    back = make_move(target, source, count)
    built = builds_on(state, moved_card(state, back), column_top(state, source))
    if height(state, source) >= state[DEPTH] and not built:
        return False
    apply_move(state, back)
    return broken_rule(state, move) == LEGAL


@kernel
def rewind(output: Output, past: Past, state: State, recent: Moves) -> bool:
    """Fill in `past`, or say why the `recent` moves cannot have led to `state`."""
    copy_state(state, past.start)
    for index in range(len(recent) - 1, -1, -1):
        move = recent[index]
        if is_progress(move) or not _take_back(past.start, move):
            emit(output, _IS_PROGRESS if is_progress(move) else _IMPOSSIBLE, move)
            return False
        past.hashes[index] = position_hash(past.start)
    return True


@kernel
def moves_taken_back(visited: HashSet, state: State, move: int) -> int:
    """How many moves ago the caller was in the position that a legal move leads to, or 0."""
    if not is_progress(move):
        key = hash_after(state, position_hash(state), move)
        for ago in range(1, len(visited) + 1):
            if visited[-ago] == key:
                return ago
    return 0


@inlined
def retrace(planner: PlanSearch, past: Past, recent: Moves, plan: Moves) -> tuple[int, int]:
    """Write the plan that the caller is following.

    Returns:
        How many of its moves have been made, which is 0 if it follows none, and its outcome.
    """
    copy_state(past.start, past.now)
    first = len(recent) - len(recent) % LONGEST_STRETCH  # there the planner starts afresh anyway
    made = outcome = 0
    for index in range(len(recent)):
        if index >= first:
            if not made:
                outcome = make_plan(planner, past.now, plan)
            made = made + 1 if plan[made] == recent[index] else 0
        apply_move(past.now, recent[index])
    return made, outcome
