"""Masked deep Q-learning, with double Q-learning, a duelling head and n-step returns."""

from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from agents.algorithms.common.learner import Learner
from agents.runs.sections import BatchSize, BufferSize, Fraction, GameCount, NonNegative, Positive
from agents.runs.weights import Arrays

if TYPE_CHECKING:
    from torch import Tensor

    from agents.algorithms.common.buffers import Returns, Transitions
    from agents.networks import Choices

_STEPS_IN_AN_ADVANCE = 32  # of each game
_LEAST_TEMPERATURE = 1e-9  # stands for greedy play


def _of_actions(numbers: "Tensor", choices: "Choices", actions: np.ndarray) -> "Tensor":
    """From a number for each slot of `choices`, that of one action in each position."""
    return numbers.gather(1, choices.slots_of(choices.actions.new_tensor(actions))).squeeze(1)


class DQN(Learner):
    """stable-baselines3's `DQN`, with our own exploration and update. A step is one decision.

    The network's logits are the advantages. No illegal action is ever taken, or enters a target.
    It plays with the action of the highest Q.

    Papers:
        - Mnih et al. (2015), Human-level control through deep reinforcement learning, Nature 518.
        - van Hasselt et al. (2015), Deep Reinforcement Learning with Double Q-learning,
          arXiv:1509.06461.
        - Wang et al. (2015), Dueling Network Architectures for Deep Reinforcement Learning,
          arXiv:1511.06581.
        - Bellemare et al. (2015), Increasing the Action Gap: New Operators for Reinforcement
          Learning, arXiv:1512.04860.
        - Daley and Amato (2019), Reconciling λ-Returns with Experience Replay, arXiv:1810.09967.
        - Tang et al. (2023), VA-learning as a more efficient alternative to Q-learning,
          arXiv:2305.18161.
    """

    class Settings(Learner.Settings):
        """The config's `[dqn]`.

        One move differs from another by a few hundredths of reward, and the luck of a draw by ten
        times that. `q_lambda` and the settings of the head are remedies for such noise.
        """

        num_envs: GameCount = 512  # the games that are played side by side
        buffer_size: BufferSize = 100_000
        learning_starts: int = Field(default=20_000, ge=0)  # at most half of the run
        batch_size: BatchSize = 512
        gradient_steps: int = Field(default=1, ge=1, le=1000)  # for each step of all the games
        learning_rate: Positive = 0.001  # at the start
        gamma: Fraction = 0.997
        n_steps: int = Field(default=4, ge=1, le=64)  # the rewards that a target sums
        target_update_interval: int = Field(default=8_000, ge=1)
        exploration_initial_eps: Fraction = 0.05
        exploration_final_eps: Fraction = 0.002
        exploration_fraction: float = Field(default=0.1, gt=0, le=1)
        temperature: NonNegative = 0.02  # of Boltzmann exploration beside ε; 0 is greedy
        action_gap: float = Field(default=0.5, ge=0, lt=1)  # the coefficient of advantage learning
        max_grad_norm: Positive = 10.0
        # Below 1, targets are Q(λ) returns of up to `n_steps`. They bootstrap from the Q values
        # with which the games were played, and not from the target network.
        q_lambda: Fraction = 1.0
        # The duelling head centres the advantages on the `mean` of the allowed actions, or on the
        # Boltzmann `policy`, which keeps the value's errors out of them.
        centre: Literal["mean", "policy"] = "mean"
        advantage_scale: Positive = 1.0  # the advantage that a logit of 1 stands for
        advantage_weight: Positive = 1.0  # multiplies their gradient, tiny beside the value's
        muon_factor: NonNegative = 0.0  # see `make_optimizer`
        weight_decay: NonNegative = 0.0

    section = "dqn"
    in_team = True
    settings: Settings

    def setup(self) -> None:
        from agents.algorithms.common.buffers import LambdaReplayBuffer, ReplayBuffer
        from agents.algorithms.common.collectors import DQNCollector
        from agents.algorithms.common.optimizers import make_optimizer

        settings = self.settings
        self.network = self.make_network()
        self.optimizer = make_optimizer(self.network, settings, self.team)
        self._parameters = list(self.network.parameters())
        self.env = self.make_env(settings.num_envs)
        size = self._share(settings.buffer_size)
        replay = self.env.batch, size, settings.n_steps, settings.gamma
        self.replay: Any = (
            LambdaReplayBuffer(*replay, settings.q_lambda)
            if settings.q_lambda < 1
            else ReplayBuffer(*replay)
        )
        self._plan_warm_up()
        self.model = DQNCollector(
            self.network,
            self.env,
            self.replay,
            device=self.device,
            target_update_interval=self._share(settings.target_update_interval),
            exploration_fraction=settings.exploration_fraction,
            exploration_initial_eps=settings.exploration_initial_eps,
            exploration_final_eps=settings.exploration_final_eps,
        )
        self.target_network: Any = self.model.q_net_target

    def _share(self, steps: int) -> int:
        """This member's part of the team's steps, in whole steps of every game, so all agree."""
        return max(steps // self.settings.num_envs, 1) * self.env.num_envs

    def _plan_warm_up(self) -> None:
        """The buffer starts empty, also on a resume. Filling it may take half of what is left."""
        settings, left = self.settings, self.config.steps - self.steps
        pending = settings.n_steps * settings.num_envs  # played, but with returns still unknown
        wanted = min(settings.learning_starts, settings.buffer_size // 2, left // 2 - pending)
        rounded_up = self._share(wanted + settings.num_envs - 1)
        self._least_transitions = min(rounded_up, self.replay.capacity)

    def advance(self) -> dict[str, float]:
        """Step all the games a few times, and learn after each time."""
        settings, metrics = self.settings, dict[str, float]()
        random_steps = min(settings.learning_starts, self.config.steps // 2)
        last = min(self.steps + settings.num_envs * _STEPS_IN_AN_ADVANCE, self.config.steps)
        self.model.look()
        while self.steps < last:
            rate = self.anneal(self.optimizer, settings.learning_rate)
            epsilon = self.model.exploration_schedule(1 - self.progress)
            epsilon = 1.0 if self.steps < random_steps else epsilon
            self.model.collect(partial(self.act, epsilon=epsilon), self.steps // settings.num_envs)
            self.steps += settings.num_envs
            if self.steps > random_steps and len(self.replay) >= self._least_transitions:
                for _ in range(settings.gradient_steps):
                    metrics |= self.update()
            metrics |= {"train/learning_rate": rate, "rollout/exploration_rate": epsilon}
        self.team.average_buffers(self.model.policy)
        return metrics

    def q_values(self, choices: "Choices") -> "Tensor":
        """The duelling head: the value, plus each advantage's excess over their `centre`.

        Returns:
            `[B, K]`, hugely negative in each slot that holds no allowed action.
        """
        settings, logits, allowed = self.settings, choices.logits, choices.allowed
        if settings.advantage_weight != 1:  # the same numbers, with a larger gradient
            logits = logits.detach() + settings.advantage_weight * (logits - logits.detach())
        advantages = settings.advantage_scale * logits
        if settings.centre == "mean":
            centre = (advantages * allowed).sum(1) / allowed.sum(1).clamp(min=1)
        else:
            temperature = max(settings.temperature, _LEAST_TEMPERATURE)
            centre = (advantages * allowed * (advantages.detach() / temperature).softmax(1)).sum(1)
        return (advantages + (choices.values - centre)[:, None]).where(allowed, advantages)

    def act(self, observations: np.ndarray, masks: np.ndarray, epsilon: float) -> np.ndarray:
        """An allowed action for each game. Each game flips its own coin for ε."""
        import torch

        with torch.no_grad():
            choices = self.network.eval().choices(observations, masks)
        logits = self.settings.advantage_scale * choices.logits
        if self.settings.temperature:
            # Epsilon alone would hardly ever try the second best of two close moves.
            noise = self.rng.gumbel(scale=self.settings.temperature, size=tuple(logits.shape))
            logits = logits + logits.new_tensor(noise)
        actions = choices.at(logits.argmax(1)).cpu().numpy()
        exploring = self.rng.random(len(actions)) < epsilon
        allowed = masks[exploring]
        actions[exploring] = np.where(allowed, self.rng.random(allowed.shape), -1).argmax(1)
        if self.settings.q_lambda < 1:
            values = self.q_values(choices)
            taken = _of_actions(values, choices, actions)
            self.replay.add_estimates(values.amax(1).cpu().numpy(), taken.cpu().numpy())
        return actions

    def targets(self, batch: "Transitions") -> "Tensor":
        """The n-step double Q target of each transition, `[B]`."""
        import torch

        with torch.no_grad():
            # The online network picks among the next allowed moves, and the target network values.
            online = self.network.choices(batch.next_observations, batch.next_masks)
            target = self.target_network.choices(batch.next_observations, batch.next_masks)
            picked = online.logits.argmax(1, keepdim=True)
            values = self.q_values(target).gather(1, picked).squeeze(1)
            targets = values.new_tensor(batch.rewards) + values.new_tensor(batch.discounts) * values
            if self.settings.action_gap:
                # Advantage learning: marking worse moves down widens gaps that noise would swamp.
                now = self.target_network.choices(batch.observations, batch.masks)
                regrets = now.logits.amax(1) - _of_actions(now.logits, now, batch.actions)
                targets -= self.settings.action_gap * self.settings.advantage_scale * regrets
        return targets

    def lambda_targets(self, batch: "Returns") -> "Tensor":
        """The Q(λ) target of each transition, with advantage learning, `[B]`."""
        import torch

        targets = batch.returns - self.settings.action_gap * batch.regrets
        return torch.as_tensor(targets, device=self.device)

    def update(self) -> dict[str, float]:
        """Take one gradient step on a minibatch."""
        count = self.team.share(self.settings.batch_size)
        if self.settings.q_lambda < 1:
            targets = self.lambda_targets(batch := self.replay.sample_returns(count))
        else:
            targets = self.targets(batch := self.replay.sample(count))
        choices = self.network.train().choices(batch.observations, batch.masks)
        taken = _of_actions(self.q_values(choices), choices, batch.actions)
        # Huber's loss would discount the rare large errors, and those are the wins.
        loss = (taken - targets).square().mean() / 2
        self.optimizer.zero_grad()
        loss.backward()
        self.team.average_gradients(self._parameters, self.settings.max_grad_norm)
        self.optimizer.step()
        self.network.eval()
        return {"train/loss": loss.item(), "train/mean_q": taken.mean().item()}

    def checkpointed(self) -> dict[str, Any]:
        in_policy = ("model", "network", "target_network", "_parameters")
        others = self._attributes_but("env", "replay", "_least_transitions", *in_policy)
        return others | {"module": self.model.policy, "games": self.env}

    def load_state_dict(self, state: Arrays) -> None:
        super().load_state_dict(state)
        self._plan_warm_up()
