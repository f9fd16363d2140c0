"""Whatever reuses, resumes, pools or pairs results notices a change in any ingredient."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import agents
from agents.identity import code_digest
from agents.players.registry import resolve
from agents.runs import load_config, read_weights
from agents.runs.weights import pack_weights
from ft_gym import Game, InputError
from ft_gym.rules.variants import make_rules
from tests.tiny import tiny_config

STUDY = """
import numpy as np

import agents

def reward(before, after):
    import helper
    return helper.SIGN * np.loadtxt("data.txt") * (after.home - before.home)

def agent(turn):
    from helper import SIGN
    agents.load("start.safetensors")
    return turn.moves[SIGN * int(np.loadtxt("data.txt")) % len(turn.moves)]

def hiding(turn):
    return turn.moves[int(np.loadtxt("".join(reversed("txt.atad")))) % len(turn.moves)]
"""
GAMES = {"deals": "1-2", "variant": "mini"}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    config = tiny_config("ppo", "steps=1", "validation.deals=20001-20003", "validation.times=1")
    return agents.train(config, runs=tmp_path_factory.mktemp("runs"))


class Work:
    """A researcher's folder, whose ingredients can be changed one at a time."""

    def __init__(self, start):
        shutil.copy(start.best_weights(), "start.safetensors")
        for name, text in {"study.py": STUDY, "helper.py": "SIGN = 1", "data.txt": "1"}.items():
            Path(name).write_text(text)
        self.values = {"init": "start.safetensors", "env.reward": "study:reward"}
        self.start, self.seed, self.options = start, 1, {}

    def change(self, ingredient):
        self.changed = ingredient
        if ingredient == "a setting":
            self.values["ppo.ent_coef"], self.options["auto_home"] = 0.5, "safe"
        elif ingredient == "a weight":
            weights = read_weights(path := Path("start.safetensors"))
            next(iter(weights.arrays.values())).flat[0] += 1
            path.write_bytes(pack_weights(weights))
        elif ingredient == "a helper's line":
            Path("helper.py").write_text("SIGN = -1")
        elif ingredient == "a data file":
            Path("data.txt").write_text("2")
        elif ingredient == "the seed":
            self.seed = 2
        else:
            Path("study.py").write_text(f"# a comment\ndef unused(): pass\n{STUDY}")
        forget_modules()

    @property
    def config(self):
        return load_config(self.start.config, self.values | {"seed": self.seed})

    def file(self):
        Path("config.toml").write_text(self.config.to_toml())
        return "config.toml"

    def evaluate(self, *others, **more):
        return agents.evaluate(
            [*others, "study:agent"], **GAMES, seed=self.seed, **self.options, **more
        )


def forget_modules():
    for name in ("study", "helper"):
        sys.modules.pop(name, None)


