"""The details of a hint: what its plan gains, what it puts off, and what it passes over."""

import numpy as np
from numpy.typing import NDArray

import agents.hints.sentences as says
from agents.hints.effects import Effect, note_effect, say_move, trace
from agents.hints.reasons import say_with_purpose
from agents.hints.workspace import Effects, PlanNotes
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import Sheet, end, say
from ft_gym.rules.moves import DRAW, HOME, NO_MOVE, WASTE, Moves, goes_home, list_moves
from ft_gym.rules.state import (
    HOME_COUNT,
    WASTE_SIZE,
    State,
    empty_columns,
    is_won,
    low_home,
    rank_of,
    suit_of,
    waste_top,
)

_DULL, _FILLS, _BUILDS, _EMPTIES, _FREES, _GOES_HOME = range(6)  # how much a move tempts
_MOST_CARDS_NAMED = 4


@outlined
def say_gains(sheet: Sheet, start: State, finish: State, effects: Effects) -> None:
    """Say what some moves achieve together, the most valuable first, if anything can be counted."""
    columns, sent = empty_columns(finish) - empty_columns(start), NO_CARD
    home, taken = finish[HOME_COUNT] - start[HOME_COUNT], start[WASTE_SIZE] - finish[WASTE_SIZE]
    if is_won(finish):
        say(sheet, says.PLAN_WINS)
    elif columns > 0 or home or taken:
        say(sheet, says.PLAN)
        for effect in effects:
            sent = effect["card"] if effect["target"] == HOME else sent
        if columns > 0:
            say(sheet, says.GAINS_COLUMNS if columns > 1 else says.GAINS_COLUMN, columns)
        if home:
            say(
                sheet, says.SENDS_CARDS if home > 1 else says.SENDS_CARD, home if home > 1 else sent
            )
        if taken > 1:
            say(sheet, says.TAKES_CARDS, taken)
        elif taken and sent != waste_top(start):
            say(sheet, says.TAKES_CARD, waste_top(start))
        end(sheet)


@outlined
def say_what_waits(sheet: Sheet, waiting: Effects, cards: NDArray[np.int8]) -> None:
    """Say the first move that waits for a draw, and the cards awaited that the line leaves out."""
    say(sheet, says.CAN_WAIT)
    say_with_purpose(sheet, waiting)
    if len(cards) > 1:
        say(sheet, says.ALSO_WAITS_FOR)
        for card in cards[1:_MOST_CARDS_NAMED]:
            say(sheet, says.CARD, card)
        end(sheet)


@inlined
def _temptation(state: State, effect: Effect) -> int:
    if effect["target"] == HOME:
        return _GOES_HOME
    if effect["source"] == WASTE:
        return _BUILDS if effect["base"] else _FILLS
    if not effect["left"]:
        return _EMPTIES if effect["base"] else _DULL
    return _FREES if goes_home(state, effect["uncovered"]) else _DULL


@outlined
def tempting_move(notes: PlanNotes, state: State, plan: Moves) -> int:
    """The most tempting move that a plan neither makes nor puts off, or `NO_MOVE`."""
    (early, total, _), effect = trace(notes, state, plan), notes.effects[-1]
    found, most = NO_MOVE, _DULL
    for move in notes.moves[: list_moves(state, notes.moves)]:
        if move != DRAW:
            note_effect(state, move, effect)
            appeal = _temptation(state, effect)
            for index in range(total):
                own = notes.effects[index]
                if own["move"] == move or (index < early and own["source"] == effect["source"]):
                    appeal = _DULL
            if appeal > most:
                found, most = move, appeal
    return found


@inlined
def _cost(state: State, effect: Effect, plan: Effects) -> tuple[int, int]:
    """The form that says what a move gives up, and the card that it names.

    That is the use which a better plan has for the same place, if it has one.
    """
    card, source, target = effect["card"], effect["source"], effect["target"]
    if target != HOME and not effect["base"]:
        return says.FILLING, NO_CARD
    pile = source if target == HOME else target  # the one whose top card is no longer a base
    one_place = target != HOME or low_home(state, suit_of(card)) < rank_of(card) - 1
    for other in plan:
        if other["source"] == target:
            return says.BLOCKING, effect["base"]
        if other["source"] == source and other["card"] == card:
            break
        if other["target"] == target and other["card"] == card and one_place:
            return says.TAKING_TWINS_PLACE, card
        if other["target"] == pile:
            return says.TAKING_PLACE, other["card"]
    return says.LEAVING_PLAY if target == HOME else says.USING_PLACE, NO_CARD


@outlined
def say_with_cost(notes: PlanNotes, state: State, total: int, move: int) -> None:
    """Say a move, with what it takes from the plan of `total` moves that was traced last."""
    effect = notes.effects[-1]
    note_effect(state, move, effect)
    form, card = _cost(state, effect, notes.effects[:total])
    say(notes.sheet, form, card)
    say_move(notes.sheet, effect)


@outlined
def say_passed_over(
    notes: PlanNotes, state: State, total: int, move: int, chance: int, best: int
) -> None:
    """Say how a tempting move's `chance` compares with the `best`, that of the traced plan."""
    if chance < best:
        say(notes.sheet, says.RATED_LOWER, best, chance)
        say_with_cost(notes, state, total, move)
    else:
        say(notes.sheet, says.AS_GOOD)
        note_effect(state, move, notes.effects[-1])
        say_move(notes.sheet, notes.effects[-1])
