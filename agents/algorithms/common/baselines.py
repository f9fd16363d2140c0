"""stable-baselines3's PPO and DQN, as collectors of experience.

A learner calls the library's `collect_rollouts` through these classes, and then takes the gradient
steps itself, since the library's have no place for masks in DQN, or for averaging over a team.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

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
from ft_gym.functional import States, concatenate, hide

# A sample's priority is its advantage's size times this much more than the chance of any other
# action, since the value learns from every sample. Then it gains a share of the mean priority.
_PRIORITY_FOR_THE_VALUE, _LEAST_PRIORITY = 0.15, 0.1


class _Collector:
    _last_episode_starts: np.ndarray | None

    def look(self: Any) -> None:
        """Go on from the games as they stand, where the library's `learn` would deal new ones."""
        self.set_logger(Logger(None, []))
        self._last_obs, self._last_episode_starts = self.env.observe(), np.zeros(self.n_envs, bool)
        _, self._callback = self._setup_learn(1, reset_num_timesteps=False)

    def _update_info_buffer(self, *_: Any) -> None:
        """`TrainingEnv` keeps its own tally, and the library's visits every game at every step."""


class Minibatch(NamedTuple):
    """The library's `MaskableRolloutBufferSamples`, and more.

    Attributes:
        weights: The samples' weights, whose mean is 1.
        open_states: For a `loss` of your own, their positions with the true order of the stock.
        open_stock: Whether the actor sees that order too.
    """

    observations: Tensor
    actions: Tensor
    old_values: Tensor
    old_log_prob: Tensor
    advantages: Tensor
    returns: Tensor
    action_masks: Tensor
    weights: Tensor
    open_states: States | None = None
    open_stock: bool = False

    @property
    def states(self) -> States | None:
        """The positions as the actor may know them."""
        return (
            self.open_states
            if self.open_stock or self.open_states is None
            else hide(self.open_states)
        )


class Rollout(MaskableRolloutBuffer):
    """The library's buffer without its copying: masks stay bytes, and arrays are used again.

    Attributes:
        open_states: The games before each step, if they are being kept.
    """

    open_states: list[States]
    open_stock = False

    def reset(self) -> None:
        if not hasattr(self, "observations"):
            super().reset()
            shape = (self.buffer_size, self.n_envs)
            self.action_masks = np.empty((*shape, self.mask_dims), bool)
            self.observations = np.empty((*shape, *self.obs_shape), self.observation_space.dtype)
        self.pos, self.full, self.open_states = 0, False, []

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

    def minibatches(self, count: int, fraction: float = 1.0) -> Iterator[Minibatch]:
        """This fraction of the rollout, `_prioritised`, and cut into `count` equal parts."""
        total = self.advantages.size
        chosen, weights = self._prioritised(max(round(fraction * total), 2 * count))
        arrays = (self.observations, self.actions, self.values, self.log_probs)
        rows = [
            array.reshape(total, *array.shape[2:])
            for array in (*arrays, self.advantages, self.returns, self.action_masks)
        ]
        states = concatenate(self.open_states) if self.open_states else None
        for part in np.array_split(np.arange(len(chosen)), count):
            picked = [array.take(chosen[part], 0) for array in rows]
            picked.append(weights[part] / weights[part].mean())
            tensors = [self.to_torch(array, copy=False) for array in picked]
            yield Minibatch._make([*tensors, states and states[chosen[part]], self.open_stock])


class _WholeMasks(VecEnvWrapper):
    """An environment whose masks pass the library's `np.stack` in one piece, not row by row."""

    before_each_step: Callable[[], object] | None = None

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        return self.venv.step_wait()

    def env_method(self: Any, method_name: str, *_: Any, **__: Any) -> list[Any]:
        if self.before_each_step:  # the library asks for the masks once for each
            self.before_each_step()
        return [getattr(self.venv, method_name)()]


class PPOCollector(_Collector, MaskablePPO):
    """`MaskablePPO` with a `Network` as its policy. The other arguments are the library's."""

    def __init__(self, network: Network, env: TrainingEnv, **rest: Any) -> None:
        rest |= {"policy_kwargs": {"network": network}, "rollout_buffer_class": Rollout}
        super().__init__(NetworkPolicy, _WholeMasks(env), **rest)

    def collect(self: Any, keeps_states: bool = False) -> Rollout:
        """Play `n_steps` in each game, and estimate their advantages."""
        rollout, games = self.rollout_buffer, self.env.venv
        if keeps_states:
            self.env.before_each_step = lambda: rollout.open_states.append(games.open_states)
        rollout.open_stock = games.batch.open_stock
        self.look()
        self.collect_rollouts(self.env, self._callback, rollout, self.n_steps)
        return rollout

    @property
    def last_dones(self: Any) -> np.ndarray:
        """Which games the last step of the rollout ended."""
        return self._last_episode_starts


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
