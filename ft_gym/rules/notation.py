"""Moves as text (`d`, `w-f`, `3-7x2`), and the reasons that moves are refused."""

import functools
import re

from ft_gym._errors import IllegalMoveError, InputError, quote
from ft_gym.rules.cards import card_name
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    LEGAL,
    NO_FIT,
    NO_SUCH_COLUMN,
    NOT_A_RUN,
    NOT_NEXT_HOME,
    NOTHING_THERE,
    STOCK,
    WASTE,
    broken_rule,
    count_of,
    longest_run,
    make_move,
    moved_card,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    BUILD,
    CAPACITY,
    COLUMNS,
    IN_SUIT,
    State,
    column_top,
    empty_columns,
)
from ft_gym.rules.variants import CAPACITIES, MAX_COLUMNS, MAX_RANKS

_MOVE = re.compile(r"(w|\d{1,2})-(f|\d{1,2})(?:x(\d{1,2}))?")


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
    if not (match := _MOVE.fullmatch(spelling)):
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


def refusal(state: State, move: int) -> str | None:
    """The rule that a move breaks, in words, or `None` if it is legal."""
    broken = broken_rule(state, move)
    if broken == LEGAL:
        return None
    source, target, count = source_of(move), target_of(move), count_of(move)
    if broken == NO_SUCH_COLUMN:
        return f"the columns are numbered 0 to {state[COLUMNS] - 1}"
    if broken == NOTHING_THERE:
        pile = {STOCK: "the stock", WASTE: "the waste"}.get(source, f"column {source}")
        return f"{pile} is empty" if count == 1 else f"{pile} has fewer than {count} cards"
    if broken == NOT_A_RUN:
        return f"the top {count} cards of column {source} are not a run"
    card = card_name(moved_card(state, move))
    if broken == NOT_NEXT_HOME:
        return f"no foundation is ready for {card}, as they build up in suit from the Ace"
    base = column_top(state, target)
    if broken == NO_FIT:
        build = "suit" if state[BUILD] == IN_SUIT else "alternating colours"
        return f"{card} cannot go on {card_name(base)}, as columns build down in {build}"
    spare = empty_columns(state) - (not base)
    return (
        f"a run of {count} is over the capacity of {longest_run(state, spare)} "
        f"({CAPACITIES[state[CAPACITY]]}, with {spare} empty column{'s' * (spare != 1)} to spare)"
    )


def check_move(state: State, move: int) -> None:
    """Raise `IllegalMoveError` unless the move is legal."""
    if reason := refusal(state, move):
        raise IllegalMoveError(f"{move_name(move)} is illegal: {reason}.")
