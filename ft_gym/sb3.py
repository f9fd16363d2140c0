"""The games as a stable-baselines3 `VecEnv`. Importing this module imports torch."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ft_gym._errors import InputError
from ft_gym.envs.batch import RENDER_FPS, new_batch
from ft_gym.envs.one_game import SubEnvironment
from ft_gym.envs.stepping import ENDED, FLAGS, TRUNCATED
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant

__all__ = ["SB3VecEnv"]


class SB3VecEnv(VecEnv):
    """Many games that behave as a `DummyVecEnv` of `FortyThievesEnv`s, stepped in compiled code.

    MaskablePPO finds the masks without a wrapper. Add `VecMonitor` to log episode returns.

    Args:
        num_envs: How many games there are, up to 1,048,576.
        variant: A variant, by name or as an object.
        **arguments: The other arguments of `FortyThievesEnv`, and `num_threads`, as
            `FortyThievesVectorEnv` takes it.

    Raises:
        InputError: If an argument is unknown or has a wrong value.
    """

    def __init__(
        self, num_envs: int, variant: str | Variant = DEFAULT_VARIANT, **arguments: Any
    ) -> None:
        self._batch = batch = new_batch(num_envs, variant, **arguments)
        self._games = [SubEnvironment(batch, game) for game in range(len(batch.states))]
        super().__init__(len(batch.states), batch.observation_space, Discrete(batch.action_count))
        self.metadata: dict[str, Any] = {**self.metadata, "render_fps": RENDER_FPS}
        self._actions = np.full(self.num_envs, -1, np.int64)

    def reset(self) -> Any:
        """Start every game, with what `seed` and `set_options` have been given since the last."""
        batch = self._batch
        if len(self._options) != self.num_envs:
            raise InputError(
                f"Give set_options one dict, or one for each of {self.num_envs} games, "
                f"not {len(self._options)}."
            )
        starts = [batch.read_start(options) for options in self._options]
        batch.seed_games(batch.everyone, self._seeds)
        batch.deal(batch.everyone, starts)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = [batch.info(game, mask) for game, mask in enumerate(batch.masks.copy())]
        return batch.present(batch.observe())

    def step_async(self, actions: np.ndarray) -> None:
        """Check an action for each game, and keep them for `step_wait`."""
        self._actions = self._batch.read_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Play the actions, and deal again at once in the games that end."""
        batch = self._batch
        rewards, observations, masks, last = batch.step_and_observe(self._actions)
        flags = batch.ledgers[:, FLAGS].copy()
        if len(illegal := last.illegal.nonzero()[0]):
            batch.count_illegal(illegal)
        if batch.watches_circles:
            batch.watch_circles()
        # Most steps report nothing but the mask, and a call for each game would slow them.
        infos: list[dict[str, Any]] = [
            {"action_mask": mask, "illegal": False, "TimeLimit.truncated": False} for mask in masks
        ]
        for game in (batch.everyone if batch.uniform_info else np.flatnonzero(flags)).tolist():
            info, flag = infos[game], flags.item(game)
            info.update(batch.info(game, info["action_mask"], flag))
            info["TimeLimit.truncated"] = flag & ENDED == TRUNCATED
        if len(games := np.flatnonzero(last.ended)):
            for game, final in zip(games.tolist(), batch.restart(games, observations), strict=True):
                infos[game]["terminal_observation"] = final
            for game, mask in zip(games.tolist(), batch.masks[games], strict=True):
                self.reset_infos[game] = batch.info(game, mask)
        return batch.present(observations), rewards.astype(np.float32), last.ended, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The allowed actions, `[num_envs, actions]`."""
        return self._batch.masks.astype(bool)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Call `action_masks`, `action_of`, `move_of`, `position` or `render` for some games."""
        games = list(self._get_indices(indices))
        if method_name == "action_masks":  # MaskablePPO asks at every step
            return list(self.action_masks()[games])
        return [getattr(self._games[game], method_name)(*arguments, **keywords) for game in games]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of each of some games, or of this object where a game has no such name."""
        games = [self._games[game] for game in self._get_indices(indices)]
        return [getattr(game if hasattr(game, attr_name) else self, attr_name) for game in games]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set `strict`, or an attribute of your own, in some games.

        With no `indices`, an attribute of your own is set on this object too.

        Raises:
            InputError: If `attr_name` is another of the environment's arguments.
        """
        for game in [self._games[game] for game in self._get_indices(indices)]:
            setattr(game, attr_name, value)
        if indices is None and attr_name != "strict":
            setattr(self, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """False for each game: they have no wrappers."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        """A picture of each game, if the render mode is `rgb_array`."""
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self.env_method("render")

    def close(self) -> None:
        """There is nothing to release."""
