"""Proximal policy optimisation, with invalid actions masked."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from agents.algorithms.common.learner import Learner
from agents.algorithms.common.team import team_size
from agents.runs.sections import BatchSize, Fraction, GameCount, NonNegative, Positive

if TYPE_CHECKING:
    from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
    from torch import Tensor

    from agents.runs.config import Config

_ADVANTAGE_EPSILON = 1e-8


class PPO(Learner):
    """sb3-contrib's `MaskablePPO`, with the config's network as its policy. A step is one decision.

    The library collects rollouts and estimates advantages, and `loss` is here for you to change.
    It plays with the network's most likely action. With `threads` above 1 on a CPU, that many
    processes share the games and each minibatch, and average their gradients.

    Papers:
        - Schulman et al. (2017), Proximal Policy Optimization Algorithms, arXiv:1707.06347.
        - Schulman et al. (2015), High-Dimensional Continuous Control Using Generalized Advantage
          Estimation, arXiv:1506.02438.
        - Huang and Ontañón (2020), A Closer Look at Invalid Action Masking in Policy Gradient
          Algorithms, arXiv:2006.14171.
    """

    class Settings(Learner.Settings):
        """The config's `[ppo]`.

        Attributes:
            num_envs: How many games are played side by side.
            n_steps: The steps of each game in a rollout.
            batch_size: The samples in a minibatch.
            n_epochs: How often each rollout is learned from.
            learning_rate: Adam's, at the start. It falls linearly over the run.
            gamma: The discount.
            gae_lambda: The λ of generalised advantage estimation.
            clip_range: How far the probability ratio may move from 1 before it is clipped.
            ent_coef: The weight of the entropy bonus in the loss.
            vf_coef: The weight of the value loss.
            max_grad_norm: Gradients are clipped to this norm.
            muon_factor: If above 0, the hidden layers learn by Muon, with steps this many times
                the size of Adam's.
            weight_decay: AdamW's, and Muon's.
        """

        num_envs: GameCount = 512
        n_steps: int = Field(default=32, ge=2, le=1024)
        batch_size: BatchSize = 1024
        n_epochs: int = Field(default=1, ge=1, le=100)
        learning_rate: Positive = 0.0015
        gamma: Fraction = 0.997
        gae_lambda: Fraction = 0.8
        clip_range: Positive = 0.2
        ent_coef: NonNegative = 0.005
        vf_coef: NonNegative = 0.5
        max_grad_norm: Positive = 1.0
        muon_factor: NonNegative = 0.0
        weight_decay: NonNegative = 0.0

    section = "ppo"
    settings: Settings

    @classmethod
    def processes(cls, config: "Config") -> int:
        return team_size(config.threads, config.settings.num_envs, config.settings.batch_size)

    def setup(self) -> None:
        from agents.algorithms.common.baselines import PiecewisePPO
        from agents.algorithms.common.optimizers import make_optimizer

        settings, members = self.settings, self.team.size
        self.network = self.make_network()
        self.env = self.make_env(settings.num_envs // members)
        self.model: Any = PiecewisePPO(
            self,
            self.env,
            self.update,
            n_steps=settings.n_steps,
            batch_size=settings.batch_size // members,
            n_epochs=settings.n_epochs,
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
        )
        self.optimizer = self.model.policy.optimizer = make_optimizer(
            self.network,
            settings.learning_rate,
            settings.muon_factor,
            settings.weight_decay,
            team=self.team,
        )
        self._parameters = list(self.network.parameters())

    def loss(self, batch: "MaskableRolloutBufferSamples") -> tuple["Tensor", dict[str, "Tensor"]]:
        """The loss on a minibatch, which is `MaskablePPO`'s own, and metrics without gradients."""
        settings = self.settings
        values, log_probs, entropies = self.model.policy.evaluate_actions(
            batch.observations, batch.actions.long(), batch.action_masks
        )
        advantages = batch.advantages - batch.advantages.mean()
        advantages /= advantages.std() + _ADVANTAGE_EPSILON
        log_ratios = log_probs - batch.old_log_prob
        ratios = log_ratios.exp()
        clipped = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -(advantages * ratios).minimum(advantages * clipped).mean()
        value_loss = (values.flatten() - batch.returns).square().mean()
        entropy_loss = -entropies.mean()
        loss = policy_loss + settings.vf_coef * value_loss + settings.ent_coef * entropy_loss
        return loss, {
            "train/policy_gradient_loss": policy_loss.detach(),
            "train/value_loss": value_loss.detach(),
            "train/entropy_loss": entropy_loss.detach(),
            "train/approx_kl": (ratios.detach() - log_ratios.detach()).mean() - 1,
            "train/clip_fraction": (ratios != clipped).float().mean(),
        }

    def update(self, batch: "MaskableRolloutBufferSamples") -> dict[str, "Tensor"]:
        """Take one gradient step on a minibatch."""
        loss, metrics = self.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.team.average_gradients(self._parameters, self.settings.max_grad_norm)
        self.optimizer.step()
        return metrics | {"train/loss": loss.detach()}

    def advance(self) -> dict[str, float]:
        """Collect one rollout, and learn from it."""
        metrics = self.model.advance(self.settings.num_envs * self.settings.n_steps)
        self.team.average_buffers(self.network)
        return metrics

    def checkpointed(self) -> dict[str, Any]:
        return {"module": self.model.policy, "optimizer": self.optimizer, "games": self.env}
