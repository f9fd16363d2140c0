"""Picks the rival plans of one turn out of its search tree, and rates each by its chance to win.

To play, a planner needs only its best plan. A hint shows several with their chances, so all of
them must be measured in the same way, and the best by that measure is the one to recommend.
"""

import math

import numpy as np
from numpy.typing import NDArray

from agents.players.close_calls import Race, drop_repeats, pick_candidates
from agents.players.planning import SearchBudget, chance_after_card, sigmoid
from ft_gym._jit import kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.state import STOCK_SIZE, UNSEEN, State, copy_state
from ft_gym.rules.variants import VARIANTS, Variant
from ft_gym.search.evaluator import Evaluator, win_odds
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree

# The network learns its odds from games that never look past the draw. Following hints, which do,
# is worth this much more in log odds, as fitted to the fast preset's games on validation deals.
FORESIGHT = 0.25
_FORESIGHT_BY_SHAPE = {VARIANTS["maria"].shape: 0.5}  # there a larger search wins far more games
# Chances of exactly 0 and 1 are kept for proofs.
_LEAST_CHANCE = 1e-4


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
def _mean_after_draw(
    tree: Tree, evaluator: Evaluator, state: State, budget: SearchBudget, spare: State
) -> float:
    """The mean, over the unseen cards, of the network's chance after the best reply to each."""
    total = 0.0
    for card in range(CARD_CODES):
        if state[UNSEEN + card]:
            copy_state(state, spare)
            chance_after_card(tree, evaluator, spare, budget, card, 0)
            total += int(state[UNSEEN + card]) * sigmoid(win_odds(evaluator, spare))
    return total / int(state[STOCK_SIZE])


def foresight_on(variant: Variant) -> float:
    """What looking past the draw adds to a planner's log odds of winning on a variant."""
    return _FORESIGHT_BY_SHAPE.get(variant.shape, FORESIGHT)


def win_chance(
    tree: Tree,
    evaluator: Evaluator,
    state: State,
    budget: SearchBudget,
    spare: State,
    foresight: float = FORESIGHT,
) -> float:
    """The chance of winning by drawing from `state`, which must have a card left to draw.

    It looks as far past the draw as `budget` does, but stops short of the last card, because the
    network knows nothing of positions with an empty stock. `tree` and `spare` are working memory.
    """
    looks_ahead = budget.candidates > 1
    draws = min(budget.draws, int(state[STOCK_SIZE]) - 1) if looks_ahead else 0
    if draws:
        budget = budget._replace(draws=draws, reply=budget.hint_reply)
        mean = _mean_after_draw(tree, evaluator, state, budget, spare)
    else:
        mean = sigmoid(win_odds(evaluator, state))
    weight = mean * math.exp(foresight * looks_ahead)
    return min(max(weight / (weight + 1 - mean), _LEAST_CHANCE), 1 - _LEAST_CHANCE)
