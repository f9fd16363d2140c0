"""The wheel works outside the checkout, from a folder that it cannot write to."""

import json
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
NO_PICKLED_MODELS = """
import pickle, sys, torch
import agents, ft_gym
torch.load = pickle.load = None
for agent in ("ppo", "dqn", "planner"):
    assert agents.hint(ft_gym.Game(1), agent).move
assert agents.__file__.startswith(sys.prefix) and ft_gym.__file__.startswith(sys.prefix)
"""


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The scripts of a new environment that has our wheel, and borrows only the dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    home = folder / "environment"
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python", "install"]
    wheel = next(folder.glob("*.whl"))
    subprocess.run([*pip, "--no-deps", "--no-index", wheel], check=True, capture_output=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run(["chmod", "-R", "a-w", packages], check=True)
    before = snapshot(home)
    yield home / "bin"
    subprocess.run(["chmod", "-R", "u+w", packages], check=True)
    assert snapshot(home) == before  # permissions alone would not stop root


@pytest.fixture
def run(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def rows(*arguments):
        command = [installed / "ft-gym", *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return rows


def test_it_trains_from_a_config_that_it_ships(run):
    rows = run(
        *("train", "mini-ppo", "--steps", "512", "--workers", "1", "threads=1"),
        *("ppo.num_envs=32", "ppo.n_steps=8", "ppo.batch_size=128"),
        *("validation.deals=20001-20005", "compare.deals=1-5"),
    )
    folder = Path(rows[-1]["run"])
    assert json.loads((folder / "run.json").read_text())["steps"] == 512
    assert (folder / "report/report.html").is_file()


def test_it_evaluates_and_solves(run):
    (row,) = run("evaluate", "planner", "--deals", "1-10", "--workers", "1")
    assert row["winnable"] > 0 and row["note"] is None
    assert run("solve", "4", "--positions", "200000")[0]["positions"] >= 200_000


def test_its_weights_load_without_unpickling(installed, tmp_path):
    subprocess.run([installed / "python", "-c", NO_PICKLED_MODELS], cwd=tmp_path, check=True)


def test_it_serves_the_page(installed, tmp_path):
    command = [installed / "ft-gym", "serve", "--port", "0", "--json"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"].rstrip("/")
            assert json.load(direct.open(f"{url}/healthz"))["status"] == "ok"
            assert b"static/main.js" in direct.open(url).read()
        finally:
            server.terminate()
