"""Moves that can wait until the next card has been seen."""

import numpy as np
import pytest

from agents.hints import chances, hint
from agents.planner.budgets import planner_budget
from agents.planner.race import drop_repeats, new_race, pick_candidates
from agents.planner.turns import LINE_SIZE, plan_turn
from agents.planner.waiting import moves_before_draw
from agents.players.playing import play_deals
from agents.players.registry import resolve
from agents.players.searching import SearchingPlayer
from ft_gym import Game
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import WASTE, source_of
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import STOCK_SIZE, WASTE_SIZE
from ft_gym.rules.variants import make_rules
from ft_gym.search.evaluator import make_evaluator
from ft_gym.search.tree import line_to, new_tree
from tests.tiny import spell_line

RULES = make_rules("forty-thieves", auto_home="safe")
BUDGET = planner_budget("fast")._replace(positions=300)


@pytest.fixture(scope="module")
def evaluator():
    return make_evaluator(RULES.variant, resolve("planner").weights_for(RULES).arrays)


def turns(evaluator, deals, **rules):
    """The game before each turn, the grown tree, and its best node."""
    tree = new_tree(BUDGET.positions)
    for deal in deals:
        game = Game(deal, **rules)
        while game.state[STOCK_SIZE]:
            best = plan_turn(tree, evaluator, game.state.copy(), BUDGET)
            yield game, tree, best
            game = after(game, parts(tree, best)[0])
            game.play("d")


def parts(tree, node):
    """The search's moves before the draw, and those that wait."""
    path = np.empty(LINE_SIZE, np.int16)
    length = line_to(tree, node, path)
    early = moves_before_draw(tree, node, path, tree.states[0].copy())
    return path[:early].tolist(), path[early:length].tolist()


def after(game, moves):
    """A copy of a game with the search's moves made in it, each checked by the rules."""
    game = game.copy()
    game.play_line([move_name(move) for move in spell_line(game.state, moves)])
    return game


@pytest.mark.parametrize("auto_home", ["off", "aces-twos", "safe"])
@pytest.mark.parametrize("capacity", ["single", "doubling"])
def test_the_moves_that_wait_lose_nothing(evaluator, capacity, auto_home):
    waited = overtaken = 0
    path = np.empty(LINE_SIZE, np.int16)
    for game, tree, best in turns(
        evaluator, range(20001, 20007), capacity=capacity, auto_home=auto_home
    ):
        early, late = parts(tree, best)
        original = path[: line_to(tree, best, path)].tolist()
        assert sorted(early + late) == sorted(original)
        assert after(game, early).state[WASTE_SIZE] == tree.states[best, WASTE_SIZE]
        assert position_hash(after(game, early + late).state) == position_hash(tree.states[best])
        waited += bool(late)
        overtaken += early + late != original
    assert waited > 30 and overtaken > 3


def test_no_move_is_made_before_a_draw_unless_the_waste_gains_by_it(evaluator):
    with_moves = 0
    for _, tree, best in turns(evaluator, range(20001, 20007)):
        early, late = parts(tree, best)
        assert all(source_of(move) != WASTE for move in late)
        assert bool(early) == (tree.states[best, WASTE_SIZE] < tree.states[0, WASTE_SIZE])
        with_moves += bool(early)
    assert with_moves > 30


def test_candidates_that_draw_from_one_position_race_as_one(evaluator):
    race, dropped = new_race(BUDGET), 0
    for game, tree, _ in turns(evaluator, range(20001, 20005)):
        count = pick_candidates(tree, race.nodes)
        first = {}
        for node in race.nodes[:count].tolist():
            first.setdefault(position_hash(after(game, parts(tree, node)[0]).state), node)
        assert race.nodes[: drop_repeats(tree, race, count)].tolist() == list(first.values())
        dropped += count - len(first)
    assert dropped > 30


def test_waiting_wins_more_games(evaluator):
    def wins(waits):
        player = SearchingPlayer(evaluator, BUDGET._replace(candidates=1, waits=waits))
        return sum(game.won for game in play_deals(player, RULES, range(20001, 20401)))

    assert wins(True) > wins(False)


def test_a_hint_waits_too_and_following_it_is_no_mistake():
    game, waited = Game(20003), set()
    while (advice := hint(game)).move:
        if advice.plan == ["d"] and advice.can_wait:
            waited.add(len(game.line))
        game.play_line(advice.plan)
    assert len(waited) > 5
    rated = chances(game)
    before = {point.moves: point.win_probability for point in rated.points}
    draws = [drop for drop in rated.drops if drop.moves in waited]
    assert draws and all(drop.cause == "luck" for drop in draws)
    assert all(drop.before == before[drop.moves] for drop in draws)
