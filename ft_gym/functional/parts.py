"""Observations and rewards as functions of a batch, whether built in or a user's own."""

import abc
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import InputError, choose, quote
from ft_gym.functional.states import (
    States,
    arrays_of,
    as_states,
    require_known_stock,
    rules_of,
    sorted_stocks,
)
from ft_gym.importing import import_object, object_name
from ft_gym.mdp.observations import BUILT_IN_OBSERVATIONS, OBSERVATIONS, STOCKS, write_observations
from ft_gym.mdp.rewards import BUILT_IN_REWARDS, REWARDS, write_rewards
from ft_gym.rules.dealing import dealt
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import State, empty_state
from ft_gym.rules.variants import DEFAULT_VARIANT, Rules, Variant, make_rules, parse_variant

# A built-in's name, `module:attribute`, or the function itself.
Kind = str | Callable[..., ArrayLike]
Rewards = NDArray[np.float64]

_TRIAL_DEALS = TRAINING_DEALS[:3]


class _Part:
    """What an observation and a reward have in common."""

    built_in: bool

    def __init__(self, name: str, source: Kind, variant: Variant, open_stock: bool) -> None:
        self.name, self.variant, self.open_stock = name, variant, open_stock
        self._source = source

    def __repr__(self) -> str:
        return f"<{self.name} for {self.variant.name}>"

    def _rows_of(self, states: States | ArrayLike) -> State:
        states = as_states(states)
        if states.variant.shape != self.variant.shape:
            raise InputError(
                f"{self.name} was made for {self.variant.name}, "
                f"but the states are of {states.variant.name}."
            )
        if self.open_stock:
            require_known_stock(states)
        return arrays_of(states)[0]

    def _shown(self, rows: State) -> States:
        """What a user's function is given: a copy, with no history and no hidden order."""
        house = rules_of(rows[0])
        rules = Rules(self.variant, house.capacity, house.auto_home)
        shown = rows.copy() if self.open_stock else sorted_stocks(rows)
        return States.unchecked(rules, shown, stock_known=self.open_stock)

    def _trial_rows(self) -> State:
        rules = make_rules(self.variant)
        return np.stack([dealt(empty_state(rules), number) for number in _TRIAL_DEALS])


class ObservationFunction(_Part, abc.ABC):
    """An observation with its space, as `make_observation` returns it. Call it on a `States`.

    Attributes:
        name: A built-in's name with its version, or `module:attribute`.
        space: The `Box` of one position's observation.
        built_in: False for a user's function.
        variant: The variant that it was made for.
        open_stock: Whether it may show the order of the stock.
    """

    space: Box

    def __call__(self, states: States | ArrayLike) -> NDArray[Any]:
        """A fresh array of shape `[B, *space.shape]`, in the dtype of the space."""
        return self.unchecked(self._rows_of(states))

    @abc.abstractmethod
    def unchecked(self, rows: State) -> NDArray[Any]:
        """The same for trusted rows of state, such as `States.unchecked` takes."""


class RewardFunction(_Part, abc.ABC):
    """A reward, as `make_reward` returns it. Call it on the `States` before and after a step.

    Attributes:
        name: A built-in's name with its version, or `module:attribute`.
        built_in: False for a user's function.
        variant: The variant that it was made for.
        open_stock: Whether it may use the order of the stock.
    """

    def __call__(self, before: States | ArrayLike, after: States | ArrayLike) -> Rewards:
        """A fresh float64 array of shape `[B]`."""
        earlier, later = self._rows_of(before), self._rows_of(after)
        if len(earlier) != len(later):
            raise InputError(
                f"There are {len(earlier)} states before the step, but {len(later)} after it."
            )
        return self.unchecked(earlier, later)

    @abc.abstractmethod
    def unchecked(self, before: State, after: State) -> Rewards:
        """The same for trusted rows of state, such as `States.unchecked` takes."""


