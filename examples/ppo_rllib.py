"""RLlib's PPO, with the kit's network. It needs the extra `frameworks`.

RLlib needs Ray even when it samples and learns in one process, as it does here. A plain
`ray.init()` listens on the network and asks the clouds' metadata addresses where it runs, so this
starts the kit's `LoopbackCluster`, which talks only over 127.0.0.1 and sends no usage statistics.
"""

import argparse
import os
from typing import Any

import torch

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


def train(steps: int, seed: int, address: str) -> MoveNetwork:
    # Ray reads its settings from the environment as it loads, so it is imported only now.
    import ray
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core import Columns
    from ray.rllib.core.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.torch import TorchRLModule

    class MaskedModule(TorchRLModule, ValueFunctionAPI):
        """The network as RLlib's model. Its logits are -1e9 outside the mask."""

        def setup(self) -> None:
            self.network = MoveNetwork(self.observation_space["observation"], self.action_space)

        def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
            seen = batch[Columns.OBS]
            logits, values = self.network(seen["observation"], seen["action_mask"].bool())
            return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

        def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
            if embeddings is not None:  # the values of the pass that made the logits
                return embeddings
            return self.network.values(batch[Columns.OBS]["observation"])

    ray.init(address, log_to_driver=False)
    config = (
        PPOConfig()
        .environment("ft_gym:FortyThieves-v0", env_config=ENV_KWARGS)
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=NUM_ENVS,
            gym_env_vectorize_mode="vector_entry_point",  # one compiled call steps every game
        )
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(
            train_batch_size_per_learner=ROLLOUT,
            minibatch_size=512,
            num_epochs=1,
            lr=[[0, 0.0015], [steps, 0.0001]],
            gamma=0.997,
            lambda_=0.8,
            clip_param=0.2,
            entropy_coeff=0.005,
            vf_loss_coeff=0.5,
            use_kl_loss=False,
            grad_clip=1.0,
        )
        .debugging(seed=seed * NUM_ENVS)
    )
    algorithm = config.build_algo()
    iterations = max(1, steps // ROLLOUT)
    for iteration in range(iterations):
        games = algorithm.train()["env_runners"]
        if iteration % 10 == 0 and "episode_return_mean" in games:
            print(f"iteration {iteration} of {iterations}: {games['episode_return_mean']:.2f}")
    network = algorithm.get_module().network
    algorithm.stop()
    ray.shutdown()
    return network


class TrainedAgent:
    """Plays the network's best move, in a batch of games at once."""

    def __init__(self, network: MoveNetwork) -> None:
        self.network = network

    def act_batch(self, turns: agents.TurnBatch) -> list[int]:
        observations, masks = turns.observations("features"), turns.masks("useful")
        return self.network.best_actions(observations, masks).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train on `mini` with RLlib.")
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()

    torch.set_num_threads(1)
    with agents.LoopbackCluster() as cluster:
        os.environ.update(cluster.environment, RAY_ENABLE_AUTO_CONNECT="0")
        cluster.add_node(cpus=1)
        network = train(args.steps, args.seed, cluster.address)

    entrants = {"rllib": TrainedAgent(network), "greedy": "greedy"}
    print(agents.evaluate(entrants, args.deals, variant="mini", auto_home="safe"))


if __name__ == "__main__":
    main()
