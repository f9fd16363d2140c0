"""Moves that can wait until the next card has been seen."""

import pytest

from agents.hints import chances, hint
from agents.planner.budgets import planner_budget
from agents.planner.race import CLOSE_CALL, new_race, pick_candidates
from agents.planner.waiting import find_route, new_route, put_off
from agents.players.playing import play_deals
from agents.players.searching import SearchingPlayer
from ft_gym import Game
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.state import STOCK_SIZE, WASTE_SIZE
from ft_gym.rules.variants import make_rules
from ft_gym.search.tree import new_tree, search_turn
from tests.tiny import played, position_of, shipped_evaluator

RULES = make_rules("forty-thieves", auto_home="safe")
BUDGET = planner_budget("fast")._replace(positions=100)
ROUTE = new_route()


@pytest.fixture(scope="module")
def evaluator():
    return shipped_evaluator(RULES)


def turns(deals, variant="forty-thieves", **rules):
    """The game before each turn, the searched tree, and its best node."""
    tree, evaluator = new_tree(BUDGET.positions), shipped_evaluator(make_rules(variant))
    for deal in deals:
        game = Game(deal, variant, **rules)
        while game.state[STOCK_SIZE]:
            best = search_turn(tree, evaluator, game.state.copy(), BUDGET.positions, 1, 4.0)
            yield game, tree, best
            game = drawing_from(game, tree, best)
            game.play("d")


def drawing_from(game, tree, node):
    return played(game, tree, ROUTE, put_off(tree, node, ROUTE, find_route(tree, node, ROUTE)))


@pytest.mark.parametrize("auto_home", ["off", "aces-twos", "safe"])
@pytest.mark.parametrize(
    ("variant", "capacity"), [("forty-thieves", "single"), ("maria", "doubling")]
)
def test_the_moves_that_wait_lose_nothing(variant, capacity, auto_home):
    waited = overtaken = 0
    for game, tree, best in turns(
        range(20001, 20005), variant, capacity=capacity, auto_home=auto_home
    ):
        steps, aim = find_route(tree, best, ROUTE), position_of(tree, best)
        original = ROUTE.nodes[:steps].tolist()
        early = put_off(tree, best, ROUTE, steps)
        assert sorted(ROUTE.nodes[:steps]) == sorted(original)
        assert played(game, tree, ROUTE, early).state[WASTE_SIZE] == aim[WASTE_SIZE]
        assert position_hash(played(game, tree, ROUTE, steps).state) == position_hash(aim)
        waited += early < steps
        overtaken += ROUTE.nodes[:steps].tolist() != original
    assert waited > 30 and overtaken > 3


def test_no_move_is_made_before_a_draw_unless_the_waste_gains_by_it():
    with_moves = 0
    for _, tree, best in turns(range(20001, 20007)):
        early = put_off(tree, best, ROUTE, find_route(tree, best, ROUTE))
        assert bool(early) == (tree.tables["waste_size"][best] < tree.tables["waste_size"][0])
        with_moves += bool(early)
    assert with_moves > 30


def test_candidates_that_draw_from_one_position_race_as_one():
    race, dropped = new_race(1000), 0
    for game, tree, _ in turns(range(20001, 20005)):
        count, first = pick_candidates(tree, ROUTE, race, 1000, CLOSE_CALL, False), {}
        for node in race.candidates["node"][:count].tolist():
            first.setdefault(position_hash(drawing_from(game, tree, node).state), node)
        kept = pick_candidates(tree, ROUTE, race, 1000, CLOSE_CALL, True)
        assert race.candidates["node"][:kept].tolist() == list(first.values())
        dropped += count - kept
    assert dropped > 30


def test_waiting_wins_more_games(evaluator):
    def wins(waits):
        player = SearchingPlayer(evaluator, BUDGET._replace(candidates=1, waits=waits))
        return sum(game.won for game in play_deals(player, RULES, range(20001, 20401)))

    assert wins(True) > wins(False)


def test_a_hint_waits_too_and_following_it_is_no_mistake():
    game, waited = Game(20003), set()
    while (advice := hint(game, "planner")).move:
        if advice.plan == ["d"] and advice.can_wait:
            waited.add(len(game.line))
        game.play_line(advice.plan)
    assert len(waited) > 5
    rated = chances(game, "planner")
    before = {point.moves: point.win_probability for point in rated.points}
    draws = [drop for drop in rated.drops if drop.moves in waited]
    assert draws and all(drop.cause == "luck" for drop in draws)
    assert all(drop.before == before[drop.moves] for drop in draws)
