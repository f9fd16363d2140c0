"""TorchRL's PPO, with the kit's network and its compiled games. It needs the extra `frameworks`.

TorchRL keeps what is in the observation and drops `info`, so the mask travels in the observation.
"""

import argparse

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch import Tensor, nn
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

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
    "mask_in_observation": True,
}
NUM_ENVS, ROLLOUT = 128, 4096  # games at once, and their steps between two updates
LEARNING_RATE, MINIBATCH_SIZE = 0.0015, 512


class Actor(nn.Module):
    """The network's logits, and the mask as TorchRL's distribution takes it."""

    def __init__(self, network: MoveNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(observations, masks.bool())[0], masks.bool()


class Critic(nn.Module):
    """The same network's values, for any shape of batch, such as `[games, time]`."""

    def __init__(self, network: MoveNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> Tensor:
        return self.network.values(observations.flatten(0, -2)).view(*observations.shape[:-1], 1)


def train(steps: int, seed: int) -> MoveNetwork:
    torch.manual_seed(seed)
    # With autoreset disabled TorchRL itself resets the games that have ended, as it prefers to.
    games = gymnasium.make_vec(
        "ft_gym:FortyThieves-v0", NUM_ENVS, autoreset_mode="Disabled", **ENV_KWARGS
    )
    env = GymWrapper(games, categorical_action_encoding=True)
    env.set_seed(seed * NUM_ENVS)

    network = MoveNetwork(games.single_observation_space["observation"], games.single_action_space)
    actor = ProbabilisticActor(
        TensorDictModule(Actor(network), ["observation", "action_mask"], ["logits", "mask"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(Critic(network), ["observation"], ["state_value"])
    # The network's passes are compiled kernels, which `vmap` and functional calls cannot enter.
    # `MoveNetwork(..., compiled=False)` is slower, and allows both.
    advantage = GAE(gamma=0.997, lmbda=0.8, value_network=critic, deactivate_vmap=True)
    objective = ClipPPOLoss(
        actor,
        critic,
        entropy_coeff=0.005,
        critic_coeff=0.5,
        loss_critic_type="l2",
        normalize_advantage=True,
        functional=False,
    )
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5)

    iterations = max(1, steps // ROLLOUT)
    collector = Collector(
        env,
        actor,
        frames_per_batch=ROLLOUT,
        total_frames=iterations * ROLLOUT,
        auto_register_policy_transforms=False,
    )
    for iteration, rollout in enumerate(collector):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - iteration / iterations)
        with torch.no_grad():
            transitions = advantage(rollout).flatten()
        for indices in torch.randperm(ROLLOUT).split(MINIBATCH_SIZE):
            losses = objective(transitions[indices])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
        if iteration % 20 == 0:
            reward = rollout["next", "reward"].mean()
            print(f"iteration {iteration} of {iterations}: mean reward {reward:.4f}")
    collector.shutdown()
    return network


class TrainedAgent:
    """Plays the network's best move, in a batch of games at once."""

    def __init__(self, network: MoveNetwork) -> None:
        self.network = network

    def act_batch(self, turns: agents.TurnBatch) -> list[int]:
        observations, masks = turns.observations("features"), turns.masks("useful")
        return self.network.best_actions(observations, masks).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train on `mini` with TorchRL.")
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()

    torch.set_num_threads(1)
    entrants = {"torchrl": TrainedAgent(train(args.steps, args.seed)), "greedy": "greedy"}
    print(agents.evaluate(entrants, args.deals, variant="mini", auto_home="safe"))


if __name__ == "__main__":
    main()