@pytest.fixture
def work(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("agents.reports.compare.write_report", _json_only)
    yield Work(start)
    forget_modules()


def _json_only(report, folder):
    """A report's charts would take most of these tests' time."""
    from agents.reports.files import report_json

    (folder / "report.json").write_text(json.dumps(report_json(report)))


def refused(call, words):
    try:
        call()
    except InputError as error:
        assert words in str(error)
        return True
    return False


# Each user of identity does its work, yields for the change, and yields whether it kept the old.


def ablation(work, cli):
    def run():
        job = ["ablate", work.file(), "--change", "ppo.gamma=0.5", "--seeds", work.seed]
        done = cli(*job, "--workers", 1)
        assert done.code == 0
        return done.stderr

    yield run()
    said = run()
    assert said.count("Reused") + said.count("Trained") == 2
    yield "Reused" in said


def sweep(work, cli):
    pytest.importorskip("optuna")
    yield cli("tune", work.file(), "--trials", 1, "--workers", 1)
    done = cli("tune", work.file(), "--trials", 1, "--workers", 1)
    assert ("Reused 1 trials" if done.code == 0 else "different job") in done.stderr
    yield done.code == 0


def resuming(work, cli):
    yield (run := agents.train(work.config))
    yield not refused(lambda: agents.train(work.config, resume=run), "Cannot resume")


def pooling(work, cli):
    yield (first := agents.train(work.config, {"seed": 0}))
    both = [first, agents.train(work.config)]
    named, loose = (len(agents.evaluate(given, 1).configs) for given in ({"mine": both}, both))
    assert named == (loose if work.changed in ("a helper's line", "a data file") else 1)
    yield loose == 1


def journal(work, cli):
    yield work.evaluate(journal="journal")
    yield not refused(lambda: work.evaluate(journal="journal"), "different job")


def pairing(work, cli):
    starts = [Game(50_001, "mini").position(stock=False)]
    yield work.evaluate(starts=starts, report="report")
    yield not refused(lambda: work.evaluate("report/report.json", starts=starts), "report.json")


@pytest.mark.parametrize("user", [ablation, sweep, resuming, pooling, journal, pairing])
@pytest.mark.parametrize(
    "ingredient",
    ["a comment", "a setting", "a weight", "a helper's line", "a data file", "the seed"],
)
def test_nothing_stale_comes_back(work, cli, user, ingredient):
    next(steps := user(work, cli))
    work.change(ingredient)
    # Seeds are what is pooled, and a resumed run's weights are its checkpoint's, not its `init`.
    no_matter = {(pooling, "the seed"), (resuming, "a weight")}
    assert next(steps) == (ingredient == "a comment" or (user, ingredient) in no_matter)


def test_a_journal_replays_a_batch_to_find_a_file_that_no_string_names(work, capsys):
    def evaluate():
        return agents.evaluate("study:hiding", **GAMES, journal="journal", verbose=True)

    assert evaluate() == evaluate()
    assert "Reused 2 games of study:hiding" in capsys.readouterr().err
    work.change("a data file")
    assert refused(evaluate, "study:hiding no longer plays the games")


def test_an_agent_that_never_repeats_itself_keeps_its_journal(tmp_path):
    rng = np.random.default_rng(0)
    kept = {"agents": lambda turn: rng.choice(turn.moves), "journal": tmp_path / "journal"}
    assert agents.evaluate(**kept, **GAMES) == agents.evaluate(**kept, **GAMES)


def test_a_journal_from_before_code_was_followed_goes_on_if_its_games_replay(work):
    first = work.evaluate(journal=(path := Path("journal")))
    header, rest = path.read_text().split("\n", 1)
    path.write_text(header.replace(first[0].fingerprint, "0123456789abcdef") + "\n" + rest)
    assert work.evaluate(journal=path) == first
    work.change("a data file")
    assert refused(lambda: work.evaluate(journal=path), "no longer plays")


def test_working_memory_and_logs_are_no_ingredients(tmp_path):
    cache, lock, log, table = {}, threading.Lock(), tmp_path / "log", np.zeros(3)

    def part():
        with lock, open(log, "a") as file:
            cache[len(cache)] = print(table, file=file)

    before = code_digest(part)
    part()
    assert code_digest(part) == before
    table[1] = 1
    assert code_digest(part) != before


def test_an_agent_may_hold_a_chain_of_any_length():
    chain = None
    for link in range(5000):
        chain = (link, chain)
    assert code_digest(lambda: chain) != code_digest(lambda: chain[1])


def test_a_part_has_one_digest_as_a_script_as_a_module_and_in_any_process(tmp_path):
    (tmp_path / "both.py").write_text(
        "from agents import Learner\n"
        "from agents.identity import code_digest\n"
        "class Mine(Learner):\n"
        "    class Settings(Learner.Settings):\n"
        "        mix: float = 0.5\n"
        "    def advance(self): return super().advance() in {'a', 'b', 'c'} or Mine\n"
        "print(code_digest(Mine))\n"
    )
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    printed = {
        subprocess.check_output([sys.executable, *how], cwd=tmp_path, env=os.environ | path)
        for how in (["both.py"], ["-c", "import both"])
    }
    assert len(printed) == 1


def test_a_planners_fingerprint_covers_only_the_weights_that_played(monkeypatch):
    from agents.players.registry import SHIPPED_AGENTS

    rules, whole = make_rules("mini"), resolve("planner")
    mini = [file for file in SHIPPED_AGENTS["planner"] if file.parent == whole.folder_for(rules)]
    monkeypatch.setitem(SHIPPED_AGENTS, "planner", mini)
    assert agents.evaluate("planner", 1, variant="mini")[0].fingerprint == whole.fingerprint_for(
        rules
    )
    assert whole.fingerprint_for(rules) != whole.fingerprint_for(make_rules())


def test_a_run_uses_the_module_that_came_with_it_only_once_it_is_trusted(work, cli, monkeypatch):
    Path("study.py").write_text("def player(network):\n    return lambda turn: turn.moves[0]\n")
    run = agents.train(work.start.config, {"agent.class": "study:player"})
    shutil.move("study.py", run.folder)
    forget_modules()
    monkeypatch.setattr(sys, "path", sys.path[:])
    job = ["evaluate", run.folder, "--deals", 1, "--workers", 1]
    assert "study.py. Read that code, and then give --trust" in cli(*job).stderr
    assert "study" not in sys.modules
    assert cli(*job, "--trust").code == 0
