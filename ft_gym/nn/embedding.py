"""The first layer of every built-in network: from the tokens of `features` to a vector a pile.

1. A token's vector is the sum of one row of the embedding table for each of its fields. Each class
   of token has rows of its own. All columns share their classes, and so do the four suits.
2. The channels come in blocks of `CHANNEL_BLOCK`. In the first block, the third and so on, each
   token passes a ReLU by itself. In the other blocks it does not, so a pile's tokens can interact.
3. A pile's vector is the ReLU of the sum of its tokens.
4. The context is the columns' vectors, summed and scaled by `POOLING`, and then the other piles'.

`agents.networks.Trunk` is the same layer in torch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import (
    FIELDS,
    LEVELS,
    STOCK_TOKENS,
    SUIT_TOKENS,
    WASTE_TOKENS,
    Codes,
)
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, add_scaled, aligned, load, relu, store, zeros
from ft_gym.rules.variants import Variant

CHANNEL_BLOCK = 32
"""Channels in a block. Weights depend on it, and a network's width is a multiple of it."""
assert CHANNEL_BLOCK % VECTOR_WIDTH == 0  # so the kernels treat all of a vector alike

POOLING = 0.25
"""The weight of each column in the context. It keeps their sum on the scale of one pile."""

Layout = NDArray[np.int64]
"""A row for each pile: its first token, how many tokens it has, and then the class of each."""
FIRST_TOKEN, TOKEN_COUNT, TOKEN_CLASSES = range(3)

# The class of each token of a pile, from the top down. Deep tokens share a class.
_COLUMN_CLASSES = (0, 1, 2, 2, 2, 2, 2, 2)
_WASTE_CLASSES = (3, 4, 4, *[5] * 5, *[6] * (WASTE_TOKENS - 8))
_TABLE_CLASSES = (*[7] * SUIT_TOKENS, 8)
_STOCK_CLASSES = (9, *[10] * (STOCK_TOKENS - 1))
CLASS_FAMILIES = (0, 0, 0, 1, 1, 1, 1, 2, 3, 4, 4)
"""The family of each class. A family's classes share part of their rows in training."""
CLASS_ROWS = FIELDS * LEVELS
"""The rows of the embedding table that each class has."""

_CACHE_BITS = 11
_WORD = 8  # bytes
_ODD_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


def class_count(open_stock: bool) -> int:
    """How many classes of token there are."""
    return 1 + max(_STOCK_CLASSES if open_stock else _TABLE_CLASSES)


def pile_layout(variant: Variant, open_stock: bool) -> Layout:
    """The `Layout` of the columns, the waste, the table as a whole, and an open stock."""
    piles = [_COLUMN_CLASSES[: variant.depth]] * variant.columns + [_WASTE_CLASSES, _TABLE_CLASSES]
    piles += [_STOCK_CLASSES] * open_stock
    layout, first = np.zeros((len(piles), TOKEN_CLASSES + WASTE_TOKENS), np.int64), 0
    for row, classes in zip(layout, piles, strict=True):
        row[: TOKEN_CLASSES + len(classes)] = first, len(classes), *classes
        first += len(classes)
    return layout


@inlined
def rectifies_tokens(channel: int) -> bool:
    """Whether each token passes a ReLU in this channel before its pile is summed."""
    return channel // CHANNEL_BLOCK % 2 == 0


@inlined
def table_row(codes: Codes, token: int, token_class: int, field: int) -> int:
    """The row of the embedding table that one field of a token picks."""
    code = codes[np.uint64(token * FIELDS + field)]
    return token_class * CLASS_ROWS + field * LEVELS + np.int64(code)  # type: ignore[return-value]


@inlined
def token_vector(
    codes: Codes, token: int, token_class: int, table: Floats, width: int, channel: int
) -> Floats:
    """`VECTOR_WIDTH` channels of a token's vector, from `channel` on: steps 1 and 2 above."""
    total = load(table, table_row(codes, token, token_class, 0) * width + channel)
    for field in range(1, FIELDS):
        row = table_row(codes, token, token_class, field)
        total = add(total, load(table, row * width + channel))
    return relu(total) if rectifies_tokens(channel) else total


