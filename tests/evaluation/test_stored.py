"""Rows that are not played again: the shipped baselines, saved reports and journals."""

import functools
import json

import numpy as np
import pytest

import agents
from agents.evaluation.entrants import Entrant
from agents.evaluation.stored import baselines
from agents.players.registry import FAIR_AGENTS
from agents.runs.config import load_config
from ft_gym import InputError

MINI = {"deals": "1-30", "variant": "mini"}


def played_by(monkeypatch):
    """A list that gets the name of each agent that really plays."""
    names, play = [], Entrant.play
    monkeypatch.setattr(
        Entrant, "play", lambda one, *rest: names.append(one.name) or play(one, *rest)
    )
    return names


@pytest.mark.parametrize("agent", FAIR_AGENTS)
def test_a_sample_of_each_baseline_replays(agent):
    covered = max(len(one.home) for one in baselines() if one.name == agent)
    assert covered == (2000 if agent == "planner-strong" else 10_000)
    count = {"planner-strong": 4, "planner": 30, "coach": 30}.get(agent, 100)
    deals = (1 + np.random.default_rng(0).choice(covered, count, replace=False)).tolist()
    stored, fresh = (agents.evaluate(agent, deals, fresh=fresh) for fresh in (False, True))
    assert (stored[0].stored, fresh[0].stored) == (True, False)
    # Another processor rounds a network's sums in its own way, which now and then tips a game.
    assert (stored.home[agent] != fresh.home[agent]).sum() <= count // 25


def test_the_default_runs_rivals_are_stored_under_its_rules_and_a_sample_replays():
    config = load_config()
    play = functools.partial(agents.evaluate, config.compare.agents, auto_home=config.env.auto_home)
    stored, fresh = play(config.compare.deals), play("1-100", fresh=True)
    for index, name in enumerate(config.compare.agents):
        assert (stored[index].stored, fresh[index].stored) == (True, False)
        assert stored.home[name][:100].tolist() == fresh.home[name].tolist()


@pytest.mark.parametrize(
    "change",
    [{"capacity": "single"}, {"auto_home": "aces-twos"}, {"deals": [1, 20001]}, {"seed": 1}],
)
def test_a_baseline_is_never_used_for_other_deals_or_rules(change):
    assert not agents.evaluate("greedy", **{"deals": "1-2"} | change)[0].stored


def test_a_saved_report_enters_as_it_was(tmp_path, monkeypatch):
    before = agents.evaluate(["random", "greedy"], **MINI, report=tmp_path)
    names = played_by(monkeypatch)
    after = agents.evaluate(["lookahead", tmp_path / "report.json"], "1-20")
    assert set(names) == {"lookahead"}
    assert [(row.agent, row.stored) for row in after] == [
        ("lookahead", False),
        *((name, True) for name in ("random", "greedy")),
    ]
    assert after.home["greedy"].tolist() == before.home["greedy"][:20].tolist()
    assert len(after.pairs) == 3 and "stored" in str(after)


def test_a_report_of_other_deals_rules_or_weights_is_refused_by_name(tmp_path):
    agents.evaluate("planner", "1-3", variant="mini", report=tmp_path)
    path = tmp_path / "report.json"
    with pytest.raises(InputError, match=r"planner in .*report\.json did not play deal 4"):
        agents.evaluate(path, "1-4")
    with pytest.raises(InputError, match="played mini with capacity doubling"):
        agents.evaluate(path, "1-3", capacity="single")
    report = json.loads(path.read_text())
    report["summary"][0]["fingerprint"] = "other"
    path.write_text(json.dumps(report))
    with pytest.raises(InputError, match="had other weights or code"):
        agents.evaluate([path, "planner"], "1-3")
    path.write_text(json.dumps(report | {"home": {"planner": [1]}}))
    with pytest.raises(InputError, match=r"report\.json is damaged"):
        agents.evaluate(path, "1-3")


def test_a_journal_takes_an_added_agent(tmp_path, monkeypatch):
    first = agents.evaluate("greedy", **MINI, journal=tmp_path / "journal.jsonl")
    names = played_by(monkeypatch)
    both = agents.evaluate(["random", "greedy"], **MINI, journal=tmp_path / "journal.jsonl")
    assert set(names) == {"random"} and both["greedy"].wins == first[0].wins


def test_regret_shows_where_an_agent_gives_its_chances_away(tmp_path):
    results = agents.evaluate(["greedy", "planner"], **MINI, regret=20, report=tmp_path)
    greedy, planner = results.regret["greedy"], results.regret["planner"]
    assert greedy.games == 20 and greedy.total > 0.1 and planner.total == 0
    assert greedy.early + greedy.middle + greedy.late + greedy.ending == pytest.approx(greedy.total)
    assert "Regret" in (tmp_path / "report.html").read_text()
