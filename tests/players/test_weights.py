import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from agents.players.registry import resolve
from agents.runs.config import load_config
from agents.runs.folder import BEST, SHIPPED, Run
from agents.runs.weights import pack, unpack_weights
from ft_gym import InputError

FOLDERS = sorted(path.parent for path in SHIPPED.glob(f"*/{BEST}"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_shipped_agents_are_small_fair_and_describe_their_training(folder):
    run, spec = Run.open(folder), resolve(str(folder))
    assert (folder / BEST).stat().st_size <= 5_000_000
    assert run.info["status"] == "finished" and run.info["cpu_seconds"] > 0
    assert run.info["best"] in run.curve
    assert not spec.sees_stock
    assert (spec.teacher is not None) == (folder.name == "taught")
    # The configs of the run and of any earlier stage are in the package.
    assert load_config(run.config.name).recipe() == run.config.recipe()
    if run.config.init:
        assert load_config(run.config.init.removeprefix("runs/")).name


def test_shipped_agents_play_without_unpickling_a_model_and_the_planner_without_torch():
    program = """
import sys, agents, ft_gym
assert agents.hint(ft_gym.Game(1)).move and "torch" not in sys.modules
import pickle, torch
torch.load = pickle.load = pickle.Unpickler = None
print(agents.hint(ft_gym.Game(1), "ppo").status, agents.hint(ft_gym.Game(1), "dqn").status)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"playing"] * 2


def _good():
    return (SHIPPED / "ppo" / BEST).read_bytes()


def _relabelled(**changes):
    label, arrays = unpack_weights(_good(), "ppo")
    return pack(arrays, {"label": label.model_dump() | changes})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: _good()[:-100], "cut short"),
        (lambda: b"", "cut short"),
        (lambda: pickle.dumps({"weights": 1}), "not a safetensors file"),
        (lambda: safetensors.numpy.save({"w": np.zeros(3)}), "not written by ft-gym"),
        (lambda: _good()[:-4] + b"\1\2\3\4", "checksum"),
        (lambda: pack({}, {"format": 2}), "has format 2"),
        (lambda: _relabelled(observation="features-9"), "this release can play"),
        (lambda: _relabelled(width=32), "do not fit their network"),
        (lambda: _relabelled(player="search"), "not those of a value network"),
    ],
)
def test_bad_weights_get_one_sentence(cli, tmp_path, make, message):
    (path := tmp_path / "weights.safetensors").write_bytes(make())
    code, _, stderr = cli("evaluate", path, "--deals", "1-2")
    assert code == 2 and message in stderr and stderr.count("\n") == 1


def test_weights_that_are_not_numbers_are_refused():
    label, arrays = unpack_weights(_good(), "ppo")
    arrays["kinds"] = arrays["kinds"] * np.nan
    with pytest.raises(InputError, match="not finite"):
        unpack_weights(pack(arrays, {"label": label.model_dump()}), "file")
