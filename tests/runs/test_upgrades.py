"""Files of format 1, written out here as release 0.1.0 wrote them."""

import hashlib
import json
import tomllib

import numpy as np
import pytest
import safetensors.numpy

import agents
from agents._upgrades import upgrade_journal, upgrade_map
from agents.runs import Run, load_config, read_weights
from agents.runs.weights import unpack
from ft_gym import InputError
from ft_gym.envs.batch import Batch
from tests.tiny import tiny_config

CONFIG = """\
format = 1
name = "old"
algorithm = "{algorithm}"
seed = 0
steps = 512
threads = 1
device = "auto"
checkpoint_seconds = 60.0

[env]
variant = "mini"
auto_home = "safe"
stock = "hidden"
observation = "features-1"
mask = "useful-1"
reward = "shaped-1"
skip_forced = true

[network]
width = 32

{tables}
[validation]
deals = "20001-20010"
times = 1

[compare]
deals = "test"
agents = [
    "random",
]
solver_deals = 200
solver_seconds = 0.5
"""
SHAPING = "[shaping] win_bonus=0.0 final_weight=1.0 "
TABLES = {
    "ppo": SHAPING + "[ppo] games=8 rollout=16 batch_size=64 epochs=1 learning_rate=1e-09 "
    "gamma=0.997 gae_lambda=0.8 clip_range=0.2 entropy=0.005 value_weight=0.5 max_grad_norm=1.0",
    "dqn": SHAPING + "[dqn] games=8 buffer_size=1000 learning_starts=16 batch_size=16 "
    "gradient_steps=1 learning_rate=1e-09 gamma=0.997 n_steps=4 target_update=8000 "
    "first_epsilon=0.05 last_epsilon=0.002 temperature=0.02 gap=0.5 exploration_fraction=0.1 "
    "max_grad_norm=10.0",
    "planner": "[planner] games=4 first_positions=10 last_positions=10 first_trace=0.65 "
    "last_trace=0.5 first_consolation=0.6 last_consolation=0.3 buffer_size=1000 reuse=2.5 "
    "batch_size=64 learning_rate=1e-09 weight_decay=0.05 averaging=0.985",
    "distil": '[distil] teacher="greedy" games=4 buffer_size=1000 reuse=1.0 batch_size=64 '
    "learning_rate=1e-09",
}
TRUNK = {"trunk.own": (9, 312, 32), "trunk.shared": (4, 312, 32)}


def layer(name, outputs, inputs):
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


# In the order of the optimiser's numbers.
MOVE_NETWORK = (
    {"kinds": (10, 32)} | TRUNK | layer("summary", 32, 96) | layer("heads", 64, 32)
    | layer("value", 1, 32) | {"pair.weight": (32, 64)} | layer("mix", 16, 32)
    | {"score.weight": (1, 16)}
)  # fmt: skip
VALUE_NETWORK = (
    TRUNK | layer("first", 64, 96) | layer("second", 32, 64) | layer("out", 1, 32)
    | layer("odds_hidden", 32, 65) | layer("odds_out", 1, 32)
)  # fmt: skip
FIRST_SETTINGS = {
    "ppo": [8, 16, 64, 1],
    "dqn": [8, 1000, 16, 16],
    "planner": [4, 10, 10, 0.65],
    "distil": ["greedy", 4, 1000, 1.0],
}
PREFIXES = {
    "ppo": ["module.network."],
    "dqn": ["module.q_net.", "module.q_net_target."],
    "planner": ["module.0.", "module.1."],
    "distil": ["module."],
}
ROW = {"steps": 512, "seconds": 1.0, "cpu_seconds": 1.0, "wins": 0, "deals": 10}
ROW |= {"win_rate": 0.0, "mean_home": 9.0}


def config_text(algorithm):
    lines = TABLES[algorithm].replace(" ", "\n").replace("=", " = ").replace("\n[", "\n\n[")
    return CONFIG.format(algorithm=algorithm, tables=lines + "\n")


def write_arrays(path, arrays, notes):
    contents = b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays))
    header = {"format": 1, "sha256": hashlib.sha256(contents).hexdigest(), **notes}
    safetensors.numpy.save_file(arrays, path, {"ft-gym": json.dumps(header)})


