"""Rates a table by a small network, whose inputs look through the whole stock and the waste.

What blocks a game is that the cards on the table need more runs than there are columns. So most
inputs suppose that some more cards were out of the stock, the waste or the columns, and count how
many of them all could be home and how many runs the rest would need.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add,
    add_scaled,
    aligned,
    aligned_empty,
    load,
    relu,
    store,
    zeros,
)
from ft_gym.rules.cards import NO_CARD
from ft_gym.solver.card_sets import (
    ACES,
    NO_CARDS,
    Cards,
    could_be_home,
    count_bits,
    joined,
    with_card,
    without,
)
from ft_gym.solver.macros.tables import Deal, Table, run_length, runs_needed

WEIGHTS = Path(__file__).with_name("value.safetensors")
"""Fitted by `scripts/fit_macro_value.py`, to tell the tables that led to wins on training deals."""
INPUTS, HIDDEN = 64, VECTOR_WIDTH
GOING_ON, DRAWING = range(2)
"""The outputs: how good a table is to play on from, and how good it is to draw in."""
STEPS = 1 << 12
"""The units of a value in one unit of log odds."""

_LOW_RANKS, _HIGH_RANKS = 0b1111 * ACES, 0b1111 * ACES << 9


class Network(NamedTuple):
    """The weights, and working memory for one thread."""

    hidden_weights: Floats
    hidden_biases: Floats
    out_weights: Floats
    inputs: Floats
    hidden: Floats


def make_network(weights: Mapping[str, Floats]) -> Network:
    """A network for one thread, from weights that are named and shaped as torch has them."""
    return Network(
        aligned(weights["hidden.weight"].T),
        aligned(weights["hidden.bias"]),
        aligned(STEPS * weights["out.weight"]),
        aligned_empty(INPUTS),
        aligned_empty(HIDDEN),
    )


@inlined
def _size(cards: Cards, ranks: int) -> int:
    return count_bits(cards[0] & ranks) + count_bits(cards[1] & ranks)


@inlined
def _dug(table: Table, waste: Cards, first: int, stop: int) -> Cards:
    """`waste` without the table's cards from `first` to `stop`, counted from the top."""
    for back in range(first, stop):
        index = table["waste_size"] - 1 - back
        card = table["waste"][max(index, 0)] * (index >= 0)
        waste = without(waste, with_card(NO_CARDS, card))
    return waste


@inlined
def _suppose(deal: Deal, drawn: int, missing: Cards, inputs: Floats, at: int) -> None:
    """Write two inputs for a table with all but the `missing` cards out, after `drawn` draws."""
    seen = deal.seen[min(drawn, len(deal.stock))]
    out = without((seen[0], seen[1]), missing)
    inputs[at] = _size(could_be_home(out), -1)
    inputs[at + 1] = runs_needed(out) - len(deal.columns)


