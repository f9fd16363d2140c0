"""stable-baselines3's PPO and DQN, fitted to train a little at a time and in a team."""

import copy
import math
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.dqn.policies import DQNPolicy

from agents.algorithms.common.buffers import ReplayBuffer
from agents.algorithms.common.environment import TrainingEnv
from agents.algorithms.common.learner import Learner
from agents.networks import NetworkPolicy

_ADAM_EPSILON = 1e-5  # stable-baselines3's


class _Piecewise:
    """Lets `learn` be called for a part of a run at a time, with schedules that span the run.

    The library counts this member's steps, and the learner those of the whole team.
    """

    learner: Learner
    num_timesteps: int
    _last_episode_starts: np.ndarray | None

    def _steps_in_an_update(self) -> int:
        raise NotImplementedError

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        # The library counts the steps that it is about to learn from as done, which would give the
        # last of them a learning rate of 0.
        done = (num_timesteps - self._steps_in_an_update()) * self.learner.team.size
        self._current_progress_remaining = max(1 - done / self.learner.config.steps, 0.0)

    def _update_info_buffer(self, *_: Any) -> None:
        """`TrainingEnv` keeps its own tally, and the library's visits every game at every step."""

    def advance(self: Any, steps: int) -> dict[str, float]:
        """Train for at least `steps` of the team's, and return what the library logged."""
        learner, size = self.learner, self.learner.team.size
        if self._last_obs is None or self.num_timesteps * size != learner.steps:  # new or resumed
            self.set_logger(Logger(None, []))
            self.num_timesteps, self._last_obs = learner.steps // size, self.env.observe()
            self._last_episode_starts = np.zeros(self.n_envs, bool)
        self.learn(math.ceil(steps / size), reset_num_timesteps=False, log_interval=None)
        learner.steps = self.num_timesteps * size
        return {name: float(value) for name, value in self.logger.name_to_value.items()}


class RolloutBuffer(MaskableRolloutBuffer):
    """The library's buffer without its copying: masks stay bytes, and arrays are used again."""

    def reset(self) -> None:
        if not hasattr(self, "observations"):
            super().reset()
            shape = (self.buffer_size, self.n_envs)
            self.action_masks = np.empty((*shape, self.mask_dims), bool)
            self.observations = np.empty((*shape, *self.obs_shape), self.observation_space.dtype)
        self.pos, self.full = 0, False

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        """The whole rollout, in shuffled minibatches."""
        order = np.random.permutation(self.buffer_size * self.n_envs)
        arrays = (self.observations, self.actions, self.values, self.log_probs)
        rows = [
            array.reshape(len(order), *array.shape[2:])
            for array in (*arrays, self.advantages, self.returns, self.action_masks)
        ]
        size = batch_size or len(order)
        # A last minibatch of one sample is left out, since its advantage cannot be normalised.
        for start in range(0, len(order) - 1, size):
            picked = (array.take(order[start : start + size], 0) for array in rows)
            tensors = (self.to_torch(array, copy=False) for array in picked)
            yield MaskableRolloutBufferSamples(*tensors)


class _WholeMasks(VecEnvWrapper):
    """An environment whose masks pass the library's `np.stack` in one piece, not row by row."""

    venv: TrainingEnv

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        return self.venv.step_wait()

    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> list[Any]:
        if method_name == "action_masks":
            return [self.venv.action_masks()]
        return self.venv.env_method(method_name, *arguments, **keywords)


class PiecewisePPO(_Piecewise, MaskablePPO):
    """sb3-contrib's `MaskablePPO`, with the gradient step handed to the learner.

    The library collects rollouts, estimates advantages and schedules the learning rate. Its own
    gradient step has no place for averaging over a team.

    Args:
        learner: Has the network.
        env: The games.
        update: Takes one gradient step on a minibatch, and returns metrics.
    """

    def __init__(
        self,
        learner: Learner,
        env: TrainingEnv,
        update: Callable[[MaskableRolloutBufferSamples], dict[str, torch.Tensor]],
        **rest: Any,
    ) -> None:
        self.learner, self._update = learner, update
        super().__init__(
            NetworkPolicy,
            _WholeMasks(env),
            policy_kwargs={"network": learner.network},
            rollout_buffer_class=RolloutBuffer,
            device=learner.device,
            **rest,
        )

    def _steps_in_an_update(self) -> int:
        return self.n_envs * self.n_steps

    def train(self) -> None:
        buffer = self.rollout_buffer
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        batches = (batch for _ in range(self.n_epochs) for batch in buffer.get(self.batch_size))
        updates = list(map(self._update, batches))
        metrics = {key: torch.stack([one[key] for one in updates]).mean() for key in updates[0]}
        fit = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        for name, value in (metrics | {"train/explained_variance": fit}).items():
            self.logger.record(name, value)


class _QPolicy(DQNPolicy):
    """Holds a `Network` as the Q network, and a copy of it as the target network."""

    def __init__(self, observations: Any, actions: Any, rate: Schedule, network: Any) -> None:
        BasePolicy.__init__(self, observations, actions)
        self.q_net, self.q_net_target = network, copy.deepcopy(network).eval()
        self.optimizer = torch.optim.Adam(
            network.parameters(), rate(1), eps=_ADAM_EPSILON, fused=True
        )

    def set_training_mode(self, mode: bool) -> None:
        self.q_net.train(mode)


class MaskedDQN(_Piecewise, DQN):
    """The library's `DQN`, with the two steps that know nothing of masks handed to the learner.

    The library collects, schedules epsilon and the learning rate, and copies the target network.

    Args:
        learner: Has the network.
        env: The games.
        replay: Where their transitions go.
        act: Gives actions for observations, masks and epsilon.
        update: Takes one gradient step, if there is enough to learn from, and returns metrics.
    """

    def __init__(
        self,
        learner: Learner,
        env: TrainingEnv,
        replay: ReplayBuffer,
        act: Callable[[np.ndarray, np.ndarray, float], np.ndarray],
        update: Callable[[], dict[str, float]],
        **rest: Any,
    ) -> None:
        self.learner, self._games, self._act, self._update = learner, env, act, update
        super().__init__(
            _QPolicy,
            env,
            policy_kwargs={"network": learner.network},
            train_freq=1,
            device=learner.device,
            _init_setup_model=False,
            **rest,
        )
        self.replay_buffer = self._replay = replay  # type: ignore[assignment]
        self._setup_model()

    def _steps_in_an_update(self) -> int:
        return self.n_envs

    def _sample_action(self, learning_starts: int, *_: Any) -> tuple[np.ndarray, np.ndarray]:
        self._replay.add_positions()
        self._update_current_progress_remaining(self.num_timesteps + self.n_envs, 0)
        epsilon = self.exploration_schedule(self._current_progress_remaining)
        epsilon = 1.0 if self.num_timesteps < learning_starts else epsilon
        actions = self._act(np.asarray(self._last_obs), self._games.action_masks(), epsilon)
        return actions, actions

    def _store_transition(
        self, _: Any, actions: Any, observations: Any, rewards: Any, dones: Any, infos: Any
    ) -> None:
        self._replay.add_results(actions, rewards, dones, infos)
        self._last_obs = observations

    def _on_step(self) -> None:
        # Counting from the steps keeps the target network's rhythm across a resume.
        self._n_calls = self.num_timesteps // self.n_envs - 1
        super()._on_step()

    def train(self, gradient_steps: int, batch_size: int = 0) -> None:
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            for name, value in self._update().items():
                self.logger.record(name, value)
