"""The coach's rule: a move waits for the draw only if a card to come makes that worth it.

The planner puts off every move that it can, which gains a little and looks odd: it draws while an
Ace could be freed. The coach looks at each card that could come, with the moves made and without.
It makes at once, one by one, each move whose waiting gains next to nothing. The cards that gain are
then its reason for the moves that still wait.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.replies import Look, Replies, key_of, meet_card
from agents.planner.waiting import DRAWING, Route, leads_there, shift
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import CARD_CODES, NO_CARD
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, UNSEEN, State
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.tables import Table, write_position
from ft_gym.search.tree import Tree, sigmoid, stakes

_MADE, _WAITING, _TRIAL = range(3)
_LONGER_REPLY = 3  # after waiting, a reply must also find the moves that waited
_DECIDED = 0.2  # stakes below which nothing is worth waiting for: a chance under 3% or over 97%


class Coach(NamedTuple):
    """One thread's working memory.

    Attributes:
        waits_for: The cards for which the latest plan waits, most telling first, then `NO_CARD`.
        values: For each card, the value after it if all the moves are made first, if those that
            have not yet been chosen wait, and if one more of them is made.
        state: Room for a position to draw from.
    """

    waits_for: NDArray[np.int8]
    values: NDArray[np.float64]
    state: State


def new_coach() -> Coach:
    """Room for any position."""
    waits_for, state = np.zeros(CARD_CODES, np.int8), np.zeros(STATE_SIZE, np.int8)
    return Coach(waits_for, np.zeros((3, CARD_CODES)), state)


@inlined
def _gain(tree: Tree, coach: Coach, row: int, card: int) -> float:
    """What one card adds to the worth of drawing from the position of a row."""
    share = tree.start[UNSEEN + card] / tree.start[STOCK_SIZE]
    return share * (coach.values[row, card] - coach.values[_MADE, card])


@outlined
def _look_from(
    tree: Tree,
    evaluator: Evaluator,
    budget: SearchBudget,
    replies: Replies,
    coach: Coach,
    table: Table,
    row: int,
) -> float:
    """Fill in a row of `values`, and return what it gains on making all the moves.

    The moves can still be made after the card, so no row is below `_MADE`. A trial meets only the
    cards that have shown a gain.
    """
    write_position(tree.start, table, coach.state)
    look = Look(1, budget.reply * (1 if row == _MADE else _LONGER_REPLY), True)
    key, values, gain = key_of(coach.state, look), coach.values, 0.0
    for card in range(CARD_CODES):
        values[row, card] = 0.0 if row == _MADE else values[_MADE, card]
        if tree.start[UNSEEN + card] and (row != _TRIAL or _gain(tree, coach, _WAITING, card) > 0):
            value, _ = meet_card(evaluator, budget, replies, look, coach.state, key, card)
            values[row, card] = max(values[row, card], value)
            gain += _gain(tree, coach, row, card)
    return gain


@inlined
def _list_telling_cards(tree: Tree, coach: Coach) -> None:
    """Write the cards that gain at least a quarter of what the most telling one does."""
    least = 0.0
    for place in range(CARD_CODES):
        best, most = NO_CARD, least
        for card in range(CARD_CODES):
            if _gain(tree, coach, _WAITING, card) > most:
                best, most = card, _gain(tree, coach, _WAITING, card)
        coach.waits_for[place], least = best, max(least, most / 4)
        if best == NO_CARD:
            return
        coach.values[_WAITING, best] = coach.values[_MADE, best]


@outlined
def hurry(
    tree: Tree,
    evaluator: Evaluator,
    budget: SearchBudget,
    replies: Replies,
    coach: Coach,
    route: Route,
    aim: int,
    length: int,
) -> int:
    """Reorder a route, all of which could wait, so that what is not worth waiting with comes first.

    Returns how many of its steps that is.
    """
    if stakes(tree.counts[0]["odds"]) < _DECIDED:
        leads_there(tree, aim, route, length, length)
        return length
    value, early = sigmoid(tree.nodes[aim]["value"]), 0
    least = budget.worth * 4 * value * (1 - value)
    _look_from(tree, evaluator, budget, replies, coach, tree.tables[aim], _MADE)
    gain = _look_from(tree, evaluator, budget, replies, coach, tree.tables[0], _WAITING)
    for index in range(length):
        if gain < least or early == length - 1:
            break
        shift(route, index, early)
        left = 0.0
        if leads_there(tree, aim, route, early + 1, length):
            left = _look_from(
                tree, evaluator, budget, replies, coach, route.tables[DRAWING], _TRIAL
            )
        if gain - left < least and left > 0:
            gain, early = left, early + 1
            for card in range(CARD_CODES):
                coach.values[_WAITING, card] = coach.values[_TRIAL, card]
        else:
            shift(route, early, index)
    if gain < least:
        early = length
    else:
        _list_telling_cards(tree, coach)
    leads_there(tree, aim, route, early, length)
    return early
