"""The review finds where a game was thrown away."""

import json

import pytest

from ft_gym import Game, Solution, solve
from ft_gym.solver import review as reviewing
from ft_gym.solver.review import review

ENOUGH = 10**8


def verdict_after(deal, moves):
    game = Game(deal, "mini")
    game.play_line(moves)
    return solve(game, positions=ENOUGH).verdict


def only_draws(deal, auto_home="off", variant="mini"):
    game = Game(deal, variant, auto_home=auto_home)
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


def test_a_move_that_differs_only_in_its_empty_column_is_not_the_mistake(monkeypatch):
    """The solver fills the leftmost empty column, and this game follows it in another."""
    game = Game(20001, "limited")
    line = solve(game, positions=ENOUGH).moves
    for move in line:
        empty = [n for n, column in enumerate(game.position()["columns"]) if not column]
        if len(empty) > 1 and move.endswith(f"-{empty[0]}"):
            break
        game.play(move)
    start = Game.from_position(game.position())
    start.play(move.replace(f"-{empty[0]}", f"-{empty[1]}"))
    # The budget pays for the first position alone, so its line must settle the second.
    won = Solution("won", line[len(game.line) :], 0, positions=1)
    monkeypatch.setattr(reviewing, "solve", lambda *_, **__: won)
    found = review(start, positions=1)
    assert (found.exact, found.last_win, found.played) == (True, 1, None)
    start.play_line(found.line)
    assert start.won


def test_a_review_that_is_not_exact_says_so_and_blames_no_move():
    found = review(only_draws(2, variant="forty-thieves"), positions=60_000)
    assert not found.exact and found.last_win is not None and found.played != found.better_move
    assert "not exact" in found.summary() and f" {found.played}," not in found.summary()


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
