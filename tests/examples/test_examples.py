"""Each example runs as a user would run it, briefly, and then plays better than chance.

Their environments are strict and evaluation checks every move, so an illegal one fails the run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ft_gym._kernel_cache import cache_folder

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
DEALS = 100
# Random play wins 15 of these deals, and untrained networks fewer. `greedy` wins about a third.
ENOUGH_WINS = 22
BRIEF = "--steps 24576"
FRAMEWORKS = pytest.mark.frameworks
SCRIPTS = [
    pytest.param("transformer", BRIEF),
    pytest.param("ppo_cleanrl", BRIEF),
    pytest.param("ppo_sb3", BRIEF),
    pytest.param("alphazero", "--steps 150000 --simulations 8"),
    pytest.param("td_value", "--rounds 1"),
    pytest.param("ppo_tianshou", BRIEF, marks=FRAMEWORKS),
    pytest.param("ppo_torchrl", BRIEF, marks=FRAMEWORKS),
    pytest.param("ppo_rllib", BRIEF, marks=FRAMEWORKS),
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """An empty folder to work in. It is also the home folder, which RLlib and Jupyter write to."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FT_GYM_CACHE", os.fspath(cache_folder()))
    monkeypatch.setenv("HOME", os.fspath(tmp_path))
    monkeypatch.setenv("PYTHONPATH", os.fspath(ROOT))


def wins_of(agent, table, deals):
    return int(re.search(rf"^ *{agent} +(\d+)/{deals} ", table, re.MULTILINE)[1])


@pytest.mark.parametrize(("name", "options"), SCRIPTS, ids=[script.values[0] for script in SCRIPTS])
def test_a_script_learns_or_plays(name, options):
    command = [sys.executable, EXAMPLES / f"{name}.py", *options.split()]
    done = subprocess.run(
        [*command, "--deals", f"20001-{20000 + DEALS}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert wins_of(name.removeprefix("ppo_"), done.stdout, DEALS) >= ENOUGH_WINS


def test_no_script_is_left_out():
    scripts = {path.stem for path in EXAMPLES.glob("*.py")}
    assert scripts == {script.values[0] for script in SCRIPTS}
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    assert [name for name in scripts if f"examples/{name}.py" not in page] == []


def test_the_tour_runs_from_top_to_bottom(monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("TOUR_STEPS", "24576")
    notebook = NotebookClient(nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = [output for output in outputs if "image/png" in output.get("data", ())]
    assert len(pictures) == 3  # two games and a curve
    assert wins_of("trained", outputs[-1]["text"], 200) >= 2 * ENOUGH_WINS
