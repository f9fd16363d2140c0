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
