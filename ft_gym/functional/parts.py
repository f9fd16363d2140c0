"""Observations and rewards as functions of a batch, whether built in or a user's own."""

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
from ft_gym.mdp import observations
from ft_gym.mdp.places import new_notes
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


def _space_for(sample: NDArray[Any]) -> Box:
    """The widest space of a batch's shape and kind of number. Networks want floats as float32."""
    shape, kind = sample.shape[1:], sample.dtype.kind
    if kind == "f":
        return Box(-np.inf, np.inf, shape, np.float32)
    if kind == "b":
        return Box(0, 1, shape, np.uint8)
    limits = np.iinfo(sample.dtype)
    return Box(limits.min, limits.max, shape, sample.dtype.type)


class _Part:
    """What an observation and a reward have in common."""

    _WHAT: str
    _BUILT_INS: dict[str, str]

    def __init__(self, kind: Kind, variant: str | Variant, stock: str) -> None:
        self.variant = parse_variant(variant)
        self.open_stock = choose("stock", stock, observations.STOCKS) == "open"
        self.name, self._function = self._resolve(kind)
        self.built_in = self._function is None

    def __repr__(self) -> str:
        return f"<{self.name} for {self.variant.name}>"

    def _resolve(self, kind: object) -> tuple[str, Any]:
        """A part's name, and its function if it is a user's own."""
        if isinstance(kind, type(self)):
            return kind.name, kind._function
        if isinstance(kind, str) and ":" in kind:
            name, found = kind.strip(), import_object(kind, self._WHAT)
            if not callable(found):
                raise InputError(f"The {self._WHAT} {name} must be a function, not {quote(found)}.")
            return name, found
        if callable(kind):
            return object_name(kind), kind
        return self._BUILT_INS[choose(self._WHAT, kind, self._BUILT_INS)], None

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

    def _numbers(self, result: object) -> NDArray[Any]:
        """What a user's function returned, as an array of finite numbers."""
        try:
            array = np.asarray(result)
        except (ValueError, TypeError, RuntimeError):  # ragged, or a tensor out of NumPy's reach
            array = np.asarray(None)
        if array.dtype.kind not in "biuf":
            raise self._fault(f"must return an array of real numbers, not {quote(result)}")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise self._fault(f"returned {'NaN' if np.isnan(array).any() else 'infinity'}")
        return array

    def _require_shape(self, array: NDArray[Any], shape: tuple[int, ...]) -> None:
        if array.shape != shape:
            raise self._fault(
                f"returned shape {array.shape} for {shape[0]} states; it must return {shape}"
            )

    def _fault(self, text: str) -> InputError:
        return InputError(f"The {self._WHAT} {self.name} {text}.")