@inlined
def pool_columns(piles: Floats, columns: int, width: int, out: Floats) -> None:
    """Write the first `width` numbers of the context. `out` may be one of the columns' vectors."""
    for channel in range(0, width, VECTOR_WIDTH):
        pooled = zeros()
        for column in range(columns):
            pooled = add_scaled(pooled, load(piles, column * width + channel), np.float32(POOLING))
        store(out, channel, pooled)


class TokenCache(NamedTuple):
    """The vectors of recent tokens, for one embedding table and one thread.

    The positions of a search share most of their tokens, and one cached row spares a dozen reads.

    Attributes:
        keys: Each slot's codes and class, as two words. A free slot has zeros, as no token does.
        vectors: Each slot's vector.
    """

    keys: NDArray[np.uint64]
    vectors: Floats


def new_token_cache(width: int) -> TokenCache:
    """An empty cache for a network of this width."""
    slots = 1 << _CACHE_BITS
    return TokenCache(np.zeros((slots, 2), np.uint64), aligned(np.zeros(slots * width, np.float32)))


@inlined
def _word(codes: Codes, start: int, count: int) -> np.uint64:
    """`count` bytes as one number. LLVM turns the loop into a single read."""
    word, first = np.uint64(0), np.uint64(start)
    for index in range(count):
        word |= np.uint64(codes[first + np.uint64(index)]) << np.uint64(8 * index)
    return word


@inlined
def _cache_slot(
    codes: Codes, token: int, token_class: int, table: Floats, width: int, cache: TokenCache
) -> int:
    """The slot that holds a token's vector, which is computed first if it is not there."""
    low = _word(codes, token * FIELDS, _WORD)
    high = _word(codes, token * FIELDS + _WORD, FIELDS - _WORD) << np.uint64(8)
    high |= np.uint64(token_class)
    mixed = low * _ODD_MULTIPLIERS[0] + high * _ODD_MULTIPLIERS[1]
    slot = np.int64(mixed >> np.uint64(64 - _CACHE_BITS))
    if (cache.keys[slot, 0] ^ low) | (cache.keys[slot, 1] ^ high):
        cache.keys[slot, 0], cache.keys[slot, 1] = low, high
        for channel in range(0, width, VECTOR_WIDTH):
            vector = token_vector(codes, token, token_class, table, width, channel)
            store(cache.vectors, slot * width + channel, vector)
    return slot  # type: ignore[return-value]


@kernel
def embed_piles(
    codes: Codes, layout: Layout, table: Floats, width: int, cache: TokenCache, out: Floats
) -> None:
    """Write the vector of each pile of one position.

    Args:
        codes: The position's `features`. They are not checked, and must be below `LEVELS`.
        layout: The result of `pile_layout`.
        table: The embedding table, flat: `CLASS_ROWS` rows of `width` for each class.
        width: The channels of a vector.
        cache: The cache that belongs to this table.
        out: Room for `len(layout) * width` numbers.
    """
    for number in range(len(layout)):
        pile, start = layout[number], number * width
        for at in range(start, start + width, VECTOR_WIDTH):
            store(out, at, zeros())
        for index in range(pile[TOKEN_COUNT]):
            token = pile[FIRST_TOKEN] + index
            if not codes[np.uint64(token * FIELDS)]:
                break
            slot = _cache_slot(codes, token, pile[TOKEN_CLASSES + index], table, width, cache)
            for channel in range(0, width, VECTOR_WIDTH):
                vector = load(cache.vectors, slot * width + channel)
                store(out, start + channel, add(load(out, start + channel), vector))
        for at in range(start, start + width, VECTOR_WIDTH):
            store(out, at, relu(load(out, at)))
