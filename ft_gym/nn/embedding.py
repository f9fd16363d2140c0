"""The first layer of every built-in network: from the tokens of `features` to a vector a pile.

1. A token's vector is the sum of one row of the embedding table for each of its fields. Each class
   of token has rows of its own. All columns share their classes, and so do the four suits.
2. In some channels each token passes a ReLU by itself. The others are *linear*, so that a pile's
   tokens can interact. Unless a network says otherwise, blocks of `CHANNEL_BLOCK` take turns.
3. A pile's vector is the ReLU of the sum of its tokens.
4. The context is the columns' vectors, summed and scaled by `POOLING`, and then the other piles'.

`agents.networks.Trunk` is this layer in torch, and `search.evaluator` runs it for one position.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined
from ft_gym.mdp.features import (
    FIELDS,
    LEVELS,
    STOCK_TOKENS,
    SUIT_TOKENS,
    WASTE_TOKENS,
    waste_tokens,
)
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add_scaled, load, store, zeros
from ft_gym.rules.variants import Variant

CHANNEL_BLOCK = 32
"""Channels in a block. Weights depend on it, and a network's width is a multiple of it."""
assert CHANNEL_BLOCK % VECTOR_WIDTH == 0

POOLING = 0.25
"""The weight of each column in the context. It keeps their sum on the scale of one pile."""

Integers = NDArray[np.int64]

# The class of each token of a pile, from the top down. Deep tokens share a class.
_COLUMN_CLASSES = (0, 1, 2, 2, 2, 2, 2, 2)
_WASTE_CLASSES = (3, 4, 4, *[5] * 5, *[6] * (WASTE_TOKENS - 8))
_TABLE_CLASSES = (*[7] * SUIT_TOKENS, 8)
DEEP_WASTE_CLASS = 9
"""Only `features-2` has it, for the waste's further cards. An open stock's classes come last."""
WASTE_FAMILY = 1


def class_families(open_stock: bool, fields: int) -> list[int]:
    """The family of each class of token, with which it shares part of its rows in training."""
    deep = [WASTE_FAMILY] * (fields > FIELDS)
    return [0, 0, 0, *[WASTE_FAMILY] * 4, 2, 3, *deep, *[4, 4] * open_stock]


def table_rows(open_stock: bool, fields: int) -> int:
    """The rows of the embedding table: one for each class, field and level, in that order."""
    return len(class_families(open_stock, fields)) * fields * LEVELS


def token_classes(variant: Variant, open_stock: bool, fields: int) -> tuple[Integers, Integers]:
    """Each token's class, and its pile: the columns, the waste, the table, and an open stock."""
    deep = (DEEP_WASTE_CLASS,) * (waste_tokens(variant, fields) - WASTE_TOKENS)
    stock = len(class_families(False, fields))
    piles = [_COLUMN_CLASSES[: variant.depth]] * variant.columns
    piles += [_WASTE_CLASSES + deep, _TABLE_CLASSES]
    piles += [(stock, *[stock + 1] * (STOCK_TOKENS - 1))] * open_stock
    return np.concatenate(piles), np.repeat(np.arange(len(piles)), list(map(len, piles)))


def linear_channels(width: int, block: int = CHANNEL_BLOCK) -> NDArray[np.bool_]:
    """For each channel, whether it is linear."""
    return np.arange(width) // block % 2 == 1


def floors_of(linear: NDArray[np.generic]) -> Floats:
    """For each channel, the least that a token may have in it."""
    return np.where(linear, -np.inf, 0).astype(np.float32)


@inlined
def pool_columns(piles: Floats, columns: int, width: int, out: Floats) -> None:
    """Write the first `width` numbers of the context. `out` may be one of the columns' vectors."""
    for channel in range(0, width, VECTOR_WIDTH):
        pooled = zeros()
        for column in range(columns):
            pooled = add_scaled(pooled, load(piles, column * width + channel), np.float32(POOLING))
        store(out, channel, pooled)
