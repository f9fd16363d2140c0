"""The solver's row is the map's, unless a budget asks for a search."""

import json
import shutil
from dataclasses import replace

import pytest

import agents
from agents.evaluation import entrants
from agents.players.solving import SolverPlayer
from agents.reports.compare import compare_runs
from agents.runs.folder import SHIPPED, Run
from agents.solving.maps import stored_map
from ft_gym import InputError
from ft_gym.formats.records import read_record
from ft_gym.rules.variants import make_rules


@pytest.fixture
def searched(monkeypatch):
    """The deals that the solver has searched."""
    deals, solve = [], SolverPlayer.solve
    monkeypatch.setattr(
        SolverPlayer, "solve", lambda self, game: deals.append(game.deal) or solve(self, game)
    )
    return deals


def test_the_row_is_the_whole_map_and_is_paired_with_every_agent(searched):
    results = agents.evaluate(["random", "greedy", "solver"], fresh=True)
    solver, counts = results["solver"], stored_map(make_rules()).count
    assert (solver.wins, solver.lost) == (counts("won"), counts("lost"))
    assert (solver.deals, solver.stored, solver.sees_stock, searched) == (2000, True, True, [])
    assert not results["greedy"].stored and "stored map" in str(results)
    pairs = [(pair.second, pair.deals, pair.only_second) for pair in results.pairs[:2]]
    assert pairs == [("greedy", 2000, 0), ("random", 2000, 0)]


def test_the_stored_verdicts_are_those_of_a_search_and_their_games_replay(tmp_path, searched):
    rules = {"variant": "mini", "capacity": "single", "auto_home": "safe"}
    stored = agents.evaluate("solver", "1-12", games=tmp_path / "games", **rules)
    assert not searched
    fresh = agents.evaluate("solver", "1-12", solver_positions=10**6, **rules)
    assert len(searched) == 12 and not fresh[0].stored
    assert (stored[0].wins, stored[0].lost) == (fresh[0].wins, fresh[0].lost)
    games = map(json.loads, (tmp_path / "games").read_text().splitlines())
    assert [read_record(game).won for game in games] == (fresh.home["solver"] == 48).tolist()


def test_only_the_deals_off_the_map_are_searched(searched):
    (row,) = agents.evaluate("solver", "1999-2002", variant="mini")
    assert (searched, row.stored, row.stored_deals) == ([2001, 2002], False, 2)


@pytest.mark.parametrize("rules", [{"capacity": "free"}, {"auto_home": "aces-twos"}])
def test_rules_that_change_verdicts_are_searched(rules, searched):
    (row,) = agents.evaluate("solver", "1-3", variant="mini", **rules)
    assert (searched, row.stored_deals) == ([1, 2, 3], 0)


def test_a_stored_win_that_does_not_replay_is_never_counted(monkeypatch):
    whole = stored_map(make_rules("mini"))
    win = next(entry for entry in whole.entries if entry.verdict == "won")
    damaged = replace(whole, entries=(win._replace(moves=win.moves.rpartition(" ")[0]),))
    monkeypatch.setattr(entrants, "stored_map", lambda rules: damaged)
    with pytest.raises(InputError, match=f"map of mini is damaged: its line for deal {win.deal}"):
        agents.evaluate("solver", win.deal, variant="mini")


@pytest.mark.parametrize(
    ("deals", "ending"), [("1-300", "."), ("3001-3004", " at 0.5 s a deal.")], ids=["map", "search"]
)
def test_a_run_ends_with_one_sentence_and_one_table(deals, ending, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    opened = Run.open(run := shutil.copytree(SHIPPED / "planner-mini", tmp_path / "run"))
    wanted = {"agents": [], "deals": deals, "solver_deals": None, "solver_seconds": None}
    settings = opened.config.compare.model_copy(update=wanted)
    opened.config = opened.config.model_copy(update={"compare": settings})
    mine, _, solver = compare_runs([opened], 1, verbose=True, as_json=False)
    sentence, *table = filter(str.strip, capsys.readouterr().out.splitlines())
    assert sentence.startswith(f"{run} wins {mine.win_rate:.1%} of {mine.deals} deals")
    assert sentence.rstrip().endswith(f"every hidden card, wins {solver.win_rate:.1%}{ending}")
    assert (f"{mine.wins / solver.wins:.1%} of those known" in sentence) and len(table) == 6
    assert solver.deals == mine.deals and (run / "report/report.html").is_file()
