"""The chance of winning over a game, and who is to blame for its drops."""

import numpy as np
import pytest

import agents
from agents.hints import Adviser, chances
from agents.hints.drops import MAX_DROPS, emit_chances
from agents.hints.ratings import NO_PLAN, new_ratings
from agents.hints.workspace import workspace
from benchmarks.hints import follow_hints
from ft_gym import Game
from ft_gym.rules.facts import take
from ft_gym.rules.moves import DRAW
from ft_gym.rules.notation import parse_move
from tests.hints.claims import check_move, effects
from tests.tiny import layout

OPENING = "8-9 2-9 7-4 d d d d d w-f 2-f 2-1 8-2 8-f 0-f d d"
TWO_MOVES = layout(["AC 5H", "6H", "AD 5S", "6S"], "4H")


def test_a_bad_move_is_the_players_and_a_bad_card_is_luck():
    game = Game(14)
    game.play_line(OPENING)
    advice, moves = agents.hint(game), len(game.line)
    game.play("d")  # buries an Ace that would have taken three more cards home
    found = chances(game)
    assert [point.moves for point in found.points] == list(range(moves + 2))
    assert found.points[moves].win_probability == advice.win_probability
    mistake = found.drops[0]
    assert (mistake.moves, mistake.move, mistake.cause) == (moves, "d", "move")
    assert (mistake.better_move, mistake.better_plan) == (advice.move, advice.plan)
    assert mistake.before == advice.win_probability > mistake.after + 0.2
    unlucky = [drop for drop in found.drops if drop.cause == "luck"]
    assert unlucky
    for drop in unlucky:
        (drawn := Game(14)).play_line(game.line[: drop.moves + 1])
        assert (drop.card, drop.better_move) == (drawn.position()["waste"][-1], None)


def test_whoever_follows_the_hints_is_not_blamed_and_the_end_is_certain():
    for game in (Game(deal, "mini", auto_home="safe") for deal in range(20001, 20007)):
        list(follow_hints(Adviser(), game, by_move=True))
        found = chances(game)
        assert found.points[-1].moves == len(game.line)
        assert found.points[-1].win_probability == game.won
        assert {drop.cause for drop in found.drops} <= {"luck"}
        falls = [drop.before - drop.after for drop in found.drops]
        assert falls == sorted(falls, reverse=True)


def test_the_cards_not_yet_drawn_change_nothing():
    position = Game(20001, "mini").position()
    stock = position["stock"]
    games = [
        Game.from_position({**position, "stock": stock[:9] + rest})
        for rest in (stock[9:], stock[:8:-1])
    ]
    for game in games:
        game.play_line(["d"] * 9)
    assert chances(games[0]) == chances(games[1])


def greedy_game(deal):
    game, greedy = Game(deal), agents.load("greedy")
    while move := greedy.move(game):
        game.play(move)
    return game


def test_a_mistake_says_what_was_wrong_and_names_one_better_move():
    seen = set()
    for game in map(greedy_game, range(1, 9)):
        for drop in (drop for drop in chances(game).drops if drop.cause == "move"):
            (before := Game(game.deal)).play_line(game.line[: drop.moves])
            wrong, better = drop.facts
            assert (wrong["after"], better["before"]) == (drop.after, drop.before)
            assert drop.reason.count("would have kept") == 1
            if drop.move != "d":
                check_move(wrong["played"], effects(before, [drop.move]))
            if drop.better_move != "d":
                check_move(better["better"], effects(before, drop.better_plan))
            seen |= {wrong["code"], better["code"]}
    assert seen >= {"mistake", "better_move"}


def drops_of(position, ratings):
    """The drops of a game of draws, each rated as (before, chosen, after, the plan passed over)."""
    start, made_up = Game.from_position(position).resample_stock(0).state, new_ratings(len(ratings))
    for at, (*percents, plan) in enumerate(ratings):
        rating = made_up.positions[at]
        rating["before"], rating["chosen"], rating["after"] = (100 * one for one in percents)
        rating["blind"], rating["plan"] = True, at if plan else NO_PLAN
        made_up.plans[at, : len(plan.split()) + 1] = *map(parse_move, plan.split()), 0
    made_up.progress[0]["at"] = len(ratings)
    emit_chances(notes := workspace().notes, made_up, start, np.full(len(ratings), DRAW, np.int16))
    return take(notes.output)["drops"]


def test_a_draw_that_buries_a_card_says_so():
    (drop,) = drops_of(TWO_MOVES, [(60, 45, 45, "w-0 d")])
    assert drop["reason"] == (
        "Your chance fell to 45% when you drew, burying the 4 of hearts. Moving the 4 of hearts "
        "onto the 5 to get it off the waste would have kept 60%."
    )


def test_a_move_that_is_missed_again_and_again_is_one_entry():
    missed = [(60, 55, 55, "0-1 d"), (55, 45, 45, "0-1 d"), (45, 41, 41, "0-1 d")]
    drops = drops_of(TWO_MOVES, [*missed, (41, 35, 35, "2-3 d")])
    assert [(drop["moves"], drop["better_move"]) for drop in drops] == [(1, "0-1"), (3, "2-3")]


def test_bad_luck_never_crowds_out_a_mistake():
    drops = drops_of(TWO_MOVES, [(90, 90, 60, "")] * MAX_DROPS + [(60, 56, 56, "0-1 d")])
    assert [drop["cause"] for drop in drops] == ["luck"] * (MAX_DROPS - 1) + ["move"]


@pytest.mark.parametrize(("variant", "agent"), [("mini", "greedy"), ("ranks=7", "planner")])
def test_with_no_calibrated_agent_there_is_a_note_and_no_points(variant, agent):
    found = chances(Game(1, variant), agent)
    assert (found.points, found.drops) == ([], [])
    assert "no chance of winning" in found.note
