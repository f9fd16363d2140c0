"""Moves as text: `d`, `w-f`, `3-7x2`."""

import functools
import re

from ft_gym._errors import IllegalMoveError, InputError, quote
from ft_gym.rules.moves import DRAW, HOME, WASTE, count_of, make_move, source_of, target_of
from ft_gym.rules.variants import MAX_COLUMNS, MAX_RANKS

MOVE_PATTERN = re.compile(r"(w|[0-9]{1,2})-(f|[0-9]{1,2})(?:x([0-9]{1,2}))?")


@functools.cache
def move_name(move: int) -> str:
    """A move in notation."""
    if move == DRAW:
        return "d"
    source, target, count = source_of(move), target_of(move), count_of(move)
    name = f"{'w' if source == WASTE else source}-{'f' if target == HOME else target}"
    return f"{name}x{count}" if count > 1 else name


def parse_move(text: object) -> int:
    """Read a move, whatever its case and spacing. Only its form is checked.

    Raises:
        InputError: If `text` is not in the notation.
        IllegalMoveError: If no position could allow the move.
    """
    spelling = "".join(text.lower().split()) if isinstance(text, str) else ""
    if spelling == "d":
        return DRAW
    if not (match := MOVE_PATTERN.fullmatch(spelling)):
        raise InputError(f"{quote(text)} is not a move; write d, w-f, w-3, 3-f, 3-7 or 3-7x2.")
    source, target, count = match[1], match[2], int(match[3] or 1)
    for pile in (source, target):
        if pile.isdigit() and int(pile) >= MAX_COLUMNS:
            raise IllegalMoveError(f"{spelling} is illegal: there is no column {pile}.")
    if not 1 <= count <= MAX_RANKS:
        raise IllegalMoveError(f"{spelling} is illegal: a run has 1 to {MAX_RANKS} cards.")
    if count > 1 and (source == "w" or target == "f"):
        raise IllegalMoveError(f"{spelling} is illegal: runs move only between columns.")
    return make_move(
        WASTE if source == "w" else int(source), HOME if target == "f" else int(target), count
    )
