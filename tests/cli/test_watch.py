import json
from importlib.util import find_spec

import pytest
from PIL import Image

import agents

MINI = ("--variant", "mini")


def test_it_shows_the_game_that_an_evaluation_plays(cli, tmp_path):
    agents.evaluate("lookahead", 7, variant="mini", auto_home="safe", games=tmp_path / "games")
    game = json.loads((tmp_path / "games").read_text())
    outcome = cli("watch", "lookahead", "--deal", 7, *MINI, "--auto-home", "safe", "--json")
    assert [row["move"] for row in outcome.rows] == [None, *game["moves"]]
    assert outcome.stderr.startswith(f"lookahead {'won' if game['won'] else 'lost'} deal 7")


def test_it_says_what_the_solver_found(cli):
    results = agents.evaluate("solver", "1-10", variant="mini")
    lost = results.deals[results.home["solver"].argmin()]
    text = cli("watch", "solver", "--deal", lost, *MINI).stdout
    assert text.endswith(f"solver (sees the stock) proved deal {lost} lost.\n")


def test_a_gif_has_a_frame_for_each_position(cli, tmp_path):
    options = ["--variant", "ranks=3,columns=3,depth=2", "--gif", tmp_path / "game.gif", "--json"]
    (row,) = cli("watch", "greedy", *options).rows
    assert Image.open(row["gif"]).n_frames == row["frames"] > 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--deal", "1-5"], "1-5"),
        (["gredy"], "did you mean 'greedy'"),
        (["--gif", "notes.txt"], "ends in .gif"),
        (["--delay", "nan"], "--delay must be"),
    ],
)
def test_bad_input_gets_one_sentence(cli, arguments, message):
    outcome = cli("watch", *arguments)
    assert outcome.code == 2 and message in outcome.stderr and outcome.stderr.count("\n") == 1


@pytest.mark.parametrize("played", [["greedy"], ["greedy", "random"]])
def test_a_report_is_no_agent_to_watch_or_export(cli, tmp_path, monkeypatch, played):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    agents.evaluate(played, 20_001, variant="mini", report=tmp_path)
    report = tmp_path / "report.json"
    commands = [("watch", report, "--deal", 20_001)]
    if find_spec("minari"):
        commands.append(("export", report, "ft-gym/saved-v0", "--deals", 20_001))
    for command in commands:
        outcome = cli(*command)
        assert outcome.code == 2 and outcome.stderr.count("\n") == 1
        assert "report.json is no agent: a report holds only results" in outcome.stderr
