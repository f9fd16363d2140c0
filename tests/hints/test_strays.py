"""After a stray move the best plan is offered, even if it goes back, and no follower circles."""

import random

import pytest

import agents
from agents.hints import Adviser
from agents.planner.plans import LONGEST_STRETCH
from benchmarks.hints import follow_hints
from ft_gym import Game
from tests.hints.claims import is_progress
from tests.tiny import layout, midgame

OTHERS_HOME = "6C 6C 6S 6S 6D 6D"


def shuffle_about(game, chooser, count):
    """Make up to `count` random column-to-column moves, and return them."""
    recent = []
    for _ in range(count):
        if shifts := [move for move in game.legal_moves() if not is_progress(move)]:
            recent += game.play(chooser.choice(shifts))
    return recent


def with_an_empty_column(deal, **rules):
    game = Game(deal, "mini", **rules)
    for _ in follow_hints(Adviser(), game, by_move=False):
        if [] in game.position()["columns"]:
            break
    return game


def queen_beside_an_empty_column():
    """The Queen of diamonds is on her King in column 4, and column 8 is empty."""
    game = Game(14)
    game.play_line(
        "8-9 2-9 7-4 d d d d d w-f 2-f 2-1 8-2 8-f 0-f d d w-f 4-f 4-f 8-f 9-0x2 d d w-4"
    )
    return game


def test_a_card_that_wastes_the_empty_column_is_taken_back():
    game, plan = queen_beside_an_empty_column(), ["7-8", "3-7", "3-4", "d"]
    assert agents.hint(game, "lookahead").plan == plan
    game.play("4-8")
    advice = agents.hint(game, "lookahead", recent=["4-8"])
    assert (advice.plan, advice.takes_back) == (["8-4", *plan], True)
    assert advice.reason == "Take your last move back: move the Queen of diamonds onto the King."
    game.play("8-4")
    assert agents.hint(game, "lookahead", recent=["4-8", "8-4"]).plan == plan


@pytest.mark.parametrize("agent", ["lookahead", "planner"])
def test_a_caller_who_follows_a_plan_is_given_the_rest_of_it(agent):
    followed = 0
    for game in map(Game, range(20001, 20004)):
        plan = []
        for advice, _, recent in follow_hints(Adviser(agent), game, by_move=True):
            if recent:
                assert advice.plan == plan[1:]
                followed += 1
            plan = advice.plan
    assert followed > 20


def test_a_stray_that_can_be_taken_back_costs_nothing():
    game = queen_beside_an_empty_column()
    unharmed = agents.hint(game).win_probability
    game.play("4-8")
    advice = agents.hint(game)
    assert (advice.move, advice.takes_back, advice.win_probability) == ("8-4", True, unharmed)


@pytest.mark.parametrize("agent", ["lookahead", "planner"])
def test_the_hint_after_a_stray_is_the_fresh_one(agent):
    strays = 0
    for game in map(with_an_empty_column, range(20001, 20013)):
        advice = agents.hint(game, agent)
        for move in game.legal_moves():
            if not is_progress(move) and move != advice.move:
                (strayed := game.copy()).play(move)
                assert (
                    agents.hint(strayed, agent, [move]).plan == agents.hint(strayed, agent, []).plan
                )
                strays += 1
    assert strays > 20


@pytest.mark.parametrize("shuffles", [2, 5, LONGEST_STRETCH + 2])
@pytest.mark.parametrize("agent", ["random", "greedy", "lookahead", "planner"])
def test_no_follower_circles_however_long_it_has_strayed(agent, shuffles):
    adviser, chooser, followed = Adviser(agent), random.Random(shuffles), 0
    for deal in range(20001, 20013):
        game = with_an_empty_column(deal, capacity="single")
        recent = shuffle_about(game, chooser, shuffles)
        for asked in follow_hints(adviser, game, True, recent):  # raises if it circles
            if not asked.recent:
                break
            followed += 1
    assert followed > 5


def test_an_agent_that_does_not_search_avoids_where_the_caller_has_been():
    chooser, strays = random.Random(0), 0
    for deal in range(1, 25):
        game = midgame(deal, 6, "mini", capacity="single")
        visited = sorted(game.position()["columns"])
        if recent := shuffle_about(game, chooser, 1):
            advice = agents.hint(game, "greedy", recent)
            game.play(advice.move)
            assert sorted(game.position()["columns"]) != visited and not advice.takes_back
            strays += 1
    assert strays > 5


@pytest.mark.parametrize("agent", ["greedy", "lookahead"])
def test_a_caller_is_led_back_rather_than_wrongly_told_that_it_is_over(agent):
    # The 5 took the only empty column, and nothing else can move until it goes back.
    position = layout(["6H", "5H", "AH 2H", "AH 2H"], "6H 5H 4H 4H 3H 3H", OTHERS_HOME)
    advice = agents.hint(position, agent, ["0-1"])
    assert (advice.status, advice.move, advice.takes_back) == ("playing", "1-0", True)
