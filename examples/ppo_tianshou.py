"""Tianshou's PPO, with the kit's network. It needs the extra `frameworks`.

Tianshou looks for a mask in the observation, under the keys `obs` and `mask`. Its Q-learning
policies then apply it themselves. Under its policy gradients that is the actor's job.
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from torch import Tensor, nn

import agents
from agents.networks import MoveNetwork

ENV_KWARGS = {
    "variant": "mini",
    "auto_home": "safe",
    "observation": "features",
    "mask": "useful",
    "reward": "shaped",
    "skip_forced": True,
    "strict": True,  # an illegal action raises
    "mask_in_observation": ("obs", "mask"),
}
NUM_ENVS, ROLLOUT = 128, 4096  # games at once, and their steps between two updates


class Actor(nn.Module):
    """The network's logits, which are -1e9 outside the mask."""

    def __init__(self, network: MoveNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch, state: Any = None, info: Any = None) -> tuple[Tensor, Any]:
        logits, _ = self.network(torch.as_tensor(batch.obs), torch.as_tensor(batch.mask).bool())
        return logits, state


class Critic(nn.Module):
    """The same network's values."""

    def __init__(self, network: MoveNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Tensor:
        return self.network.values(batch.obs)


def train(steps: int, seed: int) -> MoveNetwork:
    torch.manual_seed(seed)
    np.random.seed(seed)
    envs = DummyVectorEnv(
        [lambda: gymnasium.make("ft_gym:FortyThieves-v0", **ENV_KWARGS)] * NUM_ENVS
    )
    envs.seed(seed * NUM_ENVS)
    action_space = envs.action_space[0]
    network = MoveNetwork(envs.observation_space[0]["obs"], action_space)
    schedule = LRSchedulerFactoryLinear(1, steps, ROLLOUT)
    algorithm = PPO(
        policy=DiscreteActorPolicy(actor=Actor(network), action_space=action_space),
        critic=Critic(network),
        optim=AdamOptimizerFactory(0.0015, eps=1e-5).with_lr_scheduler_factory(schedule),
        gamma=0.997,
        gae_lambda=0.8,
        ent_coef=0.005,
        max_grad_norm=1,
        max_batchsize=1024,
    )
    collector = Collector(algorithm, envs, VectorReplayBuffer(ROLLOUT, NUM_ENVS))
    algorithm.run_training(
        OnPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=ROLLOUT,
            batch_size=512,
        )
    )
    return network


class TrainedAgent:
    """Plays the network's best move, in a batch of games at once."""

    def __init__(self, network: MoveNetwork) -> None:
        self.network = network

    def act_batch(self, turns: agents.TurnBatch) -> list[int]:
        observations, masks = turns.observations("features"), turns.masks("useful")
        return self.network.best_actions(observations, masks).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train on `mini` with Tianshou.")
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()

    torch.set_num_threads(1)
    entrants = {"tianshou": TrainedAgent(train(args.steps, args.seed)), "greedy": "greedy"}
    print(agents.evaluate(entrants, args.deals, variant="mini", auto_home="safe"))


if __name__ == "__main__":
    main()
