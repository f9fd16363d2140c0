import numpy as np
import pytest
import torch

from agents.networks.move_network import MoveNetwork
from agents.networks.trunk import Trunk, plain_trunk
from ft_gym import Game, InputError
from ft_gym.envs.batch import Batch
from ft_gym.mdp.actions import action_of
from ft_gym.rules.notation import parse_move
from tests.tiny import layout, midgame


def batch_of(games, **settings):
    batch = Batch(len(games), games[0].variant, observation="features", **settings)
    for row, game in enumerate(games):
        batch.place(row, game.state, None)
    return batch


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("stock", ["hidden", "open"])
def test_the_compiled_trunk_has_the_outputs_and_gradients_of_the_plain_one(stock, threads):
    """The plain one is what a GPU runs."""
    torch.manual_seed(0)
    batch = batch_of([midgame(deal, deal % 50) for deal in range(1, 131)], stock=stock)
    codes, trunk = torch.tensor(batch.observe()), Trunk(batch.rules.variant, stock == "open", 64)
    picks = torch.randint(len(codes) * len(trunk.layout), (400,)).sort().values
    results, usual = [], torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        for context, picked in (
            trunk(codes, picks),
            plain_trunk(trunk.table(), codes, picks, trunk),
        ):
            loss = context.sin().sum() + picked.square().sum()
            results.append([context, picked, *torch.autograd.grad(loss, trunk.parameters())])
    finally:
        torch.set_num_threads(usual)
    for compiled, plain in zip(*results, strict=True):
        assert plain.abs().max() > 0.1
        torch.testing.assert_close(compiled, plain, rtol=1e-3, atol=1e-3)


def scores(network, position):
    game = Game.from_position(position)
    batch = batch_of([game])
    choices = network.choices(torch.tensor(batch.observe()), batch.masks)
    by_action = dict(zip(choices.actions[0].tolist(), choices.logits[0].tolist(), strict=True))
    assert sorted(by_action) == np.flatnonzero(batch.masks[0]).tolist()
    return {move: by_action[action_of(game.state, parse_move(move))] for move in game.legal_moves()}


def test_columns_and_suits_are_interchangeable_but_moves_differ():
    torch.manual_seed(0)
    network = MoveNetwork.for_game(Game(1, "mini").variant, False, 64)
    one = scores(network, layout(["2C 5H 4H", "6H", "", "AS"], "3H"))
    other = scores(network, layout(["AC", "", "6D", "2S 5D 4D"], "3D"))
    mirror = str.maketrans("0123", "3210")
    for move, value in one.items():
        ends, times, count = move.partition("x")
        assert other[ends.translate(mirror) + times + count] == pytest.approx(value, abs=1e-5)
    assert len({round(value, 5) for value in one.values()}) == len(one) > 5


def test_other_observations_never_reach_the_kernels():
    batch = batch_of([Game(1, "mini")])
    network, codes = (
        MoveNetwork.for_game(batch.rules.variant, False, 32),
        torch.tensor(batch.observe()),
    )
    for wrong in (codes[:, :-1], codes + 100):
        with pytest.raises(InputError, match="`features` observation"):
            network(wrong, batch.masks)
    assert torch.equal(network.values(codes.float()), network.values(codes))
