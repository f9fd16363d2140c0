import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from agents.runs.config import load_config
from agents.runs.folder import Run
from agents.runs.plugins import built_in_algorithms
from ft_gym import InputError

CONFIGS = sorted((Path(__file__).parents[2] / "configs").rglob("*.toml"))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_each_config_loads_by_name_and_survives_being_written(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config(path)
    assert config == load_config(path.stem) == load_config(f"configs/{path.name}")
    Path("copy.toml").write_text(config.to_toml())
    assert load_config("copy.toml") == config


def test_any_value_can_be_set_and_bare_names_gain_their_versions():
    config = load_config(
        {"ppo": {"num_envs": 8}},
        [
            "ppo.num_envs=16",
            "steps=1e6",
            "env.variant=ranks=8,columns=6",
            "env.mask=Useful",
            "name=007",
        ],
    )
    assert (config.ppo.num_envs, config.steps, config.name) == (16, 1_000_000, "007")
    assert (config.env.rules.variant.ranks, config.env.mask) == (8, "useful-1")


def test_an_untidy_file_reads_like_a_clean_one(tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(
        b'\xef\xbb\xbfAlgorithm = "DQN"\r\n\r\n[DQN]\r\n  n-steps = 3\r\n'
        b'[env]\r\nvariant=" Mini "\r\n'
    )
    config = load_config(path)
    assert (config.name, config.algorithm, config.dqn.n_steps) == ("mine", "dqn", 3)
    assert config.env.rules.variant.name == "mini"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("ppo.learnig_rate=1", "did you mean 'ppo.learning_rate'"),
        ("ent_coef=1", r"did you mean ppo.ent_coef\?"),
        ("ppo.games=1", r"did you mean ppo.num_envs\?"),
        ("ppo.lr=1", r"did you mean ppo.learning_rate\?"),
        ("n_timesteps=1e6", r"did you mean steps\?"),
        ("ppo.n_timesteps=1e6", r"did you mean steps\?"),
        ("ppo.total_timesteps=1e6", r"did you mean steps\?"),
        ("ppo.gamma=2", "ppo.gamma should be less than or equal to 1, not 2"),
        ("steps=many", "steps should be a valid integer"),
        ("ppo.learning_rate=nan", "finite"),
        ("env.variant=minni", "did you mean 'mini'"),
        ("env.observation=pixels", "Unknown observation"),
        ("validation.deals=test", "for testing"),
        ("env.deals=9999-10010", "for testing"),
        ("env.deals=10001-30000", "Deal 20001 is in both env.deals and validation.deals"),
        ("name=../elsewhere", "cannot name a folder"),
        ("format=3", "format should be 2"),
        ("steps", "KEY=VALUE"),
        ("ppo=1", "Unknown config key 'ppo'"),
        ("steps.more=1", "Unknown config key"),
        ("args.learning_rate=1", "did you mean ppo.learning_rate"),
        ("algorithm=pop", "Unknown algorithm"),
        pytest.param("steps=" + "9" * 5000, "far too large", id="huge"),
        pytest.param("name=" + "[" * 5000, "nested more than 16", id="deep value"),
        pytest.param("a." * 5000 + "a=1", "nested more than 16", id="deep key"),
    ],
)
def test_bad_settings(setting, message):
    with pytest.raises(InputError, match=message):
        load_config({}, [setting])


