"""The review finds where a game was thrown away."""

import json

import pytest

from ft_gym import Game, solve
from ft_gym.solver.review import review

ENOUGH = 10**8


def verdict_after(deal, moves):
    game = Game(deal, "mini")
    game.play_line(moves)
    return solve(game, positions=ENOUGH).verdict


def only_draws(deal, auto_home="off"):
    game = Game(deal, "mini", auto_home=auto_home)
    while "d" in game.legal_moves():
        game.play("d")
    return game


@pytest.mark.parametrize("auto_home", ["off", "safe"])
def test_it_finds_the_losing_move_and_a_better_one(auto_home):
    slips = 0
    for deal in range(1, 16):
        game = only_draws(deal, auto_home)
        found = review(game, positions=ENOUGH)
        assert found.exact
        if verdict_after(deal, []) == "lost":
            assert (found.last_win, found.first_loss) == (None, 0)
            assert "from the start" in found.summary()
        elif found.first_loss is not None:
            slips += 1
            before = game.line[: found.last_win]
            assert verdict_after(deal, [*before, found.played]) == "lost"
            assert verdict_after(deal, [*before, found.better_move]) == "won"
            best = Game(deal, "mini")
            best.play_line(before + found.line)
            assert best.won
    assert slips >= 5


def test_a_won_game_needs_no_search():
    game = Game(20001, "limited")
    game.play_line(solve(game, positions=ENOUGH).moves)
    found = review(game, positions=ENOUGH)
    assert (found.won, found.first_loss, found.positions) == (True, None, 0)


def test_a_spent_budget_claims_nothing():
    found = review(Game(4), positions=100)
    assert (found.exact, found.last_win, found.first_loss) == (False, None, None)


def test_the_command_reviews_an_agents_game(cli, tmp_path):
    games = tmp_path / "games.jsonl"
    cli("evaluate", "random", "--variant", "mini", "--deals", "1-3", "--games", games)
    (row,) = cli("review", games, "--deal", 3, "--positions", ENOUGH, "--json").rows
    assert row["deal"] == 3 and row["exact"] and row["first_loss"] is not None
    assert row["summary"] in cli("review", games, "--game", 3, "--positions", ENOUGH).stdout


def test_an_illegal_move_is_named_with_its_rule(cli):
    outcome = cli("review", "-", stdin=json.dumps({"deal": 1, "moves": ["d", "0-1"]}))
    assert outcome.code == 2 and "0-1" in outcome.stderr and "in suit" in outcome.stderr
