"""Batches of real positions, and small networks, for the tests of the networks."""

import functools

import numpy as np
import torch
from torch import nn

from agents.networks import MoveNetwork, Network
from ft_gym.sb3 import SB3VecEnv


def features_env(games=1, variant="mini", **arguments):
    return SB3VecEnv(games, variant, **{"observation": "features", "strict": True, **arguments})


@functools.cache
def positions(variant="mini", stock="hidden", games=20, steps=40, **arguments):
    """Observations and masks from games that seldom draw, so that columns empty and runs split."""
    env = features_env(games, variant, stock=stock, **arguments)
    random, seen = np.random.default_rng(0), []
    env.seed(0)
    observations = env.reset()
    for _ in range(steps):
        masks = env.action_masks()
        seen.append((observations, masks))
        liking = random.random(masks.shape) + (np.arange(masks.shape[1]) > 0) * 0.3
        observations = env.step((liking * masks).argmax(1))[0]
    return tuple(torch.tensor(np.concatenate(part)) for part in zip(*seen, strict=True))


def move_network(variant="mini", stock="hidden", **args):
    """A seeded network, with weights large enough for the moves' logits to differ."""
    env = features_env(1, variant, stock=stock)
    torch.manual_seed(0)
    network = MoveNetwork(env.observation_space, env.action_space, **args)
    nn.init.normal_(network.trunk.own, std=0.1)
    return network


class Flat(Network):
    """A user's network, which ignores the masks and hands its parent no spaces."""

    def __init__(self, observation_space, action_space, hidden=8):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(observation_space.shape[0], hidden),
            nn.Tanh(),
            nn.Linear(hidden, action_space.n + 1),
        )

    def forward(self, observations, masks):
        outputs = self.layers(observations.float() / 25)
        return outputs[:, 1:], outputs[:, 0]