def test_bad_files(tmp_path):
    (path := tmp_path / "broken.toml").write_text("steps = = 3")
    with pytest.raises(InputError, match=r"not valid TOML.*line 1"):
        load_config(path)
    with pytest.raises(InputError, match="no config file"):
        load_config(tmp_path / "absent.toml")
    with pytest.raises(InputError, match="did you mean 'mini-ppo'"):
        load_config("mini-po")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = " + "9" * 5000, "far too large"),
        ("validation.deals = [0x" + "f" * 5000 + "]", "far too large"),
        ("a." * 400_000 + "a = 1", "nested more than 16"),
        ("[" + '"\\"" . ' * 100_000 + "a]", "nested more than 16"),
        ("network.args." + "a." * 20 + "a = 1", "nested more than 16"),
        ("a = " + "{a = " * 3000 + "1" + "}" * 3000, "nested more than 16"),
        ("network.args.a = " + "[" * 100 + "]" * 100, "nested more than 16"),
        ("network.args.a = 2020-01-01", "'a' cannot be"),
        ("[ppo]\ngames = 8\nnum_envs = 16", "ppo.num_envs is given twice: 8 and 16"),
    ],
    ids=lambda value: value[:24],
)
def test_an_outsize_or_ambiguous_file_gets_one_short_sentence(cli, tmp_path, text, message):
    (path := tmp_path / "odd.toml").write_text(text)
    code, _, stderr = cli("train", path, "--runs", tmp_path / "runs")
    assert code == 2 and message in stderr and stderr.count("\n") == 1 and len(stderr) < 400


def test_a_run_stores_every_setting_under_its_one_name():
    for algorithm in built_in_algorithms():
        config = load_config({"algorithm": algorithm})
        stored = tomllib.loads(config.to_toml())[config.learner.section]
        assert stored == config.settings.model_dump(exclude_none=True)


@pytest.mark.parametrize(
    ("values", "threads"),
    [
        ({}, 8),
        ({"ppo.num_envs": 48}, 3),
        ({"algorithm": "planner", "planner.games": 128}, 4),
        ({"threads": 20}, 20),
    ],
)
def test_by_default_a_run_takes_those_of_64_cores_that_help(monkeypatch, values, threads):
    monkeypatch.setattr("agents.runs.config.cores", lambda: 64)
    config = load_config(values)
    assert config.threads == config.with_threads().to_dict()["threads"] == threads
    assert ("threads" in config.to_dict()) == ("threads" in values)


def test_no_run_trains_on_the_deals_of_its_comparison():
    with pytest.raises(InputError, match=r"Deal 40000 is in both env\.deals and compare\.deals"):
        load_config({"env.deals": "30001-40000", "compare.deals": "40000-40010"})


def test_a_config_that_is_written_can_be_read(tmp_path, monkeypatch):
    deals = range(10**19, 10**19 + 100_000, 2)
    config = load_config({"env.deals": deals, "compare.deals": [1, 250]})
    folder = Run.create(config, tmp_path).folder
    assert (folder / "config.toml").stat().st_size > 1 << 20 and Run.open(folder).config == config
    monkeypatch.setattr("agents.runs.folder.MAX_CONFIG_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        Run.create(config, tmp_path)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_change_of_algorithm_picks_up_its_table():
    config = load_config({"dqn": {"n_steps": 9}})
    assert "dqn" not in config.relevant()
    assert load_config(config, {"algorithm": "dqn"}).settings.n_steps == 9


def test_a_parts_arguments_keep_their_spelling_and_merge():
    given = {"class": "mine:Net", "args": {"dModel": 8, "odd.key": [1, 2], "drop": {"p": 0.1}}}
    config = load_config({"network": given}, ["Network.Args.drop.p=0.2"])
    assert config.network.arguments() == given["args"] | {"drop": {"p": 0.2}}
    assert load_config({"network.args.width": 32}) == load_config({"network.width": 32})


def test_reading_configs_and_runs_needs_no_torch():
    program = f"""
import sys
from agents.runs import Run, load_config
from agents.runs.folder import SHIPPED
for name in {[path.stem for path in CONFIGS]}:
    load_config(name).to_toml()
Run.open(SHIPPED / "dqn").config.relevant()
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"


def test_an_empty_file_starts_no_run(tmp_path):
    (path := tmp_path / "mine.toml").touch()
    with pytest.raises(InputError, match="is empty"):
        load_config(path)
