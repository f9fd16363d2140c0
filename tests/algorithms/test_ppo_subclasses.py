"""A subclass of PPO inherits its settings, and only settings decide how it samples."""

import numpy as np
import pytest

import agents
from agents.algorithms.ppo import PPO
from agents.runs import Run, load_config
from ft_gym import InputError
from tests.tiny import tiny_config

HERE = "tests.algorithms.test_ppo_subclasses:"


class Mixing(PPO):
    class Settings(PPO.Settings):
        mix: float = 0.5
        vf_coef: float = 0.125

    def advantages(self, rollout):
        mix, one_step = self.settings.mix, rollout.gae(self.settings.gamma, 0)
        return (1 - mix) * super().advantages(rollout) + mix * one_step


class Apart(Mixing):
    section = "apart"


class Logging(PPO):
    def loss(self, batch):
        loss, metrics = super().loss(batch)
        return loss, metrics | {"size": len(batch.actions)}


def weights_after_an_update(*settings):
    config = tiny_config("ppo", "ppo.vf_coef=0.5", "ppo.sample_fraction=0.25", *settings)
    (learner := config.learner(config)).iterate()
    return np.concatenate([array.ravel() for array in learner.get_weights().values()])


def test_overriding_a_hook_changes_only_what_it_returns():
    plain = weights_after_an_update()
    assert np.array_equal(plain, weights_after_an_update(f"algorithm={HERE}Logging"))
    assert np.array_equal(plain, weights_after_an_update(f"algorithm={HERE}Mixing", "ppo.mix=0"))
    assert not np.array_equal(plain, weights_after_an_update(f"algorithm={HERE}Mixing"))


@pytest.mark.parametrize("name", ["Mixing", "Apart"])
def test_a_run_with_an_added_setting_opens_plays_and_resumes(tmp_path, name):
    run = agents.train(tiny_config(), {"algorithm": HERE + name, "ppo.mix": 0.25}, runs=tmp_path)
    opened = Run.open(run.folder)
    assert opened.config.ppo.mix == 0.25 and opened.ingredients == run.ingredients
    assert agents.evaluate(opened, "1-3")[0].deals == 3
    assert agents.train(resume=run.folder, overrides={"steps": 1100}).status == "finished"


@pytest.mark.parametrize("name", ["Mixing", "Apart"])
def test_the_configs_values_reach_a_subclass_and_come_back_from_it(name):
    base = load_config("ppo-plain", ["ppo.learning_rate=0.003"])
    mine = load_config(base, {"algorithm": HERE + name, "ppo.mix": 1})
    assert (mine.settings.learning_rate, mine.settings.num_envs) == (0.003, base.ppo.num_envs)
    assert load_config(mine, ["ppo.learning_rate=0.002"]).settings.learning_rate == 0.002
    assert load_config(mine, ["algorithm=ppo"]) == base
    assert load_config(load_config("mini-ppo"), {"algorithm": HERE + name}).ppo.vf_coef == 0.125


def test_an_ablation_trains_a_subclass_with_the_values_of_set(cli, tmp_path):
    (config := tmp_path / "tiny.toml").write_text(tiny_config("ppo", "steps=1").to_toml())
    job = ["ablate", config, "--set", "ppo.learning_rate=0.003", "--seeds", 1, "--out", tmp_path]
    rows = cli(*job, "--change", f"algorithm={HERE}Apart", "--workers", 1, "--json").rows
    assert [Run.open(row["agent"]).config.ppo.learning_rate for row in rows[:2]] == [0.003] * 2


def test_a_loss_that_leaves_out_the_weights_of_a_sample_is_refused():
    class Unweighted(PPO):
        def loss(self, batch):
            values = self.network.choices(batch.observations, batch.action_masks).values
            return (values - batch.returns).square().mean(), {}

    assert Unweighted(tiny_config()).iterate()["train/loss"] > 0
    with pytest.raises(InputError, match=r"batch\.weights.*ppo\.sample_fraction=1"):
        Unweighted(tiny_config("ppo", "ppo.sample_fraction=0.25")).iterate()
