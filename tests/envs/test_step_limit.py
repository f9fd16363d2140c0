"""The step limit holds however an environment is made, and the deal number never comes early."""

import json

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

from ft_gym import FortyThievesEnv, FortyThievesVectorEnv

pytestmark = pytest.mark.filterwarnings("ignore:Most actions of this episode are illegal")

ID = "ft_gym:FortyThievesMini-v0"
DRAW, WASTE_HOME = 0, 1  # with an empty waste, the second only uses up a step
NEVER = 1300
SPEC_OF_0_1 = {
    "id": "FortyThievesMini-v0",
    "entry_point": "ft_gym:FortyThievesEnv",
    "max_episode_steps": 1200,
    "kwargs": {"variant": "mini", "stock": "open"},
    "additional_wrappers": [
        {
            "name": "share_step_limit",
            "entry_point": "ft_gym.envs.registration:share_step_limit",
            "kwargs": {},
        }
    ],
    "vector_entry_point": "ft_gym.envs.vector:make_vector",
}


def spec_of(limit):
    """An environment's spec once it has been through JSON."""
    return EnvSpec.from_json(gymnasium.make(ID, max_episode_steps=limit).spec.to_json())


def stored_by_0_1():
    return gymnasium.make(EnvSpec.from_json(json.dumps(SPEC_OF_0_1)))


def under_a_users_id(entry_point, **keys):
    return gymnasium.make(EnvSpec("Mine-v0", entry_point, **keys))


def stall(env, action=WASTE_HOME):
    """The steps of an episode in which no card moves, or `NEVER` of them."""
    env.reset(options={"deal": 77})
    steps = [env.step(action)]
    while not steps[-1][3] and len(steps) < NEVER:
        steps.append(env.step(action))
    return steps


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda: gymnasium.make(ID), 1000),
        (lambda: gymnasium.make(ID, max_episode_steps=7), 7),
        (lambda: gymnasium.make(ID, max_episode_steps=1200), 1200),
        (lambda: gymnasium.make(ID, max_episode_steps=-1), NEVER),
        (lambda: gymnasium.make(spec_of(1200)), 1200),
        (lambda: gymnasium.make(spec_of(7), max_episode_steps=9), 9),
        (lambda: under_a_users_id(lambda: gymnasium.make(ID)), 1000),
        (lambda: under_a_users_id(lambda: gymnasium.make(ID, max_episode_steps=1200)), 1200),
        (stored_by_0_1, 1200),
        (lambda: gymnasium.make(stored_by_0_1().spec), 1200),
    ],
)
def test_make_cuts_an_episode_at_its_limit_and_keeps_the_stock_a_secret(build, limit):
    env = build()
    for _ in range(2):
        steps = stall(env)
        assert len(steps) == limit and not any("deal" in step[4] for step in steps)
        assert (steps[-1][4]["is_success"], steps[-1][4]["home"]) == (False, 0)


def test_under_make_the_deal_comes_once_the_stock_is_empty():
    env = gymnasium.make(ID)
    env.reset(options={"deal": 77})
    assert [env.step(DRAW)[4].get("deal") for _ in range(33)] == [None] * 31 + [77, 77]


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (FortyThievesEnv, 1000),
        (lambda: FortyThievesEnv(max_episode_steps=7), 7),
        (lambda: under_a_users_id("ft_gym:FortyThievesEnv"), 1000),
        (lambda: under_a_users_id(lambda: FortyThievesEnv(max_episode_steps=7)), 7),
        (lambda: under_a_users_id(FortyThievesEnv, kwargs={"max_episode_steps": 1200}), 1200),
    ],
)
def test_the_class_keeps_its_own_limit_and_has_the_outcome_in_the_last_info_alone(build, limit):
    env = build()
    for _ in range(2):
        *earlier, last = (step[4] for step in stall(env))
        assert len(earlier) == limit - 1
        assert all(info.keys() == {"action_mask", "illegal"} for info in earlier)
        assert (last["deal"], last["home"], last["is_success"]) == (77, 0, False)


@pytest.mark.parametrize("mode", [None, "sync"])
@pytest.mark.parametrize(
    ("spec", "arguments", "limit"),
    [
        (lambda: spec_of(7), {}, 7),
        (lambda: spec_of(None), {"max_episode_steps": None}, 1000),
        (lambda: spec_of(None), {"max_episode_steps": -1}, NEVER),
        (lambda: stored_by_0_1().spec, {}, 1200),
    ],
)
def test_make_vec_takes_a_stored_spec_and_reads_a_limit_as_make_does(mode, spec, arguments, limit):
    envs = gymnasium.make_vec(spec(), 1, mode, **arguments)
    assert isinstance(envs, FortyThievesVectorEnv) == (mode is None)
    assert len(stall(envs, [WASTE_HOME])) == limit


def test_a_spec_that_0_1_stored_keeps_its_arguments():
    env = stored_by_0_1()
    env.reset(seed=0)
    assert len(env.unwrapped.position()["stock"]) == 32


class TwoStepsAsOne(gymnasium.Wrapper):
    def step(self, action):
        first = self.env.step(action)
        return first if first[2] or first[3] else self.env.step(action)


def test_the_limit_of_an_outer_wrapper_is_left_to_that_wrapper():
    env = TimeLimit(TwoStepsAsOne(gymnasium.make(ID)), 4)
    assert len(stall(env, DRAW)) == 4
    assert len(env.unwrapped.position()["waste"]) == 8
