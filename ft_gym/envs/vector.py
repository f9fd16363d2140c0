"""Many games as one Gymnasium vector environment, stepped in compiled code."""

import functools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import InputError, quote, unknown
from ft_gym.envs.batch import METADATA, Start, new_batch
from ft_gym.envs.one_game import SubEnvironment
from ft_gym.envs.registration import DEFAULT_STEP_LIMIT
from ft_gym.envs.stepping import Integers
from ft_gym.envs.whole_step import StepResults
from ft_gym.functional.states import Booleans
from ft_gym.mdp.masks import Mask
from ft_gym.rules.state import HOME_COUNT
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant

Infos = dict[str, Any]

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


def _read_mode(mode: object) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    spelling = str(mode).lower().replace("_", "").replace("-", "")
    if spelling not in _MODES:
        raise unknown("autoreset mode", mode, [mode.value for mode in AutoresetMode])
    return _MODES[spelling]


def _add(infos: Infos, present: Booleans, **values: NDArray[Any]) -> Infos:
    """Add arrays to `infos`, each with the companion that says which games have it."""
    for key, value in values.items():
        infos[key], infos[f"_{key}"] = value, present.copy()
    return infos


class FortyThievesVectorEnv(VectorEnv):
    """Many games, stepped together in compiled code.

    They behave, step for step, as a `SyncVectorEnv` of `FortyThievesEnv`s does.

    Args:
        num_envs: How many games there are, up to 1,048,576.
        variant: A variant, by name or as an object.
        autoreset_mode: When a game that has ended is dealt again: `NextStep`, `SameStep` or
            `Disabled`, by name or as an `AutoresetMode`.
        num_threads: How many threads share the games. It changes nothing but the speed.
        **arguments: The other arguments of `FortyThievesEnv`. An observation or reward function of
            your own is called once for all the games, on the caller's thread.

    Raises:
        InputError: If an argument is unknown or has a wrong value.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
        **arguments: Any,
    ) -> None:
        self.autoreset_mode = _read_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._batch = new_batch(num_envs, variant, num_threads=num_threads, **arguments)
        self.num_envs = len(self._batch.states)
        self.render_mode = self._batch.render_mode
        self.single_observation_space = self._batch.observation_space
        self.single_action_space = Discrete(self._batch.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all = np.ones(self.num_envs, bool)
        self._waiting = np.zeros(0, np.int64)  # the games that have ended and not been reset

    @functools.cached_property
    def _games(self) -> list[SubEnvironment]:
        return [SubEnvironment(self._batch, game) for game in range(self.num_envs)]

    @property
    def np_random(self) -> np.random.Generator:
        """The environment's generator. One that is assigned here seeds every game's next deals."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        for game in range(self.num_envs):
            self._batch.seed(game, generator)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Start episodes, and return the first observations and `info`.

        Args:
            seed: One for each game, or a number s that gives game i the seed s + i.
            options: `deal` or `position`, either one for all the games or a list of one each; and
                `reset_mask`, a boolean for each game, to start only some.
        """
        if not isinstance(options, Mapping | None):
            raise InputError(f"The options of reset must be a dict, not {quote(options)}.")
        options = dict(options or {})
        chosen = self._read_reset_mask(options.pop("reset_mask", self._all))
        games = np.flatnonzero(chosen)
        starts, seeds = self._read_starts(options, games), self._read_seeds(seed)
        super().reset(seed=seeds[0])
        self._batch.seed_games(games, seeds)
        self._batch.deal(games, starts)
        self._waiting = self._waiting[~chosen[self._waiting]]
        infos = _add(
            {}, chosen, action_mask=self._batch.masks * chosen[:, None], illegal=~self._all
        )
        if self._batch.uniform_info:
            self._add_standing(infos, chosen, np.zeros(self.num_envs, np.int64))
        return self._batch.present(self._batch.observe()), infos

    def _add_standing(self, infos: Infos, present: Booleans, deals: NDArray[Any]) -> None:
        """Add what `uniform_info` reports of every game, whether or not it has ended."""
        home = self._batch.states[:, HOME_COUNT].astype(np.int64) * present
        won = home == self._batch.rules.variant.cards
        _add(infos, present, is_success=won, home=home, deal=deals)

    def _read_reset_mask(self, mask: ArrayLike) -> Booleans:
        chosen = np.asarray(mask)
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each game.")
        if not chosen.all():
            self._batch.require_begun()
        return chosen

    def _one_each(self, values: Any, what: str) -> list[Any]:
        if isinstance(values, np.ndarray):
            values = values.tolist()
        if isinstance(values, str) or not isinstance(values, Sequence):
            return [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(
                f"Give one {what} for each of {self.num_envs} games, not {len(values)}."
            )
        return list(values)

    def _read_seeds(self, seed: object) -> list[int | None]:
        if isinstance(seed, numbers.Integral):
            seed = range(int(seed), int(seed) + self.num_envs)
        seeds = self._one_each(seed, "seed")
        for one in seeds:
            if one is not None and not (isinstance(one, numbers.Integral) and int(one) >= 0):
                raise InputError(f"A seed is a whole number from 0 up, not {quote(one)}.")
        return [None if one is None else int(one) for one in seeds]

    def _read_starts(self, options: dict[str, Any], games: Integers) -> list[Start]:
        lists = {key: self._one_each(value, key) for key, value in options.items()}
        return [
            self._batch.read_start({key: values[game] for key, values in lists.items()})
            for game in games.tolist()
        ]

    def step(
        self, actions: ArrayLike
    ) -> tuple[Any, NDArray[np.float64], Booleans, Booleans, Infos]:
        """Play an action in each game.

        Args:
            actions: `num_envs` integers.

        Returns:
            The observations, rewards, terminations, truncations and `info`, as fresh arrays.

        Raises:
            IllegalMoveError: If an action is outside the mask of a `strict` game. No game moves.
            InputError: If an action is out of range.
        """
        batch, waiting = self._batch, self._waiting
        if len(waiting) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"Game {waiting[0]} has ended; reset it with options['reset_mask'].")
        checked = batch.read_actions(actions, waiting)
        rewards, observations, masks, last = batch.step_and_observe(checked)
        batch.illegal_counts[waiting] = 0
        self._waiting, illegal, deals = last.ended.nonzero()[0], last.illegal, last.deal
        if len(offenders := illegal.nonzero()[0]):
            batch.count_illegal(offenders)
        if batch.watches_circles:
            batch.watch_circles()
        infos: Infos = {}
        if len(self._waiting):
            infos = self._outcomes(last)
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                infos = self._restart(last, infos, observations, masks)
                illegal, deals = illegal & ~last.ended, np.zeros(self.num_envs, np.int64)
        if batch.uniform_info:
            self._add_standing(infos, self._all, deals)
        _add(infos, self._all, action_mask=masks, illegal=illegal)
        return batch.present(observations), rewards, last.terminated, last.truncated, infos

    def _outcomes(self, last: StepResults) -> Infos:
        """What the games that have ended add to `info`."""
        infos = _add({}, last.ended, is_success=last.won, home=last.home)
        if self._batch.uniform_info:
            return _add(infos, last.ended, deal=last.deal)
        if np.count_nonzero(last.numbered):
            _add(infos, last.numbered, deal=last.deal)
        if np.count_nonzero(last.long_number):
            texts = np.full(self.num_envs, None, object)
            for game in np.flatnonzero(last.long_number).tolist():
                texts[game] = str(self._batch.deal_number(game))
            _add(infos, last.long_number, deal_text=texts)
        return infos

    def _restart(
        self, last: StepResults, outcomes: Infos, observations: NDArray[Any], masks: Mask
    ) -> Infos:
        """Deal the ended games again, renew their rows of both arrays, and return their endings."""
        batch, games, ended = self._batch, self._waiting, last.ended
        final_masks = np.zeros_like(masks)
        final_masks[games] = masks[games]
        _add(outcomes, ended, action_mask=final_masks, illegal=last.illegal & ended)
        finals = np.full(self.num_envs, None, object)
        for game, final in zip(games, batch.restart(games, observations), strict=True):
            finals[game] = final
        masks[games], self._waiting = batch.masks[games], games[:0]
        return _add({"final_info": outcomes, "_final_info": ended}, ended, final_obs=finals)

    def action_masks(self) -> Booleans:
        """The allowed actions, a row for each game."""
        return self._batch.masks.astype(bool)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Call a method of each game, or read an attribute of each, as `SyncVectorEnv` does.

        Args:
            name: `action_masks`, `action_of`, `move_of`, `position` or `render`; or `strict`,
                `observation_space`, `action_space`, `render_mode`, `metadata`, `spec`, or a name
                that `set_attr` has set.
            *arguments: Passed to the method.
            **keywords: Passed to the method.

        Raises:
            AttributeError: If the games have no such name.
        """
        found = [getattr(game, name) for game in self._games]
        return tuple(one(*arguments, **keywords) if callable(one) else one for one in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of each game. As in `SyncVectorEnv`, a method is called."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set `strict`, or an attribute of your own, in each game.

        Args:
            name: The attribute.
            values: A list or tuple of one value for each game, or one value for all.

        Raises:
            InputError: If the count is wrong, or `name` is another of the environment's arguments.
        """
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        for game, value in zip(self._games, self._one_each(each, "value"), strict=True):
            setattr(game, name, value)

    def render(self) -> Any:
        """A frame for each game."""
        return None if self.render_mode is None else self.call("render")


def make_vector(max_episode_steps: int | None = None, **arguments: Any) -> FortyThievesVectorEnv:
    """The entry point of `make_vec`. As in `make`, a limit of `None` is the registered one."""
    limit = DEFAULT_STEP_LIMIT if max_episode_steps is None else max_episode_steps
    return FortyThievesVectorEnv(max_episode_steps=limit, **arguments)
