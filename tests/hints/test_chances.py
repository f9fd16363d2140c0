"""The chance of winning over a game, and who is to blame for its drops."""

import itertools

import numpy as np
import pytest

import agents
from agents.hints import Adviser, chances
from agents.hints.drops import MAX_DROPS
from benchmarks.hints import follow_hints
from ft_gym import Game
from ft_gym.rules.facts import CERTAIN
from tests.hints.claims import check_move, effects

OPENING = "8-9 2-9 7-4 d d d d d w-f 2-f 2-1 8-2 8-f 0-f d d"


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
    assert (6, "9C", None) in [(drop.moves, drop.card, drop.better_move) for drop in unlucky]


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


def test_a_draw_that_buries_a_card_says_so():
    game = Game(14)
    game.play_line(OPENING)
    top = game.position()["waste"][-1]
    game.play("d")
    assert chances(game).drops[0].facts[0].items() >= {"code": "buried", "card": top}.items()


def test_a_move_that_is_missed_again_and_again_is_one_entry():
    for game in map(greedy_game, range(1, 13)):
        cards = []
        for drop in sorted(chances(game).drops, key=lambda drop: drop.moves):
            if drop.better_move:
                (before := Game(game.deal)).play_line(game.line[: drop.moves])
                missed = effects(before, drop.better_plan[:1])
                cards.append(missed[0]["card"] if missed else drop.moves)
        assert all(one != other for one, other in itertools.pairwise(cards))


def test_bad_luck_never_crowds_out_a_mistake():
    crowded = 0
    for game in map(greedy_game, range(1, 13)):
        drops, ratings = chances(game).drops, Adviser().ratings(game).positions
        luck = np.where(ratings["blind"], ratings["chosen"] - ratings["after"], 0) / CERTAIN
        for mistake in (drop for drop in drops if drop.cause == "move"):
            larger = sum(
                drop.before - drop.after > mistake.before - mistake.after for drop in drops
            )
            unlisted = (luck > mistake.before - mistake.after).sum() - sum(
                drop.cause == "luck" for drop in drops
            )
            crowded += unlisted > 0 and larger + unlisted >= MAX_DROPS  # by size it had no place
    assert crowded


@pytest.mark.parametrize(("variant", "agent"), [("mini", "greedy"), ("ranks=7", "planner")])
def test_with_no_calibrated_agent_there_is_a_note_and_no_points(variant, agent):
    found = chances(Game(1, variant), agent)
    assert (found.points, found.drops) == ([], [])
    assert "no chance of winning" in found.note
