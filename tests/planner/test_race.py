"""Looking past the draw: which positions are candidates, and how the race among them ends."""

import math

import numpy as np
import pytest

from agents.planner.budgets import SearchBudget
from agents.planner.race import (
    CLOSE_CALL,
    kind_of,
    new_race,
    pick_candidates,
    rate_position,
    run_race,
)
from agents.planner.turns import plan_turn, stakes, value_after_card
from agents.players.registry import resolve
from ft_gym import Game
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import STOCK_SIZE, UNSEEN
from ft_gym.rules.variants import make_rules
from ft_gym.search.evaluator import make_evaluator
from ft_gym.search.tree import NODES, new_tree

RULES = make_rules("forty-thieves", auto_home="safe")
FAST = SearchBudget(200, 3.0, 2000, candidates=6, reply=8, patience=0.04)


@pytest.fixture(scope="module")
def evaluator():
    return make_evaluator(RULES.variant, resolve("planner").weights_for(RULES).arrays)


def open_turns(evaluator, deals):
    """The grown tree and its best node, in each turn that gets the whole budget."""
    tree = new_tree(FAST.positions)
    for deal in deals:
        state = Game(deal, auto_home="safe").state.copy()
        while state[STOCK_SIZE] > 3:
            best = plan_turn(tree, evaluator, state, FAST)
            state = tree.states[best].copy()
            if stakes(evaluator, state) == 1:
                yield tree, best
            apply_move(state, DRAW)


def candidates(tree, budget):
    nodes = np.empty(budget.candidates, np.int64)
    return nodes[: pick_candidates(tree, nodes)].tolist()


def expected_chance(evaluator, state, budget):
    """The mean over every card and every sample, with no race."""
    replies, unseen = new_tree(budget.reply), state[UNSEEN : UNSEEN + CARD_CODES]
    chances = [
        value_after_card(replies, evaluator, state.copy(), budget, card, sample)
        for card in np.repeat(np.arange(CARD_CODES), unseen).tolist()
        for sample in range(budget.samples)
    ]
    return np.mean(chances)


def test_the_candidates_are_the_best_close_node_of_each_kind(evaluator):
    passed_over = 0
    for tree, best in open_turns(evaluator, range(20001, 20005)):
        by_kind, values = {}, tree.values[: tree.counts[NODES]]
        for node in np.argsort(-values, kind="stable").tolist():
            if tree.values[node] >= float(tree.values[best]) - CLOSE_CALL:
                by_kind.setdefault(kind_of(tree, node), tree.values[node])
        wanted = list(dict.fromkeys(by_kind.values()))[: FAST.candidates]
        found = candidates(tree, FAST)
        assert len({kind_of(tree, node) for node in found}) == len(found)
        if len(set(by_kind.values())) == len(by_kind):
            assert tree.values[found].tolist() == wanted
        passed_over += tree.values[found[-1]] < np.unique(values)[-len(found)]
    assert passed_over > 5


@pytest.mark.parametrize(("draws", "samples"), [(1, 1), (2, 2)])
def test_with_endless_patience_the_best_mean_over_all_cards_wins(evaluator, draws, samples):
    budget = FAST._replace(patience=math.inf, candidates=3, draws=draws, samples=samples)
    race, overruled = new_race(budget), 0
    for tree, best in open_turns(evaluator, range(20001, 20004)):
        nodes = candidates(tree, budget)
        means = {node: expected_chance(evaluator, tree.states[node], budget) for node in nodes}
        chosen = run_race(tree, evaluator, budget, race)
        assert means[chosen] == pytest.approx(max(means.values()), abs=1e-9)
        rating = rate_position(evaluator, budget, race, tree.states[chosen])
        assert rating == pytest.approx(means[chosen], abs=1e-9)
        overruled += chosen != best
    assert overruled


def test_the_race_seldom_drops_the_winner_unless_it_has_no_patience(evaluator):
    race = new_race(FAST)
    choices = np.array(
        [
            [
                run_race(tree, evaluator, FAST._replace(patience=patience), race)
                for patience in (math.inf, FAST.patience, 0.0)
            ]
            for tree, _ in open_turns(evaluator, range(20001, 20021))
            if len(candidates(tree, FAST)) > 1
        ]
    )
    _, usual, impatient = (choices != choices[:, :1]).mean(0)
    assert usual < 0.1 and 2 * usual < impatient
