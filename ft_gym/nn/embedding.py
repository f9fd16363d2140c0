"""The first layer of every network here: from the tokens of `features` to a vector for each pile.

A token is the sum of one table row for each field, from the table of its class. Blocks of
`VECTOR_WIDTH` alternate: in one, tokens pass a ReLU and are then summed over the pile; in the next,
they are summed first, so that the runs of a pile interact. Columns share tables, and so do suits.
"""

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
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, gate, load, store, zeros
from ft_gym.rules.variants import Variant

# A row for each pile (the columns, the waste, the table, an open stock): its first token, how many
# it has, and then the class of each.
Layout = NDArray[np.int64]
FIRST_TOKEN, TOKEN_COUNT, TOKEN_CLASSES = range(3)

_COLUMN_CLASSES = (0, 1, 2, 2, 2, 2, 2, 2)
_WASTE_CLASSES = (3, 4, 4, *[5] * 5, *[6] * (WASTE_TOKENS - 8))
_TABLE_CLASSES = (*[7] * SUIT_TOKENS, 8)
_STOCK_CLASSES = (9, *[10] * (STOCK_TOKENS - 1))
# Classes of one family describe like things, and share part of their table in training.
CLASS_FAMILIES = (0, 0, 0, 1, 1, 1, 1, 2, 3, 4, 4)
CLASS_ROWS = FIELDS * LEVELS


def class_count(open_stock: bool) -> int:
    return 1 + max(_STOCK_CLASSES if open_stock else _TABLE_CLASSES)


def pile_layout(variant: Variant, open_stock: bool) -> Layout:
    piles = [_COLUMN_CLASSES[: variant.depth]] * variant.columns + [_WASTE_CLASSES, _TABLE_CLASSES]
    piles += [_STOCK_CLASSES] * open_stock
    layout, first = np.zeros((len(piles), TOKEN_CLASSES + WASTE_TOKENS), np.int64), 0
    for row, classes in zip(layout, piles, strict=True):
        row[: TOKEN_CLASSES + len(classes)] = first, len(classes), *classes
        first += len(classes)
    return layout


@inlined
def tokens_present(codes: Codes, pile: Layout) -> int:
    count = 0
    while count < pile[TOKEN_COUNT] and codes[(pile[FIRST_TOKEN] + count) * FIELDS]:
        count += 1
    return count


@inlined
def table_row(codes: Codes, pile: Layout, token: int, field: int) -> int:
    code = codes[np.uint64((pile[FIRST_TOKEN] + token) * FIELDS + field)]
    return pile[TOKEN_CLASSES + token] * CLASS_ROWS + field * LEVELS + np.int64(code)


@inlined
def token_sum(codes: Codes, pile: Layout, token: int, block: Floats, width: int) -> Floats:
    total = zeros()
    for field in range(FIELDS):
        total = add(total, load(block, table_row(codes, pile, token, field) * width))
    return total


@kernel
def embed_piles(codes: Codes, layout: Layout, table: Floats, width: int, out: Floats) -> None:
    """Write `width` numbers for each pile. Codes must be below `LEVELS`."""
    for number in range(len(layout)):
        pile = layout[number]
        tokens = tokens_present(codes, pile)
        for lane in range(0, width, VECTOR_WIDTH):
            total = zeros()
            for token in range(tokens):
                value = token_sum(codes, pile, token, table[lane:], width)
                total = add(total, value if lane & VECTOR_WIDTH else gate(value, value))
            store(out, number * width + lane, gate(total, total))