def write_run(folder, algorithm):
    """A finished run with random weights. Returns the weights that it plays with."""
    rng, shapes = (
        np.random.default_rng(0),
        VALUE_NETWORK if algorithm == "planner" else MOVE_NETWORK,
    )
    weights = {name: rng.normal(0, 0.05, shape).astype("f4") for name, shape in shapes.items()}
    state = {prefix + name: weights[name] for prefix in PREFIXES[algorithm] for name in weights}
    for index, array in enumerate(weights.values()):
        moments = {"step": np.array(1000, "f4"), "exp_avg": array, "exp_avg_sq": abs(array)}
        state |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
    if algorithm in ("ppo", "dqn"):
        games = Batch(8, "mini", auto_home="safe", mask="useful")
        games.deal(games.everyone, range(30001, 30009))
        layouts = {"states": 464, "ledgers": 6, "trails": 33, "masks": 42}
        state |= {f"games.{name}": getattr(games, name) for name in layouts}
        assert all(state[f"games.{name}"].shape == (8, size) for name, size in layouts.items())
    if algorithm == "planner":
        own, shared = weights.pop("trunk.own"), weights.pop("trunk.shared")
        weights["table"] = own.reshape(-1, 32)
        state |= {f"{prefix}trunk.shared": 0 * shared for prefix in PREFIXES[algorithm]}
    teacher = "greedy" if algorithm == "distil" else None
    label = {"algorithm": algorithm, "variant": "mini", "capacity": "doubling", "auto_home": "safe"}
    label |= {"stock": "hidden", "observation": "features-1", "mask": "useful-1", "width": 32}
    notes = {"label": label | {"teacher": teacher}}
    clock = {"steps": 512, "seconds": 1.0, "cpu_seconds": 1.0}
    info = {"format": 1, "algorithm": algorithm, "seed": 0, "versions": {}, "status": "finished"}
    folder.mkdir()
    (folder / "config.toml").write_text(config_text(algorithm))
    (folder / "run.json").write_text(json.dumps(info | clock | {"teacher": teacher, "best": ROW}))
    (folder / "curve.jsonl").write_text(json.dumps(ROW) + "\n")
    write_arrays(folder / "best.safetensors", weights, notes)
    write_arrays(folder / "latest.safetensors", weights, notes)
    write_arrays(folder / "checkpoint.safetensors", state, clock | {"curve": [ROW]} | notes)
    return weights


@pytest.mark.parametrize("algorithm", TABLES)
def test_a_run_opens_plays_serves_init_and_resumes(tmp_path, algorithm):
    weights, old = write_run(tmp_path / "old", algorithm), Run.open(tmp_path / "old")
    assert old.curve == [ROW]
    assert list(old.config.settings.table().values())[:4] == FIRST_SETTINGS[algorithm]
    assert agents.evaluate(old, "1-2")[0].deals == 2
    started = agents.train(old.config, {"init": old, "steps": 128}, runs=tmp_path)
    resumed = agents.train(resume=old, overrides={"steps": 640})
    assert resumed.curve[0] == ROW and resumed.curve[1]["steps"] >= 640
    if algorithm == "planner":  # it gains rows of zeros, and all its channels stay rectified
        table = np.zeros((10, 16, 26, 32), "f4")
        table[:9, :12] = weights["table"].reshape(9, 12, 26, 32)
        weights |= {"table": table.reshape(-1, 32), "linear": np.zeros(32)}
    for run in (started, resumed):  # at so small a learning rate, the weights stay the old ones
        now = read_weights(run.folder / "latest.safetensors").arrays
        assert now.keys() == weights.keys()
        assert all(np.allclose(now[name], weights[name], atol=1e-5) for name in weights)
    state, _ = unpack((old.folder / "checkpoint.safetensors").read_bytes(), old)
    assert state["optimizer.0.step"] > 1000


