"""Reads off what each move of a plan does, so that every fact about it can be true."""

from typing import Any

import agents.hints.sentences as says
from agents.hints.desk import Notes
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import Sheet, say
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    WASTE,
    Moves,
    apply_move,
    count_of,
    moved_card,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    TALON,
    WASTE_SIZE,
    State,
    card_at,
    column_top,
    copy_state,
    height,
)

Effect = Any  # one record of `desk.EFFECT`


@inlined
def _card_in(state: State, pile: int, index: int) -> int:
    return int(state[TALON + index]) if pile == WASTE else card_at(state, pile, index)


@outlined
def note_effect(state: State, move: int, effect: Effect) -> None:
    """Write what a legal move other than a draw would do."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    left = (state[WASTE_SIZE] if source == WASTE else height(state, source)) - count
    effect["move"], effect["source"], effect["target"] = move, source, target
    effect["count"], effect["card"], effect["left"] = count, moved_card(state, move), left
    effect["base"] = NO_CARD if target == HOME else column_top(state, target)
    effect["uncovered"] = _card_in(state, source, left - 1) if left else NO_CARD


@outlined
def trace(notes: Notes, state: State, plan: Moves) -> tuple[int, int, bool]:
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
def say_move(sheet: Sheet, effect: Effect) -> None:
    """Say which cards a move takes, from where and to where."""
    card, source, base, target = effect["card"], effect["source"], effect["base"], effect["target"]
    if target == HOME:
        say(sheet, says.HOME, card, source)
    elif effect["count"] > 1 and base:
        say(sheet, says.RUN_ONTO, effect["count"], card, source, base, target)
    elif effect["count"] > 1:
        say(sheet, says.RUN_INTO, effect["count"], card, source, target)
    elif base:
        say(sheet, says.ONTO, card, source, base, target)
    else:
        say(sheet, says.INTO, card, source, target)
