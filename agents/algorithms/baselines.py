"""The environment that PPO and DQN train in, and the learner that drives either of them."""

from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from agents.algorithms.learner import reseed, restore_into, section, snapshot_of
from agents.networks.move_network import MoveNetwork
from agents.runs.config import Config
from agents.runs.weights import Arrays
from ft_gym.envs.stepping import TERMINATED, TRUNCATED, WON
from ft_gym.rules.state import HOME_COUNT
from ft_gym.sb3 import SB3VecEnv

_ARRAYS = ("states", "ledgers", "trails", "masks")


class TrainingEnv(SB3VecEnv):
    """A strict `SB3VecEnv` that builds an info only for a game cut short, and keeps a tally."""

    def __init__(self, config: Config, games: int) -> None:
        super().__init__(games, **config.env.model_dump(), strict=True)
        self.batch = self._batch
        self.reward_weight, self._win_bonus = 1.0, config.shaping.win_bonus
        self._tally = np.zeros(3)  # games, wins, cards home

    def step_wait(self) -> VecEnvStepReturn:
        batch = self.batch
        rewards, flags = batch.step(self._actions)
        won, dones = flags & WON != 0, flags & (TERMINATED | TRUNCATED) != 0
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for game in np.flatnonzero(flags & (TERMINATED | TRUNCATED) == TRUNCATED):
            infos[game] = {
                "TimeLimit.truncated": True,
                "terminal_observation": batch.observe(batch.states[[game]])[0],
                "terminal_state": batch.states[game].copy(),
                "action_mask": batch.masks[game].copy(),
            }
        ended = np.flatnonzero(dones)
        self._tally += len(ended), won.sum(), batch.states[ended, HOME_COUNT].sum()
        batch.deal(ended)
        rewards = self.reward_weight * rewards + self._win_bonus * won
        return batch.observe(), rewards.astype(np.float32), dones, infos

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> Any:
        if method_name == "action_masks" and indices is None:
            return self.action_masks()
        return super().env_method(method_name, *arguments, indices=indices, **keywords)

    def take_tally(self) -> dict[str, float]:
        """How the games that ended since the last call went."""
        (games, wins, home), self._tally = self._tally.tolist(), np.zeros(3)
        return {"games/win_rate": wins / games, "games/mean_home": home / games} if games else {}


class WholeRunSchedule:
    """Has an algorithm's schedules span the run, though `learn` is called for a piece at a time."""

    run_steps: int | None = None

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        whole = self.run_steps or total_timesteps
        self._current_progress_remaining = max(1 - num_timesteps / whole, 0.0)


class BaselinesLearner:
    """A stable-baselines3 algorithm as a `Learner`, `piece` steps at a time."""

    def __init__(
        self, config: Config, model: BaseAlgorithm, networks: list[MoveNetwork], piece: int
    ) -> None:
        assert isinstance(model, WholeRunSchedule) and isinstance(model.env, TrainingEnv)
        model.run_steps = config.steps
        model.set_logger(Logger(None, []))
        self._config, self._env, self._networks, self._piece = config, model.env, networks, piece
        self.model: BaseAlgorithm = model
        self.steps = 0

    def advance(self) -> dict[str, float]:
        reseed(self._config, self.steps)
        fade = (1 - self._config.shaping.final_weight) * self.steps / self._config.steps
        self._env.reward_weight = 1 - fade
        self.model.learn(self._piece, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        self.steps = self.model.num_timesteps
        logged = {name: float(value) for name, value in self.model.logger.name_to_value.items()}
        return logged | self._env.take_tally()

    def export(self) -> Arrays:
        return self._networks[0].get_weights()

    def adopt(self, weights: Arrays) -> None:
        for network in self._networks:
            network.set_weights(weights)

    def snapshot(self) -> Arrays:
        games = {f"games.{name}": getattr(self._env.batch, name).copy() for name in _ARRAYS}
        return snapshot_of(self.model.policy, self.model.policy.optimizer) | games

    def restore(self, steps: int, snapshot: Arrays) -> None:
        self.steps = self.model.num_timesteps = steps
        restore_into(self.model.policy, self.model.policy.optimizer, snapshot)
        if steps:  # before the first step, no game has been dealt
            self._env.reset()
            for name, array in section(snapshot, "games.").items():
                getattr(self._env.batch, name)[:] = array
            self.model._last_obs = self._env.batch.observe()
            self.model._last_episode_starts = np.zeros(self._env.num_envs, bool)
