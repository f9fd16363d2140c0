"""The single environment: its contract with Gymnasium, and its agreement with the rules."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from ft_gym import FortyThievesEnv, Game, IllegalMoveError, InputError, decode_state
from tests.slow_rules import SlowGame
from tests.tables import (
    LARGEST,
    LAST_DRAW,
    ROOMY,
    ROOMY_ALTERNATING,
    SMALLEST,
    nearly_won,
    random_actions,
    table,
)

IDS = {
    "FortyThieves-v0": "forty-thieves",
    "Josephine-v0": "josephine",
    "Streets-v0": "streets",
    "Maria-v0": "maria",
    "Limited-v0": "limited",
    "FortyThievesMini-v0": "mini",
}


def make(**arguments):
    return gymnasium.make("ft_gym:FortyThieves-v0", **arguments)


def allowed(env):
    return sorted(env.move_of(action) for action in np.flatnonzero(env.action_masks()))


def play_out(env, seed=0):
    """Play at random to the end of the episode, and return every step."""
    generator, steps = np.random.default_rng(seed), []
    while not (steps and (steps[-1][2] or steps[-1][3])):
        steps.append(env.step(random_actions(env.unwrapped.action_masks(), generator)))
    return steps


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("observation", ["state", "features"])
def test_each_id_passes_gymnasiums_checker_without_a_warning(env_id, observation):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        env = gymnasium.make(f"ft_gym:{env_id}", observation=observation)
        check_env(env.unwrapped)
    assert env.spec.max_episode_steps == 1000
    assert env.unwrapped.position()["variant"] == IDS[env_id]


@pytest.mark.parametrize(
    ("variant", "capacity", "auto_home"),
    [
        ("forty-thieves", None, "off"),
        ("limited", "linear", "safe"),
        (ROOMY, "doubling", "off"),
        (ROOMY, "single", "aces-twos"),
        (ROOMY_ALTERNATING, "free", "off"),
        (ROOMY_ALTERNATING, "linear", "safe"),
        (LARGEST, "free", "off"),
        (SMALLEST, None, "off"),
    ],
)
def test_masks_states_and_rewards_match_the_slow_rules(variant, capacity, auto_home):
    env = FortyThievesEnv(variant, capacity=capacity, auto_home=auto_home, stock="open")
    generator = np.random.default_rng(0)
    for deal in range(1, 5):
        slow = SlowGame(deal, variant, capacity, auto_home)
        observation, info = env.reset(options={"deal": deal})
        for _ in range(150):
            assert observation in env.observation_space
            assert (
                slow.cards().items() <= ({"stock": []} | decode_state(observation, variant)).items()
            )
            moves = slow.masked_moves()
            assert allowed(env) == moves
            assert sorted(map(env.action_of, moves)) == np.flatnonzero(info["action_mask"]).tolist()
            if not moves:
                break
            move, home = moves[generator.integers(len(moves))], slow.home
            slow.play(move)
            observation, reward, terminated, _, info = env.step(env.action_of(move))
            assert (reward, terminated) == (slow.home - home, not slow.legal_moves())


def test_runs_of_every_length_have_their_actions():
    env = FortyThievesEnv(capacity="free")
    position = table("KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS", "KH", "8S")
    for count in range(2, 14):
        env.reset(options={"position": position})
        assert env.action_of(f"0-3x{count}") == env.action_of(f"0-7x{count}")
        assert not env.step(env.action_of(f"0-3x{count}"))[4]["illegal"]
        assert len(env.position()["columns"][3]) == count
    assert env.action_space.n == 232


def test_action_of_never_stands_for_another_legal_move():
    env = FortyThievesEnv()
    env.reset(options={"position": table("7S 6S 5S", "8S")})
    assert env.move_of(env.action_of("0-1x3")) == "0-1x3"
    for move in ("0-1", "0-1x2", "0-0", "0-12", "w-11"):
        with pytest.raises(IllegalMoveError):
            env.action_of(move)
    assert not env.action_masks()[env.action_of("1-f")]


def test_arrays_are_fresh_and_of_the_promised_types():
    env = make()
    first, info = env.reset(seed=0)
    kept = first.copy(), info["action_mask"].copy()
    steps = play_out(env)
    assert np.array_equal(first, kept[0]) and np.array_equal(info["action_mask"], kept[1])
    assert not np.shares_memory(steps[0][0], steps[1][0])
    assert [type(value) for value in steps[0][1:4]] == [float, bool, bool]
    assert env.unwrapped.action_masks().dtype == bool
    assert info["action_mask"][env.action_space.sample(info["action_mask"])]


def test_an_illegal_action_changes_nothing_and_counts_as_a_step():
    env = make(max_episode_steps=2)
    start, first = env.reset(options={"deal": 1})
    for last in (False, True):
        observation, *rest, info = env.step(env.unwrapped.action_of("0-f"))
        assert rest == [0, False, last] and info["illegal"]
        assert np.array_equal(observation, start)
        assert np.array_equal(info["action_mask"], first["action_mask"])


def test_strict_raises_and_names_the_rule():
    env = FortyThievesEnv(strict=True)
    env.reset(options={"deal": 1})
    with pytest.raises(
        IllegalMoveError, match=r"\(0-f\) is illegal: no foundation is ready for 7D"
    ):
        env.step(env.action_of("0-f"))
    with pytest.raises(IllegalMoveError, match="to an empty column, and there is none"):
        env.step(231)
    assert not env.step(0)[4]["illegal"]


@pytest.mark.parametrize("action", [0, np.int8(0), np.uint64(0), np.array(0), np.array([0])])
def test_actions_may_be_integers_of_any_kind(action):
    env = FortyThievesEnv()
    env.reset(seed=0)
    env.step(action)
    assert len(env.position()["waste"]) == 1


@pytest.mark.parametrize("action", [-1, 232, 2**70, np.int64(-3), 1.0, "d", None, True, [0, 1]])
def test_an_action_out_of_range_is_refused(action):
    env = FortyThievesEnv()
    env.reset(seed=0)
    for method in (env.step, env.move_of):
        with pytest.raises(InputError, match="whole number from 0 to 231"):
            method(action)


def test_nothing_is_played_before_a_reset():
    with pytest.raises(ResetNeeded):
        FortyThievesEnv().step(0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observation": "feature"}, "did you mean 'features'"),
        ({"observation": "features-9"}, "Unknown observation"),
        ({"mask": "all"}, "Unknown mask"),
        ({"reward": "score"}, "Unknown reward"),
        ({"stock": True}, "Unknown stock"),
        ({"strict": "no"}, "strict must be True or False"),
        ({"deals": "0-5"}, "whole number"),
        ({"render_mode": "rgb"}, "Unknown render mode"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        FortyThievesEnv(**arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deal": 0}, "whole number"),
        ({"deals": 1}, "did you mean 'deal'"),
        ({"deal": 1, "position": table()}, "not both"),
        ({"position": LAST_DRAW}, "is of mini, but the game here is forty-thieves"),
        ({"position": table("KS", "KS", "KS")}, "more than two copies of KS"),
        ({"position": table("2C 3C 4C 5C 9H")}, "too tall to be real"),
        (7, "must be a dict"),
    ],
)
def test_a_bad_reset_is_refused_and_leaves_the_game_as_it_was(options, message):
    env = FortyThievesEnv()
    env.reset(seed=0)
    before = env.position()
    with pytest.raises(InputError, match=message):
        env.reset(options=options)
    assert env.position() == before


def deals_of(env, seed, episodes):
    env.reset(seed=seed)
    deals = []
    for _ in range(episodes):
        deals.append(env.step(0)[4]["deal"])
        env.reset()
    return deals


def test_seeds_draw_training_deals_that_game_reproduces():
    env = FortyThievesEnv(max_episode_steps=1, stock="open")
    deals = deals_of(env, 5, 200)
    assert len(set(deals)) == 200 and all(2**40 <= deal < 2**53 for deal in deals)
    assert deals_of(env, 6, 1)[0] not in deals
    env.reset(seed=5)
    assert env.position().items() <= Game(deals[0]).position().items()


def test_deals_limits_the_draw_to_a_set():
    assert set(deals_of(FortyThievesEnv(deals="1-3,9", max_episode_steps=1), 0, 60)) == {1, 2, 3, 9}


def test_a_seed_gives_the_same_deal_in_a_fresh_process_that_never_imports_torch():
    code = (
        "import sys, ft_gym\n"
        "env = ft_gym.FortyThievesEnv(max_episode_steps=1)\n"
        "env.reset(seed=5)\n"
        "print(env.step(0)[4]['deal'], 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.split() == [
        str(deals_of(FortyThievesEnv(max_episode_steps=1), 5, 1)[0]),
        "False",
    ]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_game_has_the_same_future_independently(duplicate):
    env = make(mask="useful", observation="features")
    env.reset(seed=1)
    for _ in range(10):
        env.step(0)
    twin = duplicate(env)
    futures = [[*play_out(one), one.reset()] for one in (twin, env)]
    np.testing.assert_equal(*futures)


def test_a_position_without_a_stock_is_shuffled_by_the_seed():
    env, seen = FortyThievesEnv(stock="open"), Game(1).position(stock=False)
    stocks = []
    for seed in (0, 0, 1, None):
        env.reset(seed=seed, options={"position": seen})
        stocks.append(tuple(env.position()["stock"]))
        assert seen.items() <= env.position().items()
    assert stocks[0] == stocks[1] and len(set(stocks)) == 3


def test_a_position_is_played_under_the_environments_rules():
    env = FortyThievesEnv("mini", capacity="single")
    env.reset(options={"position": nearly_won(2) | {"capacity": "free", "auto_home": "safe"}})
    assert allowed(env) == ["0-1", "0-2", "0-3", "0-f"]


@pytest.mark.parametrize("observation", ["state", "features"])
@pytest.mark.parametrize("mask", ["legal", "useful"])
@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_reordering_the_unseen_stock_changes_nothing_that_is_shown(observation, mask, render_mode):
    game = Game(2)
    game.play_line("1-0 1-f 7-6 d d d w-6 d d")
    position = game.position()
    orders = (position, position | {"stock": position["stock"][::-1]})

    def shown(stock):
        env = FortyThievesEnv(
            stock=stock, observation=observation, mask=mask, render_mode=render_mode
        )
        return [
            (env.reset(options={"position": one}), env.render(), env.position()) for one in orders
        ]

    np.testing.assert_equal(*shown("hidden"))
    one, other = shown("open")
    assert not np.array_equal(one[0][0], other[0][0])


def test_a_hidden_state_decodes_to_all_that_a_player_knows():
    env = FortyThievesEnv()
    env.reset(options={"deal": 1})
    observation = env.step(0)[0]
    position = decode_state(observation)
    assert position["waste"] == ["3S"] and "stock" not in position
    assert position.items() <= env.position().items()
    for broken in (observation[1:], observation + 100, observation * 0 + 1):
        with pytest.raises(InputError):
            decode_state(broken)


@pytest.mark.parametrize("variant", ["forty-thieves", ROOMY_ALTERNATING, LARGEST, SMALLEST])
@pytest.mark.parametrize("stock", ["hidden", "open"])
def test_features_stay_inside_their_space(variant, stock):
    env = make(variant=variant, observation="features", stock=stock, mask="useful")
    for seed in range(5):
        env.reset(seed=seed)
        assert all(step[0] in env.observation_space for step in play_out(env, seed))


@pytest.mark.parametrize("variant", [ROOMY, ROOMY_ALTERNATING, "josephine"])
def test_under_the_useful_mask_a_stubborn_policy_never_repeats_a_position(variant):
    env = FortyThievesEnv(variant, mask="useful", max_episode_steps=None)
    for deal in range(1, 6):
        slow, seen, terminated = SlowGame(deal, variant), set(), False
        env.reset(options={"deal": deal})
        while not terminated:
            key = repr((sorted(slow.columns), slow.waste, len(slow.stock)))
            assert key not in seen
            seen.add(key)
            legal, useful = set(slow.masked_moves()), set(allowed(env))
            assert {move for move in legal if move == "d" or "f" in move} <= useful <= legal
            action = np.flatnonzero(env.action_masks())[-1]
            slow.play(env.move_of(action))
            terminated = env.step(action)[2]


@pytest.mark.parametrize(
    ("reward", "paid"), [("cards", [1, 1]), ("win", [0, 1]), ("shaped", [0.018, 3.418])]
)
def test_rewards(reward, paid):
    env = FortyThievesEnv("mini", reward=reward)
    env.reset(options={"position": nearly_won(2)})
    assert [env.step(env.action_of("0-f"))[1] for _ in paid] == pytest.approx(paid)
