"""One game as a Gymnasium environment."""

import inspect
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TimeLimit
from numpy.typing import NDArray

from ft_gym.envs.checked import (
    DEFAULT_STEP_LIMIT,
    ENDED,
    RENDER_FPS,
    RENDER_MODES,
    CheckedBatch,
)
from ft_gym.envs.stepping import ILLEGAL, STEP_LIMIT, TERMINATED, TRUNCATED
from ft_gym.mdp.observations import Observation
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant

_PLAIN_INTEGERS = (int, np.int64)


def _wrappers_limits(env: gymnasium.Env) -> list[int]:
    """The limits of the `TimeLimit` wrappers through which `env.reset` is being called.

    The deal number may appear in an episode's last `info` and no earlier, so the environment has
    to know its last step. But `gymnasium.make` keeps `max_episode_steps` for a wrapper, and gives
    the environment no link to that; the chain of `reset` calls is the only one there is.
    """
    limits, frame = [], inspect.currentframe()
    while frame is not None:
        if frame.f_code is TimeLimit.reset.__code__:
            wrapper = frame.f_locals["self"]
            if wrapper.unwrapped is env:
                limits.append(wrapper._max_episode_steps)
        frame = frame.f_back
    return limits


class FortyThievesEnv(gymnasium.Env[Any, Any]):
    """Forty Thieves, or a variant of it. docs/environment.md is the full contract.

    Observation: a flat uint8 `Box`. `state` is lossless (324 values for the full game, which
    `decode_state` reads); `features` is what our networks learn from (828 values).

    Action: `Discrete(232)` for ten columns. `info["action_mask"]` and `action_masks()` give the
    allowed ones. Any other changes nothing and sets `info["illegal"]`, or raises if `strict`.

    Reward: 1 for each card that goes home (`cards`), 1 for a win (`win`), or `shaped`.

    Endings: a win or an empty mask terminates, and `max_episode_steps` truncates. The last `info`
    adds `is_success`, `home` and `deal`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        capacity: str | None = None,
        auto_home: str = "off",
        deals: Any = None,
        stock: str = "hidden",
        observation: str = "state",
        mask: str = "legal",
        reward: str = "cards",
        strict: bool = False,
        max_episode_steps: int | None = DEFAULT_STEP_LIMIT,
        render_mode: str | None = None,
    ) -> None:
        self._batch = CheckedBatch(
            1,
            variant,
            capacity=capacity,
            auto_home=auto_home,
            deals=deals,
            stock=stock,
            observation=observation,
            mask=mask,
            reward=reward,
            strict=strict,
            max_episode_steps=max_episode_steps,
            render_mode=render_mode,
        )
        self.observation_space = self._batch.space
        self.action_space = Discrete(self._batch.action_count)
        self.render_mode = render_mode
        self._own_limit = int(self._batch.settings[STEP_LIMIT])
        self._action = np.zeros(1, np.int64)
        self._seeded_from: np.random.Generator | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start on the next random deal, or on `options["deal"]` or `options["position"]`."""
        batch = self._batch
        start = batch.read_start(options)
        super().reset(seed=seed)
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            batch.seed(0, self.np_random)
        limits = _wrappers_limits(self)
        if self.spec is None and self._own_limit:
            limits.append(self._own_limit)
        batch.settings[STEP_LIMIT] = min(limits, default=0)
        batch.begin(batch.everyone, [start])
        return batch.observe()[0], {"action_mask": batch.masks[0].copy(), "illegal": False}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if not (type(action) in _PLAIN_INTEGERS and 0 <= action < batch.action_count):
            action = batch.read_action(action)
        batch.require_begun()
        if batch.strict and not batch.masks[0, action]:
            raise batch.illegal(0, int(action))
        self._action[0] = action
        rewards, all_flags = batch.step(self._action)
        flags = all_flags.item()
        info = {"action_mask": batch.masks[0].copy(), "illegal": flags & ILLEGAL != 0}
        if flags & ENDED:
            info.update(batch.outcome(0))
        terminated, truncated = flags & TERMINATED != 0, flags & TRUNCATED != 0
        return batch.observe()[0], rewards.item(), terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The allowed actions, as MaskablePPO asks for them."""
        return self._batch.masks[0].astype(bool)

    def action_of(self, move: str) -> int:
        """The action that plays a move now. A run into any empty column takes the leftmost."""
        return self._batch.action_of(0, move)

    def move_of(self, action: int) -> str:
        """The move, legal or not, that an action stands for now."""
        return self._batch.move_of(0, action)

    def position(self) -> dict[str, Any]:
        """The position as a JSON object, with `stock` only if that is open."""
        return self._batch.position(0)

    def render(self) -> Any:
        return self._batch.render(0)
