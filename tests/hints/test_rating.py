"""How a hint ranks its plans, and the chances that it gives them."""

import math

import pytest
from agents.players.budgets import PRESETS
from agents.players.close_calls import settle_close_call
from agents.players.planning import plan_turn
from agents.players.rating import Rating, chances_by_value

from agents.players.registry import resolve
from agents.players.searching import SearchingPlayer
from ft_gym import Game
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import STOCK_SIZE, hide_stock
from ft_gym.search.evaluator import make_evaluator


def test_the_value_ranks_the_plans_and_the_best_keeps_its_chance():
    ratings = [Rating(0.9, 1.0), Rating(0.5, 1.0 + math.log(3)), Rating(0.6, -50.0)]
    second, best, hopeless = chances_by_value(ratings)
    assert (best, second) == pytest.approx((0.5, 0.25))
    assert 0 < hopeless < 0.001  # only a proof gives 0


def disagreements(hints_by_value):
    """In how many turns of some games the hint is not the plan that the planner would play."""
    count = 0
    rules = Game(20001).rules
    evaluator = make_evaluator(rules.variant, resolve("planner").weights_for(rules).arrays)
    budget = PRESETS["fast"]._replace(hints_by_value=hints_by_value)
    player = SearchingPlayer(evaluator, budget)
    tree, evaluator, race, _ = player.workspace
    for game in map(Game, range(20001, 20013)):
        while game.state[STOCK_SIZE] > 2:
            hide_stock(state := game.state.copy())
            hinted = player.plans(rules, state, 4)[0].moves
            plan_turn(tree, evaluator, state, budget)
            played = player._line(state, settle_close_call(tree, evaluator, budget, race), True)
            count += hinted != played
            game.play_line([move_name(move) for move in played])
    return count


def test_hints_by_value_are_closer_to_the_planners_own_play():
    assert disagreements(True) < disagreements(False)
