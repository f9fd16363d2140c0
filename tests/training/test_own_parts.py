"""A user's network, observation, reward and algorithm get all that ours get."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import traceback

import numpy as np
import pytest
from torch.optim.lr_scheduler import ReduceLROnPlateau

import agents
from agents.algorithms.ppo import PPO
from agents.experiments import train_seeds
from agents.runs import Run, load_config
from agents.runs.folder import BEST, CONFIG, LATEST
from agents.runs.weights import pack, unpack_weights
from ft_gym import Game, InputError
from ft_gym import functional as F
from tests import own_parts
from tests.tiny import tiny_config

OWN = "tests.own_parts:"
PARTS = {
    "network": {"class": OWN + "Mlp", "args": {"hidden": 8}},
    "env.observation": OWN + "piles",
    "env.observation_args.scale": 0.1,
    "env.reward": OWN + "cards_home",
}
EVERYTHING = PARTS | {"algorithm": OWN + "Reinforce", "args.learning_rate": 0.02}


def train(folder, overrides, algorithm="ppo", **options):
    return agents.train(tiny_config(algorithm), overrides, runs=folder, **options)


def latest(run):
    return unpack_weights((run.folder / LATEST).read_bytes(), run)


def same_weights(one, other):
    ours, theirs = latest(one).arrays, latest(other).arrays
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs"), EVERYTHING)


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "distil"])
def test_an_own_network_and_observation_train_and_play_as_they_validated(tmp_path, algorithm):
    parts = PARTS | ({"env.reward": "shaped"} if algorithm == "distil" else {})
    run = train(tmp_path, parts, algorithm)
    label, arrays = latest(run)
    assert (label.network_class, label.network_args) == (OWN + "Mlp", {"hidden": 8})
    assert arrays["layers.1.weight"].shape == (8, 2 * run.config.env.rules.variant.columns)
    assert arrays["layers.2.num_batches_tracked"] > 0
    (result,) = agents.evaluate(run.folder / LATEST, run.config.validation.deals)
    assert result.mean_home == pytest.approx(run.curve[-1]["mean_home"])


def test_an_own_network_reads_the_state_observation(tmp_path):
    run = train(tmp_path, {"network.class": own_parts.Mlp, "env.observation": "state"})
    assert agents.load(run).env_kwargs["observation"] == "state"


def test_an_own_reward_is_what_is_learned_from(tmp_path):
    built_in = train(tmp_path, {"env.reward": "cards"})
    own = {"env.reward": own_parts.cards_home}
    assert same_weights(built_in, train(tmp_path, own))
    assert not same_weights(built_in, train(tmp_path, own | {"env.reward_args": {"each": -1}}))


def test_an_own_algorithm_has_curves_and_resumes_exactly(run, tmp_path):
    assert [row["steps"] for row in run.curve] == [0, 512, 1024]
    assert (run.config.settings.learning_rate, run.config.settings.num_envs) == (0.02, 64)
    stopped = train(tmp_path, EVERYTHING, callback=lambda step, metrics: step < 320)
    assert (stopped.status, stopped.info["steps"]) == ("stopped", 320)
    assert same_weights(run, agents.train(resume=stopped))


@pytest.mark.parametrize("base", [own_parts.Reinforce, PPO])
@pytest.mark.parametrize(
    "make", [lambda: F.deal([1]), list, lambda: np.array(["a"]), lambda: (np.zeros(1),), str]
)
def test_state_that_a_checkpoint_would_lose_is_refused(tmp_path, base, make):
    class Forgetful(base):
        def advance(self):
            self.memory = make()
            return super().advance()

    with pytest.raises(InputError, match=r"self\.memory, which a checkpoint cannot hold"):
        train(tmp_path, {"algorithm": Forgetful})


def test_constants_need_no_saving_and_a_buffer_may_be_left_out(tmp_path):
    class Buffered(own_parts.Reinforce):
        def setup(self):
            super().setup()
            self.kind, self.shape, self.measure, self.buffer = "plain", (2, 3), np.mean, []

        def checkpointed(self):
            return {key: item for key, item in super().checkpointed().items() if key != "buffer"}

    assert train(tmp_path, {"algorithm": Buffered, "steps": 64}).status == "finished"


@pytest.mark.parametrize("scheduled", [False, True])
def test_a_subclasss_state_and_a_rate_of_its_own_are_resumed(tmp_path, scheduled):
    class Cooling(PPO):
        def setup(self):
            super().setup()
            self.updates = 0
            if scheduled:
                self.plateau = ReduceLROnPlateau(self.optimizer, patience=1)

        def anneal(self, optimizer, first):
            self.updates += 1
            if scheduled:
                self.plateau.step(self.updates)
            else:
                optimizer.param_groups[0]["lr"] /= self.updates
            return 0.0

    stopped = train(tmp_path, {"algorithm": Cooling}, callback=lambda step, _: step < 512)
    assert same_weights(agents.train(resume=stopped), train(tmp_path, {"algorithm": Cooling}))


def test_such_a_run_gives_hints_and_is_served(run):
    from fastapi.testclient import TestClient

    from agents.server import Settings, create_app

    game = Game(3, "mini")
    move = agents.hint(game, str(run.folder)).move
    with TestClient(create_app(Settings(agent=str(run.folder)))) as client:
        served = client.post("/v1/hint", json={"position": game.position()})
    assert served.json()["move"] == move and move in game.legal_moves()


def test_a_subclass_of_ours_extends_its_table(tmp_path):
    class Counting(PPO):
        class Settings(PPO.Settings):
            mark: int = 1

        def advance(self):
            return super().advance() | {"mark": self.settings.mark}

    seen = []
    overrides = {"algorithm": Counting, "ppo.mark": 7}
    own = train(tmp_path, overrides, callback=lambda step, metrics: seen.append(metrics["mark"]))
    assert seen == [7] * 4 and same_weights(own, train(tmp_path, {"algorithm": PPO}))


def test_objects_that_no_import_finds_travel_to_workers(tmp_path):
    class Local(own_parts.Mlp):
        pass

    parts = {
        "network.class": Local,
        "env.observation": lambda states: states.heights,
        "env.reward": lambda before, after: after.home - before.home,
        "algorithm": type("Mine", (own_parts.Reinforce,), {}),
    }
    first, second = train_seeds(tiny_config(), [1, 2], parts, runs=tmp_path, workers=2)
    assert same_weights(second, train(tmp_path, parts | {"seed": 2}))
    assert not same_weights(first, second)
    assert agents.evaluate(first, "20001-20020")[0].wins == first.info["best"]["wins"]


def test_a_sweep_and_an_ablation_vary_the_settings_of_own_parts(cli, run, tmp_path):
    pytest.importorskip("optuna")
    options = [run.folder / CONFIG, "--workers", 1, "--json", "--steps", 256]
    done = cli("tune", *options, "--trials", 1, "--out", tmp_path / "sweep")
    assert list(done.rows[0]["values"]) == ["args.learning_rate"]
    assert load_config(done.rows[-1]["best"]).algorithm == OWN + "Reinforce"
    changes = ["--change", "network.args.hidden=4", "--change", "algorithm=ppo ppo.num_envs=8"]
    done = cli("ablate", *options, *changes, "--seeds", 1, "--out", tmp_path / "ablation")
    _, narrow, ours = (Run.open(row["agent"]) for row in done.rows[:3])
    assert latest(narrow).label.network_args == {"hidden": 4}
    assert (ours.config.algorithm, ours.config.settings.num_envs) == ("ppo", 8)


def test_a_guarded_scripts_parts_are_named_for_it_and_reach_a_node_without_it(tmp_path):
    (tmp_path / "mine.py").write_text(
        """
