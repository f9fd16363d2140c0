import itertools
import sys
import types

import gymnasium
import numpy as np
import pytest

from agents.players.playing import MAX_TURNS, play_deals
from agents.players.registry import load_player, resolve
from ft_gym import InputError
from ft_gym.rules.variants import make_rules

_NUMBERS = itertools.count()


@pytest.fixture
def play(monkeypatch):
    def run(agent, deal=1):
        name, rules = f"someones_module_{next(_NUMBERS)}", make_rules()
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(agent=agent))
        return play_deals(load_player(resolve(f"{name}:agent"), rules), rules, [deal])[0]

    return run


def test_a_turn_matches_the_environment_and_hides_the_deal(play):
    env = gymnasium.make("ft_gym:FortyThieves-v0", observation="features", mask="useful")
    latest = [env.reset(options={"deal": 1})[0]]

    def agent(turn):
        assert np.array_equal(turn.observation("features"), latest[-1])
        assert np.array_equal(turn.mask(), env.unwrapped.action_masks())
        assert np.array_equal(turn.game.action_mask("useful"), turn.mask())
        assert turn.game.deal is None and "stock" not in turn.game.position()
        action = turn.rng.choice(np.flatnonzero(turn.mask()))
        latest.append(env.step(action)[0])
        return action

    assert len(play(agent).line) == len(latest) - 1 > 64


def test_a_class_is_made_once_and_may_ask_for_the_stock(play):
    class Peeker:
        sees_stock = True

        def __call__(self, turn):
            return "d" if turn.game.position()["stock"][0] != "7D" else None

    assert play(Peeker).line == ["d", "d"]


def test_an_agent_that_dithers_is_stopped(play):
    def agent(turn):
        columns = turn.game.position()["columns"]
        for move in turn.game.legal_moves():
            source, _, target = move.partition("-")
            if source.isdigit() and target.isdigit():
                under = columns[int(source)][-2:-1]
                if under and under == columns[int(target)][-1:] and "d" in turn.moves:
                    return move
        return max(turn.moves)

    assert max(len(play(agent, deal).line) for deal in range(1, 6)) == MAX_TURNS


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (lambda turn: 1 / 0, r"raised ZeroDivisionError: .*test_custom.py, line"),
        (lambda turn: sys.exit(3), "raised SystemExit"),
        (lambda turn: "0-1", "played 0-1, which is illegal: 7D cannot go on 9S"),
        (lambda turn: "jump", "'jump' is not a move"),
        (lambda turn: 9999, "actions run from 0 to 231"),
        (lambda turn: 1.5, "an answer is a move"),
    ],
)
def test_a_failure_names_the_deal_and_the_move(play, agent, message):
    with pytest.raises(InputError, match=f"On deal 1, at move 1, the agent .*{message}"):
        play(agent)


def tops(states):
    return states.tops


def batched(function):
    return types.SimpleNamespace(act_batch=function)


def test_a_batch_shows_what_its_turns_show_and_only_games_that_can_go_on():
    def act_batch(turns):
        observations, masks = turns.observations("features"), turns.masks("legal")
        assert not turns.states.stock_known.any()
        assert np.array_equal(turns.observations(tops), turns.states.tops)
        observations[:] = 0  # ours to spoil
        assert np.array_equal(turns.observations("features")[-1], turns[-1].observation("features"))
        assert turns[0].observation("features").any()
        assert np.array_equal(masks, [turn.mask("legal") for turn in turns[:]])
        return [turn.moves[0] for turn in turns]

    rules = make_rules("mini")
    together, apart = (
        play_deals(load_player(resolve(agent), rules), rules, range(1, 9))
        for agent in (batched(act_batch), lambda turn: turn.moves[0])
    )
    assert [game.line for game in together] == [game.line for game in apart]


@pytest.mark.parametrize(
    ("act_batch", "message"),
    [
        (lambda turns: 1 / 0, "deal 1, .* raised ZeroDivisionError.* in act_batch, given 3 turns"),
        (lambda turns: ["d"], "deal 1, .* returned 1 answers in act_batch"),
        (lambda turns: "ddd", "deal 1, .* returned 'ddd'"),
        (lambda turns: np.array([0, 0, 999]), "deal 3, .* answered 999"),
        (lambda turns: np.zeros(3), "deal 1, .* answered 0.0"),
        (lambda turns: [0, 231, None], "deal 2, .* empty column, and there is none"),
        (lambda turns: ["d", "0-1x9", "d"], "deal 2, .* which is illegal"),
    ],
)
def test_a_batchs_failure_names_the_deal(act_batch, message):
    rules = make_rules()
    with pytest.raises(InputError, match=message):
        play_deals(load_player(resolve(batched(act_batch)), rules), rules, [1, 2, 3])
