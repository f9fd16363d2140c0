"""Reads off what each move of a plan does, so that every fact about it can be true."""

from typing import Any

import agents.hints.sentences as says
from agents.hints.workspace import PlanNotes
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import Output, emit
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    WASTE,
    Moves,
    apply_move,
    builds_on,
    count_of,
    moved_card,
    run_length,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    COLUMNS,
    TALON,
    WASTE_SIZE,
    State,
    card_at,
    column_top,
    copy_state,
    height,
    waste_top,
)

Effect = Any  # one record of `workspace.EFFECT`


@inlined
def _has_a_double(state: State, card: int, source: int, target: int) -> bool:
    """Whether the card's twin could make the same move, or the card could go on another base."""
    found = source != WASTE and waste_top(state) == card
    onto_a_card = target != HOME and height(state, target) > 0
    for column in range(state[COLUMNS]):
        for count in range(1, run_length(state, column) + 1):
            twin = card_at(state, column, height(state, column) - count) == card
            found |= twin and column != source and (count == 1 or target != HOME)
        found |= (
            onto_a_card and column != target and builds_on(state, card, column_top(state, column))
        )
    return found


@outlined
def note_effect(state: State, move: int, effect: Effect) -> None:
    """Write what a legal move other than a draw would do."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    left = (state[WASTE_SIZE] if source == WASTE else height(state, source)) - count
    effect["move"], effect["source"], effect["target"] = move, source, target
    effect["count"], effect["card"], effect["left"] = count, moved_card(state, move), left
    effect["base"] = NO_CARD if target == HOME else column_top(state, target)
    beneath = state[TALON + left - 1] if source == WASTE else card_at(state, source, left - 1)
    effect["uncovered"] = beneath if left else NO_CARD
    effect["ambiguous"] = _has_a_double(state, effect["card"], source, target)


@outlined
def trace(notes: PlanNotes, state: State, plan: Moves) -> tuple[int, int, bool]:
    """Write the `effects` of a plan, and the positions `drawing` and `aim` that it leads to.

    Returns:
        How many moves come before its draw, how many there are in all, and whether it has a draw.
    """
    copy_state(state, notes.aim)
    early, total = -1, 0
    for move in plan:
        if early < 0 and move in (DRAW, NO_MOVE):
            copy_state(notes.aim, notes.drawing)
            early = total
        if move == NO_MOVE:
            break
        if move != DRAW:
            note_effect(notes.aim, move, notes.effects[total])
            apply_move(notes.aim, move)
            total += 1
    return early, total, plan[early] == DRAW


@outlined
def emit_move(output: Output, effect: Effect) -> None:
    """Emit which cards a move takes, and where they go."""
    card, count, base, target = effect["card"], effect["count"], effect["base"], effect["target"]
    kind = 0 if target == HOME else (1 if base else 2) + (2 if count > 1 else 0)
    form = says.MOVES_WITH_PILES[kind] if effect["ambiguous"] else says.MOVES[kind]
    emit(output, form, card, count, effect["source"], base, target)
