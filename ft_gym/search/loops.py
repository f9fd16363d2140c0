"""Takes the loops out of a line. Positions with their columns in another order are the same."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    count_of,
    is_progress,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import COLUMN_SLOTS, COLUMNS, STATE_SIZE, State, card_at, copy_state

Piles = NDArray[np.int64]
PILES = HOME + 1


@inlined
def _same_cards(state: State, column: int, other: State, its_column: int) -> bool:
    same = True
    for index in range(COLUMN_SLOTS):
        same &= card_at(state, column, index) == card_at(other, its_column, index)
    return same


@kernel
def match_piles(old: State, new: State, piles: Piles) -> bool:
    """Write where each pile of `old` lies in `new`, and say whether any column has moved."""
    moved = False
    for pile in range(PILES):
        piles[pile] = pile
    for column in range(old[COLUMNS]):
        for other in range(column, old[COLUMNS]):
            if _same_cards(old, column, new, piles[other]):
                piles[column], piles[other] = piles[other], piles[column]
                moved |= other != column
                break
    return moved


@inlined
def relabelled(move: int, piles: Piles) -> int:
    """A move, as it is made once the piles have changed places as `match_piles` found."""
    return make_move(piles[source_of(move)], piles[target_of(move)], count_of(move))


class LoopCutter(NamedTuple):
    """The working memory of `cut_loops`.

    Attributes:
        original: The position that the line has reached.
        now: The one that the moves which are kept have reached.
        hashes: That of the position before each move that is kept.
        piles: Where the piles of `original` lie in `now`.
    """

    original: State
    now: State
    hashes: NDArray[np.uint64]
    piles: Piles


def new_loop_cutter(moves: int) -> LoopCutter:
    """The working memory for lines of up to this many moves."""
    original, now = np.zeros(STATE_SIZE, np.int8), np.zeros(STATE_SIZE, np.int8)
    return LoopCutter(original, now, np.zeros(moves + 1, np.uint64), np.zeros(PILES, np.int64))


@kernel
def _end_with(state: State, move: int, line: Moves, length: int) -> None:
    """End a line with a move and the automatic ones after it, as far as they are known."""
    while move != NO_MOVE:
        line[length], length = move, length + 1
        if move == DRAW:
            break
        apply_move(state, move)
        move = automatic_move(state)
    line[length] = NO_MOVE


@outlined
def cut_loops(cutter: LoopCutter, start: State, line: Moves) -> None:
    """Change a legal line, which ends in `NO_MOVE`, so that it meets no position twice.

    What follows a draw is kept as it is. If a loop has changed the order of the columns, the line
    ends at its next progress.
    """
    original, now, hashes, piles = cutter
    copy_state(start, original)
    copy_state(start, now)
    hashes[0], read, kept, renamed = position_hash(start), 0, 0, False
    while line[read] != NO_MOVE:
        move, read = int(line[read]), read + 1
        mine = relabelled(move, piles) if renamed else move
        if renamed and is_progress(move):
            _end_with(now, automatic_move(now) or mine, line, kept)
            return
        line[kept], kept = mine, kept + 1
        if move == DRAW:
            break
        apply_move(original, move)
        apply_move(now, mine)
        hashes[kept] = position_hash(now)
        for earlier in range(kept):
            if hashes[earlier] == hashes[kept]:
                copy_state(start, now)
                for again in line[:earlier]:
                    apply_move(now, again)
                kept, renamed = earlier, match_piles(original, now, piles)
                break
    while line[read] != NO_MOVE:
        line[kept], kept, read = line[read], kept + 1, read + 1
    line[kept] = NO_MOVE
