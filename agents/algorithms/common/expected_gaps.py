"""Examples that teach the planner's network what it would find by looking past the draw.

A rival of `self_play` meets one card, and which card that is decides most of its gap. Here the
best positions of a turn each meet every card that could come, so their gaps hold no luck at all.
The price is that the replies are short searches, which miss a long dig that a rival would find.
"""

import numpy as np

from agents.players.close_calls import Race, new_race, pick_candidates
from agents.players.planning import SearchBudget, chance_after_card, search_turn
from agents.runs.weights import Arrays
from ft_gym._jit import kernel
from ft_gym.mdp.features import Codes, write_features
from ft_gym.nn.simd import Floats
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.state import STOCK_SIZE, UNSEEN, State, copy_state
from ft_gym.search.evaluator import POINT, Evaluator
from ft_gym.search.heuristic import score
from ft_gym.search.tree import Tree, new_tree

_CANDIDATES = 4
_CLOSE_CALL = 0.3  # in log odds
_FEWEST_CARDS = 2  # after the last card a reply ends the game, and a short one would misjudge that


@kernel
def _expected_value(evaluator: Evaluator, state: State, budget: SearchBudget, race: Race) -> float:
    """The mean, over the unseen cards, of the value that the reply to each one reaches."""
    total = 0.0
    for card in range(CARD_CODES):
        if state[UNSEEN + card]:
            copy_state(state, race.spare)
            value = chance_after_card(race.replies, evaluator, race.spare, budget, card, 0)
            total += int(state[UNSEEN + card]) * value
    return total / int(state[STOCK_SIZE])


@kernel
def _rate_turns(
    starts: State,
    tree: Tree,
    evaluator: Evaluator,
    budget: SearchBudget,
    race: Race,
    out: tuple[Codes, Floats, Floats, Codes],
) -> None:
    codes, priors, expected, present = out
    for turn in range(len(starts)):
        search_turn(tree, evaluator, starts[turn], budget.positions, budget.margin)
        count = pick_candidates(tree, budget, race.nodes)
        for place in range(count if count > 1 else 0):
            state = tree.states[race.nodes[place]]
            write_features(state, evaluator.open_stock, evaluator.notes, codes[turn, place])
            priors[turn, place] = POINT * (evaluator.par - score(state))
            expected[turn, place] = _expected_value(evaluator, state, budget, race)
            present[turn, place] = 1


def rate_close_calls(
    evaluator: Evaluator, starts: State, budget: SearchBudget, reply: int
) -> Arrays:
    """Search some turns again, and rate the candidates of each one that is a close call.

    Args:
        evaluator: The network that played those turns. It must not see the stock.
        starts: The position at the start of each turn.
        budget: The search for a turn.
        reply: The most positions for the search after each card.

    Returns:
        Arrays with a row for each close call, and in it a place for each candidate: its
        `close_codes` and `close_priors`, its value after the draw as `close_expected`, and in
        `close_present` whether the place is used.
    """
    budget = budget._replace(
        candidates=_CANDIDATES, reply=reply, close_call=_CLOSE_CALL, one_of_a_kind=True
    )
    starts = starts[starts[:, STOCK_SIZE] >= _FEWEST_CARDS]
    shape = len(starts), _CANDIDATES
    codes, present = np.zeros((*shape, len(evaluator.codes)), np.uint8), np.zeros(shape, np.uint8)
    priors, expected = np.zeros((2, *shape), np.float32)
    out = codes, priors, expected, present
    _rate_turns(starts, new_tree(budget.positions), evaluator, budget, new_race(budget), out)
    close = present[:, 0] > 0
    return {
        "close_codes": codes[close],
        "close_priors": priors[close],
        "close_expected": expected[close],
        "close_present": present[close] > 0,
    }
