"""One game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from ft_gym.envs.batch import METADATA, new_batch, read_render_mode
from ft_gym.envs.one_game import OneGame
from ft_gym.envs.stepping import ILLEGAL, TERMINATED, TRUNCATED
from ft_gym.mdp.checks import read_action
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant

_PLAIN_INTEGERS = (int, np.int64)


class FortyThievesEnv(OneGame, gymnasium.Env[Any, Any]):
    """Forty Thieves, or a variant of it. docs/environment.md is the full contract.

    The actions are `Discrete(232)` for ten columns, and `info["action_mask"]` and `action_masks()`
    give the allowed ones. A win or an empty mask terminates an episode, and the step limit
    truncates it. The last `info` adds `is_success`, `home` and `deal`.

    Every argument but `variant` is a keyword. Flags are off by default, and where values are
    listed, the default comes first.

    Args:
        variant: A variant, by name or as an object.
        capacity: How long a run may move at once; by default the variant's own.
        auto_home: Which cards go home by themselves: `off`, `safe` or `aces-twos`.
        deals: A set, list or file of deals to draw from; by default, any training deal.
        starts: In place of `deals`, a list or a JSON Lines file of positions to draw from. One
            that lists no stock is shuffled anew each time.
        stock: `hidden`, or `open` to show the order of the stock.
        observation: `state`, which loses nothing (324 uint8 values for the full game); `features`,
            which our networks learn from (828); or a function of a batch of states, or its
            `module:attribute`, as `ft_gym.functional.make_observation` describes.
        mask: `legal`, or `useful`, which leaves out the moves that go round in circles.
        reward: `cards` (1 for each card that goes home), `win`, `shaped`, or a function of the
            batches before and after a step, as `ft_gym.functional.make_reward` describes.
        strict: Whether an action outside the mask raises `IllegalMoveError`. Otherwise it changes
            nothing and sets `info["illegal"]`, and one warning comes if most actions are such.
        skip_forced: Whether a step plays on while the mask offers a single move.
        mask_in_observation: Whether the observation is `{"observation": ..., "action_mask": ...}`.
            A pair such as `("obs", "mask")` turns this on under other keys.
        uniform_info: Whether every `info` has the keys of the last. Until then, `deal` is 0.
        max_episode_steps: The step limit: 1,000 by default, and -1 or `None` for none.
        render_mode: `None`, `ansi`, `rgb_array`, or `human`, which prints every step's table.

    Raises:
        InputError: If an argument is not one of those.
    """

    metadata = dict(METADATA)  # noqa: RUF012

    _any_step_may_be_last = False

    def __init__(self, variant: str | Variant = DEFAULT_VARIANT, **arguments: Any) -> None:
        self._batch = new_batch(1, variant, num_threads=1, **arguments)
        self.observation_space = self._batch.observation_space
        self.action_space = Discrete(self._batch.action_count)
        self._deal_info: dict[str, Any] = {}
        self._seeded_from: np.random.Generator | None = None

    @property
    def render_mode(self) -> str | None:
        """What `render` does. It may be changed."""
        return self._batch.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._batch.render_mode = read_render_mode(mode)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and return its first observation and `info`.

        Args:
            seed: Fixes this deal and those after it, in any process.
            options: `{"deal": number}` or `{"position": {...}}`; by default, the next random deal.
        """
        batch = self._batch
        start = batch.read_start(options)
        super().reset(seed=seed)
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            batch.seed(0, self.np_random)
        batch.deal(batch.everyone, [start])
        self._deal_info = batch.deal_info(0)
        return self._observation(), batch.info(0, batch.masks[0].copy())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play an action, and return the observation, reward, terminated, truncated and `info`.

        Raises:
            IllegalMoveError: If the environment is `strict` and the action is outside the mask.
            InputError: If the action is out of range.
        """
        batch = self._batch
        if not (type(action) in _PLAIN_INTEGERS and 0 <= action < batch.action_count):
            action = read_action(action, batch.action_count)
        if not batch.begun:  # which spares every later step a call
            batch.require_begun()
        if batch.any_strict and not batch.masks[0, action]:
            raise batch.illegal(0, int(action))
        reward, flags, home, stock = batch.step_only_game(action)
        info: dict[str, Any] = {"action_mask": batch.masks.flatten(), "illegal": False}
        terminated = truncated = False
        if flags or batch.uniform_info:  # most steps have nothing more to report
            terminated, truncated = flags & TERMINATED != 0, flags & TRUNCATED != 0
            info = batch.info(0, info["action_mask"], flags)
            if flags & ILLEGAL:
                batch.count_illegal(batch.everyone)
        if batch.watches_circles:
            batch.watch_circles()
        if self._any_step_may_be_last:
            info["is_success"], info["home"] = home == batch.cards, home
            if not stock:
                info.update(self._deal_info)
        if batch.keys or batch.render_mode:
            observation = self._observation()
        else:
            observation = batch.observer.unchecked(batch.states)[0]
        return observation, reward, terminated, truncated, info

    def _observation(self) -> Any:
        """The observation that ends a reset or a step, which is also when `human` renders."""
        batch = self._batch
        if batch.render_mode == "human":
            batch.show()
        return batch.separate(batch.observe(), batch.everyone)[0]


class RegisteredEnv(FortyThievesEnv):
    """What `gymnasium.make` makes of our ids: a game that leaves its step limit to `TimeLimit`.

    It cannot know which step that wrapper will make the last. So each step's `info` has
    `is_success` and `home`, and `deal` comes once the stock is empty, when it gives nothing away.
    """

    _any_step_may_be_last = True

    def __init__(self, variant: str | Variant = DEFAULT_VARIANT, **arguments: Any) -> None:
        arguments.setdefault("max_episode_steps", None)
        super().__init__(variant, **arguments)
