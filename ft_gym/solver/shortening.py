"""Takes the detours out of a winning line.

The kernels work on a line's *choices*: its moves without those that the position's own
`auto_home` makes. Each change is checked by playing it, so the result is legal under the
position's rules, whatever they are.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    DRAW,
    LEGAL,
    MAX_MOVES,
    NO_MOVE,
    WASTE,
    Moves,
    apply_move,
    automatic_move,
    broken_rule,
    count_of,
    list_moves,
    make_move,
    play,
    source_of,
    target_of,
)
from ft_gym.rules.state import STATE_SIZE, State, copy_state, height, is_won
from ft_gym.rules.variants import MAX_RANKS

# Rows of scratch space: the position reached, the line's own future, and a changed future.
_NOW, _ORIGINAL, _TRIAL = range(3)
_FURTHEST_PAIR = 200  # moves between two that may be joined
_MOST_PASSES = 6


def shorten(start: State, line: Moves) -> Moves:
    """A line that also wins from `start`, sooner if it can. Both spell out automatic moves."""
    scratch, moves = np.empty((3, STATE_SIZE), np.int8), np.empty(MAX_MOVES, np.int16)
    choices = line.copy()
    choices = choices[: _drop_automatic(start.copy(), choices)]
    for _ in range(_MOST_PASSES):
        before = len(choices)
        keys = np.empty(before, np.uint64)
        _hash_along(start.copy(), choices, keys)
        order, shorter = np.argsort(keys, kind="stable"), np.empty_like(choices)
        scratch[_NOW] = start
        if size := _take_shortcuts(scratch, keys[order], order, moves, shorter):
            choices = shorter[:size]
        scratch[_NOW] = start
        _join_moves(scratch, choices)
        choices = choices[choices != NO_MOVE]
        if len(choices) == before:
            break
    spelled = np.empty(len(choices) + 8 * MAX_RANKS, np.int16)
    return spelled[: _add_automatic(start.copy(), choices, spelled)]


@kernel
def _drop_automatic(state: State, line: Moves) -> int:
    size = 0
    for move in line:
        if automatic_move(state) == NO_MOVE:
            line[size] = move
            size += 1
        apply_move(state, move)
    return size


@kernel
def _add_automatic(state: State, choices: Moves, line: Moves) -> int:
    size = 0
    for choice in choices:
        move = int(choice)
        while move != NO_MOVE:
            apply_move(state, move)
            line[size] = move
            size += 1
            move = automatic_move(state)
    return size


@kernel
def _hash_along(state: State, choices: Moves, keys: NDArray[np.uint64]) -> None:
    for index in range(len(choices)):
        play(state, choices[index])
        keys[index] = position_hash(state)


@inlined
def _last_visit(keys: NDArray[np.uint64], order: NDArray[np.intp], key: np.uint64) -> int:
    """The last choice that led to `key`, or -1. `keys` are sorted, and `order` says from where."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] <= key:
            low = middle + 1
        else:
            high = middle
    return int(order[low - 1]) if low and keys[low - 1] == key else -1


@kernel
def _take_shortcuts(
    scratch: State, keys: NDArray[np.uint64], order: NDArray[np.intp], moves: Moves, shorter: Moves
) -> int:
    """Always make the move that lands furthest along the line, in any order of the columns.

    Returns the new length, or 0 if the way is lost, as it can be where that order matters.
    """
    state, trial, size, reached = scratch[_NOW], scratch[_TRIAL], 0, -1
    while not is_won(state):
        chosen = NO_MOVE
        for index in range(list_moves(state, moves)):
            copy_state(state, trial)
            play(trial, moves[index])
            visit = _last_visit(keys, order, position_hash(trial))
            if visit > reached:
                chosen, reached = int(moves[index]), visit
        if chosen == NO_MOVE:
            return 0
        play(state, chosen)
        shorter[size] = chosen
        size += 1
    return size


@kernel
def _next_move_of(state: State, choices: Moves, first: int) -> int:
    """The next choice that lifts the cards moved by `first`, or 0. Plays `state` through it."""
    column = target_of(choices[first])
    beneath = height(state, column)
    for index in range(first, min(len(choices), first + _FURTHEST_PAIR)):
        move = int(choices[index])
        if move != NO_MOVE:
            play(state, move)
            if height(state, column) <= beneath:
                same = source_of(move) == column and count_of(move) == count_of(choices[first])
                return index if same else 0
    return 0


@kernel
def _leads_to(trial: State, choices: Moves, goal: State) -> bool:
    for move in choices:
        if move != NO_MOVE:
            if broken_rule(trial, move) != LEGAL:
                return False
            play(trial, move)
    differences = 0
    for offset in range(STATE_SIZE):
        differences += int(trial[offset] != goal[offset])
    return differences == 0


@kernel
def _join_pair(scratch: State, choices: Moves) -> bool:
    """Replace the first and last choices by one move, made early or late, if that works."""
    first, last = int(choices[0]), int(choices[-1])
    direct = make_move(source_of(first), target_of(last), count_of(first))
    if source_of(first) == target_of(last):
        direct = NO_MOVE
    for early, late in ((direct, NO_MOVE), (NO_MOVE, direct)):
        choices[0], choices[-1] = early, late
        copy_state(scratch[_NOW], scratch[_TRIAL])
        if _leads_to(scratch[_TRIAL], choices, scratch[_ORIGINAL]):
            return True
    choices[0], choices[-1] = first, last
    return False


@kernel
def _join_moves(scratch: State, choices: Moves) -> None:
    """Move cards straight to where they go next. Choices that are dropped become `NO_MOVE`."""
    for index in range(len(choices)):
        move = int(choices[index])
        if move != NO_MOVE and move != DRAW and target_of(move) < WASTE:
            copy_state(scratch[_NOW], scratch[_ORIGINAL])
            last = _next_move_of(scratch[_ORIGINAL], choices, index)
            if last:
                _join_pair(scratch, choices[index : last + 1])
        if choices[index] != NO_MOVE:
            play(scratch[_NOW], choices[index])
