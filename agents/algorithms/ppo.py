"""Proximal policy optimisation, with invalid actions masked."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, PositiveInt

from agents.algorithms.common.learner import Learner
from agents.runs.sections import MAX_GAMES, BatchSize, Fraction, GameCount, NonNegative, Positive
from agents.runs.weights import Arrays
from ft_gym._errors import InputError

if TYPE_CHECKING:
    from torch import Tensor, nn

    from agents.algorithms.common.baselines import Minibatch, Rollout
    from agents.runs.config import Config

_ADVANTAGE_EPSILON = 1e-8


class PPO(Learner):
    """sb3-contrib's `MaskablePPO`, with the config's network as its policy. A step is one decision.

    The library collects rollouts and estimates advantages, and `loss` is here for you to change.
    It plays with the network's most likely action. A `loss` of your own is given whole minibatches,
    whatever `sample_fraction` is, unless your class sets `loss_is_weighted` to say that it applies
    `batch.weights`. It also gets the positions, as `batch.states` and `batch.open_states`.

    Papers:
        - Schulman et al. (2017), Proximal Policy Optimization Algorithms, arXiv:1707.06347.
        - Schulman et al. (2015), High-Dimensional Continuous Control Using Generalized Advantage
          Estimation, arXiv:1506.02438.
        - Huang and Ontañón (2020), A Closer Look at Invalid Action Masking in Policy Gradient
          Algorithms, arXiv:2006.14171.
        - Duffield, Lund and Thorup (2007), Priority sampling for estimation of arbitrary subset
          sums, Journal of the ACM 54.
    """

    class Settings(Learner.Settings):
        """The config's `[ppo]`."""

        num_envs: GameCount = 512  # the games that are played side by side
        n_steps: int = Field(default=32, ge=2, le=1024)  # of each game in a rollout
        batch_size: BatchSize = 1024  # a rollout's remainder is spread over its minibatches
        n_epochs: int = Field(default=1, ge=1, le=100)
        learning_rate: Positive = 0.0015  # at the start
        gamma: Fraction = 0.997
        gae_lambda: Fraction = 0.8
        clip_range: Positive = 0.2
        ent_coef: NonNegative = 0.005
        vf_coef: NonNegative = 0.5
        max_grad_norm: Positive = 1.0
        muon_factor: NonNegative = 0.0  # see `make_optimizer`
        weight_decay: NonNegative = 0.0
        # The share of each minibatch that is computed, with weights: see `Rollout.minibatches`.
        sample_fraction: float = Field(default=1.0, gt=0, le=1)
        # Small batches learn faster at first, and large ones better later. These list the steps of
        # the run at which each number doubles.
        double_num_envs_at: list[PositiveInt] | None = None
        double_batch_size_at: list[PositiveInt] | None = None

    section = "ppo"
    in_team = True
    loss_is_weighted: ClassVar[bool] = False
    settings: Settings

    @classmethod
    def check(cls, config: "Config") -> None:
        super().check(config)
        if config.settings.num_envs << len(config.settings.double_num_envs_at or ()) > MAX_GAMES:
            raise InputError(f"double_num_envs_at would take num_envs past {MAX_GAMES:,}.")

    def setup(self) -> None:
        from agents.algorithms.common.optimizers import make_optimizer

        self.network = self.make_network()
        self.optimizer = make_optimizer(parts := self.learning_parts(), self.settings, self.team)
        self._parameters = list(parts.parameters())
        self._deal(self.settings.num_envs)

    def learning_parts(self) -> "nn.Module":
        """All that the optimiser trains. A subclass may make more here, such as a critic."""
        return self.network

    def collect(self) -> "Rollout":
        """Play `n_steps` in each game. Only a `loss` of your own pays for keeping the states."""
        return self.model.collect(keeps_states=type(self).loss is not PPO.loss)

    def _deal(self, num_envs: int) -> None:
        from agents.algorithms.common.baselines import PPOCollector

        self.env = self.make_env(num_envs)
        settings = self.settings.model_dump(include={"n_steps", "gamma", "gae_lambda"})
        self.model = PPOCollector(self.network, self.env, device=self.device, **settings)

    def _doubled(self, first: int, at: list[int] | None) -> int:
        return first << sum(self.steps >= steps for steps in at or ())

    def _grow(self) -> None:
        """Deal further games beside those in progress, if their number is due to double."""
        num_envs = self._doubled(self.settings.num_envs, self.settings.double_num_envs_at)
        if num_envs != (old := self.env).team_envs:
            self._deal(num_envs)
            self.env.take_games(old)

    def advance(self) -> dict[str, float]:
        """Collect one rollout, and learn from it."""
        from stable_baselines3.common.utils import explained_variance

        settings, samples = self.settings, self.env.team_envs * self.settings.n_steps
        rollout = self.collect()
        self.model.policy.set_training_mode(True)
        rate = self.anneal(self.optimizer, settings.learning_rate)
        count = max(samples // self._doubled(settings.batch_size, settings.double_batch_size_at), 1)
        weighted = self.loss_is_weighted or type(self).loss is PPO.loss
        fraction = settings.sample_fraction if weighted else 1.0
        epochs = (rollout.minibatches(count, fraction) for _ in range(settings.n_epochs))
        updates = [self.update(batch) for epoch in epochs for batch in epoch]
        self.team.average_buffers(self.network)
        self.steps += samples
        self._grow()
        metrics = {
            key: float(sum(one[key] for one in updates)) / len(updates) for key in updates[0]
        }
        fit = explained_variance(rollout.values.ravel(), rollout.returns.ravel())
        return metrics | {"train/learning_rate": rate, "train/explained_variance": fit}

    def loss(self, batch: "Minibatch") -> tuple["Tensor", dict[str, "Tensor"]]:
        """The loss on a minibatch, and metrics without gradients.

        It is `MaskablePPO`'s own, with each mean weighted by `batch.weights`.
        """
        settings, weights = self.settings, batch.weights / len(batch.weights)
        values, log_probs, entropies = self.model.policy.evaluate_actions(
            batch.observations, batch.actions.long(), batch.action_masks
        )
        assert entropies is not None
        advantages = batch.advantages - weights.dot(batch.advantages)
        variance = weights.dot(advantages.square()) * len(weights) / (len(weights) - 1)
        advantages /= variance.sqrt() + _ADVANTAGE_EPSILON
        log_ratios = log_probs - batch.old_log_prob
        ratios = log_ratios.exp()
        clipped = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -(weights * (advantages * ratios).minimum(advantages * clipped)).sum()
        value_loss = (weights * (values.flatten() - batch.returns).square()).sum()
        entropy_loss = -(weights * entropies).sum()
        loss = policy_loss + settings.vf_coef * value_loss + settings.ent_coef * entropy_loss
        return loss, {
            "train/policy_gradient_loss": policy_loss.detach(),
            "train/value_loss": value_loss.detach(),
            "train/entropy_loss": entropy_loss.detach(),
            "train/approx_kl": (weights * (ratios - log_ratios).detach()).sum() - 1,
            "train/clip_fraction": (weights * (ratios != clipped)).sum(),
        }

    def update(self, batch: "Minibatch") -> dict[str, "Tensor"]:
        """Take one gradient step on a minibatch."""
        loss, metrics = self.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.team.average_gradients(self._parameters, self.settings.max_grad_norm)
        self.optimizer.step()
        return metrics | {"train/loss": loss.detach()}

    def checkpointed(self) -> dict[str, Any]:
        others = self._attributes_but("network", "env", "model", "_parameters")
        return others | {"module": self.model.policy, "games": self.env}

    def load_state_dict(self, state: Arrays) -> None:
        self._grow()
        super().load_state_dict(state)
