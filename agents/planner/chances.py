"""The chance of winning by a plan, or by a draw against it, in parts of `CERTAIN`.

Either is a mean over the cards that could come. So it agrees with what is said once the card is up.
"""

import numpy as np

from agents.planner.calibration import calibrated, in_parts, write_evidence
from agents.planner.endings import decide_ending, is_a_win
from agents.planner.plans import PROVED_WON, PlanSearch
from agents.planner.replies import Look, draw_card, rate_position
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.facts import CERTAIN, UNKNOWN
from ft_gym.rules.state import STOCK_SIZE, UNSEEN, WASTE_SIZE, State, copy_state
from ft_gym.search.tables import write_position
from ft_gym.search.tree import search_turn
from ft_gym.solver.endings import UNDECIDED, nothing_hidden

# A draw against the plan leaves its moves to be found again, and the plan may be a long one.
_LONGER_REPLY = 3
# Near the end one card can decide the game, and the network often errs. With so few cards left,
# there is time to work out the hint after each.
_FEW_CARDS = 14


@outlined
def _chance_from(planner: PlanSearch, positions: int) -> int:
    """The chance of drawing from `planner.now`, with replies of so many positions."""
    state, look = planner.now, Look(1, positions, True)
    value, chance = rate_position(planner.evaluator, planner.budget, planner.replies, look, state)
    write_evidence(state, value, chance, planner.evidence)
    if np.isnan(planner.calibration[0]):
        return UNKNOWN
    if state[STOCK_SIZE] <= 2:  # then every ending has been played out
        return in_parts(chance)
    return calibrated(planner.calibration, planner.evidence)


@inlined
def chance_of(planner: PlanSearch, outcome: int) -> int:
    """The chance of winning by the latest plan. Only a proof is certain.

    It is that of the search's best node, which a race overrules only in a close call. So a move can
    be rated with no race, and still gets the chance that is stated once it has been made.
    """
    if not planner.evaluator.width or outcome == UNDECIDED:
        return UNKNOWN
    if outcome < 0:
        return CERTAIN if outcome == PROVED_WON else 0
    tree = planner.tree
    write_position(tree.start, tree.tables[tree.counts[0]["best"]], planner.now)
    return _chance_from(planner, planner.budget.reply)


@inlined
def can_all_wait(planner: PlanSearch, outcome: int) -> bool:
    """Whether the latest plan, which aims at a node, takes no card from the waste."""
    return bool(planner.tree.tables[outcome]["waste_size"] == planner.tree.start[WASTE_SIZE])


@outlined
def _chance_after(planner: PlanSearch, state: State, card: int) -> int:
    """The chance that a hint states once this card has been drawn."""
    after, budget = planner.now, planner.budget
    copy_state(state, after)
    draw_card(after, card)
    if nothing_hidden(after):
        return CERTAIN * is_a_win(
            decide_ending(planner.tree, planner.replies.ending, budget, after)
        )
    best = search_turn(
        planner.tree, planner.evaluator, after, budget.positions, budget.stretch, budget.margin
    )
    return chance_of(planner, best)


@outlined
def chance_of_draw(planner: PlanSearch, state: State) -> int:
    """The chance of drawing at once from a position that hides some cards. It may use the tree."""
    if not planner.evaluator.width or np.isnan(planner.calibration[0]):
        return UNKNOWN
    if state[STOCK_SIZE] > _FEW_CARDS:
        copy_state(state, planner.now)
        return _chance_from(planner, _LONGER_REPLY * planner.budget.reply)
    total = 0
    for card in range(CARD_CODES):
        if state[UNSEEN + card]:
            total += state[UNSEEN + card] * _chance_after(planner, state, card)
    return in_parts(total / (CERTAIN * state[STOCK_SIZE]))