@kernel
def write_inputs(deal: Deal, table: Table, drawn: int, inputs: Floats) -> None:
    """Write the network's inputs for a table after `drawn` draws."""
    columns, size, draws = len(deal.columns), int(table["waste_size"]), len(deal.stock)
    buried, under = (table["buried_once"], table["buried_twice"]), NO_CARDS
    tips = heads = loose = empty = pinned = shallow = loaded = heavy = 0
    for column in range(columns):
        depth, length = table["depths"][column], run_length(table, column)
        is_pinned = int(depth > 0)
        under = with_card(under, deal.columns[column, depth - is_pinned] * is_pinned)
        tips |= 1 << table["tips"][column]
        heads |= is_pinned << table["heads"][column]
        loose |= 1 - is_pinned << table["heads"][column]
        empty += table["tips"][column] == NO_CARD
        pinned, shallow = pinned + is_pinned, shallow + (depth == 1)
        loaded, heavy = loaded + (is_pinned & (length > 1)), heavy + (is_pinned & (length > 2))
    places = tips >> 1 | table["higher"] | table["lower"]
    waste = table["waste_once"], table["waste_twice"]
    less_2 = _dug(table, waste, 0, 2)
    less_5 = _dug(table, less_2, 2, 5)
    less_9 = _dug(table, less_5, 5, 9)
    missing, deep = joined(waste, buried), without(buried, under)
    _suppose(deal, drawn, missing, inputs, 0)
    _suppose(deal, drawn + 3, missing, inputs, 2)
    _suppose(deal, drawn + 7, missing, inputs, 4)
    _suppose(deal, drawn + 13, missing, inputs, 6)
    _suppose(deal, drawn + 22, missing, inputs, 8)
    _suppose(deal, draws, missing, inputs, 10)
    _suppose(deal, drawn + 4, joined(waste, deep), inputs, 12)
    _suppose(deal, drawn + 16, joined(waste, deep), inputs, 14)
    _suppose(deal, drawn + 8, waste, inputs, 16)
    _suppose(deal, drawn + 24, waste, inputs, 18)
    _suppose(deal, draws, waste, inputs, 20)
    _suppose(deal, drawn, joined(less_2, buried), inputs, 22)
    _suppose(deal, drawn + 2, joined(less_5, deep), inputs, 24)
    _suppose(deal, drawn + 12, joined(less_5, buried), inputs, 26)
    _suppose(deal, drawn + 10, joined(less_9, deep), inputs, 28)
    _suppose(deal, draws, less_9, inputs, 30)
    _suppose(deal, drawn + 14, buried, inputs, 32)
    home = table["higher"] - ACES, table["lower"] - ACES
    inputs[34], inputs[35], inputs[36] = size, _size(waste, _LOW_RANKS), _size(waste, _HIGH_RANKS)
    inputs[37], inputs[38] = _size(buried, -1), _size(buried, _LOW_RANKS)
    inputs[39], inputs[40] = count_bits(waste[1]), count_bits(missing[1])
    inputs[41], inputs[42], inputs[43] = table["tight"], table["over"], min(empty, 2)
    inputs[44], inputs[45], inputs[46] = empty, min(empty, 1), columns - pinned
    inputs[47], inputs[48], inputs[49] = loaded, heavy, shallow
    inputs[50], inputs[51] = count_bits(home[0]), count_bits(home[1])
    inputs[52], inputs[53] = count_bits(heads & places), count_bits(under[0] & places)
    inputs[54] = count_bits(loose & tips >> 1 & ~1)
    for back in range(3):
        inputs[55 + back] = places >> table["waste"][max(size - 1 - back, 0)] & (back < size)
    inputs[58] = drawn < draws and places >> deal.stock[drawn] & 1
    now, soon = deal.seen[drawn], deal.seen[min(drawn + 6, draws)]
    inputs[59] = count_bits(places & (soon[0] ^ now[0] | soon[1] ^ now[1]))
    inputs[60], inputs[61] = draws - drawn, min(draws - drawn, 12)
    inputs[62], inputs[63] = drawn == draws, _size(buried, _HIGH_RANKS)


@kernel
def rate(deal: Deal, network: Network, table: Table, drawn: int) -> tuple[int, int]:
    """A table's two values, in `STEPS`. Only differences between tables have a meaning."""
    write_inputs(deal, table, drawn, network.inputs)
    inputs, weights, hidden = network.inputs, network.hidden_weights, network.hidden
    # Even and odd inputs are summed apart, so that no sum waits for the one before it.
    even, odd = load(network.hidden_biases, 0), zeros()
    for index in range(0, INPUTS, 2):
        even = add_scaled(even, load(weights, index * HIDDEN), inputs[index])
        odd = add_scaled(odd, load(weights, (index + 1) * HIDDEN), inputs[index + 1])
    store(hidden, 0, relu(add(even, odd)))
    # Whole numbers can be added in any order, and so a vector at a time.
    going_on = drawing = 0
    for unit in range(HIDDEN):
        going_on += int(np.int32(hidden[unit] * network.out_weights[unit]))
        drawing += int(np.int32(hidden[unit] * network.out_weights[HIDDEN + unit]))
    return going_on, drawing
