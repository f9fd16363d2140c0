"""`solve`: its verdicts, its lines and its budgets."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from ft_gym import Game, InputError, solve
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.replaying import wins
from ft_gym.solver import portfolio
from ft_gym.solver.shortening import shorten
from tests.slow_rules import VARIANTS, SlowGame
from tests.tables import AUTO_HOMES, CAPACITIES, LARGEST, LAST_DRAW, SMALLEST, nearly_won

HARD = 4  # a deal that small budgets leave undecided


def slowly_wins(game, moves):
    slow = SlowGame(game.deal, game.variant.name, game.capacity)
    for move in [*game.line, *moves]:
        slow.play(move)
    return slow.won


def codes(moves):
    return np.array([parse_move(move) for move in moves], np.int16)


def test_mini_verdicts_equal_the_reference(reference):
    for row in reference("mini-verdicts.jsonl"):
        assert solve(Game(row["deal"], "mini"), positions=10**8).verdict == row["verdict"], row


def test_a_winnable_deal_is_never_lost_at_any_point_of_its_line(reference):
    for row in reference("winnable.jsonl"):
        game = Game(row["deal"])
        for start in range(0, len(row["moves"]), 60):
            assert solve(game, positions=1000).verdict != "lost", (row["deal"], start)
            game.play_line(row["moves"][start : start + 60])


@pytest.mark.parametrize("variant", [*VARIANTS, SMALLEST, LARGEST])
def test_every_variant_gets_lines_that_win_under_the_slow_rules(variant):
    games = [Game(deal, variant) for deal in range(20001, 20009)]
    solutions = [solve(game, positions=20_000) for game in games]
    assert any(found.verdict == "won" for found in solutions) or variant == LARGEST
    for game, found in zip(games, solutions, strict=True):
        assert slowly_wins(game, found.moves) == (found.verdict == "won")


@pytest.mark.parametrize("capacity", CAPACITIES)
@pytest.mark.parametrize("auto_home", AUTO_HOMES)
def test_lines_keep_to_the_house_rules(capacity, auto_home):
    won = 0
    for deal in range(20001, 20007):
        game = Game(deal, capacity=capacity, auto_home=auto_home)
        if (found := solve(game, positions=20_000)).verdict == "won":
            assert slowly_wins(game, found.moves)
            game.play_line(found.moves)
            won += game.won
    assert won


def test_finished_games_have_verdicts():
    game = Game.from_position(nearly_won())
    assert solve(game).moves == ["0-f"]
    game.play("0-f")
    assert (solve(game).verdict, solve(game).moves) == ("won", [])
    assert solve(Game.from_position(LAST_DRAW)).verdict == "lost"


def test_a_budget_of_positions_repeats_and_is_kept():
    first, second = (solve(Game(HARD), positions=30_000, workers=workers) for workers in (1, 2))
    assert (first.verdict, first.moves) == ("unknown", [])
    assert 30_000 <= first.positions == second.positions < 36_000


def test_time_and_a_wish_to_stop_give_unknown():
    assert solve(Game(HARD), seconds=0.001).verdict == "unknown"
    assert solve(Game(HARD), seconds=1000, stop=lambda: True).positions == 0


def test_threads_share_one_deal():
    game = Game(20001, "limited")
    assert slowly_wins(game, solve(game, seconds=600, workers=3).moves)


@pytest.mark.parametrize("auto_home", ["off", "aces-twos"], ids=["macro moves", "single moves"])
def test_memory_stays_under_its_cap(auto_home):
    game = Game(HARD, auto_home=auto_home)
    solve(game, positions=20_000)
    tracemalloc.start()
    solve(game, positions=600_000, memory=16 << 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 2 << 20 < peak <= 16 << 20


def test_a_line_that_does_not_replay_is_never_a_win(monkeypatch):
    game = Game(20001, "limited")
    line = codes(solve(game, positions=10**6).moves)
    assert wins(game.state, line) and not wins(game.state, line[:-1])
    monkeypatch.setattr(portfolio, "wins", lambda start, line: False)
    assert solve(game, positions=50_000).verdict == "unknown"


def test_shortening_removes_a_detour():
    game = Game.from_position(nearly_won(2))
    detour = codes(["0-1", "1-2", "2-0", "0-3", "3-f", "0-f"])
    assert list(map(move_name, shorten(game.state, detour).tolist())) == ["0-f", "0-f"]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"seconds": 0}, "seconds"),
        ({"seconds": float("nan")}, "seconds"),
        ({"positions": 0.5}, "positions"),
        ({"memory": 1000}, "memory"),
        ({"workers": 0}, "workers"),
        ({"without": ["dead-end"]}, "dead-ends"),
        ({"without": ["proover"]}, "prover"),
    ],
)
def test_bad_limits_are_refused(limits, cause):
    with pytest.raises(InputError, match=cause):
        solve(Game(1), **limits)


def test_it_needs_neither_torch_nor_the_map():
    code = (
        "import sys, ft_gym; ft_gym.solve(ft_gym.Game(4), positions=50_000);"
        "assert not {'torch', 'agents'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
