"""Observation and reward functions of a user's own, in the three interfaces."""

import copy
import functools
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box

from ft_gym import FortyThievesEnv, FortyThievesVectorEnv, Game, InputError, functional
from ft_gym.functional import make_observation, make_reward
from ft_gym.importing import import_object, object_name
from ft_gym.sb3 import SB3VecEnv

ID = "ft_gym:FortyThievesMini-v0"


def sizes(states):
    return np.column_stack([states.stock_size, states.waste_size]) / 2


def drawn(before, after):
    return before.stock_size - after.stock_size


def with_space(function, space):
    function = functools.partial(function)
    function.space = space
    return function


@pytest.mark.parametrize("parts", [(sizes, drawn), (f"{__name__}:sizes", f"{__name__}:drawn")])
@pytest.mark.filterwarnings("ignore:Most actions of this episode are illegal")
def test_each_interface_takes_functions_and_their_names(parts):
    arguments = {"observation": parts[0], "reward": parts[1], "max_episode_steps": 1}
    single, vector = gymnasium.make(ID, **arguments), gymnasium.make_vec(ID, 2, **arguments)
    sb3 = SB3VecEnv(2, "mini", **arguments)
    for env in (single, vector, sb3):
        env.reset()
    assert single.observation_space == sb3.observation_space == Box(-np.inf, np.inf, (2,))
    observation, reward, *_ = copy.deepcopy(single).step(0)
    assert (observation.tolist(), observation.dtype, reward) == ([15.5, 0.5], np.float32, 1.0)
    observations, rewards, *_ = vector.step([0, 1])
    assert (observations.tolist(), rewards.tolist()) == ([[15.5, 0.5], [16, 0]], [1, 0])
    assert vector.step([0, 0])[1].tolist() == [0, 0]  # dealing again is no step
    observations, rewards, _, infos = sb3.step(np.array([0, 1]))
    assert infos[0]["terminal_observation"].tolist() == [15.5, 0.5]
    assert (observations.tolist(), rewards.tolist()) == ([[16, 0]] * 2, [1, 0])
    assert Game(1, "mini").observation(parts[0]).tolist() == [16, 0]


def test_a_function_sees_the_order_of_the_stock_only_if_it_is_open():
    position = Game(1, "mini").position()
    stock = position["stock"]
    orders = [position, position | {"stock": stock[:1] + stock[:0:-1]}]

    def all_that_is_seen(stock):
        seen = []

        def reward(before, after):
            seen[:] = np.asarray(before), np.asarray(after)
            return after.home

        envs = FortyThievesVectorEnv(2, "mini", stock=stock, observation=np.asarray, reward=reward)
        return [envs.reset(options={"position": orders})[0], envs.step([0, 0])[0], *seen]

    assert all(np.array_equal(*pair) for pair in all_that_is_seen("hidden"))
    assert not any(np.array_equal(*pair) for pair in all_that_is_seen("open"))
    with pytest.raises(InputError, match="stock='open'"):
        FortyThievesEnv(observation=lambda states: states.stock)


def test_a_function_may_build_on_a_built_in_and_reuse_its_buffer():
    buffer = np.zeros((3, 828), np.uint8)

    def features(states):
        buffer[: len(states)] = functional.observe(states, "features")
        return buffer[: len(states)]

    env = FortyThievesEnv(observation=features)
    first, _ = env.reset(options={"deal": 1})
    env.step(0)
    assert np.array_equal(first, Game(1).observation("features"))


def test_a_space_is_declared_or_inferred():
    def tops(states):
        return functional.rank(states.tops)

    declared = with_space(tops, lambda variant: Box(0, variant.ranks, (variant.columns,), np.uint8))
    observe = make_observation(declared, "mini")
    assert observe.space == Box(0, 6, (4,), np.uint8) and observe.name.endswith(".tops")
    assert observe(functional.deal(1, "mini")).dtype == np.uint8
    assert make_observation(observe, "maria").space.shape == (9,)
    assert make_observation(lambda states: states.unseen > 0).space == Box(0, 1, (4, 13), np.uint8)
    assert make_observation(tops).space.dtype == np.int64
    with pytest.raises(InputError, match="was made for mini"):
        observe(functional.deal(1))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda states: states.home, r"returned shape \(3,\) for 3 states"),
        (lambda states: states.heights.T, r"returned shape \(10, 3\) for 3 states"),
        (lambda states: None, "must return an array of real numbers, not None"),
        (lambda states: [[1], [1, 2], []], "must return an array of real numbers"),
        (lambda states: {"heights": states.heights}, "must return an array of real numbers"),
        (lambda states: states.heights * np.nan, "returned NaN"),
        (lambda states: states.heights * 1e300, "returned infinity"),
        (with_space(lambda states: states.heights, Box(0, 3, (10,), np.uint8)), "returned 4, "),
        (with_space(lambda states: states.heights, Box(0, 9, (9,))), r"must return \(3, 9\)"),
        (with_space(lambda states: states.heights / 3, Box(0, 9, (10,), int)), "space is int64"),
        (with_space(lambda states: states.heights, (10,)), "no gymnasium Box"),
    ],
)
def test_a_wrong_observation_is_refused_by_name_at_once(function, message):
    with pytest.raises(InputError, match=f"The observation {__name__}:<lambda> .*{message}"):
        FortyThievesEnv(observation=function)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda before, after: 1.0, r"returned shape \(\) for 3 states; it must return \(3,\)"),
        (lambda before, after: after.home[:, None], r"returned shape \(3, 1\)"),
        (lambda before, after: ["1"] * 3, "must return an array of real numbers"),
    ],
)
def test_a_wrong_reward_is_refused_by_name_at_once(function, message):
    with pytest.raises(InputError, match=f"The reward {__name__}:<lambda> {message}"):
        make_reward(function)


def test_a_fault_that_comes_later_is_refused_then():
    env = FortyThievesEnv(reward=lambda before, after: np.where(after.waste_size > 1, np.nan, 0))
    env.reset(seed=0)
    env.step(0)
    with pytest.raises(InputError, match="<lambda> returned NaN"):
        env.step(0)


def test_an_error_in_the_users_code_keeps_its_traceback():
    def broken(states):
        raise ValueError("mine")

    with pytest.raises(ValueError, match=r"^mine$") as caught:
        FortyThievesEnv(observation=broken)
    assert caught.traceback[-1].name == "broken"


@pytest.fixture
def modules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "own_sound.py").write_text("class Parts:\n    def tidy(): ...\nnumber = 3\n")
    (tmp_path / "own_needy.py").write_text("import own_absent_library\n")
    yield
    sys.modules.pop("own_sound", None)


def test_a_name_is_found_in_the_working_directory(modules):
    assert object_name(import_object("own_sound:Parts.tidy")) == "own_sound:Parts.tidy"
    with pytest.raises(ModuleNotFoundError, match="own_absent_library") as caught:
        import_object("own_needy:tidy")
    assert caught.traceback[-1].path.name == "own_needy.py"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("own_missing:tidy", "reward own_missing:tidy: there is no module own_missing"),
        ("own_sound.py:tidy", r"Leave out the \.py"),
        ("own_sound:tidy", "own_sound has no attribute tidy"),
        ("own_sound:number", "must be a function, not 3"),
        ("own_sound:", "must be written module:attribute"),
        ("../own_sound:tidy", "must be written module:attribute"),
    ],
)
def test_a_name_that_leads_nowhere_is_refused(modules, name, message):
    with pytest.raises(InputError, match=message):
        make_reward(name)
