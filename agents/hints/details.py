"""The details of a hint: what its plan gains, what it puts off, and what it passes over."""

import numpy as np
from numpy.typing import NDArray

import agents.hints.sentences as says
from agents.hints.effects import Effect, emit_move, note_effect, trace
from agents.hints.reasons import emit_with_purpose
from agents.hints.workspace import Effects, PlanNotes
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import Output, emit, end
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
def emit_gains(output: Output, start: State, finish: State, effects: Effects) -> None:
    """Emit what some moves achieve together, the most valuable first, if that can be counted."""
    columns, sent = empty_columns(finish) - empty_columns(start), NO_CARD
    home, taken = finish[HOME_COUNT] - start[HOME_COUNT], start[WASTE_SIZE] - finish[WASTE_SIZE]
    if is_won(finish):
        emit(output, says.PLAN_WINS)
    elif columns > 0 or home or taken:
        emit(output, says.PLAN)
        for effect in effects:
            sent = effect["card"] if effect["target"] == HOME else sent
        if columns > 0:
            emit(output, says.GAINS_COLUMNS if columns > 1 else says.GAINS_COLUMN, columns)
        if home > 1:
            emit(output, says.SENDS_CARDS, home)
        elif home:
            emit(output, says.SENDS_CARD, sent)
        if taken > 1:
            emit(output, says.TAKES_CARDS, taken)
        elif taken and sent != waste_top(start):
            emit(output, says.TAKES_CARD, waste_top(start))
        end(output)


@outlined
def emit_what_waits(output: Output, waiting: Effects, cards: NDArray[np.int8]) -> None:
    """Emit the first move that waits for a draw, and the cards awaited that the line leaves out."""
    emit(output, says.CAN_WAIT)
    emit_with_purpose(output, waiting)
    if len(cards) > 1:
        emit(output, says.ALSO_WAITS_FOR)
        for card in cards[1:_MOST_CARDS_NAMED]:
            emit(output, says.CARD, card)
        end(output)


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
def emit_with_cost(notes: PlanNotes, state: State, total: int, move: int) -> None:
    """Emit a move, with what it takes from the plan of `total` moves that was traced last."""
    effect = notes.effects[-1]
    note_effect(state, move, effect)
    form, card = _cost(state, effect, notes.effects[:total])
    emit(notes.output, form, card)
    emit_move(notes.output, effect)


@outlined
def emit_passed_over(
    notes: PlanNotes, state: State, total: int, move: int, chance: int, best: int
) -> None:
    """Emit how a tempting move's `chance` compares with the `best`, that of the traced plan."""
    if chance < best:
        emit(notes.output, says.RATED_LOWER, best, chance)
        emit_with_cost(notes, state, total, move)
    else:
        emit(notes.output, says.AS_GOOD)
        note_effect(state, move, notes.effects[-1])
        emit_move(notes.output, notes.effects[-1])
