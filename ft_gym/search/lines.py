"""Turns the search's moves into a line that is legal under a game's own rules."""

from collections.abc import Iterable

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.rules.moves import (
    NO_MOVE,
    OVER_CAPACITY,
    Moves,
    apply_move,
    automatic_move,
    broken_rule,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import AUTO_HOME, COLUMNS, SAFE, State, height

# Room that one move of the search can need: a whole run in single cards, then every card going
# home, and the stack of pieces still to move.
MOVE_ROOM = 256
_WHOLE_COLUMN = 0  # as a count


@inlined
def _spell_automatic(state: State, line: Moves, length: int) -> int:
    while True:
        move = automatic_move(state)
        if move == NO_MOVE:
            return length
        apply_move(state, move)
        line[length] = move
        length += 1


@inlined
def _spare_column(state: State, target: int) -> int:
    for column in range(state[COLUMNS]):
        if column != target and height(state, column) == 0:
            return column
    return -1


@kernel
def spell_move(state: State, move: int, line: Moves, length: int) -> int:
    """Make a move of the search in a game's state, append what it takes, and return the length.

    A run over the capacity parks its upper half in an empty column. The safe cards that the search
    sent home follow. `NO_MOVE` spells only those, as at a root. `line` needs `MOVE_ROOM` to spare.
    """
    top = bottom = len(line)  # pieces wait at the far end of `line`
    if move != NO_MOVE:
        top -= 1
        line[top] = move
    while top < bottom:
        source, target = source_of(line[top]), target_of(line[top])
        count = count_of(line[top]) or height(state, source)
        piece = make_move(source, target, count)
        top += 1
        if count > 1 and broken_rule(state, piece) == OVER_CAPACITY:
            spare = _spare_column(state, target)
            top -= 3
            line[top] = make_move(source, spare, count // 2)
            line[top + 1] = make_move(source, target, count - count // 2)
            line[top + 2] = make_move(spare, target, _WHOLE_COLUMN)
        elif count:  # none, if a parked piece has gone home by itself
            apply_move(state, piece)
            line[length] = piece
            length = _spell_automatic(state, line, length + 1)
    mode = state[AUTO_HOME]
    state[AUTO_HOME] |= SAFE
    length = _spell_automatic(state, line, length)
    state[AUTO_HOME] = mode
    return length


def spell_line(state: State, moves: Iterable[int]) -> list[int]:
    """The line that the search's `moves` stand for, starting from `state`, which is left alone."""
    state, room, line = state.copy(), np.empty(MOVE_ROOM, np.int16), []
    for move in (NO_MOVE, *moves):
        line += room[: spell_move(state, int(move), room, 0)].tolist()
    return line
