"""PPO with a critic that sees the stock, for an actor that does not."""

from typing import TYPE_CHECKING

import numpy as np

from agents.algorithms.ppo import PPO, Minibatch, Rollout

if TYPE_CHECKING:
    from torch import Tensor, nn

    from ft_gym.functional import States


class Asymmetric(PPO):
    """An asymmetric actor-critic. It has PPO's settings, in `[ppo]`.

    A critic that knows the cards to come can tell a good move from a lucky one, so its advantages
    have less noise. It is a network of its own, which checkpoints hold and weights files do not.
    The actor is given only the config's observation, so the run plays fairly.

    Papers:
        - Pinto et al. (2017), Asymmetric Actor Critic for Image-Based Robot Learning,
          arXiv:1710.06542.
    """

    def learning_parts(self) -> "nn.Module":
        from torch import nn

        from agents.networks.trunk import Trunk

        width = self.config.network.width
        trunk = Trunk(self.config.env.rules.variant, True, width)
        head = nn.Sequential(nn.Linear(trunk.context_size, width), nn.ReLU(), nn.Linear(width, 1))
        self.critic = nn.ModuleList([trunk, head]).to(self.device)
        return nn.ModuleList([self.network, self.critic])

    def judge(self, states: "States") -> "Tensor":
        """The critic's values, `[B]`, of positions whose stocks are open."""
        import torch

        from ft_gym.functional import observe

        trunk, head = self.critic
        context, _ = trunk(torch.as_tensor(observe(states, "features", "open"), device=self.device))
        return head(context).squeeze(1)

    def advantages(self, rollout: Rollout) -> np.ndarray:
        """PPO's advantages and returns, from the critic's values in place of the actor's."""
        import torch

        with torch.no_grad():
            games = [*rollout.open_states, self.env.open_states]
            values = np.array([self.judge(states).cpu().numpy() for states in games])
        rollout.values, rollout.last_values = values[:-1], values[-1]
        advantages = super().advantages(rollout)
        rollout.returns = rollout.values + advantages
        return advantages

    def loss(self, batch: Minibatch) -> tuple["Tensor", dict[str, "Tensor"]]:
        """PPO's loss and the critic's. The actor's own value still learns, as an auxiliary task."""
        loss, metrics = super().loss(batch)
        error = (batch.weights * (self.judge(batch.open_states) - batch.returns).square()).mean()
        return loss + self.settings.vf_coef * error, metrics | {"train/critic_loss": error.detach()}
