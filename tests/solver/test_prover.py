"""The prover within `solve`: its verdicts, its budgets, and its process."""

import psutil
import pytest

from ft_gym import Game, solve
from ft_gym.solver.methods import METHODS
from ft_gym.solver.relaxed import prover

LOST, STEERED, HARD = 20006, 20032, 20041  # validation deals that the first beams do not win
RELAXED_ONLY = ("beam", "exhaustive")


def provers():
    running = [child for child in psutil.Process().children() if child.status() != "zombie"]
    return [child for child in running if "sat_worker" in " ".join(child.cmdline())]


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def test_a_full_deal_is_proved_lost_and_the_count_repeats():
    first, second = (solve(Game(LOST), positions=10**7, without=RELAXED_ONLY) for _ in range(2))
    assert (first.verdict, first.method) == ("lost", "prover")
    assert first.positions == second.positions


def test_a_second_core_proves_while_the_first_searches():
    assert solve(Game(LOST), seconds=500, workers=2).method == "prover"


def test_a_relaxed_win_steers_the_beam_to_a_real_one():
    game = Game(STEERED)
    found = solve(game, positions=10**7, without=RELAXED_ONLY)
    game.play_line(found.moves)
    assert game.won and found.method == "steered-beam"


def test_a_count_of_positions_bounds_the_prover():
    found = solve(Game(HARD), positions=300_000, without=RELAXED_ONLY)
    assert (found.verdict, found.method, found.note) == ("unknown", None, None)
    assert 300_000 <= found.positions < 450_000


def test_a_wish_to_stop_ends_the_prover():
    found = solve(Game(HARD), seconds=500, without=RELAXED_ONLY, stop=lambda: bool(provers()))
    assert (found.verdict, found.note) == ("unknown", None)


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_the_prover(workers):
    def interrupt():
        if provers():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve(Game(HARD), seconds=500, workers=workers, without=RELAXED_ONLY, stop=interrupt)


def only_the_prover(**limits):
    return solve(Game(LOST), without=set(METHODS) - {"prover"}, **limits)


def test_a_prover_that_dies_gives_unknown_and_a_note():
    def kill():
        for process in provers():
            process.kill()

    found = only_the_prover(seconds=500, stop=kill)
    assert found.verdict == "unknown" and "died" in found.note


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux holds a process to its limit")
def test_a_prover_that_runs_out_of_memory_gives_unknown_and_a_note(monkeypatch):
    monkeypatch.setattr(prover, "LEAST_MEMORY", 0)
    monkeypatch.setattr("ft_gym.solver.portfolio.LEAST_MEMORY", 0)
    found = only_the_prover(seconds=500, memory=40 << 20)
    assert found.verdict == "unknown" and "memory" in found.note


def test_too_little_memory_for_the_prover_is_said():
    found = only_the_prover(seconds=500, memory=64 << 20)
    assert found.verdict == "unknown" and "192 MB" in found.note
