"""stable-baselines3: plain MaskablePPO, with the kit's policy and its compiled games."""

import argparse

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO

import agents
from agents.networks import NetworkPolicy
from ft_gym.sb3 import SB3VecEnv

ENV_KWARGS = {
    "variant": "mini",
    "auto_home": "safe",
    "observation": "features",
    "mask": "useful",
    "reward": "shaped",
    "skip_forced": True,
    "strict": True,  # an illegal action raises
}


class TrainedAgent:
    """Plays the model's best move, in a batch of games at once."""

    def __init__(self, model: MaskablePPO) -> None:
        self.policy = model.policy

    def act_batch(self, turns: agents.TurnBatch) -> NDArray[np.int64]:
        observations, masks = turns.observations("features"), turns.masks("useful")
        return self.policy.predict(observations, action_masks=masks, deterministic=True)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Train on `mini` with stable-baselines3.")
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()

    torch.set_num_threads(1)
    model = MaskablePPO(
        NetworkPolicy,
        SB3VecEnv(128, **ENV_KWARGS),
        learning_rate=lambda remaining: 0.0015 * (0.1 + 0.9 * max(remaining, 0)),
        n_steps=32,
        batch_size=512,
        n_epochs=1,
        gamma=0.997,
        gae_lambda=0.8,
        ent_coef=0.005,
        max_grad_norm=1,
        seed=args.seed,
    )
    model.learn(args.steps)

    entrants = {"sb3": TrainedAgent(model), "greedy": "greedy"}
    print(agents.evaluate(entrants, args.deals, variant="mini", auto_home="safe"))


if __name__ == "__main__":
    main()
