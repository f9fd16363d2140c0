"""Each way of ending gives the same flags and last `info` in all three interfaces."""

import gymnasium
import numpy as np
import pytest

from ft_gym.sb3 import SB3VecEnv
from tests.tables import LAST_DRAW, nearly_won

ID = "ft_gym:FortyThievesMini-v0"
DRAW, FIRST_COLUMN_HOME = 0, 6
# position, action, step limit; then terminated, truncated, is_success, home
ENDINGS = {
    "win": (nearly_won(), FIRST_COLUMN_HOME, 9, True, False, True, 48),
    "dead end": (LAST_DRAW, DRAW, 9, True, False, False, 38),
    "step limit": (nearly_won(2), FIRST_COLUMN_HOME, 1, False, True, False, 47),
    "win on the last step": (nearly_won(), FIRST_COLUMN_HOME, 1, True, True, True, 48),
    "already won": (nearly_won(0), DRAW, 9, True, False, True, 48),
}


@pytest.fixture(params=ENDINGS)
def ending(request):
    position, action, limit, *expected = ENDINGS[request.param]
    return {"position": position | {"deal": 77}}, action, limit, [*expected, 77]


def outcome(info):
    return [info["is_success"], info["home"], info["deal"]]


def test_single(ending):
    options, action, limit, expected = ending
    env = gymnasium.make(ID, max_episode_steps=limit)
    env.reset(options=options)
    _, _, terminated, truncated, info = env.step(action)
    assert [terminated, truncated, *outcome(info)] == expected
    assert info["action_mask"].any() != terminated


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_vector(ending, mode):
    options, action, limit, expected = ending
    envs = gymnasium.make_vec(ID, 1, max_episode_steps=limit, autoreset_mode=mode)
    envs.reset(options=options)
    _, _, terminated, truncated, info = envs.step([action])
    last = info["final_info"] if mode == "SameStep" else info
    assert [values.item() for values in (terminated, truncated, *outcome(last))] == expected


def test_stable_baselines3(ending):
    options, action, limit, (terminated, truncated, *expected) = ending
    envs = SB3VecEnv(1, "mini", max_episode_steps=limit)
    envs.set_options(options)
    envs.reset()
    (observation,), _, (done,), (info,) = envs.step(np.array([action]))
    assert done and info["TimeLimit.truncated"] == (truncated and not terminated)
    assert outcome(info) == expected
    assert not np.array_equal(info["terminal_observation"], observation)
    assert envs.action_masks().any()


@pytest.mark.parametrize("vector", [False, True])
def test_a_policy_that_circles_under_the_legal_mask_is_told_once(vector):
    make = gymnasium.make_vec if vector else gymnasium.make
    env = make("ft_gym:FortyThievesMini-v0")
    _, info = env.reset(seed=0)
    with pytest.warns(UserWarning, match="mask='useful'") as said:
        for _ in range(2500):  # the last allowed action is a move between columns, if there is one
            mask = info["action_mask"]
            *_, terminated, truncated, info = env.step(
                mask.shape[-1] - 1 - mask[..., ::-1].argmax(-1)
            )
            if not vector and (terminated or truncated):
                _, info = env.reset()
    assert len(said) == 1
