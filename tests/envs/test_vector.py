"""The vector environment, held to Gymnasium's own loop over single environments."""

import copy
import functools
import multiprocessing
import os
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from ft_gym import (
    FortyThievesEnv,
    FortyThievesVectorEnv,
    Game,
    IllegalMoveError,
    InputError,
    decode_state,
)
from ft_gym.envs import batch
from tests.slow_rules import SlowGame
from tests.tables import LAST_DRAW, ROOMY, nearly_won, random_actions

ID = "ft_gym:FortyThievesMini-v0"


def assert_same(ours, theirs):
    """Equal in structure, type and value."""
    assert type(ours) is type(theirs)
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in ours], [theirs[key] for key in ours]
    if isinstance(ours, np.ndarray):
        assert ours.dtype == theirs.dtype
        if ours.dtype != object:
            assert np.array_equal(ours, theirs)
            return
    if isinstance(ours, str | None):
        assert ours == theirs
    else:
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "arguments",
    [
        {"max_episode_steps": 55},
        {
            "mask_in_observation": ("obs", "mask"),
            "uniform_info": True,
            "skip_forced": True,
            "mask": "useful",
        },
        {"observation": "features", "mask": "useful", "reward": "shaped", "auto_home": "safe"},
        {
            "variant": ROOMY,
            "stock": "open",
            "reward": "win",
            "deals": "1-9",
            "max_episode_steps": 90,
        },
    ],
)
def test_it_equals_sync_vector_env_step_for_step(mode, arguments):
    ours = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **arguments)
    single = functools.partial(FortyThievesEnv, **{"variant": "mini"} | arguments)
    theirs = SyncVectorEnv([single] * 5, autoreset_mode=mode)
    assert isinstance(ours, FortyThievesVectorEnv)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    generator, endings, history = np.random.default_rng(0), 0, []
    assert_same(ours.reset(seed=11), theirs.reset(seed=11))
    for _ in range(250):
        actions = random_actions(ours.action_masks(), generator)
        actions[generator.random(5) < 0.05] = 9
        step = ours.step(actions)
        history.append((step, theirs.step(actions)))
        ended = step[2] | step[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            history.append([envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)])
    # Comparing only now also shows that no array was reused.
    for pair in history:
        assert_same(*pair)
    assert endings >= 10
    options = {"position": Game(1, arguments.get("variant", "mini")).position(stock=False)}
    for reset in ({}, {"seed": [4, None, 2, 1, 0]}, {"options": options}):
        assert_same(ours.reset(**reset), theirs.reset(**reset))


def test_the_mask_after_each_autoreset_is_the_slow_rules():
    envs = gymnasium.make_vec(ID, 4, autoreset_mode="same-step", max_episode_steps=1)
    single = gymnasium.make(ID).unwrapped
    observations, info = envs.reset(seed=0)
    for _ in range(10):
        shown = zip(observations, info["action_mask"], strict=True)
        observations, _, _, _, info = envs.step([0] * 4)
        for (observation, mask), deal in zip(shown, info["final_info"]["deal"], strict=True):
            slow = SlowGame(int(deal), "mini")
            single.reset(options={"deal": deal})
            assert decode_state(observation, "mini")["columns"] == slow.columns
            assert sorted(map(single.move_of, np.flatnonzero(mask))) == slow.masked_moves()


def test_each_game_takes_its_own_deal_however_large():
    deals = [1, 2**53 + 1, 10**20 - 1]
    envs = gymnasium.make_vec(ID, 3, max_episode_steps=1)
    observations, _ = envs.reset(options={"deal": deals})
    for observation, deal in zip(observations, deals, strict=True):
        assert decode_state(observation, "mini")["columns"] == SlowGame(deal, "mini").columns
    info = envs.step([0, 0, 0])[4]
    assert info["deal"][info["_deal"]].tolist() == deals[:2]
    assert info["deal_text"].tolist() == [None, None, "99999999999999999999"]


@pytest.mark.parametrize("uniform", [False, True])
@pytest.mark.parametrize("deal", [2**63 - 1, 2**63, 10**20 - 1])
def test_any_deal_passes_through_gymnasiums_own_vector_env_as_through_ours(deal, uniform):
    arguments = {"deals": [5, deal], "uniform_info": uniform, "max_episode_steps": 1}
    single = functools.partial(FortyThievesEnv, "mini", **arguments)
    pair = gymnasium.make_vec(ID, 8, **arguments), SyncVectorEnv([single] * 8)
    for envs in pair:
        envs.reset(seed=0)
    ours, theirs = (envs.step([0] * 8)[4] for envs in pair)
    assert_same(ours, theirs)
    fits = deal < 2**63
    assert set(ours["deal"].tolist()) == {5, deal if fits else 0}
    assert (str(deal) in ours.get("deal_text", [])) == (not fits and not uniform)


def test_a_generator_that_is_assigned_seeds_the_deals():
    def deals(seed):
        envs = gymnasium.make_vec(ID, 3, autoreset_mode="SameStep", max_episode_steps=1)
        envs.np_random = generator = np.random.default_rng(seed)
        envs.reset()
        assert envs.np_random is generator and envs.np_random_seed == -1
        return [int(deal) for _ in range(2) for deal in envs.step([0] * 3)[4]["final_info"]["deal"]]

    assert deals(1) == deals(1)
    assert len({*deals(1), *deals(2)}) == 12


