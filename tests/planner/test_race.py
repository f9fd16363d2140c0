"""Looking past the draw: which positions are candidates, and how the race among them ends."""

import math

import numpy as np
import pytest

from agents.planner.budgets import SearchBudget
from agents.planner.race import CLOSE_CALL, kind_of, new_race, pick_candidates, run_race
from agents.planner.replies import Look, key_of, meet_card, new_replies, sample_orders
from agents.planner.waiting import new_route, write_drawing_position
from ft_gym import Game
from ft_gym.rules.cards import CARD_CODES, card_name
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import STOCK_SIZE, hide_stock, stock_cards
from ft_gym.rules.variants import make_rules
from ft_gym.search.tree import new_tree, search_turn, sigmoid, stakes
from tests.tiny import midgame, position_of, shipped_evaluator

RULES = make_rules("forty-thieves", auto_home="safe")
FAST = SearchBudget(200, 3.0, 2000, candidates=6, reply=8, patience=0.04)
ROUTE = new_route()


@pytest.fixture(scope="module")
def evaluator():
    return shipped_evaluator(RULES)


def open_turns(evaluator, deals):
    """The searched tree and its best node, in each turn that gets the whole budget."""
    tree = new_tree(FAST.positions)
    for deal in deals:
        state = Game(deal, auto_home="safe").state.copy()
        while state[STOCK_SIZE] > 3:
            stock = stock_cards(state).copy()
            hide_stock(state)
            best = search_turn(tree, evaluator, state, FAST.positions, 1, FAST.margin)
            state = position_of(tree, best)
            if stakes(tree.counts["odds"][0]) == 1:
                yield tree, best
            stock_cards(state)[:] = stock
            apply_move(state, DRAW)


def candidates(tree, budget):
    race = new_race(budget.candidates)
    count = pick_candidates(tree, ROUTE, race, budget.candidates, CLOSE_CALL, False)
    return race.candidates["node"][:count].tolist()


def raced(tree, evaluator, budget):
    return run_race(
        tree, evaluator, budget, ROUTE, new_race(budget.candidates), new_replies(budget)
    )


def expected_value(evaluator, state, budget):
    """The mean over every rollout, with no race."""
    stock, replies = int(state[STOCK_SIZE]), new_replies(budget)
    look, count = Look(budget.draws, budget.reply, False), stock * budget.laps
    sample_orders(replies, state, count, look.draws)
    asked = evaluator, budget, replies, look, state, np.uint64(key_of(state, look))
    return np.mean([meet_card(*asked, CARD_CODES + rollout)[0] for rollout in range(count)])


@pytest.mark.parametrize("moves", [0, 30, 60])
def test_in_each_lap_every_card_comes_once_at_each_draw_and_once_in_each_rollout(moves):
    hide_stock(state := midgame(20001, moves).state.copy())
    stock = stock_cards(state)
    replies = new_replies(FAST._replace(laps=2))
    sample_orders(replies, state, 2 * len(stock), len(stock))
    first, second = np.split(replies.orders[CARD_CODES:][: 2 * len(stock), : len(stock)], 2)
    for lap in (first, second):
        assert (np.sort(lap) == stock).all() and (np.sort(lap.T) == stock).all()
    assert (first != second).any()


def test_a_card_is_met_by_drawing_it_and_searching(evaluator):
    game, look, tree = midgame(20001, 30), Look(1, 20, False), new_tree(20)
    hide_stock(visible := game.state.copy())
    asked = evaluator, FAST, new_replies(FAST), look, visible, np.uint64(key_of(visible, look))
    for card in sorted(set(stock_cards(visible).tolist())):
        stock = game.position()["stock"]
        stock.remove(card_name(card))
        (other := Game.from_position(game.position() | {"stock": [card_name(card), *stock]})).play(
            "d"
        )
        best = search_turn(tree, evaluator, other.state, 20, 1, FAST.margin)
        wanted = sigmoid(tree.nodes["value"][best]), sigmoid(tree.counts["odds"][0])
        assert meet_card(*asked, card) == pytest.approx(wanted, abs=1e-6)


def test_the_candidates_are_the_best_close_node_of_each_kind(evaluator):
    passed_over = 0
    for tree, best in open_turns(evaluator, range(20001, 20009)):
        by_kind, values = {}, tree.nodes["value"][: tree.counts["nodes"][0]]
        for node in np.argsort(-values, kind="stable").tolist():
            if values[node] > values[best] - CLOSE_CALL:
                by_kind.setdefault(kind_of(tree, node), values[node])
        found = candidates(tree, FAST)
        assert found[0] == best and len({kind_of(tree, node) for node in found}) == len(found)
        # The queue rounds its priorities.
        assert values[found] == pytest.approx(list(by_kind.values())[: FAST.candidates], abs=1e-3)
        passed_over += values[found[-1]] < np.unique(values)[-len(found)]
    assert passed_over > 5


@pytest.mark.parametrize(("draws", "laps", "waits"), [(1, 1, False), (2, 2, False), (3, 1, True)])
def test_with_endless_patience_the_best_mean_of_all_rollouts_wins(evaluator, draws, laps, waits):
    budget = FAST._replace(patience=math.inf, candidates=3, draws=draws, laps=laps)
    budget, overruled = budget._replace(rollouts_wait=waits), 0
    for tree, best in open_turns(evaluator, range(20001, 20004)):
        nodes = candidates(tree, budget)
        starts = {node: position_of(tree, node) for node in nodes}
        for node in nodes if waits else ():
            write_drawing_position(tree, node, ROUTE, starts[node])
        means = {node: expected_value(evaluator, starts[node], budget) for node in nodes}
        chosen = raced(tree, evaluator, budget)
        assert means[chosen] == pytest.approx(max(means.values()), abs=1e-9)
        overruled += chosen != best
    assert overruled


def test_the_race_seldom_drops_the_winner_unless_it_has_no_patience(evaluator):
    budgets = [FAST._replace(patience=patience) for patience in (math.inf, FAST.patience, 0.0)]
    choices = np.array(
        [
            [raced(tree, evaluator, budget) for budget in budgets]
            for tree, _ in open_turns(evaluator, range(20001, 20021))
            if len(candidates(tree, FAST)) > 1
        ]
    )
    _, usual, impatient = (choices != choices[:, :1]).mean(0)
    assert usual < 0.1 and 2 * usual < impatient
