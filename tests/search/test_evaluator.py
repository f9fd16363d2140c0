import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from agents.networks.value_network import ValueNetwork
from ft_gym import Game, InputError
from ft_gym.search.evaluator import evaluate_position, make_evaluator, win_odds
from ft_gym.search.heuristic import score
from tests.tiny import layout, midgame


def random_network(variant, open_stock, width):
    torch.manual_seed(0)
    network = ValueNetwork(variant, open_stock, width)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    return network


@pytest.mark.parametrize(
    ("variant", "open_stock", "width"),
    [("forty-thieves", False, 64), ("streets", True, 96), ("mini", False, 32)],
)
def test_the_compiled_network_equals_the_torch_one(variant, open_stock, width):
    shape = Game(1, variant).variant
    network = random_network(shape, open_stock, width)
    evaluator, hand = make_evaluator(shape, network.get_weights()), make_evaluator(shape)
    corrections = []
    for deal in range(1, 21):
        state = midgame(deal, deal, variant).state
        value, prior = evaluate_position(evaluator, state), evaluate_position(hand, state)
        odds = win_odds(evaluator, value)
        expected = network(torch.tensor(evaluator.codes)[None], torch.tensor([prior]))
        assert (value, odds) == pytest.approx([part.item() for part in expected], abs=1e-4)
        corrections.append(value - prior)
    assert np.std(corrections) > 1e-3


def test_the_numpy_lanes_equal_the_compiled_ones():
    program = """
import numpy as np
from ft_gym import Game
from ft_gym.search.evaluator import evaluate_position, make_evaluator, weight_shapes, win_odds
game, random = Game(3), np.random.default_rng(0)
weights = {k: random.normal(0, 0.05, s).astype("f") for k, s in weight_shapes(64, False).items()}
evaluator = make_evaluator(game.variant, weights | {"linear": np.arange(64) % 2})
print(win_odds(evaluator, evaluate_position(evaluator, game.state)))
"""
    compiled, plain = (
        float(
            subprocess.check_output(
                [sys.executable, "-c", program], env=os.environ | {"NUMBA_DISABLE_JIT": off}
            )
        )
        for off in "01"
    )
    assert compiled == pytest.approx(plain, abs=1e-4)


def test_weights_of_another_shape_never_reach_the_kernels():
    shape = Game(1).variant
    weights = random_network(shape, False, 32).get_weights()
    for broken in ({}, weights | {"table": weights["table"][:-1]}, weights | {"x": np.zeros(1)}):
        with pytest.raises(InputError, match="not those of a value network"):
            make_evaluator(shape, broken)


def test_the_score_counts_what_is_in_the_way():
    def points(*columns, waste=""):
        return score(Game.from_position(layout([*columns, "6C", "6D"], waste)).state)

    tidy = points("6H 5H", "6S")
    assert points("6H 5H", "6S", waste="2C") > points("6H 5H", "6S 2C") > tidy
    assert points("5H 6H", "6S") > points("6H 5S", "6S") > tidy > points("6H 5H", "")
