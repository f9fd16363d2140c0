"""Picks the rival plans of one turn out of its search tree, and rates each by its chance to win.

To play, a planner needs only its best plan. A hint shows several with their chances, so all of
them must be measured in the same way, and the best by that measure is the one to recommend.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.players.close_calls import Race, drop_repeats, pick_candidates
from agents.players.planning import SearchBudget, chance_after_card, sigmoid
from ft_gym._jit import kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.state import STOCK_SIZE, UNSEEN, State, copy_state
from ft_gym.rules.variants import VARIANTS, Variant
from ft_gym.search.evaluator import Evaluator, evaluate_position, win_odds
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree

# The network learns its odds from games that never look past the draw. Following hints, which do,
# is worth this much more in log odds, and more again if they wait. Each of these offsets was fitted
# to games on validation deals, and a variant that is not listed takes that of `forty-thieves`.
FORESIGHT = 0.25
_FORESIGHT_BY_SHAPE = {VARIANTS["maria"].shape: 0.5}
_WAITING_FORESIGHT = 0.5
_WAITING_FORESIGHT_BY_SHAPE = {
    VARIANTS["limited"].shape: 0.7,
    VARIANTS["maria"].shape: 0.7,
    VARIANTS["mini"].shape: 0.25,
    VARIANTS["streets"].shape: 1.15,
}
_FURTHER_DRAWS = 0.125  # added for a waiting search that looks past several draws
# Chances of exactly 0 and 1 are kept for proofs.
_LEAST_CHANCE = 1e-4


class Rating(NamedTuple):
    """What a draw is worth: its chance of winning, and the value that play goes by, in log odds."""

    chance: float
    value: float


@kernel
def _best_by_opening(tree: Tree, openings: NDArray[np.int64], best: NDArray[np.int64]) -> None:
    """For each child of the root, and for the root alone, the best node that starts that way."""
    for node in range(len(best)):
        parent = tree.parents[node]
        opening = openings[node] = node if parent <= 0 else openings[parent]
        best[node] = NO_NODE
        if best[opening] == NO_NODE or tree.values[node] > tree.values[best[opening]]:
            best[opening] = node


def rival_nodes(tree: Tree, openings: int, budget: SearchBudget | None, race: Race) -> list[int]:
    """The nodes of a grown tree that are worth comparing, the search's own choice first.

    Args:
        tree: A tree with one root.
        openings: For how many different first moves the best node is wanted.
        budget: If given, the candidates of its close call are wanted too, however they start.
        race: Working memory for that.
    """
    values, chosen = tree.values[: tree.counts[NODES]], int(tree.counts[BEST])
    best = np.empty(len(values), np.int64)
    _best_by_opening(tree, np.empty_like(best), best)
    nodes = sorted(best[best != NO_NODE].tolist(), key=lambda node: -values[node])[:openings]
    if budget:
        count = pick_candidates(tree, budget, race.nodes)
        nodes += race.nodes[: drop_repeats(tree, race, count) if budget.waits else count].tolist()
    return list(dict.fromkeys([chosen, *nodes]))


@kernel
def _means_after_draw(
    tree: Tree, evaluator: Evaluator, state: State, budget: SearchBudget, spare: State
) -> tuple[float, float]:
    """The means, over the unseen cards, of the network's two heads after the best reply to each.

    Both are chances: first by the head that gives the odds of winning, then by the value.
    """
    by_odds = by_value = 0.0
    for card in range(CARD_CODES):
        copies = int(state[UNSEEN + card])
        if copies:
            copy_state(state, spare)
            by_value += copies * chance_after_card(tree, evaluator, spare, budget, card, 0)
            by_odds += copies * sigmoid(win_odds(evaluator, spare))
    return by_odds / int(state[STOCK_SIZE]), by_value / int(state[STOCK_SIZE])


def foresight_on(variant: Variant, budget: SearchBudget) -> float:
    """What looking past the draw adds to a planner's log odds of winning on a variant."""
    if not budget.waits:
        return _FORESIGHT_BY_SHAPE.get(variant.shape, FORESIGHT)
    further = _FURTHER_DRAWS if budget.draws > 1 else 0.0
    return _WAITING_FORESIGHT_BY_SHAPE.get(variant.shape, _WAITING_FORESIGHT) + further


def _short_of_proof(chance: float) -> float:
    return min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)


def _shifted(chance: float, log_odds: float) -> float:
    weight = chance * math.exp(log_odds)
    return _short_of_proof(weight / (weight + 1 - chance))


def rate_draw(
    tree: Tree,
    evaluator: Evaluator,
    state: State,
    budget: SearchBudget,
    spare: State,
    foresight: float = FORESIGHT,
) -> Rating:
    """What it is worth to draw from `state`, which must have a card left to draw.

    It looks as far past the draw as `budget` does, but stops short of the last card, because the
    network knows nothing of positions with an empty stock. `tree` and `spare` are working memory.
    """
    looks_ahead = budget.candidates > 1
    draws = min(budget.draws, int(state[STOCK_SIZE]) - 1) if looks_ahead else 0
    if draws:
        budget = budget._replace(draws=draws, reply=budget.hint_reply)
        chance, by_value = _means_after_draw(tree, evaluator, state, budget, spare)
        by_value = _short_of_proof(by_value)
        value = math.log(by_value / (1 - by_value))
    else:
        chance, value = sigmoid(win_odds(evaluator, state)), evaluate_position(evaluator, state)
    return Rating(_shifted(chance, foresight * looks_ahead), value)


def chances_by_value(ratings: Sequence[Rating]) -> list[float]:
    """The chances of one turn's rival plans, in keeping with their values.

    The value tells better which of two rivals wins more often, and the other head how often. So
    the plan of the highest value keeps its own chance, and each of the others lies as far below
    that, in log odds, as its value does.
    """
    best = max(ratings, key=lambda rating: rating.value)
    return [_shifted(best.chance, rating.value - best.value) for rating in ratings]
