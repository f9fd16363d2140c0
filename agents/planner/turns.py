"""The search of one turn, for the position to draw from. Start with `plan_turn`.

Nothing is hidden within a turn, so it is searched best first. The stock's order is never read here,
unless the evaluator is one that sees it.
"""

import math

import numpy as np

from agents.planner.budgets import SearchBudget
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import (
    STOCK_SIZE,
    TABLEAU,
    State,
    copy_state,
    hide_stock,
    stock_card,
)
from ft_gym.search.evaluator import Evaluator, win_odds
from ft_gym.search.lines import MOVE_ROOM
from ft_gym.search.tree import BEST, NODES, Tree, add_root, clear, grow

LINE_SIZE = 4 * MOVE_ROOM  # the most moves of one turn

_FIRST_LOOK = 24  # positions that every turn gets before its stakes are known
_GROWTH = 4  # how many times larger a search may grow before its stakes are judged again
# A turn's share of the budget is this many times p (1 - p), for a chance p of winning, so any
# chance from 15% to 85% gets it all.
_STAKES_SCALE = 8
_PERSISTENCE = 2  # further positions, for each that it took to find the best one
_LEAST_SHARE = 0.04
_LOWEST_LOG_ODDS = -50.0  # keeps the exponential finite
_STREAMS_IN_A_SAMPLE = 1 << 16  # more than there are pairs of a card and a size of the stock


@inlined
def sigmoid(log_odds: float) -> float:
    """The probability that has these log odds."""
    return 1.0 / (1.0 + math.exp(-max(log_odds, _LOWEST_LOG_ODDS)))


@outlined
def stakes(evaluator: Evaluator, state: State) -> float:
    """The share of a budget that a position deserves: little if it is as good as decided."""
    if not evaluator.width or not state[STOCK_SIZE]:  # no odds to go by
        return 1.0
    odds = win_odds(evaluator, state)
    return min(max(_STAKES_SCALE * sigmoid(odds) * sigmoid(-odds), _LEAST_SHARE), 1.0)


@outlined
def search_turn(
    tree: Tree, evaluator: Evaluator, state: State, positions: int, margin: float
) -> int:
    """Search the moves before the next draw, and return the best node."""
    clear(tree)
    add_root(tree, evaluator, state)
    allowed = min(positions, _FIRST_LOOK)
    while True:
        grow(tree, evaluator, allowed, margin)
        best = int(tree.counts[BEST])
        if tree.counts[NODES] < allowed:
            return best
        deserved = int(positions * stakes(evaluator, tree.states[best]))
        if deserved <= allowed:
            return best
        allowed = min(deserved, _GROWTH * allowed)


@outlined
def search_on(tree: Tree, evaluator: Evaluator, budget: SearchBudget) -> int:
    """Go on with a turn's search for as long as its best node is a late find. Returns that node.

    Most large searches only shuffle runs, and have found their best position early.
    """
    while True:
        best, nodes = int(tree.counts[BEST]), int(tree.counts[NODES])
        usual = int(budget.positions * stakes(evaluator, tree.states[best]))
        allowed = min(usual + _PERSISTENCE * best, budget.stretch * usual)
        if allowed > nodes:
            grow(tree, evaluator, allowed, budget.margin)
        if tree.counts[NODES] == nodes:
            return best


@inlined
def _draw(state: State, card: int) -> None:
    """Draw an unseen card of our choosing."""
    state[TABLEAU - int(state[STOCK_SIZE])] = card
    apply_move(state, DRAW)
    hide_stock(state)


@outlined
def value_after_card(
    tree: Tree, evaluator: Evaluator, state: State, budget: SearchBudget, card: int, sample: int
) -> float:
    """The value, from 0 to 1, after `card`, the sampled draws that follow, and the reply to each.

    It plays `state` to that position, and stops short of the last card, as the network knows no
    position with an empty stock. The sampled draws depend only on the cards unseen and on the
    number `sample`, so rival positions meet the same luck.
    """
    stream = np.uint64(_STREAMS_IN_A_SAMPLE * sample + CARD_CODES * int(state[STOCK_SIZE]) + card)
    best = 0
    for draw in range(min(budget.draws, state[STOCK_SIZE] - 1)):
        _draw(state, card)
        best = search_turn(tree, evaluator, state, budget.reply, budget.margin)
        copy_state(tree.states[best], state)
        pick = np.int64(random_bits(stream, draw) % np.uint64(state[STOCK_SIZE]))
        card = stock_card(state, int(pick))
    return sigmoid(tree.values[best])


@outlined
def plan_turn(tree: Tree, evaluator: Evaluator, state: State, budget: SearchBudget) -> int:
    """Clear `tree`, grow it for one turn from `state`, and return its best node."""
    if state[STOCK_SIZE]:
        return search_turn(tree, evaluator, state, budget.positions, budget.margin)
    clear(tree)
    add_root(tree, evaluator, state)
    grow(tree, evaluator, budget.endgame, np.inf)
    return int(tree.counts[BEST])
