"""stable-baselines3's PPO and DQN, as collectors of experience.

A learner calls the library's `collect_rollouts` through these classes, and then takes the gradient
steps itself, since the library's have no place for masks in DQN, or for averaging over a team.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from agents.algorithms.common.buffers import ReplayBuffer
from agents.algorithms.common.environment import TrainingEnv
from agents.networks import Network, NetworkPolicy
from ft_gym.functional import States


class _Collector:
    _last_episode_starts: np.ndarray | None

    def look(self: Any) -> None:
        """Go on from the games as they stand, where the library's `learn` would deal new ones."""
        self.set_logger(Logger(None, []))
        self._last_obs, self._last_episode_starts = self.env.observe(), np.zeros(self.n_envs, bool)
        _, self._callback = self._setup_learn(1, reset_num_timesteps=False)

    def _update_info_buffer(self, *_: Any) -> None:
        """`TrainingEnv` keeps its own tally, and the library's visits every game at every step."""


class _Buffer(MaskableRolloutBuffer):
    """The library's buffer without its copying: masks stay bytes, and arrays are used again."""

    def reset(self) -> None:
        if not hasattr(self, "observations"):
            super().reset()
            shape = (self.buffer_size, self.n_envs)
            self.action_masks = np.empty((*shape, self.mask_dims), bool)
            self.observations = np.empty((*shape, *self.obs_shape), self.observation_space.dtype)
        self.pos, self.full = 0, False

    def compute_returns_and_advantage(self, last_values: Tensor, dones: np.ndarray) -> None:
        super().compute_returns_and_advantage(last_values, dones)
        self.last_values = last_values.cpu().numpy().flatten()
        self.dones = np.vstack([self.episode_starts[1:], dones], dtype=np.float32)


class _WholeMasks(VecEnvWrapper):
    """An environment whose masks pass the library's `np.stack` in one piece, not row by row."""

    open_states: list[States]

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        return self.venv.step_wait()

    def env_method(self: Any, method_name: str, *_: Any, **__: Any) -> list[Any]:
        self.open_states.append(self.venv.open_states)  # the library asks once before each step
        return [getattr(self.venv, method_name)()]


class PPOCollector(_Collector, MaskablePPO):
    """`MaskablePPO` with a `Network` as its policy. The other arguments are the library's."""

    def __init__(self, network: Network, env: TrainingEnv, **rest: Any) -> None:
        rest |= {"policy_kwargs": {"network": network}, "rollout_buffer_class": _Buffer}
        super().__init__(NetworkPolicy, _WholeMasks(env), **rest)

    def collect(self: Any) -> dict[str, Any]:
        """Play `n_steps` in each game, and return all that was recorded, by name."""
        self.env.open_states = []
        self.look()
        self.collect_rollouts(self.env, self._callback, self.rollout_buffer, self.n_steps)
        return vars(self.rollout_buffer) | {"open_states": self.env.open_states}


class _QPolicy(DQNPolicy):
    """Holds a `Network` as the Q network, and a copy of it as the target network."""

    def __init__(self, observations: Any, actions: Any, _: Any, network: Any) -> None:
        BasePolicy.__init__(self, observations, actions)
        self.q_net, self.q_net_target = network, copy.deepcopy(network).eval()

    def set_training_mode(self, mode: bool) -> None:
        self.q_net.train(mode)


class DQNCollector(_Collector, DQN):
    """`DQN` with a `Network` and our replay buffer. The other arguments are the library's."""

    def __init__(
        self, network: Network, env: TrainingEnv, replay: ReplayBuffer, **rest: Any
    ) -> None:
        rest |= {"policy_kwargs": {"network": network}, "train_freq": 1}
        super().__init__(_QPolicy, env, _init_setup_model=False, **rest)
        self.replay_buffer = self._replay = replay  # type: ignore[assignment]
        self._setup_model()

    def collect(self: Any, act: Callable[[np.ndarray, np.ndarray], np.ndarray], done: int) -> None:
        """Step each game into the replay buffer, and copy the target network if that is due.

        Args:
            act: Gives the actions for observations and masks.
            done: How many steps each game has made in the whole run.
        """
        self._replay.add_positions()
        self._actions, self._n_calls = act(self._last_obs, self.env.action_masks()), done
        self.collect_rollouts(self.env, self._callback, self.train_freq, self._replay)

    def _sample_action(self: Any, *_: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._actions, self._actions

    def _store_transition(
        self, _: Any, actions: Any, observations: Any, rewards: Any, dones: Any, infos: Any
    ) -> None:
        self._replay.add_results(actions, rewards, dones, infos)
        self._last_obs = observations
