"""A user's network, observation, reward and algorithm, sound and faulty, for the tests to name."""

import numpy as np
import torch
from torch import nn

from agents.algorithms import Learner
from agents.networks import Network

CALLS = []


class Mlp(Network):
    """With dropout and BatchNorm, which show a wrong mode or an unsaved buffer."""

    def __init__(self, observation_space, action_space, hidden=16):
        super().__init__(observation_space, action_space)
        self.layers = nn.Sequential(
            nn.Flatten(),
            nn.Linear(int(np.prod(observation_space.shape)), hidden),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(hidden, int(action_space.n) + 1),
        )

    def forward(self, observations, masks):
        outputs = self.layers(observations.float())
        return outputs[:, 1:], outputs[:, 0]


def piles(states, scale=1.0):
    return scale * np.stack([states.heights, states.tops], 1).astype(np.float32)


def cards_home(before, after, each=1.0):
    return each * (after.home - before.home)


class Reinforce(Learner):
    """One step of REINFORCE for each step of the games, with state of every kind that is saved."""

    class Settings(Learner.Settings):
        learning_rate: float = 0.01
        num_envs: int = 64

    def setup(self):
        self.network = self.make_network()
        self.optimizer = torch.optim.Adam(self.network.parameters(), self.settings.learning_rate)
        self.scheduler = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.9)
        self.env = self.make_env(self.settings.num_envs)
        self.observations, self.baseline = self.env.observe(), 0.0

    def advance(self):
        choices = self.network.choices(self.observations, self.env.action_masks())
        policy = torch.distributions.Categorical(logits=choices.logits)
        slots = policy.sample()
        self.observations, rewards, _, _ = self.env.step(choices.at(slots).numpy())
        loss = -(policy.log_prob(slots) * torch.tensor(rewards - self.baseline)).mean()
        self.baseline += 0.1 * (float(rewards.mean()) - self.baseline)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.scheduler.step()
        self.steps += len(rewards)
        return {"train/loss": loss}


def trap(*arguments, **keywords):
    CALLS.append(arguments)


class FlatValues(Mlp):
    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        return logits, values[:, None]


class Raising(Mlp):
    def forward(self, observations, masks):
        raise FileNotFoundError("the user's own")


def one_row(states):
    return np.zeros(3)


def not_a_number(before, after):
    return np.full(len(before), np.nan)


class Networkless(Reinforce):
    def setup(self):
        pass


class Idle(Reinforce):
    def advance(self):
        return {}


class PlainSettings(Reinforce):
    class Settings:
        learning_rate = 0.01
