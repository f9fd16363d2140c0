"""Proximal policy optimisation, with invalid actions masked."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveInt

from agents.algorithms.common.learner import Learner, as_number
from agents.runs.sections import MAX_GAMES, BatchSize, Fraction, GameCount, NonNegative, Positive
from agents.runs.weights import Arrays
from ft_gym._errors import InputError

if TYPE_CHECKING:
    from torch import Tensor, nn

    from agents.runs.config import Config
    from ft_gym.functional import States

_ADVANTAGE_EPSILON = 1e-8
# A sample's priority is its advantage's size times this much more than the chance of any other
# action, since the value learns from every sample. Then it gains a share of the mean priority.
_PRIORITY_FOR_THE_VALUE, _LEAST_PRIORITY = 0.15, 0.1


@dataclass
class Rollout:
    """`T` steps of `N` games, as NumPy arrays that the next rollout overwrites."""

    observations: np.ndarray  # [T, N, ...]
    action_masks: np.ndarray  # [T, N, actions]
    actions: np.ndarray  # [T, N, 1]
    log_probs: np.ndarray  # [T, N], of those actions
    rewards: np.ndarray  # [T, N]; a game that is cut short also gets its last discounted value
    dones: np.ndarray  # [T, N], 1 where the step ended its game
    values: np.ndarray  # [T, N], of the position before each step
    last_values: np.ndarray  # [N], of the positions after the last step
    returns: np.ndarray  # [T, N], the TD(λ) returns that the value learns
    advantages: np.ndarray  # [T, N], which `PPO.advantages` sets
    open_states: "list[States]"  # the N games before each step, with their stocks' true order
    open_stock: bool  # whether the actor sees that order too

    def gae(self, gamma: float, gae_lambda: float) -> np.ndarray:
        """Generalised advantage estimates, `[T, N]`, from the rewards and the values."""
        advantages, later, next_values = np.empty_like(self.values), 0, self.last_values
        for step in reversed(range(len(advantages))):
            goes_on = 1 - self.dones[step]
            error = self.rewards[step] + gamma * next_values * goes_on - self.values[step]
            advantages[step] = later = error + gamma * gae_lambda * goes_on * later
            next_values = self.values[step]
        return advantages

    @functools.cached_property
    def _positions(self) -> "States":
        from ft_gym.functional import concatenate

        return concatenate(self.open_states)

    def _prioritised(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """`count` different samples in random order, and weights that make sums over them unbiased.

        A sample's gradient is small if its advantage is, or if its action was all but certain, as
        half of a trained policy's are. So the others are preferred, by priority sampling.
        """
        total = self.advantages.size
        if count >= total:
            return np.random.permutation(total), np.ones(total, np.float32)
        doubt = 1 - np.exp(self.log_probs.ravel())
        priorities = np.abs(self.advantages.ravel()) * (doubt + _PRIORITY_FOR_THE_VALUE)
        priorities += _LEAST_PRIORITY * priorities.mean() + np.finfo(np.float32).tiny
        keys = priorities / (1 - np.random.random(total))
        ranked = np.argpartition(-keys, count)
        chosen = np.random.permutation(np.sort(ranked[:count]))
        return chosen, np.maximum(keys[ranked[count]] / priorities[chosen], 1, dtype=np.float32)

    def minibatches(self, count: int, fraction: float, device: Any) -> Iterator["Minibatch"]:
        """A weighted sample of this fraction of the steps, cut into `count` equal parts."""
        import torch

        total = self.advantages.size
        chosen, weights = self._prioritised(max(round(fraction * total), 2 * count))
        arrays = (self.observations, self.actions, self.values, self.log_probs)
        rows = [
            array.reshape(total, *array.shape[2:])
            for array in (*arrays, self.advantages, self.returns, self.action_masks)
        ]
        for part in np.array_split(np.arange(len(chosen)), count):
            picked = [array.take(chosen[part], 0) for array in rows]
            picked.append(weights[part] / weights[part].mean())
            yield Minibatch(
                self, chosen[part], *(torch.as_tensor(a, device=device) for a in picked)
            )


@dataclass
class Minibatch:
    """`B` samples of a rollout, as tensors on the learner's device."""

    rollout: Rollout
    indices: np.ndarray  # [B], the samples' places in any `[T, N]` array that is flattened
    observations: "Tensor"  # [B, ...]
    actions: "Tensor"  # [B, 1]
    old_values: "Tensor"  # [B]
    old_log_prob: "Tensor"  # [B]
    advantages: "Tensor"  # [B], not yet normalised
    returns: "Tensor"  # [B]
    action_masks: "Tensor"  # [B, actions]
    weights: "Tensor"  # [B], of mean 1, for each mean in a loss; all 1 if `sample_fraction` is

    @property
    def open_states(self) -> "States":
        """The positions, with the true order of their stocks."""
        return self.rollout._positions[self.indices]

    @property
    def states(self) -> "States":
        """The positions as the actor may know them."""
        from ft_gym.functional import hide

        return self.open_states if self.rollout.open_stock else hide(self.open_states)


