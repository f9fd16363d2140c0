"""64-bit hashes of positions, none of which depends on the order of the stock."""

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.moves import count_of, source_of, target_of
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    STATE_SIZE,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    TALON_SLOTS,
    WASTE_SIZE,
    State,
    card_at,
    height,
)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# PCG64's raw stream is the one thing that NumPy promises never to change.
_KEYS = np.random.PCG64(40).random_raw((COLUMN_SLOTS + TALON_SLOTS, CARD_CODES))


@inlined
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser. Zero stays zero."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def random_bits(stream: np.uint64, index: int) -> np.uint64:
    """The `index`th value of a random stream. Python's seeds do not reach compiled code."""
    return mix(stream + _GOLDEN * np.uint64(index + 1))


@inlined
def _cards_key(state: State, column: int, start: int, stop: int, shift: int) -> np.uint64:
    """The key of a column's cards from `start` to `stop`, were they `shift` slots higher."""
    key = np.uint64(0)
    for index in range(start, stop):
        key ^= _KEYS[index + shift, card_at(state, column, index)]
    return key


@kernel
def position_hash(state: State) -> np.uint64:
    """Equal for positions of one deal that differ only in the order of their columns.

    The foundations hold whatever is nowhere else, so they need no part in it.
    """
    key = np.uint64(state[STOCK_SIZE])
    for index in range(state[WASTE_SIZE]):
        key ^= _KEYS[COLUMN_SLOTS + index, state[TALON + index]]
    total = mix(key ^ _GOLDEN)
    for column in range(state[COLUMNS]):
        total += mix(_cards_key(state, column, 0, height(state, column), 0))
    return total


@kernel
def hash_after(state: State, current: np.uint64, move: int) -> np.uint64:
    """The hash after a column-to-column move, given the `current` one, without making it."""
    source, target = source_of(move), target_of(move)
    size, base = height(state, source), height(state, target)
    cut = size - count_of(move)
    left = _cards_key(state, source, 0, cut, 0)
    under = _cards_key(state, target, 0, base, 0)
    before = mix(left ^ _cards_key(state, source, cut, size, 0)) + mix(under)
    after = mix(left) + mix(under ^ _cards_key(state, source, cut, size, base - cut))
    return current - before + after


@kernel
def visible_hash(state: State) -> np.uint64:
    """A hash of all that a player sees: the rules, and every pile but the stock in its place."""
    stock_start = TABLEAU - int(state[STOCK_SIZE])
    total = np.uint64(0)
    for offset in range(STATE_SIZE):
        if state[offset] and not stock_start <= offset < TABLEAU:
            total += random_bits(np.uint64(state[offset]), offset)
    return total
