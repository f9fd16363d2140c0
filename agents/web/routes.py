"""The kernels that the engine needs where the server has a `Game`, and its loop over a review."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.server._settings import MAX_MOVES
from ft_gym._jit import kernel, outlined
from ft_gym.game import UNKNOWN_STOCK
from ft_gym.rules.cards import FOUNDATION_COUNT, SUIT_STEP
from ft_gym.rules.dealing import TWISTER_WORDS, Words
from ft_gym.rules.facts import A_CARD, A_NUMBER, Sheet, end, fact, record, say, say_moves
from ft_gym.rules.laying_out import Listing, new_listing
from ft_gym.rules.moves import DRAW, LEGAL, NO_MOVE, Moves, apply_move, automatic_move, broken_rule
from ft_gym.rules.refusals import say_why_illegal
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    FOUNDATIONS,
    STATE_SIZE,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    TALON_SLOTS,
    WASTE_SIZE,
    State,
    copy_state,
    height,
)
from ft_gym.solver import bisection as bisecting
from ft_gym.solver.bisection import Bisection
from ft_gym.solver.compact import CompactSolver, begin_solving
from ft_gym.solver.endings import PROVED_LOST

LONGEST_LINE = MAX_MOVES + 1 + TALON_SLOTS
"""A request's moves, one more to try, and every card going home by itself."""
REFUSED = -1

_AT_MOVE = fact("at_move", "Move {number}: {why:part}")
_UNKNOWN_STOCK = fact("unknown_stock", UNKNOWN_STOCK)
_PILES = record("piles", "{columns:list} {waste:list} {foundations:list} {stock:list}")
_PILE = record("pile", "{:list}")
_HISTORY = record("history", "{line:list} {chosen:list}")


class Replay(NamedTuple):
    """The game of one request.

    Attributes:
        start: The position that it began from. The caller writes its rules.
        state: Where it stands.
        line: Its moves, automatic ones included.
        given: Room for a list of moves from the request.
        listing: Room for the cards of the request's position.
        words: Working memory for dealing.
    """

    start: State
    state: State
    line: Moves
    given: Moves
    listing: Listing
    words: Words


def new_replay() -> Replay:
    """The memory for any request."""
    states = (np.empty(STATE_SIZE, np.int8) for _ in range(2))
    lines = (np.empty(LONGEST_LINE, np.int16) for _ in range(2))
    return Replay._make((*states, *lines, new_listing(), np.empty(TWISTER_WORDS, np.int64)))


@outlined
def _settle(game: Replay, length: int) -> int:
    while automatic_move(game.state) != NO_MOVE:
        game.line[length] = automatic_move(game.state)
        apply_move(game.state, game.line[length])
        length += 1
    return length


@outlined
def try_move(sheet: Sheet, game: Replay, length: int, move: int, stock_known: bool) -> int:
    """Make a move after the first `length`. Returns the new length, or says why it is `REFUSED`."""
    if broken_rule(game.state, move) != LEGAL:
        say_why_illegal(sheet, game.state, move)
    elif move == DRAW and not stock_known:
        say(sheet, _UNKNOWN_STOCK)
    else:
        apply_move(game.state, move)
        game.line[length] = move
        return _settle(game, length + 1)
    return REFUSED


@outlined
def _follow(sheet: Sheet, game: Replay, moves: Moves, stock_known: bool, opening: bool) -> int:
    copy_state(game.start, game.state)
    length = _settle(game, 0)
    spelled = 0 if opening else length  # the line up to here has been passed
    for number in range(len(moves)):
        if spelled < length and game.line[spelled] == moves[number]:
            spelled += 1
            continue
        sheet[0, 0], spelled = 0, length + 1
        say(sheet, _AT_MOVE, number + 1)
        length = try_move(sheet, game, length, moves[number], stock_known)
        if length == REFUSED:
            return REFUSED
    sheet[0, 0] = 0
    return length


@kernel
def replay(sheet: Sheet, game: Replay, moves: Moves, stock_known: bool) -> int:
    """Play moves from `start` as `Game.play_line` does. Returns as `try_move` does."""
    copy_state(game.start, game.state)
    automatic = _settle(game, 0)
    opening = 0 < automatic <= len(moves)
    for index in range(automatic if opening else 0):
        opening &= game.line[index] == moves[index]
    for spelled_out in (opening, False, opening):  # the last leaves its own complaint
        length = _follow(sheet, game, moves, stock_known, spelled_out)
        if length != REFUSED:
            break
    return length


@kernel
def say_history(sheet: Sheet, game: Replay, line: Moves) -> None:
    """Say a game's line, and which of its moves were chosen."""
    say(sheet, _HISTORY)
    say_moves(sheet, line)
    copy_state(game.start, game.state)
    for index in range(len(line)):
        if automatic_move(game.state) == NO_MOVE:
            say(sheet, A_NUMBER, index)
        apply_move(game.state, line[index])
    end(sheet)


@kernel
def _say_cards(sheet: Sheet, cards: NDArray[np.int8]) -> None:
    for card in cards:
        say(sheet, A_CARD, card)
    end(sheet)


@kernel
def say_piles(sheet: Sheet, state: State) -> None:
    """Say the cards of a position, as its JSON lists them."""
    say(sheet, _PILES)
    for column in range(state[COLUMNS]):
        say(sheet, _PILE)
        _say_cards(sheet, state[TABLEAU + column * COLUMN_SLOTS :][: height(state, column)])
    end(sheet)
    _say_cards(sheet, state[TALON:][: state[WASTE_SIZE]])
    for pile in range(FOUNDATION_COUNT):
        if state[FOUNDATIONS + pile]:
            say(sheet, A_CARD, pile // 2 * SUIT_STEP + state[FOUNDATIONS + pile])
    end(sheet)
    _say_cards(sheet, state[TABLEAU - int(state[STOCK_SIZE]) : TABLEAU])


@kernel
def begin_question(bisection: Bisection, solver: CompactSolver) -> int:
    """Set the solver a review's next question, and return its budget, or 0 if none is left."""
    index = bisecting.next_question(bisection)
    if index == bisecting.EXACT:
        return 0
    begin_solving(solver, bisection.states[index], bisecting.seeks_wins(bisection))
    return bisecting.allowance(bisection)


@kernel
def end_question(bisection: Bisection, solver: CompactSolver) -> None:
    """Tell a review what the solver has found."""
    outcome = solver.progress[0]["outcome"]
    if 0 <= outcome <= len(bisection.line):
        bisecting.note_win(bisection, solver.ending.line[:outcome])
    else:
        bisecting.note_no_win(bisection, outcome == PROVED_LOST)
