"""PySolFC's shuffles, compiled. A deal number arrives as its low 32 bits and the rest.

The constants are those of the two generators: Microsoft's linear congruential one for small
numbers, and the Mersenne Twister MT19937 (Matsumoto and Nishimura, 1998) for the others.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import COPIES, FOUNDATION_COUNT, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.deals import FIRST_TWISTER_DEAL
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    DEPTH,
    HEIGHTS,
    RANKS,
    STATE_SIZE,
    STOCK_SIZE,
    TABLEAU,
    UNSEEN,
    WASTE_SIZE,
    State,
)

Words = NDArray[np.int64]

TWISTER_WORDS = 624
_TWIST_OFFSET = 397
_WORD = 0xFFFFFFFF


def _unseeded_twister() -> Words:
    words = [19650218]
    for index in range(1, TWISTER_WORDS):
        words.append((1812433253 * (words[-1] ^ words[-1] >> 30) + index) & _WORD)
    return np.array(words, np.int64)


_UNSEEDED = _unseeded_twister()


def split_number(number: int) -> tuple[int, int]:
    """A deal number as two parts that each fit in 64 bits."""
    return number & _WORD, number >> 32


@kernel
def _seed_twister(words: Words, low: int, high: int) -> None:
    """The Mersenne Twister's seeding by array, as CPython calls it for an integer."""
    key = (low, high & _WORD, high >> 32)
    key_words = 3 if key[2] else 2 if key[1] else 1
    last, part = int(_UNSEEDED[0]), 0
    for step in range(1, TWISTER_WORDS + 1):
        index = step if step < TWISTER_WORDS else 1
        old = int(_UNSEEDED[index] if step < TWISTER_WORDS else words[index])
        last = ((old ^ (last ^ last >> 30) * 1664525) + key[part] + part) & _WORD
        words[index] = last
        part = part + 1 if part + 1 < key_words else 0
    for step in range(2, TWISTER_WORDS + 1):
        index = step if step < TWISTER_WORDS else 1
        last = ((int(words[index]) ^ (last ^ last >> 30) * 1566083941) - index) & _WORD
        words[index] = last
    words[0] = 0x80000000


@inlined
def _twister_output(words: Words, index: int) -> int:
    """Output number `index`. The first 227 need only the seeded words, and a deal takes 206."""
    joined = int(words[index]) & 0x80000000 | int(words[index + 1]) & 0x7FFFFFFF
    value = int(words[index + _TWIST_OFFSET]) ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF
    value ^= value >> 11
    value ^= value << 7 & 0x9D2C5680
    value ^= value << 15 & 0xEFC60000
    return value ^ value >> 18


@kernel
def _shuffle(state: State, cards: int, low: int, high: int, words: Words) -> None:
    """Shuffle the whole pack, which lies backwards in the stock's slots."""
    congruential = high == 0 and low < FIRST_TWISTER_DEAL
    if not congruential:
        _seed_twister(words, low, high)
    seed = low
    for step in range(cards - 1):
        last = cards - 1 - step
        if congruential:
            seed = (seed * 214013 + 2531011) & _WORD
            other = (seed >> 16 & 0x7FFF) % (last + 1)
        else:
            upper, lower = _twister_output(words, 2 * step), _twister_output(words, 2 * step + 1)
            other = int((upper >> 5 << 26 | lower >> 6) / 2.0**53 * (last + 1))
        here, there = TABLEAU - 1 - last, TABLEAU - 1 - other
        state[here], state[there] = state[there], state[here]


@kernel
def deal_cards(state: State, low: int, high: int, words: Words) -> None:
    """Lay out a deal under the rules already in `state`, with no automatic move yet.

    `words` is working memory of `TWISTER_WORDS`.
    """
    ranks, columns, depth = int(state[RANKS]), int(state[COLUMNS]), int(state[DEPTH])
    cards = FOUNDATION_COUNT * ranks
    for offset in range(WASTE_SIZE, STATE_SIZE):
        state[offset] = 0
    for pack in range(FOUNDATION_COUNT):
        for rank in range(1, ranks + 1):
            card = SUIT_STEP * (pack % SUIT_COUNT) + rank
            state[TABLEAU - pack * ranks - rank] = card
            state[UNSEEN + card] = COPIES
    _shuffle(state, cards, low, high, words)
    for row in range(depth):
        for column in range(columns):
            slot = TABLEAU - cards + row * columns + column
            state[TABLEAU + column * COLUMN_SLOTS + row] = state[slot]
            state[UNSEEN + int(state[slot])] -= 1
            state[slot] = 0
            state[HEIGHTS + column] = row + 1
    state[STOCK_SIZE] = cards - columns * depth


def dealt(state: State, number: int) -> State:
    """Lay out a checked deal number in `state`, and return it."""
    deal_cards(state, *split_number(number), np.empty(TWISTER_WORDS, np.int64))
    return state
