from pathlib import Path

import pytest

from agents.runs.config import load_config, make_config
from ft_gym import InputError

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.toml"))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_each_config_loads_by_name_and_survives_being_written(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config(path)
    assert config == load_config(path.stem) == load_config(f"configs/{path.name}")
    Path("copy.toml").write_text(config.to_toml())
    assert load_config("copy.toml") == config


def test_any_value_can_be_set_and_bare_names_gain_their_versions():
    config = make_config(
        {"ppo": {"games": 8}},
        [
            "ppo.games=16",
            "steps=1e6",
            "env.variant=ranks=8,columns=6",
            "env.mask=Useful",
            "name=007",
        ],
    )
    assert (config.ppo.games, config.steps, config.name) == (16, 1_000_000, "007")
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
        ("entropy=1", "did you mean ppo.entropy"),
        ("ppo.gamma=2", "ppo.gamma should be less than or equal to 1, not 2"),
        ("steps=many", "steps should be a valid integer"),
        ("ppo.learning_rate=nan", "finite"),
        ("env.variant=minni", "did you mean 'mini'"),
        ("env.observation=pixels", "Unknown observation"),
        ("validation.deals=test", "for testing"),
        ("env.deals=9999-10010", "for testing"),
        ("name=../elsewhere", "cannot name a folder"),
        ("format=2", "format should be 1"),
        ("steps", "KEY=VALUE"),
    ],
)
def test_bad_settings(setting, message):
    with pytest.raises(InputError, match=message):
        make_config({}, [setting])


def test_bad_files(tmp_path):
    (path := tmp_path / "broken.toml").write_text("steps = = 3")
    with pytest.raises(InputError, match=r"not valid TOML.*line 1"):
        load_config(path)
    with pytest.raises(InputError, match="no config file"):
        load_config(tmp_path / "absent.toml")
    with pytest.raises(InputError, match="did you mean 'mini-ppo'"):
        load_config("mini-po")


def test_an_empty_file_starts_no_run(tmp_path):
    (path := tmp_path / "mine.toml").touch()
    with pytest.raises(InputError, match="is empty"):
        load_config(path)
