"""The arguments and methods that other frameworks need, and the warning about illegal actions."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ft_gym import FortyThievesEnv, Game, IllegalMoveError, InputError
from ft_gym.sb3 import SB3VecEnv
from tests.tables import LAST_DRAW, random_actions

ID = "ft_gym:FortyThievesMini-v0"
DRAW, WASTE_HOME = 0, 1


@pytest.mark.parametrize(
    ("argument", "keys"),
    [(True, ("observation", "action_mask")), (["obs", "mask"], ("obs", "mask"))],
)
def test_the_mask_can_be_in_the_observation(argument, keys):
    env, game = gymnasium.make(ID, mask_in_observation=argument), Game(1, "mini")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
    env.reset(options={"deal": 1})
    game.step(DRAW)
    expected = dict(zip(keys, (game.observation(), game.action_mask()), strict=True))
    np.testing.assert_equal(env.step(DRAW)[0], expected)


@pytest.mark.parametrize("keys", ["obs", ("obs",), ("obs", "obs"), (0, 1), 1, None])
def test_bad_keys_are_refused(keys):
    with pytest.raises(InputError, match="two different keys"):
        FortyThievesEnv(mask_in_observation=keys)


@pytest.mark.parametrize("mask", ["useful", "legal"])
def test_skip_forced_plays_through_single_moves_and_pays_for_them(mask):
    env, generator = FortyThievesEnv("mini", mask=mask, skip_forced=True), np.random.default_rng(0)
    game, steps, paid = Game(2, "mini"), 0, 0
    env.reset(options={"deal": 2})
    while env.action_masks().any() and steps < 50:
        action = random_actions(env.action_masks(), generator)
        observation, reward, *_ = env.step(action)
        steps, paid, detour = steps + 1, paid + reward, 0
        game.step(action)
        while game.action_mask(mask).sum() == 1:
            move = game.move_of(game.action_mask(mask).argmax())
            detour = detour + 1 if move[0].isdigit() and "f" not in move else 0
            if detour > 32:
                break
            game.play(move)
        assert np.array_equal(observation, game.observation())
    assert paid == game.home > 0 and len(game.line) > steps


def test_a_forced_shuttle_under_the_legal_mask_ends_the_step():
    columns = [["5C", "6S"], ["5S", "6C"], ["6D", "4H", "6H", "5H"], ["5D", "5D", "5H", "6H"]]
    homes = ["6C", "4C", "6S", "4S", "3H", "3H", "4D", "4D"]
    position = LAST_DRAW | {"columns": columns, "foundations": homes, "waste": ["4H"]}
    env = FortyThievesEnv("mini", skip_forced=True)
    env.reset(options={"position": position})
    _, _, terminated, _, info = env.step(DRAW)
    assert not terminated and info["action_mask"].sum() == 1


def test_uniform_info_has_the_same_keys_throughout_and_the_deal_only_at_the_end():
    env = FortyThievesEnv("mini", uniform_info=True, max_episode_steps=3)
    infos = [env.reset(options={"deal": 7})[1], *(env.step(DRAW)[4] for _ in range(3))]
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos}) == 1
    assert [info["deal"] for info in infos] == [0, 0, 0, 7]
    env.reset(options={"position": LAST_DRAW})
    info = env.step(DRAW)[4]
    assert (info["deal"], info["home"], info["is_success"]) == (0, 38, False)


@pytest.mark.parametrize(
    "build",
    [
        lambda: gymnasium.make(ID, render_mode="human"),
        lambda: gymnasium.make_vec(ID, 1, render_mode="human"),
        lambda: SB3VecEnv(1, "mini", render_mode="human"),
    ],
)
def test_human_rendering_prints_the_table_by_itself(build, capsys):
    env = build()
    env.reset()
    assert "stock  32" in capsys.readouterr().out
    env.step(np.array([DRAW]))
    assert capsys.readouterr().out.count("stock  31") == 1


def test_the_single_environments_render_mode_can_be_set():
    env = gymnasium.make(ID)
    env.reset(seed=0)
    env.unwrapped.render_mode = "ansi"
    assert "stock  32" in env.unwrapped.render()


@pytest.mark.filterwarnings("ignore::UserWarning")  # Minari asks for an author and a description
def test_minari_records_every_info_and_recovers_the_step_limit(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    arguments = {"uniform_info": True, "mask_in_observation": True, "max_episode_steps": 33}
    collector = minari.DataCollector(gymnasium.make(ID, **arguments), record_infos=True)
    collector.reset(options={"deal": 7})
    for _ in range(33):
        collector.step(DRAW)
    dataset = collector.create_dataset("draws-v0")
    assert dataset[0].infos["deal"].tolist() == [0] * 32 + [7, 7]  # the stock has 32 cards
    env = dataset.recover_environment()
    env.reset(options={"deal": 8})
    assert [env.step(DRAW)[3] for _ in range(33)] == [False] * 32 + [True]


def test_call_and_get_attr_answer_as_in_sync_vector_env():
    pair = [gymnasium.make_vec(ID, 2, mode) for mode in ("vector_entry_point", "sync")]
    for envs in pair:
        envs.reset(seed=0)
        envs.set_attr("label", ["a", "b"])
        envs.set_attr("strict", (False, True))
        assert envs.step([WASTE_HOME, DRAW])[4]["illegal"].tolist() == [True, False]
        with pytest.raises(IllegalMoveError):
            envs.step([DRAW, 41])
        with pytest.raises(AttributeError):
            envs.get_attr("score")
        envs.reset(seed=0)
    for name in ("action_masks", "position", "label", "strict", "action_space", "render_mode"):
        np.testing.assert_equal(*(envs.get_attr(name) for envs in pair))
    assert pair[0].call("action_of", move="w-2") == pair[1].call("action_of", move="w-2")
    with pytest.raises(InputError, match="reward is fixed"):
        pair[0].set_attr("reward", "win")


def test_sb3s_set_attr_heeds_its_indices_and_strict_takes_effect():
    envs = SB3VecEnv(3, "mini")
    envs.reset()
    envs.set_attr("label", "all")
    envs.set_attr("label", "last", indices=-1)
    envs.set_attr("strict", True, indices=[1])
    assert envs.get_attr("label") == ["all", "all", "last"]
    assert envs.get_attr("strict") == [False, True, False]
    assert envs.step(np.array([41, DRAW, 41]))[3][0]["illegal"]
    with pytest.raises(IllegalMoveError, match="in game 1"):
        envs.step(np.array([DRAW, 41, DRAW]))
    with pytest.raises(InputError, match="mask is fixed"):
        envs.set_attr("mask", "useful")
    with pytest.raises(IndexError):
        envs.get_attr("strict", 3)


INTERFACES = [
    lambda: gymnasium.make(ID),
    lambda: gymnasium.make_vec(ID, 1),
    lambda: SB3VecEnv(1, "mini"),
]


def warnings_of(env, *episodes):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for actions in episodes:
            env.reset()
            for action in actions:
                env.step(np.array([action]))
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("build", INTERFACES)
def test_an_agent_that_ignores_the_mask_is_told_so_once(build):
    (message,) = warnings_of(build(), [WASTE_HOME] * 30, [WASTE_HOME] * 30)
    assert "Most actions of this episode are illegal" in message and "action_mask" in message


@pytest.mark.parametrize("build", INTERFACES)
def test_illegal_actions_that_are_few_or_at_most_half_get_no_warning(build):
    long_run = 41  # which needs an empty column
    assert not warnings_of(build(), [WASTE_HOME] * 15, [WASTE_HOME] * 15, [DRAW, long_run] * 25)


def test_a_short_episode_of_illegal_actions_gets_the_warning():
    assert len(warnings_of(FortyThievesEnv(max_episode_steps=5), [WASTE_HOME] * 3)) == 1