class PPO(Learner):
    """sb3-contrib's `MaskablePPO`, with the config's network as its policy. A step is one decision.

    The library collects rollouts. To change how they are learned from, override `advantages` or
    `loss`, which are stable between releases. A subclass takes the config's `[ppo]`, even if it has
    a `section` of its own. It plays with the network's most likely action.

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

    def collect(self) -> Rollout:
        """Play `n_steps` in each game, and estimate the advantages."""
        recorded: dict[str, Any] = self.model.collect() | {"open_stock": self.env.batch.open_stock}
        rollout = Rollout(*(recorded[field.name] for field in fields(Rollout)))
        advantages = np.asarray(self.advantages(rollout), np.float32)
        if advantages.shape != rollout.values.shape:
            raise InputError(
                f"advantages must return shape {rollout.values.shape}, not {advantages.shape}."
            )
        rollout.advantages = advantages
        return rollout

    def advantages(self, rollout: Rollout) -> np.ndarray:
        """The advantage of each step, `[T, N]`. An override may also set `rollout.returns`."""
        return rollout.gae(self.settings.gamma, self.settings.gae_lambda)

    def _deal(self, num_envs: int) -> None:
        from agents.algorithms.common.collectors import PPOCollector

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
        sampling = count, settings.sample_fraction, self.device
        epochs = (rollout.minibatches(*sampling) for _ in range(settings.n_epochs))
        updates = [self.update(batch) for epoch in epochs for batch in epoch]
        self.team.average_buffers(self.network)
        self.steps += samples
        self._grow()
        metrics = {
            key: as_number(sum(one[key] for one in updates)) / len(updates) for key in updates[0]
        }
        fit = explained_variance(rollout.values.ravel(), rollout.returns.ravel())
        return metrics | {"train/learning_rate": rate, "train/explained_variance": fit}

    def loss(self, batch: Minibatch) -> tuple["Tensor", dict[str, "Tensor"]]:
        """The loss on a minibatch, and metrics without gradients.

        It is `MaskablePPO`'s own, with each mean weighted by `batch.weights`. If `sample_fraction`
        is below 1, a loss that leaves those out would be biased, and is refused.
        """
        settings, weights = self.settings, batch.weights / len(batch.weights)
        values, log_probs, entropies = self.model.policy.evaluate_actions(
            batch.observations, batch.actions.long(), batch.action_masks
        )
        assert entropies is not None
        advantages = batch.advantages - weights.dot(batch.advantages)
        variance = weights.dot(advantages.square()) * len(weights) / (len(weights) - 1)
        advantages = advantages / (variance.sqrt() + _ADVANTAGE_EPSILON)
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

    def update(self, batch: Minibatch) -> dict[str, "Tensor"]:
        """Take one gradient step on a minibatch."""
        on_trial = self.steps == 0 and self.settings.sample_fraction < 1
        weights = batch.weights.requires_grad_(on_trial)  # a gradient shows that they were used
        loss, metrics = self.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        if on_trial and weights.grad is None:
            raise InputError(
                f"The loss of {self.config.algorithm} leaves out batch.weights, so its sample is "
                f"biased. Weight each mean by them, or set {self.section}.sample_fraction=1."
            )
        self.team.average_gradients(self._parameters, self.settings.max_grad_norm)
        self.optimizer.step()
        return metrics | {"train/loss": loss.detach()}

    def checkpointed(self) -> dict[str, Any]:
        others = self._attributes_but("network", "env", "model", "_parameters")
        return others | {"module": self.model.policy, "games": self.env}

    def load_state_dict(self, state: Arrays) -> None:
        self._grow()
        super().load_state_dict(state)
