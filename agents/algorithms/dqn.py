"""stable-baselines3's DQN, masked throughout, with double Q-learning, duelling and n steps."""

import copy
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from agents.algorithms.baselines import BaselinesLearner, TrainingEnv, WholeRunSchedule
from agents.algorithms.buffers import Replay, Transitions
from agents.algorithms.learner import new_network, pick_device
from agents.networks import MASKED, Choices, MoveNetwork
from agents.runs.config import DQN as Settings
from agents.runs.config import Config

_STEPS_IN_A_PIECE = 32  # of all the games


def q_values(choices: Choices) -> Tensor:
    """The duelling head: the value, plus each move's score above the mean of the allowed ones."""
    allowed = choices.actions >= 0
    mean = (choices.logits * allowed).sum(1) / allowed.sum(1).clamp(min=1)
    return torch.where(allowed, choices.logits + (choices.values - mean)[:, None], MASKED)


class _QPolicy(DQNPolicy):
    def __init__(
        self, observation_space: Any, action_space: Any, rate: Schedule, network: Any
    ) -> None:
        BasePolicy.__init__(self, observation_space, action_space)
        self.q_net, self.q_net_target = network, copy.deepcopy(network)
        self.optimizer = torch.optim.Adam(network.parameters(), rate(1), eps=1e-5, fused=True)

    def set_training_mode(self, mode: bool) -> None:
        self.training = mode


class MaskedDQN(WholeRunSchedule, DQN):
    """DQN on a `TrainingEnv`. No illegal action is ever taken, or enters a target."""

    def __init__(
        self, env: TrainingEnv, network: MoveNetwork, settings: Settings, **rest: Any
    ) -> None:
        super().__init__(
            _QPolicy, env, policy_kwargs={"network": network}, _init_setup_model=False, **rest
        )
        self._games, self._settings = env, settings
        self.replay = Replay(env.batch, self.buffer_size, settings.n_steps, self.gamma)
        self.replay_buffer = self.replay  # type: ignore[assignment]
        self._setup_model()

    def predict(  # type: ignore[override]
        self, observation: np.ndarray, *, action_masks: np.ndarray, deterministic: bool = False
    ) -> tuple[np.ndarray, None]:
        """Epsilon-greedy actions for a batch, with a coin of its own for each game."""
        if not action_masks.any(1).all():
            raise ValueError("A mask allows no action: that game is over.")
        with torch.no_grad():
            choices = self.q_net.choices(observation, action_masks)
        scores = choices.logits
        if not deterministic and self._settings.temperature:
            # Epsilon alone would hardly ever try the second best of two close moves.
            noise = np.random.gumbel(scale=self._settings.temperature, size=tuple(scores.shape))
            scores = scores + torch.as_tensor(noise, dtype=scores.dtype).to(self.device)
        actions = choices.at(scores.argmax(1)).cpu().numpy()
        if not deterministic:
            exploring = np.random.random(len(actions)) < self.exploration_rate
            actions[exploring] = _random_actions(action_masks[exploring])
        return actions, None

    def _sample_action(self, learning_starts: int, *_: Any) -> tuple[np.ndarray, np.ndarray]:
        self.replay.note_positions()
        masks = self._games.action_masks()
        if self.num_timesteps < learning_starts:
            actions = _random_actions(masks)
        else:
            actions = self.predict(np.asarray(self._last_obs), action_masks=masks)[0]
        return actions, actions

    def _store_transition(
        self, _: Any, actions: Any, observations: Any, rewards: Any, dones: Any, infos: Any
    ) -> None:
        self.replay.note_results(actions, rewards, dones, infos)
        self._last_obs = observations

    def _on_step(self) -> None:
        # Counting from the steps keeps the target's rhythm across a resume.
        self._n_calls = self.num_timesteps // self.n_envs - 1
        super()._on_step()

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        """Double Q: the online network picks among the next allowed moves, the target values."""
        later, rewards, discounts = (
            torch.as_tensor(array).to(self.device)
            for array in (batch.next_observations, batch.rewards, batch.discounts)
        )
        picks = self.q_net.choices(later, batch.next_masks).logits.argmax(1, keepdim=True)
        values = (
            q_values(self.q_net_target.choices(later, batch.next_masks)).gather(1, picks).squeeze(1)
        )
        return rewards + discounts * values - self._regrets(batch)

    def _regrets(self, batch: Transitions) -> Tensor | float:
        """Advantage learning: marking worse moves down widens gaps that noise would swamp."""
        if not self._settings.gap:
            return 0.0
        now = self.q_net_target.choices(batch.observations, batch.masks)
        taken = now.logits.gather(1, now.slots_of(torch.as_tensor(batch.actions).to(self.device)))
        return self._settings.gap * (now.logits.amax(1) - taken.squeeze(1))

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        # A checkpoint leaves the buffer out, so a resumed run refills it before it learns again.
        if len(self.replay) < max(min(self.learning_starts, self.buffer_size // 2), 1):
            return
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            batch = self.replay.sample(batch_size)
            choices = self.q_net.choices(batch.observations, batch.masks)
            slots = choices.slots_of(torch.as_tensor(batch.actions).to(self.device))
            taken = q_values(choices).gather(1, slots).squeeze(1)
            # Huber's loss would discount the rare large errors, and those are the wins.
            loss = torch.nn.functional.mse_loss(taken, self.targets(batch)) / 2
            self.policy.optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
            self.policy.optimizer.step()
            self.logger.record("train/loss", loss.item())
            self.logger.record("train/mean_q", taken.mean().item())


def _random_actions(masks: np.ndarray) -> np.ndarray:
    return np.where(masks, np.random.random(masks.shape), -1).argmax(1)


def make_learner(config: Config) -> BaselinesLearner:
    settings, device = config.dqn, pick_device(config.device)
    network = new_network(MoveNetwork.for_game, config, device)
    model = MaskedDQN(
        TrainingEnv(config, settings.games),
        network,
        settings,
        learning_rate=lambda remaining: settings.learning_rate * remaining,
        buffer_size=settings.buffer_size,
        learning_starts=settings.learning_starts,
        batch_size=settings.batch_size,
        gamma=settings.gamma,
        train_freq=1,
        gradient_steps=settings.gradient_steps,
        target_update_interval=max(settings.target_update, settings.games),
        exploration_fraction=settings.exploration_fraction,
        exploration_initial_eps=settings.first_epsilon,
        exploration_final_eps=settings.last_epsilon,
        max_grad_norm=settings.max_grad_norm,
        seed=config.seed,
        device=device,
    )
    networks: list[Any] = [network, model.q_net_target]
    return BaselinesLearner(config, model, networks, settings.games * _STEPS_IN_A_PIECE)
