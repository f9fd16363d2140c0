"""The stable-baselines3 `VecEnv`, and that library's use of the single environment."""

import warnings

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from ft_gym import FortyThievesEnv, InputError
from ft_gym.sb3 import SB3VecEnv
from tests.tables import random_actions

ID = "ft_gym:FortyThievesMini-v0"


@pytest.mark.parametrize("observation", ["state", "features"])
def test_its_checker_passes_without_a_warning(observation):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make("ft_gym:FortyThieves-v0", observation=observation))


@pytest.mark.parametrize(
    "arguments",
    [
        {"reward": "shaped", "max_episode_steps": 55},
        {"mask_in_observation": True, "uniform_info": True, "skip_forced": True, "mask": "useful"},
    ],
)
def test_it_equals_dummy_vec_env_step_for_step(arguments):
    pair = (
        SB3VecEnv(4, "mini", num_threads=3, **arguments),
        DummyVecEnv([lambda: FortyThievesEnv("mini", **arguments)] * 4),
    )
    for envs in pair:
        envs.seed(3)
        envs.set_options([{}, {"deal": 7}, {}, {}])
    history, generator = [[envs.reset() for envs in pair]], np.random.default_rng(0)
    for _ in range(200):
        masks = [get_action_masks(envs) for envs in pair]
        actions = random_actions(masks[0], generator)
        actions[generator.random(4) < 0.05] = 9
        history += [masks, [envs.step(actions) for envs in pair]]
        np.testing.assert_equal(*(envs.reset_infos for envs in pair))
    # Comparing only now also shows that no array was reused.
    for ours, theirs in history:
        np.testing.assert_equal(ours, theirs)
    assert sum(step[2].sum() for step, _ in history[2::2]) >= 10
    np.testing.assert_equal(*(envs.env_method("move_of", 0, indices=[1, 3]) for envs in pair))


@pytest.mark.parametrize(
    "build",
    [
        lambda: SB3VecEnv(2, "mini", strict=True),
        lambda: VecMonitor(
            SB3VecEnv(2, "mini", strict=True, observation="features", mask="useful")
        ),
        lambda: make_vec_env(ID, 2, env_kwargs={"strict": True}),
        lambda: make_vec_env(ID, 1, env_kwargs={"strict": True}, vec_env_cls=SubprocVecEnv),
    ],
    ids=["ours", "ours-monitored", "dummy", "subprocess"],
)
def test_maskable_ppo_trains_with_no_wrapper_and_no_illegal_move(build):
    envs = build()
    try:
        model = MaskablePPO("MlpPolicy", envs, n_steps=128, n_epochs=1, seed=0, device="cpu")
        model.learn(128 * envs.num_envs)
        assert model.rollout_buffer.episode_starts.sum() > envs.num_envs
    finally:
        envs.close()


def test_it_renders_the_games_side_by_side():
    envs = SB3VecEnv(2, "mini", render_mode="rgb_array")
    envs.reset()
    first, second = envs.get_images()
    assert envs.render().size == 2 * first.size and not np.array_equal(first, second)


def test_bad_input_is_refused():
    envs = SB3VecEnv(2, "mini")
    envs.reset()
    with pytest.raises(InputError, match="from 0 to 41, not -1"):
        envs.step(np.array([0, -1]))
    with pytest.raises(AttributeError):
        envs.env_method("deal")
    assert envs.has_attr("action_masks") and not envs.has_attr("score")
