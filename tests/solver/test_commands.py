"""`ft-gym solve` and `ft-gym bench solver`."""

import json
import re
import signal
import subprocess
import sys

import pytest

from ft_gym import Game

MINI = ("--variant", "mini")


def test_deals_get_a_line_each(cli):
    rows = cli("solve", "--deals", "1-12", *MINI, "--workers", 1, "--json").rows
    assert [row["deal"] for row in rows] == list(range(1, 13))
    assert {row["verdict"] for row in rows} == {"won", "lost"}
    for row in rows:
        game = Game(row["deal"], "mini")
        game.play_line(row["moves"])
        assert game.won == (row["verdict"] == "won") and row["seconds"] > 0
        assert row["method"] in ("beam", "exhaustive", "relaxed-search")


@pytest.mark.parametrize("form", ["json", "text", "solvitaire"])
def test_a_position_is_read_in_any_format(cli, form):
    position = cli("deal", 3, *MINI, "--format", form).stdout
    budget = (*MINI, "--positions", 10**7, "--json")
    (from_file,) = cli("solve", "-", *budget, stdin=position).rows
    (by_number,) = cli("solve", 3, *budget).rows
    assert from_file["verdict"] != "unknown"
    assert (from_file["verdict"], from_file["moves"]) == (by_number["verdict"], by_number["moves"])


def test_faults_in_a_position_name_the_cards(cli):
    position = Game(1, "mini").position()
    hidden = {key: value for key, value in position.items() if key != "stock"}
    short = position | {"stock": position["stock"][1:]}
    doubled = position | {"stock": position["stock"] + position["stock"][:1]}
    for faulty in (hidden, short, doubled):
        outcome = cli("solve", "-", stdin=json.dumps(faulty))
        assert outcome.code == 2 and position["stock"][0] in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--deals"),
        (("1", "--deals", "1"), "either"),
        (("1", "--memory", "lots"), "512MB"),
        (("1", "--memory", "100MB"), "at least"),
        (("1", "--seconds", "-1"), "seconds"),
        (("1", "--without", "luck"), "pruning rule"),
        (("missing.json",), "missing.json"),
        (("--deals", "1-2", "--dimacs", "a.cnf"), "one deal"),
        (("1", "--dimacs", "notes.txt"), ".cnf"),
    ],
)
def test_bad_arguments_are_named(cli, arguments, cause):
    outcome = cli("solve", *arguments)
    assert outcome.code == 2 and cause in outcome.stderr


@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_keeps_the_verdicts_so_far(workers):
    command = [sys.executable, "-m", "agents.cli", "solve", "--deals", "2,4,5", "--json"]
    command += ["--seconds", "1000", "--workers", workers]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        first = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (first["verdict"], process.returncode) == ("won", 130)
    assert "of 3 deals" in errors and "Traceback" not in errors


def test_the_benchmark_counts_and_plots(cli, tmp_path):
    plot = tmp_path / "curve.svg"
    arguments = ("--deals", "1-20", *MINI, "--seconds", 60, "--plot", plot, "--json")
    rows = cli("bench", "solver", *arguments).rows
    assert [row["won"] for row in rows] == sorted(row["won"] for row in rows)
    assert rows[-1]["won"] + rows[-1]["lost"] == 20
    assert "proved lost" in plot.read_text()


def test_a_journal_of_the_first_release_is_finished(cli, tmp_path):
    """Its rows name no method."""
    journal = tmp_path / "journal.jsonl"
    job = ("solve", "--deals", "1-4", *MINI, "--workers", 1, "--journal", journal, "--json")
    whole = cli(*job).rows
    first = "".join(journal.read_text().splitlines(keepends=True)[:3])
    journal.write_text(re.sub(r', ?"method": ?"[a-z-]+", ?"note": ?null', "", first))
    resumed = cli(*job).rows
    assert [row["verdict"] for row in resumed] == [row["verdict"] for row in whole]
    assert [row["method"] for row in resumed] == [
        None,
        None,
        whole[2]["method"],
        whole[3]["method"],
    ]
