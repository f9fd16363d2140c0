"""Replays a line of moves, for `Game.play_line`, every route of the API, and the solver's wins."""

import numpy as np

from ft_gym._jit import kernel, outlined
from ft_gym.rules.facts import Output, clear, emit, error, new_output, take
from ft_gym.rules.moves import DRAW, LEGAL, NO_MOVE, Moves, apply_move, automatic_move, broken_rule
from ft_gym.rules.refusals import ILLEGAL_MOVE, emit_why_illegal
from ft_gym.rules.state import CAPACITY, TALON_SLOTS, State, copy_state, is_won
from ft_gym.rules.variants import CAPACITIES

REFUSED = -1
UNKNOWN_STOCK = error(
    "unknown_stock", "The stock's order is unknown; give the position a 'stock' that lists it."
)
_AT_MOVE = error("at_move", "Move {number}: {why:part}")
_REFUSAL_ROWS = 3


@outlined
def play_and_spell(state: State, move: int, line: Moves, length: int) -> int:
    """Make a move, if it is one, and the automatic ones; add them to `line`; return its length."""
    move = move or automatic_move(state)
    while move != NO_MOVE:
        apply_move(state, move)
        line[length], length, move = move, length + 1, automatic_move(state)
    return length


@outlined
def _follow(
    output: Output, state: State, line: Moves, moves: Moves, stock_known: bool, opening: bool
) -> int:
    length = play_and_spell(state, NO_MOVE, line, 0)
    passed = 0 if opening else length  # the rest of the line may yet be spelled out
    clear(output)
    for number, move in enumerate(moves, 1):
        if passed < length and line[passed] == move:
            passed += 1
        elif broken_rule(state, move) != LEGAL:
            emit(output, _AT_MOVE, number)
            emit(output, ILLEGAL_MOVE, move)
            emit_why_illegal(output, state, move)
            return REFUSED
        elif move == DRAW and not stock_known:
            emit(output, _AT_MOVE, number)
            emit(output, UNKNOWN_STOCK)
            return REFUSED
        else:
            passed, length = length + 1, play_and_spell(state, move, line, length)
    return length


@kernel
def replay(
    output: Output,
    start: State,
    moves: Moves,
    stock_known: bool,
    whole: bool,
    state: State,
    line: Moves,
) -> int:
    """Play `moves` from `start`, in which automatic moves may be spelled out or left out.

    They may begin with all the automatic moves of `start` itself. Where they could as well be
    moves from the position after those, they are taken so unless they are a `whole` game's.

    Returns:
        The length of `line`, which has every move and leads to `state`; or `REFUSED`, with the
        reason on the output.
    """
    copy_state(start, state)
    automatic = play_and_spell(state, NO_MOVE, line, 0)
    opening = 0 < automatic <= len(moves)
    for index in range(automatic if opening else 0):
        opening &= line[index] == moves[index]
    for spelled_out in (opening and whole, False, opening):  # the last leaves its own reason
        copy_state(start, state)
        length = _follow(output, state, line, moves, stock_known, spelled_out)
        if length != REFUSED:
            break
    return length


def replayed(start: State, moves: list[int], stock_known: bool, whole: bool) -> tuple[State, Moves]:
    """The state and the line that `replay` finds.

    Raises:
        InputError: If a move cannot be made; an `IllegalMoveError` if the rules forbid it.
    """
    output, state = new_output(_REFUSAL_ROWS), start.copy()
    line = np.zeros(len(moves) + TALON_SLOTS, np.int16)  # any card may go home by itself
    length = replay(output, start, np.array(moves, np.int16), stock_known, whole, state, line)
    if length == REFUSED:
        take(output, capacity=CAPACITIES[start[CAPACITY]])
    return state, line[:length]


@kernel
def plays_to_a_win(state: State, line: Moves) -> bool:
    """Make the moves in `state`, and say what `wins` does."""
    for move in line:
        automatic = automatic_move(state)
        if broken_rule(state, move) != LEGAL or (automatic != NO_MOVE and automatic != move):
            return False
        apply_move(state, move)
    return is_won(state)


def wins(start: State, line: Moves) -> bool:
    """Whether well-formed moves are legal from `start`, spell out the automatic ones, and win.

    This check stands between every search and the verdict `won`.
    """
    return plays_to_a_win(start.copy(), line)
