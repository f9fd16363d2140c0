"""No command destroys a file: an output replaces only an earlier output of its own kind."""

import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import typer
from PIL import Image

import agents
from agents.cli import _application
from agents.reports.report import Group
from agents.runs.folder import SHIPPED
from ft_gym import InputError

MINI = "--variant mini"
PLAY = f"{MINI} --deals 20001-20002 --workers 1"
BRIEF = "mini-ppo --steps 512 --set threads=1 --set validation.deals=20001-20002"
BRIEF += " --set ppo.num_envs=16 --set ppo.n_steps=8 --set ppo.batch_size=128"


def picture(style):
    data = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(data, style)
    return data.getvalue()


# A stranger's file in the format that a name suggests, which is the hardest to tell from our own.
STRANGERS = {
    ".png": picture("PNG"),
    ".gif": picture("GIF"),
    ".svg": b'<svg xmlns="http://www.w3.org/2000/svg"><text>Holiday</text></svg>',
    ".jsonl": b'{"format": 1, "name": "Ann"}\n',
    ".gz": gzip.compress(b'{"format": 1, "name": "Ann"}\n'),
    ".cnf": b"c a puzzle\np cnf 1 1\n1 0\n",
    ".onnx": b"\x08\x08\x12\x07pytorch",
    ".json": b'{"format": 1}\n',
    ".csv": b"deal\n5\n7\n",
    ".html": b"<title>My page</title>",
    ".md": b"# Notes\n",
    ".toml": b"steps = 5\n",
}
# For each option that names an output: a command that uses it, and the files that it would write.
REPORT = ["out/report.html", "out/report.json", "out/deals.csv", "out/curves.csv", "out/summary.md"]
OUTPUTS = {
    "deal image": (f"deal 1 {MINI} --image out.png", ["out.png"]),
    "evaluate games": (f"evaluate greedy {PLAY} --games out.jsonl", ["out.jsonl"]),
    "evaluate journal": (f"evaluate greedy {PLAY} --journal out.jsonl", ["out.jsonl"]),
    "evaluate report": (f"evaluate greedy {PLAY} --report out", [*REPORT, "out/win-rates.svg"]),
    "report out": (f"report greedy {PLAY} --out out", REPORT),
    "report journal": (f"report greedy {PLAY} --journal out.jsonl", ["out.jsonl"]),
    "watch gif": (f"watch random {MINI} --gif out.gif", ["out.gif"]),
    "replay gif": ("replay game.txt --gif out.gif", ["out.gif"]),
    "solve formula": (f"solve 1 {MINI} --dimacs out.cnf", ["out.cnf"]),
    "solve journal": (f"solve {PLAY} --journal out.jsonl", ["out.jsonl"]),
    "map build file": (f"map build out.jsonl.gz {PLAY}", ["out.jsonl.gz"]),
    "map build journal": (f"map build new.jsonl.gz {PLAY} --journal out.jsonl", ["out.jsonl"]),
    "export journal": (f"export greedy games-v0 {PLAY} --journal out.jsonl", ["out.jsonl"]),
    "export-onnx file": ("export-onnx ppo out.onnx", ["out.onnx", "out.onnx.json"]),
    "export-js folder": ("export-js out", ["out/package.json"]),
    "export-page folder": ("export-page out", ["out/manifest.json"]),
    "bench solver picture": (f"bench solver {MINI} --deals 1 --plot out.svg", ["out.svg"]),
    "bench solver journal": (f"bench solver {MINI} --deals 1 --journal out.jsonl", ["out.jsonl"]),
}
# Commands that make folders of their own under the one that they are given.
IN_FOLDERS = {
    "train runs": (f"train {BRIEF} --no-compare --runs out", ["out/mini-ppo/config.toml"]),
    "tune out": (f"tune {BRIEF} --trials 1 --workers 1 --out out", ["out/best.toml"]),
    "ablate out": (
        f"ablate {BRIEF} --seeds 1 --change env.reward=win --workers 1 --out out",
        ["out/report/deals.csv"],
    ),
}
INPUTS = {"train resume", "map verify files", "map build earlier"}
SLOW_TO_REPEAT = {"export journal", "export-onnx file", "export-js folder", "export-page folder"}


def path_parameters(command, words=()):
    for name, hint in getattr(command.callback, "__annotations__", {}).items():
        if "pathlib.Path" in str(hint):
            yield " ".join([*words, name])
    for name, below in getattr(command, "commands", {}).items():
        yield from path_parameters(below, (*words, name))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    (tmp_path / "game.txt").write_text('{"deal": 1, "variant": "mini", "moves": ["d"]}')
    return tmp_path


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(STRANGERS[path.suffix])
    return path