import json, pickle, sys
from agents.runs import load_config

def reward(before, after):
    return 42

if __name__ == "__main__":
    config = load_config("ppo", {"env.reward": reward})
    print(json.dumps([config.env.reward, pickle.dumps(config).hex()]))
"""
    )
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    printed = subprocess.check_output(
        [sys.executable, "mine.py"], cwd=tmp_path, env=os.environ | path
    )
    name, sent = json.loads(printed)
    assert name == "mine:reward"
    assert pickle.loads(bytes.fromhex(sent)).env.arguments()["reward"](None, None) == 42


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"network.class": "no_such_module:Net"}, "network no_such_module:Net: there is no module"),
        ({"network.class": OWN + "Absent"}, "has no attribute Absent"),
        ({"network.class": OWN + "trap"}, "trap is not a subclass"),
        ({"network.class": "Mlp"}, "module:attribute"),
        ({"network.class": OWN + "FlatValues"}, r"FlatValues must return values of shape \[5\]"),
        ({"network.class": OWN + "Mlp", "network.args.depth": 2}, "Mlp cannot be made.*depth"),
        ({"network.class": OWN + "Mlp", "network.args.hidden": print}, "'hidden' cannot be"),
        ({"network.class": OWN + "Mlp", "algorithm": "planner"}, "takes no network.class"),
        ({"env.observation": OWN + "piles"}, "features"),
        (PARTS | {"env.observation": OWN + "one_row", "env.observation_args": None}, "one_row"),
        (PARTS | {"env.observation_args.size": 2}, "piles.*size"),
        ({"env.reward": OWN + "not_a_number"}, "not_a_number.*NaN"),
        ({"env.reward": OWN + "one_row"}, r"one_row cannot be called as \(before, after\)"),
        ({"env.reward": OWN + "CALLS"}, "CALLS must be a function"),
        ({"env.reward": OWN + "cards_home", "algorithm": "distil"}, "reads no reward"),
        ({"env.reward_args.each": 2}, "takes no reward_args"),
        ({"algorithm": OWN + "trap"}, "trap is not a subclass of agents.algorithms.Learner"),
        ({"algorithm": agents.Learner}, "does not define advance"),
        ({"algorithm": OWN + "Networkless"}, "Networkless must set self.network"),
        ({"algorithm": OWN + "PlainSettings"}, "must be a subclass of Learner.Settings"),
        ({"algorithm": OWN + "Reinforce", "args.num_env": 2}, "did you mean 'args.num_envs'"),
        (
            {"algorithm": OWN + "Reinforce", "args.learning_rate": "fast"},
            "learning_rate should be a valid",
        ),
    ],
)
def test_a_bad_part_is_named_before_a_folder_is_made(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path / "runs", overrides)
    with pytest.raises(InputError, match=message):
        train_seeds(tiny_config(), [1, 2], overrides, runs=tmp_path / "runs")
    assert not list(tmp_path.iterdir()) and not own_parts.CALLS


def test_an_algorithm_that_stands_still_is_stopped(tmp_path):
    with pytest.raises(InputError, match="Idle must add a whole number"):
        train(tmp_path, {"algorithm": own_parts.Idle})
    assert Run.open(tmp_path / "ppo").status == "failed"


def test_an_error_in_the_users_code_keeps_its_traceback(cli, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="the user's own") as caught:
        train(tmp_path, {"network.class": own_parts.Raising})
    assert traceback.extract_tb(caught.tb)[-1].filename == own_parts.__file__
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "broken_part.py").write_text("import numpy\n1 / 0\n")
    code, _, stderr = cli("train", "env.reward=broken_part:reward", "threads=1", "--runs", tmp_path)
    assert code == 2 and "reward broken_part:reward" in stderr
    assert 'broken_part.py", line 2' in stderr and "ZeroDivisionError" in stderr


@pytest.mark.parametrize("key", ["network_class", "observation"])
def test_a_weights_file_has_nothing_called_but_a_network(run, tmp_path, key):
    label, arrays = latest(run)
    hostile = label.model_dump() | {key: OWN + "trap", "_observation_args": {}}
    folder = shutil.copytree(run.folder, tmp_path / "run")
    for path in (folder / BEST, tmp_path / "alone.safetensors"):
        path.write_bytes(pack(arrays, {"label": hostile}))
        with pytest.raises(InputError, match=r"trap|piles"):
            agents.evaluate(path, "1-2")
    assert not own_parts.CALLS


def test_weights_outside_their_folder_play_once_the_user_names_the_observation(tmp_path):
    run = train(tmp_path, {"network.class": own_parts.Mlp, "env.observation": own_parts.piles})
    alone, game = shutil.copy(run.best_weights(), tmp_path), Game(3, "mini")
    with pytest.raises(InputError, match=r"need the observation function .*piles.*observation="):
        agents.load(alone).move(game)
    assert agents.load(alone, observation=own_parts.piles).move(game) == agents.load(run).move(game)


def test_playing_and_reporting_import_neither_the_algorithm_nor_the_reward(cli, run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    text = (folder / CONFIG).read_text()
    for part in ("Reinforce", "cards_home"):
        text = text.replace(OWN + part, f"not_installed:{part}")
    (folder / CONFIG).write_text(text)
    assert Run.open(folder).config.to_toml() == text
    assert cli("report", folder, "--deals", "1-5", "--workers", 1, "--out", tmp_path).code == 0
