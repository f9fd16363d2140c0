"""PPO with action masks in one file, in the manner of CleanRL: read it top to bottom, and edit it.

It needs only torch, the vector environment and a network.
"""

import argparse

import gymnasium
import torch
from torch.distributions import Categorical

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
NUM_ENVS, NUM_STEPS, MINIBATCH_SIZE = 128, 32, 512
LEARNING_RATE, GAMMA, GAE_LAMBDA = 0.0015, 0.997, 0.8
CLIP_COEF, ENT_COEF, VF_COEF, MAX_GRAD_NORM = 0.2, 0.005, 0.5, 1.0


def train(total_steps: int, seed: int) -> MoveNetwork:
    torch.manual_seed(seed)
    # In this mode a game that ends is dealt again at once, so that every step is a real decision.
    envs = gymnasium.make_vec(
        "ft_gym:FortyThieves-v0", NUM_ENVS, autoreset_mode="SameStep", **ENV_KWARGS
    )
    space = envs.single_observation_space["observation"]
    network = MoveNetwork(space, envs.single_action_space)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5)

    shape = (NUM_STEPS, NUM_ENVS)
    observations = torch.zeros(*shape, *space.shape, dtype=torch.uint8)
    masks = torch.zeros(*shape, envs.single_action_space.n, dtype=torch.bool)
    actions = torch.zeros(shape, dtype=torch.long)
    logprobs, values, rewards, dones, advantages = torch.zeros(5, *shape).unbind()

    current, _ = envs.reset(seed=seed * NUM_ENVS)
    iterations = max(1, total_steps // (NUM_STEPS * NUM_ENVS))
    for iteration in range(iterations):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - iteration / iterations)

        # Play. This network gives the actions outside the mask a logit of -1e9; with another
        # network, do that here and in the update below.
        wins = 0
        for t in range(NUM_STEPS):
            observations[t] = torch.from_numpy(current["observation"])
            masks[t] = torch.from_numpy(current["action_mask"])
            with torch.no_grad():
                logits, values[t] = network(observations[t], masks[t])
            policy = Categorical(logits=logits)
            actions[t] = policy.sample()
            logprobs[t] = policy.log_prob(actions[t])
            current, reward, terminated, truncated, info = envs.step(actions[t].numpy())
            # Under the `useful` mask games end long before the step limit, so truncation is
            # treated as an ending like any other.
            rewards[t], dones[t] = torch.tensor(reward), torch.tensor(terminated | truncated)
            if "final_info" in info:
                wins += info["final_info"]["is_success"].sum()

        # Generalised advantage estimation.
        with torch.no_grad():
            next_value, advantage = network.values(current["observation"]), 0
        for t in reversed(range(NUM_STEPS)):
            discount = GAMMA * (1 - dones[t])
            delta = rewards[t] + discount * next_value - values[t]
            advantages[t] = advantage = delta + discount * GAE_LAMBDA * advantage
            next_value = values[t]
        returns = advantages + values

        # One epoch of the clipped objective.
        for indices in torch.randperm(NUM_STEPS * NUM_ENVS).split(MINIBATCH_SIZE):
            batch = (indices // NUM_ENVS, indices % NUM_ENVS)
            logits, new_values = network(observations[batch], masks[batch])
            policy = Categorical(logits=logits)
            ratio = (policy.log_prob(actions[batch]) - logprobs[batch]).exp()
            advantage = advantages[batch]
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            clipped = ratio.clamp(1 - CLIP_COEF, 1 + CLIP_COEF)
            policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
            value_loss = (new_values - returns[batch]).square().mean()
            loss = policy_loss + VF_COEF * value_loss - ENT_COEF * policy.entropy().mean()
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRAD_NORM)
            optimizer.step()

        if iteration % 20 == 0:
            print(f"iteration {iteration} of {iterations}: won {wins} of {dones.sum():.0f} games")
    return network


class TrainedAgent:
    """Plays the network's best move, in a batch of games at once."""

    def __init__(self, network: MoveNetwork) -> None:
        self.network = network

    def act_batch(self, turns: agents.TurnBatch) -> list[int]:
        observations, masks = turns.observations("features"), turns.masks("useful")
        return self.network.best_actions(observations, masks).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train on `mini` with a PPO written out in full.")
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()

    torch.set_num_threads(1)
    entrants = {"cleanrl": TrainedAgent(train(args.steps, args.seed)), "greedy": "greedy"}
    print(agents.evaluate(entrants, args.deals, variant="mini", auto_home="safe"))


if __name__ == "__main__":
    main()