def test_a_sweep_goes_on_under_todays_name_for_its_key(cli, tmp_path):
    optuna = pytest.importorskip("optuna")
    (path := tmp_path / "old.toml").write_text(config_text("ppo"))
    job = {"command": "tune", "format": 1}
    for key, value in tomllib.loads(config_text("ppo")).items():
        job |= {f"{key}.{k}": v for k, v in value.items()} if type(value) is dict else {key: value}
    job["search of ppo.entropy"] = "FloatDistribution(high=0.1, log=False, low=0.0, step=None)"
    header = {"journal": 1, "job": job | {"metric": "win_rate"}}
    (tmp_path / "sweep.json").write_text(json.dumps(header) + "\n")
    study = optuna.create_study(
        storage=f"sqlite:///{tmp_path}/study.db", study_name="sweep", direction="maximize"
    )
    result = ROW | {"wins": 10, "win_rate": 1.0, "interval": [0.72, 1.0]}
    study.add_trial(
        optuna.trial.create_trial(
            params={"ppo.entropy": 0.03},
            distributions={"ppo.entropy": optuna.distributions.FloatDistribution(0, 0.1)},
            value=1.0,
            intermediate_values={0: 1.0},
            user_attrs={"result": result},
        )
    )
    study.enqueue_trial({"ppo.entropy": 0.07})
    for trials in (2, 3):
        options = ["--trials", trials, "--out", tmp_path, "--workers", 1, "--json"]
        *rows, best = cli("tune", path, "--search", "ppo.ent_coef=0..0.1", *options).rows
        assert len(rows) == trials
        assert [row["values"] for row in rows[:2]] == [{"ppo.ent_coef": x} for x in (0.03, 0.07)]
    assert load_config(best["best"]).ppo.ent_coef == 0.03


def test_a_users_file_may_have_any_old_spelling(tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        "total_timesteps = 9\n[PPO]\nGames = 64\nvalue-weight = 2\nlr = 0.5\n[planner]\ngames = 3\n"
        '[network]\nclass = "mine:Net"\nargs.lr = 1'
    )
    config = load_config(path)
    ppo = config.ppo
    assert (config.steps, ppo.num_envs, ppo.vf_coef, ppo.learning_rate) == (9, 64, 2, 0.5)
    assert (config.planner.games, config.network.args) == (3, {"lr": 1})
    path.write_text("format = 2\n" + path.read_text())
    with pytest.raises(InputError, match="did you mean steps"):
        load_config(path)


def test_a_checkpoint_from_before_any_deal_leaves_the_games_as_they_are_dealt(tmp_path):
    write_run(folder := tmp_path / "old", "ppo")
    state, notes = unpack((path := folder / "checkpoint.safetensors").read_bytes(), folder)
    undealt = {name: 0 * array for name, array in state.items() if name.startswith("games.")}
    write_arrays(path, state | undealt, {k: v for k, v in notes.items() if k != "sha256"})
    assert agents.train(resume=folder, overrides={"steps": 640}).status == "finished"


def test_a_run_whose_deals_are_refused_today_still_opens_and_plays(tmp_path):
    write_run(folder := tmp_path / "old", "ppo")
    text = config_text("ppo").replace('"test"', '"1-50,250"')
    (folder / "config.toml").write_text(text.replace("[env]", '[env]\ndeals = "10001-30000"'))
    assert Run.open(folder).config.compare.deals == "1-50, 250"
    assert agents.evaluate(folder, "1-2")[0].deals == 2
    with pytest.raises(InputError, match=r"what .*old learned from and validation\.deals"):
        agents.train(tiny_config(), {"init": folder}, runs=tmp_path)


def test_a_journal_and_a_map_gain_what_they_left_unsaid():
    job = {"command": "evaluate", "agents": ["ppo", "greedy"]}
    versions = {"version of ppo": "0.1.0", "version of greedy": "0.1.0"}
    upgraded = upgrade_journal({"journal": 1, "job": job | {"release": "0.1.0"}})
    assert upgraded == {"journal": 2, "job": job | versions} == upgrade_journal(upgraded)
    header, *rows = upgrade_map([{"format": 1}, {"verdict": "won"}, {"verdict": "lost"}])
    assert header == {"format": 2, "without": []}
    assert [row["method"] for row in rows] == [None, "exhaustive"]
