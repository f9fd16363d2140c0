"""`States`: a batch of positions that cannot be changed, with a named array for each pile."""

import functools
import operator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ft_gym._errors import InputError, quote
from ft_gym.functional.kernels import Integers, hide_all
from ft_gym.functional.validity import COUNTS_SIZE, FAULTS, VALID, first_fault
from ft_gym.mdp.masks import TRAIL_SIZE, Trail
from ft_gym.rules.cards import CARD_CODES, COPIES, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.positions import write_position
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    FOUNDATIONS,
    HEIGHTS,
    HOME_COUNT,
    STATE_SIZE,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    UNSEEN,
    WASTE_SIZE,
    State,
)
from ft_gym.rules.variants import AUTO_HOMES, BUILDS, CAPACITIES, VARIANTS, Rules, Variant

Booleans = NDArray[np.bool_]

# A row of `np.asarray(states)` is the state, the bytes of its trail, and its `stock_known`.
_STOCK_KNOWN = STATE_SIZE + TRAIL_SIZE * np.dtype(np.uint64).itemsize
ROW_SIZE = _STOCK_KNOWN + 1


def rank(cards: ArrayLike) -> Integers:
    """The rank of each card code, from 1 for an Ace to 13 for a King; 0 where there is no card."""
    return np.asarray(cards, np.int64) % SUIT_STEP


def suit(cards: ArrayLike) -> Integers:
    """The suit of each card code: 0 to 3 for clubs, spades, hearts, diamonds; -1 for no card."""
    return (np.asarray(cards, np.int64) - 1) // SUIT_STEP


@functools.cache
def _read_rules(header: tuple[int, ...]) -> Rules:
    ranks, columns, depth, *codes = header
    tables = (BUILDS, CAPACITIES, AUTO_HOMES)
    if not all(0 <= code < len(table) for code, table in zip(codes, tables, strict=True)):
        raise InputError("It has unknown house rules.")
    build, capacity, auto_home = (table[code] for code, table in zip(codes, tables, strict=True))
    # A state does not store its variant's default capacity, so a named variant is preferred.
    named = {variant: variant for variant in VARIANTS.values()}
    exact, plain = (
        Variant(ranks, columns, depth, build, capacity),
        Variant(ranks, columns, depth, build),
    )
    return Rules(named.get(exact) or named.get(plain, plain), capacity, auto_home)


def rules_of(state: State) -> Rules:
    """The rules that a state carries.

    Raises:
        InputError: If they are those of no game.
    """
    return _read_rules(tuple(state[:WASTE_SIZE].tolist()))