def test_every_option_that_takes_a_path_is_tried_here():
    found = set(path_parameters(typer.main.get_command(_application())))
    assert found == {*OUTPUTS, *IN_FOLDERS, *INPUTS}


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("option", OUTPUTS)
def test_a_strangers_file_is_refused_before_the_work(cli, folder, option, linked):
    command, names = OUTPUTS[option]
    for path in map(folder.joinpath, names):
        stranger = plant(folder / f"theirs{path.suffix}" if linked else path)
        if linked:
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(stranger)
        outcome = cli(*command.split())
        assert (outcome.code, outcome.stdout) == (2, "")
        assert path.name in outcome.stderr and outcome.stderr.count("\n") == 1
        assert path.read_bytes() == STRANGERS[path.suffix]
        path.unlink()


@pytest.mark.parametrize("option", sorted(OUTPUTS.keys() - SLOW_TO_REPEAT))
def test_a_command_may_replace_its_own_output(cli, folder, option):
    command, names = OUTPUTS[option]
    assert [cli(*command.split()).code for _ in range(2)] == [0, 0]
    assert (folder / names[0]).stat().st_size


@pytest.mark.parametrize("option", IN_FOLDERS)
def test_a_command_that_makes_folders_leaves_what_is_there(cli, folder, option):
    command, names = IN_FOLDERS[option]
    planted = [plant(folder / name) for name in names]
    outcome = cli(*command.split())
    assert outcome.code == 0 or "that ft-gym wrote" in outcome.stderr
    assert [path.read_bytes() for path in planted] == [STRANGERS[path.suffix] for path in planted]


def test_a_report_never_replaces_the_deals_that_it_is_about(cli, folder):
    assert cli(*f"evaluate greedy {PLAY} --report .".split()).code == 0
    before = (folder / "deals.csv").read_bytes()
    outcome = cli(*f"evaluate random {MINI} --deals deals.csv --report .".split())
    assert outcome.code == 2 and "which this job also uses" in outcome.stderr
    assert (folder / "deals.csv").read_bytes() == before
    for option in ("--games", "--journal"):
        outcome = cli(*f"evaluate random {PLAY} --report new {option} new/pairs.csv".split())
        assert outcome.code == 2 and not (folder / "new/pairs.csv").exists()


def test_a_report_on_runs_replaces_every_file_of_an_earlier_one(folder, monkeypatch):
    monkeypatch.setattr(Group, "rates", [0.2, 0.4])  # as if the seeds had learned differently
    run = shutil.copytree(SHIPPED / "planner-mini", folder / "run")
    for name, seed in (("a", 1), ("b", 2), ("c", 3), ("d", 4)):
        config = shutil.copytree(run, folder / name) / "config.toml"
        text = re.sub(r"(?m)^seed = \d+", f"seed = {seed}", config.read_text())
        config.write_text(re.sub(r'(?m)^name = ".*"', f'name = "{"xy"[seed % 2]}"', text))
    results = agents.evaluate(["a@5", "b@5", "c@50", "d@50"], "20001-20003", report="out")
    assert len(list((folder / "out").iterdir())) == 14
    results.write_report("out")
    plant(folder / "theirs/configs.csv")
    with pytest.raises(InputError, match=r"configs\.csv exists and is not part of a report"):
        results.write_report("theirs")
    assert [path.name for path in (folder / "theirs").iterdir()] == ["configs.csv"]


def test_the_games_never_replace_the_agent_that_plays_them(cli, folder):
    weights = shutil.copytree(SHIPPED / "planner-mini", folder / "run") / "best.safetensors"
    before = weights.read_bytes()
    assert cli(*f"evaluate run {PLAY} --games run/best.safetensors".split()).code == 2
    assert weights.read_bytes() == before


def test_a_failed_job_leaves_the_games_behind_a_link_as_they_were(folder):
    (link := folder / "link.jsonl").symlink_to(games := folder / "games.jsonl")
    agents.evaluate("greedy", 1, variant="mini", games=link)
    games.chmod(0o600)
    before = games.read_bytes()
    with pytest.raises(InputError, match="ZeroDivisionError"):
        agents.evaluate(lambda turn: 1 / 0, 1, variant="mini", games=link)
    assert games.read_bytes() == before
    agents.evaluate("random", 1, variant="mini", games=link)
    assert link.is_symlink() and json.loads(games.read_text())["agent"] == "random"
    assert games.stat().st_mode & 0o777 == 0o600


def test_the_report_is_written_though_nobody_reads_the_tables(folder):
    unread, closed = os.pipe()
    os.close(unread)
    command = [sys.executable, "-m", "agents.cli", *f"evaluate greedy {PLAY} --report out".split()]
    subprocess.run(command, stdout=closed, check=False)
    os.close(closed)
    assert (folder / "out/report.html").is_file()