class _BuiltInObservation(ObservationFunction):
    built_in = True

    def __init__(self, name: str, variant: Variant, open_stock: bool) -> None:
        super().__init__(name, name, variant, open_stock)
        self.space = BUILT_IN_OBSERVATIONS[name].space(variant, open_stock)
        self._size = self.space.shape[0]

    def unchecked(self, rows: State) -> NDArray[np.uint8]:
        out = np.empty((len(rows), self._size), np.uint8)
        write_observations(rows, self.open_stock, BUILT_IN_OBSERVATIONS[self.name].new_notes(), out)
        return out


class _BuiltInReward(RewardFunction):
    built_in = True

    def __init__(self, name: str, variant: Variant, open_stock: bool) -> None:
        super().__init__(name, name, variant, open_stock)

    def unchecked(self, before: State, after: State) -> Rewards:
        rewards = np.empty(len(before))
        write_rewards(before, after, np.array(BUILT_IN_REWARDS[self.name]), rewards)
        return rewards


def _numbers(result: object, who: str) -> NDArray[Any]:
    """What a user's function returned, as an array of finite numbers."""
    try:
        array = np.asarray(result)
    except (
        ValueError,
        TypeError,
        RuntimeError,
    ):  # ragged, or a tensor out of NumPy's reach
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{who} must return an array of real numbers, not {quote(result)}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{who} returned {'NaN' if np.isnan(array).any() else 'infinity'}.")
    return array


def _require_shape(array: NDArray[Any], shape: tuple[int, ...], who: str) -> None:
    if array.shape != shape:
        raise InputError(
            f"{who} returned shape {array.shape} for {shape[0]} states; it must return {shape}."
        )


def _space_for(sample: NDArray[Any]) -> Box:
    """The widest space of a batch's shape and kind of number. Networks want floats as float32."""
    shape, kind = sample.shape[1:], sample.dtype.kind
    if kind == "f":
        return Box(-np.inf, np.inf, shape, np.float32)
    if kind == "b":
        return Box(0, 1, shape, np.uint8)
    limits = np.iinfo(sample.dtype)
    return Box(limits.min, limits.max, shape, sample.dtype.type)


class _OwnObservation(ObservationFunction):
    built_in = False

    def __init__(
        self, name: str, function: Callable[..., Any], variant: Variant, open_stock: bool
    ) -> None:
        super().__init__(name, function, variant, open_stock)
        self._function, self._who = function, f"The observation {name}"
        rows = self._trial_rows()
        sample = _numbers(function(self._shown(rows)), self._who)
        if sample.ndim < 2 or len(sample) != len(rows) or not sample.size:
            raise InputError(
                f"{self._who} returned shape {sample.shape} for {len(rows)} states; "
                f"it must return one or more values for each, as in ({len(rows)}, 10)."
            )
        declared = self._declared_space()
        self.space = _space_for(sample) if declared is None else declared
        self._fitted(sample, len(rows))

    def _declared_space(self) -> Box | None:
        function = self._function
        inner = function.func if isinstance(function, functools.partial) else None
        space = getattr(function, "space", getattr(inner, "space", None))
        if callable(space):
            space = space(self.variant)
        if space is not None and not isinstance(space, Box):
            raise InputError(f"{self._who} has a space that is no gymnasium Box: {quote(space)}.")
        return space

    def _fitted(self, array: NDArray[Any], count: int) -> NDArray[Any]:
        """A copy of a batch in the dtype of the space, if it belongs in that."""
        space = self.space
        _require_shape(array, (count, *space.shape), self._who)
        if np.issubdtype(space.dtype, np.floating):
            with np.errstate(over="ignore"):
                array = _numbers(array.astype(space.dtype), self._who)
        elif array.dtype.kind == "f":
            raise InputError(f"{self._who} returned {array.dtype}, but its space is {space.dtype}.")
        if (outside := (array < space.low) | (array > space.high)).any():
            raise InputError(
                f"{self._who} returned {array[outside][0]}, which is outside its space."
            )
        return np.array(array, space.dtype, order="C")

    def unchecked(self, rows: State) -> NDArray[Any]:
        if not len(rows):
            return np.empty((0, *self.space.shape), self.space.dtype)
        return self._fitted(_numbers(self._function(self._shown(rows)), self._who), len(rows))


