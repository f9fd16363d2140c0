"""Players and environments keep one history for the `useful` mask."""

import numpy as np
import pytest

from agents.players.playing import follow
from ft_gym import Game
from ft_gym.functional.states import arrays_of
from ft_gym.mdp.masks import TRAIL_SIZE
from ft_gym.rules.notation import parse_move
from tests.tables import table

POSITION = table("KD 7S 6S", "8S", "AH 3D", "4D", "KC", "KC", "KH", "KH", "QC", waste="KS")


def history(trail):
    return trail[1 : 1 + int(trail[0])].tolist()


@pytest.mark.parametrize(
    ("decisions", "actions", "auto_home", "remembered"),
    [
        (["0-1x2", "2-3"], "0-1x2 2-3", "off", 2),
        (["0-9 0-1 9-1", "2-3"], "0-1x2 2-3", "off", 2),  # a run moved card by card
        (["0-1x2", "2-3"], "0-1x2 2-3", "safe", 0),  # the Ace goes home by itself
        (["0-1x2", "d", "2-3"], "0-1x2 d 2-3", "off", 1),
    ],
)
def test_a_players_decisions_leave_the_history_of_the_same_actions(
    decisions, actions, auto_home, remembered
):
    game = Game.from_position(POSITION, auto_home=auto_home).resample_stock(0)
    state, trail, log = game.state, np.zeros(TRAIL_SIZE, np.uint64), np.zeros(200, np.int16)
    for decision in decisions:
        line = np.array([parse_move(move) for move in decision.split()], np.int16)
        assert not follow(state, trail, line, log)
    game.play_line(actions)
    assert history(trail) == history(arrays_of(game.to_states())[1][0])
    assert trail[0] == remembered
