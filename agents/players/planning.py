"""How a searching player picks the position to draw from. Start with `plan_turn`.

A turn is the moves between two draws. Nothing is hidden within it, so it is searched best first,
and close calls are settled by an expectimax over the next card. The stock's order is never read
here, unless the evaluator is one that sees it.
"""

import math
from typing import NamedTuple

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import (
    STOCK_SIZE,
    TABLEAU,
    UNSEEN,
    State,
    copy_state,
    hide_stock,
    is_won,
    stock_card,
)
from ft_gym.search.evaluator import Evaluator, win_odds
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree, add_root, clear, grow

_FIRST_LOOK = 24  # positions that every turn gets before its stakes are known
_GROWTH = 4  # how many times larger a search may grow before its stakes are judged again
# A turn's share of the budget is this many times p (1 - p), for a chance p of winning, so any
# chance from 15% to 85% gets it all.
_STAKES_SCALE = 8
_LEAST_SHARE = 0.04
_LOWEST_LOG_ODDS = -50.0  # keeps the exponential finite
CLOSE_CALL = 0.5  # how far below the best position, in log odds, a rival is still tested


class SearchBudget(NamedTuple):
    """A budget in positions, so that moves repeat on any machine under any load.

    Attributes:
        positions: The most positions for one turn.
        margin: How far below the best position, in log odds, a move is still tried.
        endgame: The most positions for the last turn, when nothing is hidden.
        candidates: The most positions that are tested against every card that could come next.
        reply: The most positions for the search after each of those cards.
        draws: How many draws each test goes on for. Cards after the first are sampled.
    """

    positions: int
    margin: float
    endgame: int
    candidates: int = 1
    reply: int = 0
    draws: int = 1


@inlined
def sigmoid(log_odds: float) -> float:
    """The probability that has these log odds."""
    return 1.0 / (1.0 + math.exp(-max(log_odds, _LOWEST_LOG_ODDS)))


@kernel
def stakes(evaluator: Evaluator, state: State) -> float:
    """The share of a budget that a position deserves: little if it is as good as decided."""
    if not evaluator.width or not state[STOCK_SIZE]:  # no odds to go by
        return 1.0
    odds = win_odds(evaluator, state)
    return min(max(_STAKES_SCALE * sigmoid(odds) * sigmoid(-odds), _LEAST_SHARE), 1.0)


@kernel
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


@inlined
def _draw(state: State, card: int) -> None:
    """Draw an unseen card of our choosing."""
    state[TABLEAU - int(state[STOCK_SIZE])] = card
    apply_move(state, DRAW)
    hide_stock(state)


@kernel
def chance_after_card(
    tree: Tree, evaluator: Evaluator, state: State, budget: SearchBudget, card: int
) -> float:
    """The chance of winning after `card`, the sampled draws that follow, and the reply to each.

    It plays `state` to that position. The samples depend only on the cards unseen, so rival
    positions meet the same luck.
    """
    stream, best = np.uint64(CARD_CODES * int(state[STOCK_SIZE]) + card), 0
    for draw in range(budget.draws):
        _draw(state, card)
        best = search_turn(tree, evaluator, state, budget.reply, budget.margin)
        copy_state(tree.states[best], state)
        if not state[STOCK_SIZE]:
            return 1.0 * is_won(state)
        pick = np.int64(random_bits(stream, draw) % np.uint64(state[STOCK_SIZE]))
        card = stock_card(state, int(pick))
    return sigmoid(tree.values[best])


@kernel
def _chance_after_draw(
    tree: Tree, evaluator: Evaluator, state: State, budget: SearchBudget, spare: State
) -> float:
    """The mean, over the unseen cards, of the best chance that a search finds after drawing it."""
    total = 0.0
    for card in range(CARD_CODES):
        if state[UNSEEN + card]:
            copy_state(state, spare)
            total += int(state[UNSEEN + card]) * chance_after_card(
                tree, evaluator, spare, budget, card
            )
    return total / int(state[STOCK_SIZE])


@inlined
def _next_best(tree: Tree, after: int) -> int:
    """The node that follows `after` in order of value, passing over those that equal it."""
    found = NO_NODE
    for node in range(tree.counts[NODES]):
        if tree.values[node] < tree.values[after] and (
            found == NO_NODE or tree.values[node] > tree.values[found]
        ):
            found = node
    return found


@kernel
def _look_past_draw(
    tree: Tree, replies: Tree, evaluator: Evaluator, budget: SearchBudget, spare: State
) -> int:
    """Settle a close call among the best nodes by what each leads to after drawing."""
    best = node = int(tree.counts[BEST])
    floor = tree.values[best] - CLOSE_CALL
    rival = _next_best(tree, best)
    candidates = int(budget.candidates * stakes(evaluator, tree.states[best]))
    if candidates < 2 or rival == NO_NODE or tree.values[rival] < floor:
        return best
    best_chance = -1.0
    for _ in range(candidates):
        found = _chance_after_draw(replies, evaluator, tree.states[node], budget, spare)
        if found > best_chance:
            best, best_chance = node, found
        node = _next_best(tree, node)
        if node == NO_NODE or tree.values[node] < floor:
            break
    return best


@kernel
def plan_turn(
    tree: Tree,
    replies: Tree,
    evaluator: Evaluator,
    state: State,
    budget: SearchBudget,
    spare: State,
) -> int:
    """Search one turn from `state`, and return the node of `tree` to play to.

    `tree` is cleared and grown here. `replies` and `spare` are working memory.
    """
    if not state[STOCK_SIZE]:
        clear(tree)
        add_root(tree, evaluator, state)
        grow(tree, evaluator, budget.endgame, np.inf)
        return int(tree.counts[BEST])
    best = search_turn(tree, evaluator, state, budget.positions, budget.margin)
    return (
        _look_past_draw(tree, replies, evaluator, budget, spare) if budget.candidates > 1 else best
    )
