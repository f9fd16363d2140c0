"""Takes the detours out of a winning line.

The kernels work on a line's *choices*: its moves without those that the position's own
`auto_home` makes. Each change is checked by playing it, so the result is legal under the
position's rules, whatever they are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel, outlined
from ft_gym.rules.cards import FOUNDATION_COUNT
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
from ft_gym.rules.replaying import play_and_spell, plays_to_a_win
from ft_gym.rules.state import STATE_SIZE, State, copy_state, height, is_won
from ft_gym.rules.variants import MAX_RANKS
from ft_gym.solver.seen import find_slot

# Rows of scratch space: the position reached, the line's own future, and a changed future.
_NOW, _ORIGINAL, _TRIAL = range(3)
_FURTHEST_PAIR = 200  # moves between two that may be joined
_MOST_PASSES = 6


class Shortener(NamedTuple):
    """The working memory for lines of up to some length.

    Attributes:
        scratch: Three positions.
        moves: Room to list a position's moves.
        choices: The choices of the line so far.
        shorter: Room for a shorter line.
        keys: A hash table of the positions along the line.
        visits: For each of those, the last choice that leads to it.
    """

    scratch: State
    moves: Moves
    choices: Moves
    shorter: Moves
    keys: NDArray[np.uint64]
    visits: NDArray[np.int32]


def new_shortener(length: int) -> Shortener:
    """The memory for lines of up to `length` moves."""
    return Shortener(
        np.zeros((3, STATE_SIZE), np.int8),
        np.zeros(MAX_MOVES, np.int16),
        np.zeros(length, np.int16),
        np.zeros(length + FOUNDATION_COUNT * MAX_RANKS, np.int16),
        np.zeros(2 * length + 1, np.uint64),
        np.zeros(2 * length + 1, np.int32),
    )


@kernel
def _drop_automatic(state: State, line: Moves, choices: Moves) -> int:
    size = 0
    for move in line:
        if automatic_move(state) == NO_MOVE:
            choices[size] = move
            size += 1
        apply_move(state, move)
    return size


@outlined
def _take_shortcuts(shortener: Shortener, choices: Moves) -> int:
    """Always make the move that lands furthest along the line, in any order of the columns.

    Returns the length of `shorter`, or 0 if the way is lost, as it can be where that order matters.
    """
    scratch, moves, _, shorter, keys, visits = shortener
    keys = keys[: 2 * len(choices) + 1]
    keys[:] = 0
    copy_state(scratch[_NOW], scratch[_ORIGINAL])
    for index in range(len(choices)):
        play(scratch[_ORIGINAL], choices[index])
        key = position_hash(scratch[_ORIGINAL])
        slot = find_slot(keys, key)
        keys[slot], visits[slot] = key, index
    state, trial, size, reached = scratch[_NOW], scratch[_TRIAL], 0, -1
    while not is_won(state):
        chosen = NO_MOVE
        for index in range(list_moves(state, moves)):
            copy_state(state, trial)
            play(trial, moves[index])
            slot = find_slot(keys, position_hash(trial))
            if keys[slot] and visits[slot] > reached:
                chosen, reached = int(moves[index]), int(visits[slot])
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


@outlined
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


@outlined
def shorten_win(shortener: Shortener, start: State, line: Moves, length: int) -> int:
    """Replace the first `length` moves of `line` by a win that is no longer.

    Returns:
        Its length, or -1 if those moves do not win. Both lines spell out their automatic moves.
    """
    now, choices, shorter = shortener.scratch[_NOW], shortener.choices, shortener.shorter
    copy_state(start, now)
    if not plays_to_a_win(now, line[:length]):
        return -1
    copy_state(start, now)
    size = _drop_automatic(now, line[:length], choices)
    for _ in range(_MOST_PASSES):
        copy_state(start, now)
        before, direct = size, _take_shortcuts(shortener, choices[:size])
        joined, size = shorter[:direct] if direct else choices[:size], 0
        copy_state(start, now)
        _join_moves(shortener.scratch, joined)
        for move in joined:
            choices[size] = move
            size += move != NO_MOVE
        if size == before:
            break
    copy_state(start, now)
    spelled = 0
    for choice in choices[:size]:
        spelled = play_and_spell(now, choice, shorter, spelled)
    copy_state(start, now)
    if spelled >= length or not plays_to_a_win(now, shorter[:spelled]):
        return length
    for index in range(spelled):
        line[index] = shorter[index]
    return spelled


def shorten(start: State, line: Moves) -> Moves:
    """A line that also wins from `start`, sooner if it can. Both spell out automatic moves."""
    line = line.copy()
    return line[: shorten_win(new_shortener(len(line)), start, line, len(line))]
