"""The environment that an algorithm trains in."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from agents.algorithms.common.team import Team
from agents.runs.config import Config
from agents.runs.weights import Arrays
from ft_gym.envs.stepping import TERMINATED, TRUNCATED, WON
from ft_gym.functional import States, hide
from ft_gym.rules.state import HOME_COUNT
from ft_gym.sb3 import SB3VecEnv

_STORED = ("states", "ledgers", "trails", "masks")


class TrainingEnv(SB3VecEnv):
    """A config's games, as a stable-baselines3 `VecEnv`. `Learner.make_env` makes one.

    `step(actions)` returns observations, rewards, dones and infos, and deals a new game wherever
    one has ended. An action that the mask forbids raises `IllegalMoveError`. An info is empty,
    unless its game was cut short by the step limit: then it has `TimeLimit.truncated`, and the
    last position's `terminal_observation`, `terminal_state` and `action_mask`.

    Attributes:
        team_envs: How many games the whole team has. `num_envs` of them are this member's.
        reward_weight: The share of the environment's reward that `[shaping]` has left.
    """

    def __init__(self, config: Config, num_envs: int, rng: np.random.Generator, team: Team) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Left out")  # the trainer says so, and only once
            super().__init__(team.share(num_envs), **config.env.arguments(), strict=True)
        self.batch = self._batch
        self.team_envs, self.reward_weight = num_envs, 1.0
        self._shaping, self._team = config.shaping, team
        self._tally = np.zeros(3, np.int64)  # the games that ended, their wins and their cards home
        # Game i takes the seed plus i, so nearby run seeds must not be used as they are.
        self.seed(int(rng.integers(2**62)) + team.part(num_envs).start)
        self.reset()

    def observe(self) -> NDArray[Any]:
        """The observation of each game as it stands, `[num_envs, ...]`."""
        return self.batch.observe()

    @property
    def open_states(self) -> States:
        """The games with the true order of their stocks, for a critic or an auxiliary loss.

        Whatever learns from them, the run plays fairly unless `env.stock` is `open`: outside
        training, its network and its agent are only ever shown sorted stocks.
        """
        return States.unchecked(
            self.batch.rules, self.batch.states.copy(), self.batch.trails.copy()
        )

    @property
    def states(self) -> States:
        """The games as they stand. The stock's order is hidden unless `env.stock` is `open`."""
        return self.open_states if self.batch.open_stock else hide(self.open_states)

    def take_games(self, other: "TrainingEnv") -> None:
        """Carry on the games of a smaller environment, in place of the first of this one's."""
        for name in _STORED:
            getattr(self.batch, name)[: other.num_envs] = getattr(other.batch, name)

    def fade(self, progress: float) -> None:
        """Weigh the environment's reward as `[shaping]` asks, this far through the run."""
        self.reward_weight = 1 - (1 - self._shaping.final_weight) * progress

    def step_wait(self) -> VecEnvStepReturn:
        batch = self.batch
        rewards, flags = batch.step(self._actions)
        won, endings = flags & WON != 0, flags & (TERMINATED | TRUNCATED)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        ended = np.flatnonzero(endings)
        if len(ended):
            for game in ended[endings[ended] == TRUNCATED]:
                infos[game] = {
                    "TimeLimit.truncated": True,
                    "terminal_observation": batch.observe(batch.states[[game]])[0],
                    "terminal_state": batch.states[game].copy(),
                    "action_mask": batch.masks[game].copy(),
                }
            self._tally += len(ended), won.sum(), batch.states[ended, HOME_COUNT].sum()
            batch.deal(ended)
        rewards = self.reward_weight * rewards + self._shaping.win_bonus * won
        return batch.observe(), rewards.astype(np.float32), endings != 0, infos

    def take_tally(self) -> dict[str, float]:
        """How the whole team's games went, of those that ended since the last call."""
        ended, won, home = np.sum(self._team.gather(self._tally), 0).tolist()
        self._tally[:] = 0
        return {"games/win_rate": won / ended, "games/mean_home": home / ended} if ended else {}

    def state_dict(self) -> Arrays:
        """The whole team's games in progress, so that a team of another size can resume them."""
        return {
            name: np.concatenate(self._team.gather(getattr(self.batch, name))) for name in _STORED
        }

    def load_state_dict(self, state: Mapping[str, ArrayLike]) -> None:
        """Take this member's share of the games of `state_dict`."""
        part = self._team.part(self.team_envs)
        for name, rows in state.items():
            getattr(self.batch, name)[:] = np.asarray(rows)[part.start : part.stop]
