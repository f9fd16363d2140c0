"""How a searching player picks the position to draw from. The stock's order is never read here,
unless the evaluator is one that sees it.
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
_LEAST_SHARE = 0.04
_CLOSE_CALL = 0.5  # log odds


class SearchBudget(NamedTuple):
    """A budget in positions, so that moves repeat on any machine under any load."""

    positions: int  # the most for one turn
    margin: float  # how far below the best position, in log odds, a move is still tried
    endgame: int  # for the last turn, when nothing is hidden
    candidates: int = 1  # the most positions that are tested against every next card
    reply: int = 0  # the most positions for each of those cards
    draws: int = 1  # how far each test goes; cards after the first are sampled


@inlined
def chance(log_odds: float) -> float:
    return 1.0 / (1.0 + math.exp(-max(log_odds, -50.0)))


@kernel
def _stakes(evaluator: Evaluator, state: State) -> float:
    """The share of a budget that a position deserves: little if it is as good as decided."""
    if not evaluator.width or not state[STOCK_SIZE]:  # no odds to go by
        return 1.0
    odds = win_odds(evaluator, state)
    return min(max(8 * chance(odds) * chance(-odds), _LEAST_SHARE), 1.0)


@kernel
def search_turn(
    tree: Tree, evaluator: Evaluator, state: State, positions: int, margin: float
) -> int:
    """Search the moves before the next draw, and return the best node."""
    clear(tree)
    add_root(tree, evaluator, state)
    budget = min(positions, _FIRST_LOOK)
    while True:
        grow(tree, evaluator, budget, margin)
        best = int(tree.counts[BEST])
        if tree.counts[NODES] < budget:
            return best
        deserved = int(positions * _stakes(evaluator, tree.states[best]))
        if deserved <= budget:
            return best
        budget = min(deserved, 4 * budget)


@inlined
def _draw(state: State, card: int) -> None:
    """Draw an unseen card of our choosing."""
    state[TABLEAU - int(state[STOCK_SIZE])] = card
    apply_move(state, DRAW)
    hide_stock(state)


@kernel
def _play_on(
    tree: Tree, evaluator: Evaluator, state: State, effort: SearchBudget, card: int
) -> float:
    """The chance that `state` is left with after `card` and the sampled draws that follow it.

    The samples depend only on the cards unseen, so rival positions meet the same luck.
    """
    stream, best = np.uint64(CARD_CODES * int(state[STOCK_SIZE]) + card), 0
    for draw in range(effort.draws):
        _draw(state, card)
        best = search_turn(tree, evaluator, state, effort.reply, effort.margin)
        copy_state(tree.states[best], state)
        if not state[STOCK_SIZE]:
            return 1.0 * is_won(state)
        pick = np.int64(random_bits(stream, draw) % np.uint64(state[STOCK_SIZE]))
        card = stock_card(state, int(pick))
    return chance(tree.values[best])


@kernel
def _chance_after_draw(
    tree: Tree, evaluator: Evaluator, state: State, effort: SearchBudget, spare: State
) -> float:
    """The mean, over the unseen cards, of the best chance that a search finds after drawing it."""
    total = 0.0
    for card in range(CARD_CODES):
        if state[UNSEEN + card]:
            copy_state(state, spare)
            total += int(state[UNSEEN + card]) * _play_on(tree, evaluator, spare, effort, card)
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
    tree: Tree, replies: Tree, evaluator: Evaluator, effort: SearchBudget, spare: State
) -> int:
    """Settle a close call among the best nodes by what each leads to after drawing."""
    best = node = int(tree.counts[BEST])
    floor = tree.values[best] - _CLOSE_CALL
    rival = _next_best(tree, best)
    candidates = int(effort.candidates * _stakes(evaluator, tree.states[best]))
    if candidates < 2 or rival == NO_NODE or tree.values[rival] < floor:
        return best
    best_chance = -1.0
    for _ in range(candidates):
        found = _chance_after_draw(replies, evaluator, tree.states[node], effort, spare)
        if found > best_chance:
            best, best_chance = node, found
        node = _next_best(tree, node)
        if node == NO_NODE or tree.values[node] < floor:
            break
    return best


@kernel
def think(
    tree: Tree,
    replies: Tree,
    evaluator: Evaluator,
    state: State,
    effort: SearchBudget,
    spare: State,
) -> int:
    """The node of `tree` to play to. `replies` and `spare` are working memory."""
    if not state[STOCK_SIZE]:
        clear(tree)
        add_root(tree, evaluator, state)
        grow(tree, evaluator, effort.endgame, np.inf)
        return int(tree.counts[BEST])
    best = search_turn(tree, evaluator, state, effort.positions, effort.margin)
    return (
        _look_past_draw(tree, replies, evaluator, effort, spare) if effort.candidates > 1 else best
    )
