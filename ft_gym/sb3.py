"""The games as a stable-baselines3 `VecEnv`. Importing this module imports torch."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ft_gym.envs.checked import ENDED, RENDER_FPS, CheckedBatch
from ft_gym.envs.stepping import ILLEGAL, TRUNCATED
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant

__all__ = ["SB3VecEnv"]

_GAME_METHODS = ("action_of", "move_of", "position", "render")


class SB3VecEnv(VecEnv):
    """`num_envs` games that behave as a `DummyVecEnv` of `FortyThievesEnv`s, in compiled code.

    It takes that class's arguments. MaskablePPO finds the masks without a wrapper; add
    `VecMonitor` to log episode returns. Attributes belong to all the games together.
    """

    def __init__(
        self, num_envs: int, variant: str | Variant = DEFAULT_VARIANT, **arguments: Any
    ) -> None:
        self._batch = CheckedBatch(num_envs, variant, **arguments)
        self.render_mode = self._batch.render_mode
        self.num_envs = len(self._batch.states)
        super().__init__(self.num_envs, self._batch.space, Discrete(self._batch.action_count))
        self.metadata: dict[str, Any] = {**self.metadata, "render_fps": RENDER_FPS}
        self._actions = np.full(self.num_envs, -1, np.int64)

    def reset(self) -> NDArray[np.uint8]:
        """Start every game, with what `seed` and `set_options` have been given since the last."""
        batch = self._batch
        starts = [batch.read_start(options) for options in self._options]
        batch.seed_games(batch.everyone, self._seeds)
        batch.begin(batch.everyone, starts)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = [{"action_mask": mask, "illegal": False} for mask in batch.masks.copy()]
        return batch.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = self._batch.read_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        batch = self._batch
        rewards, flags = batch.step(self._actions)
        infos: list[dict[str, Any]] = [
            {
                "action_mask": mask,
                "illegal": flag & ILLEGAL != 0,
                "TimeLimit.truncated": flag & ENDED == TRUNCATED,
            }
            for mask, flag in zip(batch.masks.copy(), flags.tolist(), strict=True)
        ]
        dones = flags & ENDED != 0
        if len(games := np.flatnonzero(dones)):
            for game, last in zip(games.tolist(), batch.observe(batch.states[games]), strict=True):
                infos[game].update(batch.outcome(game), terminal_observation=last)
            batch.deal(games)
            for game, mask in zip(games.tolist(), batch.masks[games], strict=True):
                self.reset_infos[game] = {"action_mask": mask, "illegal": False}
        return batch.observe(), rewards.astype(np.float32), dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The allowed actions, a row for each game."""
        return self._batch.masks.astype(bool)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Call `action_masks`, `action_of`, `move_of`, `position` or `render` for some games."""
        games = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[games])
        if method_name not in _GAME_METHODS:
            raise AttributeError(f"The games of an SB3VecEnv have no method {method_name!r}.")
        return [getattr(self._batch, method_name)(game, *arguments, **keywords) for game in games]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self.env_method("render")

    def close(self) -> None:
        """There is nothing to release."""
