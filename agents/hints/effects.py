"""Reads off what each move of a plan does, so that every sentence about it can be true."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    WASTE,
    Moves,
    apply_move,
    count_of,
    moved_card,
    source_of,
    target_of,
)
from ft_gym.rules.state import WASTE_SIZE, State, column_top, height, waste_top


class Effect(NamedTuple):
    """One move other than a draw."""

    source: int
    target: int
    count: int  # type: ignore[assignment]
    card: int  # the deepest card that is moved
    base: int  # the card that it is put on, or `NO_CARD`
    uncovered: int  # the source's top card afterwards, or `NO_CARD`
    left: int  # how many cards stay in the source


@inlined
def pile_top(state: State, pile: int) -> int:
    """The top card of the waste or of a column, or `NO_CARD`."""
    return waste_top(state) if pile == WASTE else column_top(state, pile)


@kernel
def _trace(state: State, moves: Moves, rows: NDArray[np.int64]) -> None:
    """Make legal moves, and write the fields of each one's `Effect` to a row."""
    for index in range(len(moves)):
        move, row = int(moves[index]), rows[index]
        source, target = source_of(move), target_of(move)
        row[0], row[1], row[2], row[3] = source, target, count_of(move), moved_card(state, move)
        row[4] = NO_CARD if target == HOME else column_top(state, target)
        apply_move(state, move)
        row[5] = pile_top(state, source)
        row[6] = state[WASTE_SIZE] if source == WASTE else height(state, source)


def effects_of(state: State, plan: Sequence[int]) -> tuple[list[Effect], State]:
    """The effect of each move of a legal plan before its draw, and the position they lead to."""
    moves, end = np.array([move for move in plan if move != DRAW], np.int16), state.copy()
    rows = np.empty((len(moves), len(Effect._fields)), np.int64)
    _trace(end, moves, rows)
    return [Effect(*row) for row in rows.tolist()], end