class States:
    """A batch of B positions under one set of rules. Nothing changes it once it is made.

    Get one from `deal`, `from_positions` or `Game.to_states`. Indexing takes whatever a NumPy
    vector does, and always gives a `States`: `states[3]` is a batch of one.

    Every array is fresh, has the batch on its first axis, and is int64 unless it is boolean. Below,
    C is the number of columns and R of ranks. A card is `16 * suit + rank` and no card is 0; `rank`
    and `suit` take codes apart.

    Args:
        array: What `np.asarray` made of a `States`, or rows taken from such arrays: int8, with a
            row for each position. That suits a search tree or a replay buffer. It is no file
            format, and its layout may change from one release to the next.

    Attributes:
        rules: The `variant`, `capacity` and `auto_home` of all the positions.

    Raises:
        InputError: If a row of `array` is not a position that the cards could be in.
    """

    __slots__ = ("_known", "_rows", "_trails", "rules")

    def __init__(self, array: ArrayLike) -> None:
        if not isinstance(array, np.ndarray | States):
            raise InputError(f"States are a States or the array of one, not {quote(array)}.")
        packed = np.asarray(array)
        if packed.dtype != np.int8 or packed.shape[1:] != (ROW_SIZE,) or not len(packed):
            raise InputError(
                f"An array of states is int8, with one or more rows of {ROW_SIZE} values, "
                f"not {packed.dtype} of shape {packed.shape}."
            )
        # Copied before the check, so that the caller cannot change what has been checked.
        self._rows: State = np.array(packed[:, :STATE_SIZE], order="C")
        self._trails: Trail = np.array(packed[:, STATE_SIZE:_STOCK_KNOWN], order="C").view(
            np.uint64
        )
        self._known: Booleans = packed[:, _STOCK_KNOWN] != 0
        try:
            self.rules: Rules = rules_of(self._rows[0])
        except InputError as error:
            raise InputError(f"State 0 is not a real position. {error}") from None
        game, fault = first_fault(self._rows, self._trails, np.zeros(COUNTS_SIZE, np.int8))
        if fault != VALID:
            raise InputError(f"State {game} is not a real position: {FAULTS[fault]}.")

    @classmethod
    def unchecked(
        cls,
        rules: Rules,
        rows: State,
        trails: Trail | None = None,
        stock_known: bool | Booleans = True,
    ) -> Self:
        """Wrap arrays that this package's kernels made, with no check and no copy.

        This is for code that works on the layout of `ft_gym.rules.state`, which may change. A wrong
        array can crash the process.

        Args:
            rules: The rules that the rows carry.
            rows: A C-contiguous state for each position.
            trails: The recent history that the `useful` mask needs; by default there is none.
            stock_known: Whether the order of each stock may be used. If not, it must be sorted.
        """
        states = cls.__new__(cls)
        states.rules, states._rows = rules, rows
        states._trails = np.zeros((len(rows), TRAIL_SIZE), np.uint64) if trails is None else trails
        states._known = np.full(len(rows), stock_known, bool)
        return states

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Self:
        games = np.arange(len(self))[index].reshape(-1)
        return self.unchecked(
            self.rules, self._rows[games], self._trails[games], self._known[games]
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("The array of a States is always a copy.")
        parts = (self._rows, self._trails.view(np.int8), self._known.view(np.int8)[:, None])
        return np.concatenate(parts, axis=1).astype(dtype or np.int8, copy=False)

    def __repr__(self) -> str:
        return f"<States: {len(self)} of {self.variant.name}>"

    def position(self, index: int = 0) -> dict[str, Any]:
        """One position as a JSON object. It has `stock` only if the order of that is known."""
        game = operator.index(index)
        return write_position(self.rules, self._rows[game], bool(self._known[game]))

    def _values(self, start: int, count: int) -> Integers:
        return self._rows[:, start : start + count].astype(np.int64)

    def _value(self, offset: int) -> Integers:
        return self._rows[:, offset].astype(np.int64)

    def _last_cards(self, starts: ArrayLike, sizes: Integers) -> Integers:
        """The top cards, `[B, piles]`, of the piles that begin at `starts` and have `sizes`."""
        slots = np.asarray(starts) + np.maximum(sizes - 1, 0)
        return np.take_along_axis(self._rows, slots, axis=1).astype(np.int64) * (sizes > 0)

    @property
    def variant(self) -> Variant:
        """The shape of the game, with its `ranks`, `columns`, `depth`, `tallest` and `cards`."""
        return self.rules.variant

    @property
    def columns(self) -> Integers:
        """`[B, C, variant.tallest]`: each column's cards, deepest first, and then zeros."""
        count = self.variant.columns
        slots = self._rows[:, TABLEAU : TABLEAU + count * COLUMN_SLOTS]
        piles = slots.reshape(len(self), count, COLUMN_SLOTS)
        return piles[:, :, : self.variant.tallest].astype(np.int64)

    @property
    def heights(self) -> Integers:
        """`[B, C]`: how many cards each column holds."""
        return self._values(HEIGHTS, self.variant.columns)

    @property
    def tops(self) -> Integers:
        """`[B, C]`: each column's top card."""
        starts = TABLEAU + COLUMN_SLOTS * np.arange(self.variant.columns)
        return self._last_cards(starts, self.heights)

    @property
    def empty_columns(self) -> Integers:
        """`[B]`: how many columns are empty."""
        return (self.heights == 0).sum(axis=1, dtype=np.int64)

    @property
    def waste(self) -> Integers:
        """`[B, variant.cards]`: the waste, deepest card first, and then zeros."""
        cards = self.variant.cards
        return self._values(TALON, cards) * (np.arange(cards) < self.waste_size[:, None])

    @property
    def waste_size(self) -> Integers:
        """`[B]`: how many cards the waste holds."""
        return self._value(WASTE_SIZE)

    @property
    def waste_top(self) -> Integers:
        """`[B]`: the waste's top card."""
        return self._last_cards(TALON, self.waste_size[:, None])[:, 0]

    @property
    def stock(self) -> Integers:
        """`[B, variant.cards]`: the stock, next card first, and then zeros.

        Raises:
            InputError: If its order is hidden, as it is from an environment's observation and
                reward functions unless the environment has `stock="open"`.
        """
        require_known_stock(self)
        draws, sizes = np.arange(self.variant.cards), self.stock_size[:, None]
        slots = np.minimum(TABLEAU - sizes + draws, TABLEAU - 1)
        return np.take_along_axis(self._rows, slots, axis=1).astype(np.int64) * (draws < sizes)

    @property
    def stock_size(self) -> Integers:
        """`[B]`: how many cards are left to draw."""
        return self._value(STOCK_SIZE)

    @property
    def stock_known(self) -> Booleans:
        """`[B]`: whether the stock has an order. If not, `resample` gives it one."""
        return self._known.copy()

    @property
    def unseen(self) -> Integers:
        """`[B, 4, R]`: by suit and from the Ace up, the copies of each card still in the stock."""
        counts = self._values(UNSEEN, CARD_CODES).reshape(len(self), SUIT_COUNT, SUIT_STEP)
        return np.ascontiguousarray(counts[:, :, 1 : 1 + self.variant.ranks])

    @property
    def foundations(self) -> Integers:
        """`[B, 4, 2]`: by suit, the rank on the higher foundation and on the lower; 0 if empty."""
        ranks = self._values(FOUNDATIONS, SUIT_COUNT * COPIES)
        return ranks.reshape(len(self), SUIT_COUNT, COPIES)

    @property
    def home(self) -> Integers:
        """`[B]`: how many cards are on the foundations."""
        return self._value(HOME_COUNT)

    @property
    def won(self) -> Booleans:
        """`[B]`: whether every card is home."""
        return self.home == self.variant.cards


def as_states(states: States | ArrayLike) -> States:
    """A `States` as it is, or an array of states once it has been checked."""
    return states if isinstance(states, States) else States(states)


def arrays_of(states: States) -> tuple[State, Trail, Booleans]:
    """The states, trails and `stock_known` inside a `States`, which must not be written to."""
    return states._rows, states._trails, states._known


def require_known_stock(states: States) -> None:
    """Raise `InputError` unless every stock has an order."""
    if not states._known.all():
        raise InputError(
            "The stock's order is hidden. `unseen` counts its cards, `resample` gives them an "
            "order, and an environment with stock='open' shows the true one."
        )


def sorted_stocks(rows: State) -> State:
    """A copy of some states that keeps nothing of the order of their stocks."""
    rows = rows.copy()
    hide_all(rows)
    return rows