def tops(states):
    assert threading.current_thread() is threading.main_thread()
    return states.tops


def drawn(before, after):
    assert threading.current_thread() is threading.main_thread()
    return before.stock_size - after.stock_size


def playout(threads, games=7, **arguments):
    envs = gymnasium.make_vec(ID, games, num_threads=threads, max_episode_steps=20, **arguments)
    generator, steps = np.random.default_rng(0), [envs.reset(seed=0)]
    for _ in range(50):
        steps.append(envs.step(random_actions(envs.action_masks(), generator)))
    return steps


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("threads", [2, 3, 9])
@pytest.mark.parametrize(
    "arguments",
    [
        {"games": 200, "observation": "features", "mask": "useful", "reward": "shaped"},
        {"observation": tops, "reward": drawn, "mask_in_observation": True},
    ],
)
def test_threads_change_nothing_even_if_they_do_not_divide_the_games(mode, threads, arguments):
    assert_same(*(playout(count, autoreset_mode=mode, **arguments) for count in (threads, 1)))


def test_each_thread_steps_its_share_at_the_same_time(monkeypatch):
    step, together, shares = batch.step_share, threading.Barrier(3, timeout=60), []

    def watched(share, *arrays):
        together.wait()
        shares.append(share)
        step(share, *arrays)

    monkeypatch.setattr(batch, "step_share", watched)
    envs = gymnasium.make_vec(ID, 7, num_threads=3)
    envs.reset(seed=0)
    envs.step([0] * 7)
    assert sorted(shares) == [(0, 2), (2, 4), (4, 7)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_threads_work_in_a_child_that_was_forked_after_they_had_run():
    steps = playout(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(playout, [2]).get(timeout=60), steps)


@pytest.mark.parametrize("ignored", [0, 9, -1, 10_000])
def test_the_action_after_an_ending_is_ignored_even_when_strict(ignored):
    envs = gymnasium.make_vec(ID, 2, strict=True)
    envs.reset(options={"position": [LAST_DRAW, Game(1, "mini").position()]})
    *_, terminated, _, info = envs.step([0, 0])
    assert terminated.tolist() == [True, False] and "deal" not in info
    _, rewards, terminated, truncated, info = envs.step([ignored, 0])
    assert not (rewards.any() or terminated.any() or truncated.any() or info["illegal"].any())


def test_strict_refuses_the_whole_step():
    envs = gymnasium.make_vec(ID, 2, strict=True)
    envs.reset(options={"deal": 1})
    with pytest.raises(IllegalMoveError, match=r"\(w-f\) is illegal in game 1: the waste is empty"):
        envs.step([0, 1])
    assert [len(decode_state(row, "mini")["waste"]) for row in envs.step([0, 0])[0]] == [1, 1]


def test_with_autoreset_disabled_an_ended_game_must_be_reset():
    envs = gymnasium.make_vec(ID, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match="Game 1 has ended"):
        envs.step([0, 0])


def test_the_mode_is_an_enum_and_belongs_to_the_instance():
    same, usual = gymnasium.make_vec(ID, autoreset_mode="SameStep"), gymnasium.make_vec(ID)
    assert same.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert usual.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_gymnasiums_vector_wrappers_work():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, 2))
    envs.reset(options={"position": nearly_won(2)})
    for _ in range(2):
        info = envs.step([6, 6])[4]
    assert info["episode"]["r"].tolist() == info["episode"]["l"].tolist() == [2, 2]


def test_a_copy_has_the_same_future_independently():
    envs = gymnasium.make_vec(ID, 3, max_episode_steps=4)
    envs.reset(seed=0)
    envs.step([0, 0, 0])
    twin = copy.deepcopy(envs)
    assert_same(*([one.step([0, 0, 0]) for _ in range(12)] for one in (envs, twin)))


def test_it_renders_a_frame_for_each_game():
    envs = gymnasium.make_vec(ID, 2, render_mode="ansi")
    envs.reset(options={"deal": [1, 2]})
    assert ["6H  2D  3S  5H" in frame for frame in envs.render()] == [True, False]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 42], "from 0 to 41, not 42"),
        ([-1, 0], "from 0 to 41, not -1"),
        (np.array([0, 2**64 - 1], np.uint64), "from 0 to 41"),
        ([0], "2 integers"),
        (0, "2 integers"),
        ([0.0, 0.0], "2 integers"),
        ([0, [0]], "2 integers"),
        ([0, 2**70], "2 integers"),
    ],
)
def test_bad_actions_are_refused(actions, message):
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    with pytest.raises(InputError, match=message):
        envs.step(actions)


@pytest.mark.parametrize(
    ("reset", "message"),
    [
        ({"options": {"deal": [1, 2, 3]}}, "one deal for each of 2 games, not 3"),
        ({"options": {"deal": [1, 0]}}, "whole number"),
        ({"options": {"reset_mask": [1, 0]}}, "2 booleans"),
        ({"seed": [1]}, "one seed for each"),
        ({"seed": -1}, "from 0 up"),
    ],
)
def test_a_bad_reset_is_refused(reset, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ID, 2).reset(**reset)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs must be"),
        ({"num_envs": 10**9}, "num_envs must be"),
        ({"num_threads": 0}, "num_threads must be"),
        ({"autoreset_mode": "never"}, "Unknown autoreset mode"),
        ({"rewards": "win"}, "did you mean 'reward'"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ID, **arguments)