class ObservationFunction(_Part):
    """An observation with its space. Call it on a `States`.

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

    Attributes:
        name: A built-in's name with its version, or `module:attribute`.
        space: The `Box` of one position's observation.
        built_in: False for a user's function.
        open_stock: Whether it may show the order of the stock.
    """

    _WHAT, _BUILT_INS = "observation", observations.OBSERVATIONS

    def __init__(
        self, kind: Kind, variant: str | Variant = DEFAULT_VARIANT, stock: str = "hidden"
    ) -> None:
        super().__init__(kind, variant, stock)
        if self.built_in:
            self.space = observations.built_in_space(self.name, self.variant, self.open_stock)
            self._size, self._fields = self.space.shape[0], observations.TOKEN_FIELDS[self.name]
            return
        rows = self._trial_rows()
        sample = self._numbers(self._function(self._shown(rows)))
        if sample.ndim < 2 or len(sample) != len(rows) or not sample.size:
            raise self._fault(
                f"returned shape {sample.shape} for {len(rows)} states; "
                f"it must return one or more values for each, as in ({len(rows)}, 10)"
            )
        self.space = self._declared_space() or _space_for(sample)
        self._fitted(sample, len(rows))

    def __call__(self, states: States | ArrayLike) -> NDArray[Any]:
        """A fresh array of shape `[B, *space.shape]`, in the dtype of the space."""
        return self.unchecked(self._rows_of(states))

    def unchecked(self, rows: State) -> NDArray[Any]:
        """The same for trusted rows of state, such as `States.unchecked` takes."""
        if self.built_in:
            notes = new_notes(self._fields) if self._fields else None
            out = np.empty((len(rows), self._size), np.uint8)
            observations.write_observations(rows, self.open_stock, notes, out)
            return out
        if not len(rows):
            return np.empty((0, *self.space.shape), self.space.dtype)
        return self._fitted(self._numbers(self._function(self._shown(rows))), len(rows))

    def _declared_space(self) -> Box | None:
        function = self._function
        inner = function.func if isinstance(function, functools.partial) else None
        space = getattr(function, "space", getattr(inner, "space", None))
        if callable(space):
            space = space(self.variant)
        if space is not None and not isinstance(space, Box):
            raise self._fault(f"has a space that is no gymnasium Box: {quote(space)}")
        return space

    def _fitted(self, array: NDArray[Any], count: int) -> NDArray[Any]:
        """A copy of a batch in the dtype of the space, if it belongs in that."""
        space = self.space
        self._require_shape(array, (count, *space.shape))
        if np.issubdtype(space.dtype, np.floating):
            with np.errstate(over="ignore"):
                array = self._numbers(array.astype(space.dtype))
        elif array.dtype.kind == "f":
            raise self._fault(f"returned {array.dtype}, but its space is {space.dtype}")
        if (outside := (array < space.low) | (array > space.high)).any():
            raise self._fault(f"returned {array[outside][0]}, which is outside its space")
        return np.array(array, space.dtype, order="C")


class RewardFunction(_Part):
    """A reward. Call it on the `States` before and after a step.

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

    Attributes:
        name: A built-in's name with its version, or `module:attribute`.
        built_in: False for a user's function.
        open_stock: Whether it may use the order of the stock.
    """

    _WHAT, _BUILT_INS = "reward", REWARDS

    def __init__(
        self, kind: Kind, variant: str | Variant = DEFAULT_VARIANT, stock: str = "hidden"
    ) -> None:
        super().__init__(kind, variant, stock)
        if not self.built_in:
            before, after = self._trial_rows(), self._trial_rows()
            for state in after:
                apply_move(state, DRAW)
            self.unchecked(before, after)

    def __call__(self, before: States | ArrayLike, after: States | ArrayLike) -> Rewards:
        """A fresh float64 array of shape `[B]`."""
        earlier, later = self._rows_of(before), self._rows_of(after)
        if len(earlier) != len(later):
            raise InputError(
                f"There are {len(earlier)} states before the step, but {len(later)} after it."
            )
        return self.unchecked(earlier, later)

    def unchecked(self, before: State, after: State) -> Rewards:
        """The same for trusted rows of state, such as `States.unchecked` takes."""
        if self.built_in:
            rewards = np.empty(len(before))
            write_rewards(before, after, np.array(BUILT_IN_REWARDS[self.name]), rewards)
            return rewards
        if not len(before):
            return np.empty(0)
        paid = self._numbers(self._function(self._shown(before), self._shown(after)))
        self._require_shape(paid, (len(before),))
        return paid.astype(np.float64)


make_observation, make_reward = ObservationFunction, RewardFunction
_remembered = functools.lru_cache(maxsize=64)(lambda make, *arguments: make(*arguments))


def reused(make: Callable[..., Any], kind: Kind, variant: Variant, stock: str) -> Any:
    """`make(kind, variant, stock)`, made only once for callers that name a part on every call."""
    if kind.__hash__ is None or not isinstance(stock, str):
        return make(kind, variant, stock)
    return _remembered(make, kind, variant, stock)