class _OwnReward(RewardFunction):
    built_in = False

    def __init__(
        self, name: str, function: Callable[..., Any], variant: Variant, open_stock: bool
    ) -> None:
        super().__init__(name, function, variant, open_stock)
        self._function, self._who = function, f"The reward {name}"
        before, after = self._trial_rows(), self._trial_rows()
        for state in after:
            apply_move(state, DRAW)
        self.unchecked(before, after)

    def unchecked(self, before: State, after: State) -> Rewards:
        if not len(before):
            return np.empty(0)
        rewards = _numbers(self._function(self._shown(before), self._shown(after)), self._who)
        _require_shape(rewards, (len(before),), self._who)
        return rewards.astype(np.float64)


def _resolve(kind: object, what: str, names: dict[str, str]) -> tuple[str, Any]:
    """A part's name, and its function if it is a user's own."""
    if isinstance(kind, _Part) and isinstance(kind, _CLASSES[what]):
        return kind.name, None if kind.built_in else kind._source
    if isinstance(kind, str) and ":" in kind:
        name, function = kind.strip(), import_object(kind, what)
        if not callable(function):
            raise InputError(f"The {what} {name} must be a function, not {quote(function)}.")
        return name, function
    if callable(kind):
        return object_name(kind), kind
    return names[choose(what, kind, names)], None


_CLASSES = {"observation": ObservationFunction, "reward": RewardFunction}


def make_observation(
    kind: Kind, variant: str | Variant = DEFAULT_VARIANT, stock: str = "hidden"
) -> ObservationFunction:
    """Turn an observation's name or function into its space and its batched function.

    A function of your own takes a `States` of B positions and returns numbers of shape `[B, ...]`.
    It may have an attribute `space`: the `Box` of one observation, or a function from the `Variant`
    to that. Otherwise the space is the widest one of the shape and kind that it returns. It is
    called once here, on three deals, and its result is checked then and on every later call.

    Args:
        kind: `state`, `features`, a function, or a function's `module:attribute`.
        variant: The variant that it will observe.
        stock: `hidden`, or `open` to let it show the order of the stock.

    Raises:
        InputError: If the name is unknown, or the function returns a wrong shape, a wrong type,
            NaN, or a value outside its space. An error inside the function is left as it is.
    """
    shape, open_stock = parse_variant(variant), choose("stock", stock, STOCKS) == "open"
    name, function = _resolve(kind, "observation", OBSERVATIONS)
    if function is None:
        return _BuiltInObservation(name, shape, open_stock)
    return _OwnObservation(name, function, shape, open_stock)


def make_reward(
    kind: Kind, variant: str | Variant = DEFAULT_VARIANT, stock: str = "hidden"
) -> RewardFunction:
    """Turn a reward's name or function into its batched function.

    A function of your own takes the `States` before and after a step, and returns numbers of shape
    `[B]`. It is called once here, on a draw in three deals, and its result is checked then and on
    every later call.

    Args:
        kind: `cards`, `win`, `shaped`, a function, or a function's `module:attribute`.
        variant: The variant that it will be paid in.
        stock: `hidden`, or `open` to let it use the order of the stock.

    Raises:
        InputError: If the name is unknown, or the function returns a wrong shape, a wrong type or
            NaN. An error inside the function is left as it is.
    """
    shape, open_stock = parse_variant(variant), choose("stock", stock, STOCKS) == "open"
    name, function = _resolve(kind, "reward", REWARDS)
    if function is None:
        return _BuiltInReward(name, shape, open_stock)
    return _OwnReward(name, function, shape, open_stock)


_remembered = functools.lru_cache(maxsize=64)(lambda make, *arguments: make(*arguments))


def reused(make: Callable[..., Any], kind: Kind, variant: Variant, stock: str) -> Any:
    """`make(kind, variant, stock)`, made only once for callers that name a part on every call."""
    if kind.__hash__ is None or not isinstance(stock, str):
        return make(kind, variant, stock)
    return _remembered(make, kind, variant, stock)
