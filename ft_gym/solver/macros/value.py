"""Rates a table by a small network, whose inputs look through the whole stock and the waste.

What blocks a game is that the cards on the table need more runs than there are columns. So most
inputs suppose that some more cards were out of the stock, the waste or the columns, and count how
many of them all could be home and how many runs the rest would need.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add,
    add_scaled,
    aligned,
    aligned_zeros,
    load,
    relu,
    store,
    zeros,
)
from ft_gym.rules.card_sets import (
    ACES,
    EVERY_CARD,
    NO_CARDS,
    Cards,
    could_be_home,
    count_bits,
    count_cards,
    joined,
    matching,
    one_deck,
    runs_needed,
    with_card,
    without,
)
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.state import COLUMNS, RANKS, STOCK_SIZE, TALON_SLOTS, State, card_at, stock_card
from ft_gym.search.tables import Table, buried_of, in_suit, run_length

WEIGHTS = Path(__file__).with_name("value.safetensors")
"""Fitted by `scripts/fit_macro_value.py`, to tell the tables that led to wins on training deals."""
INPUTS, HIDDEN = 64, VECTOR_WIDTH
GOING_ON, DRAWING = range(2)
"""The outputs: how good a table is to play on from, and how good it is to draw in."""
STEPS = 1 << 12
"""The units of a value in one unit of log odds."""

_LOW_RANKS, _HIGH_RANKS = 0b1111 * ACES, 0b1111 * ACES << 9

# The inputs. First come pairs from `_suppose`, which `write_inputs` lists.
_SUPPOSITIONS = 17
(
    WASTE_CARDS, LOW_IN_WASTE, HIGH_IN_WASTE, BURIED_CARDS, LOW_BURIED,
    PAIRS_IN_WASTE, PAIRS_OUT_OF_REACH, TIGHT_DIGGING, HOPELESS_DIGGING,
    TWO_EMPTY, EMPTY_COLUMNS, ONE_EMPTY, CLEARED_COLUMNS,
    RUNS_ON_BURIED, LONG_RUNS_ON_BURIED, ONE_CARD_BURIED, HOME_ON_HIGHER, HOME_ON_LOWER,
    HEADS_WITH_A_PLACE, NEXT_BURIED_WITH_A_PLACE, COLUMNS_WITH_A_BASE,
    WASTE_TOP_HAS_A_PLACE, _WASTE_SECOND_HAS_A_PLACE, _WASTE_THIRD_HAS_A_PLACE,
    NEXT_DRAW_HAS_A_PLACE, COMING_WITH_A_PLACE, DRAWS_LEFT, LAST_DRAWS_LEFT, STOCK_IS_EMPTY,
    HIGH_BURIED,
) = range(2 * _SUPPOSITIONS, INPUTS)  # fmt: skip


class MacroNetwork(NamedTuple):
    """The weights, and working memory for one thread.

    `seen[draws]` is the set of the cards that have left the stock by then. `look_ahead` fills it.
    """

    hidden_weights: Floats
    hidden_biases: Floats
    out_weights: Floats
    inputs: Floats
    hidden: Floats
    seen: NDArray[np.int64]


def make_network(weights: Mapping[str, Floats]) -> MacroNetwork:
    """A network for one thread, from weights that are named and shaped as torch has them."""
    return MacroNetwork(
        aligned(weights["hidden.weight"].T),
        aligned(weights["hidden.bias"]),
        aligned(STEPS * weights["out.weight"]),
        aligned_zeros(INPUTS),
        aligned_zeros(HIDDEN),
        np.zeros((TALON_SLOTS + 1, 2), np.int64),
    )


@kernel
def look_ahead(network: MacroNetwork, start: State) -> None:
    """Make a network ready to rate the tables of a search from `start`."""
    seen = one_deck(start[RANKS]), one_deck(start[RANKS])
    for drawn in range(start[STOCK_SIZE], -1, -1):
        network.seen[drawn, 0], network.seen[drawn, 1] = seen
        seen = without(seen, with_card(NO_CARDS, stock_card(start, drawn - 1) if drawn else 0))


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
def _suppose(network: MacroNetwork, start: State, pair: int, drawn: int, missing: Cards) -> None:
    """Write two inputs for a table with all but the `missing` cards out, after `drawn` draws."""
    seen = network.seen[min(drawn, start[STOCK_SIZE])]
    out = without((seen[0], seen[1]), missing)
    network.inputs[2 * pair] = count_cards(could_be_home(out))
    network.inputs[2 * pair + 1] = runs_needed(out, in_suit(start)) - int(start[COLUMNS])


@kernel
def write_inputs(network: MacroNetwork, start: State, table: Table) -> None:
    """Write the network's `inputs` for a table."""
    columns, size, inputs = int(start[COLUMNS]), int(table["waste_size"]), network.inputs
    drawn, draws = int(table["drawn"]), int(start[STOCK_SIZE])
    buried, under = buried_of(table), NO_CARDS
    tips = heads = loose = empty = pinned = shallow = loaded = heavy = 0
    for column in range(columns):
        depth, length = table["depths"][column], run_length(table, column)
        is_pinned = int(depth > 0)
        under = with_card(under, card_at(start, column, depth - is_pinned) * is_pinned)
        tips |= 1 << table["tips"][column]
        heads |= is_pinned << table["heads"][column]
        loose |= 1 - is_pinned << table["heads"][column]
        empty += table["tips"][column] == NO_CARD
        pinned, shallow = pinned + is_pinned, shallow + (depth == 1)
        loaded, heavy = loaded + (is_pinned & (length > 1)), heavy + (is_pinned & (length > 2))
    can_build = matching(tips, in_suit(start)) >> 1
    places = can_build | table["higher"] | table["lower"]
    waste = table["waste_once"], table["waste_twice"]
    less_2 = _dug(table, waste, 0, 2)
    less_5 = _dug(table, less_2, 2, 5)
    less_9 = _dug(table, less_5, 5, 9)
    missing, deep = joined(waste, buried), without(buried, under)
    _suppose(network, start, 0, drawn, missing)
    _suppose(network, start, 1, drawn + 3, missing)
    _suppose(network, start, 2, drawn + 7, missing)
    _suppose(network, start, 3, drawn + 13, missing)
    _suppose(network, start, 4, drawn + 22, missing)
    _suppose(network, start, 5, draws, missing)
    _suppose(network, start, 6, drawn + 4, joined(waste, deep))
    _suppose(network, start, 7, drawn + 16, joined(waste, deep))
    _suppose(network, start, 8, drawn + 8, waste)
    _suppose(network, start, 9, drawn + 24, waste)
    _suppose(network, start, 10, draws, waste)
    _suppose(network, start, 11, drawn, joined(less_2, buried))
    _suppose(network, start, 12, drawn + 2, joined(less_5, deep))
    _suppose(network, start, 13, drawn + 12, joined(less_5, buried))
    _suppose(network, start, 14, drawn + 10, joined(less_9, deep))
    _suppose(network, start, 15, draws, less_9)
    _suppose(network, start, 16, drawn + 14, buried)
    inputs[WASTE_CARDS], inputs[BURIED_CARDS] = size, count_cards(buried)
    inputs[LOW_IN_WASTE] = _size(waste, _LOW_RANKS)
    inputs[HIGH_IN_WASTE] = _size(waste, _HIGH_RANKS)
    inputs[LOW_BURIED], inputs[HIGH_BURIED] = _size(buried, _LOW_RANKS), _size(buried, _HIGH_RANKS)
    inputs[PAIRS_IN_WASTE] = count_bits(waste[1])
    inputs[PAIRS_OUT_OF_REACH] = count_bits(missing[1])
    inputs[TIGHT_DIGGING], inputs[HOPELESS_DIGGING] = table["tight"], table["over"]
    inputs[EMPTY_COLUMNS] = empty
    inputs[ONE_EMPTY], inputs[TWO_EMPTY] = min(empty, 1), min(empty, 2)
    inputs[CLEARED_COLUMNS], inputs[ONE_CARD_BURIED] = columns - pinned, shallow
    inputs[RUNS_ON_BURIED], inputs[LONG_RUNS_ON_BURIED] = loaded, heavy
    inputs[HOME_ON_HIGHER] = count_bits(table["higher"] - ACES)
    inputs[HOME_ON_LOWER] = count_bits(table["lower"] - ACES)
    inputs[HEADS_WITH_A_PLACE] = count_bits(heads & places)
    inputs[NEXT_BURIED_WITH_A_PLACE] = count_bits(under[0] & places)
    inputs[COLUMNS_WITH_A_BASE] = count_bits(loose & can_build & EVERY_CARD)
    for back in range(3):
        card = table["waste"][max(size - 1 - back, 0)]
        inputs[WASTE_TOP_HAS_A_PLACE + back] = places >> card & (back < size)
    inputs[NEXT_DRAW_HAS_A_PLACE] = drawn < draws and places >> stock_card(start, drawn) & 1
    now, soon = network.seen[drawn], network.seen[min(drawn + 6, draws)]
    inputs[COMING_WITH_A_PLACE] = count_bits(places & (soon[0] ^ now[0] | soon[1] ^ now[1]))
    inputs[DRAWS_LEFT], inputs[LAST_DRAWS_LEFT] = draws - drawn, min(draws - drawn, 12)
    inputs[STOCK_IS_EMPTY] = drawn == draws


@kernel
def rate(network: MacroNetwork, start: State, table: Table) -> tuple[int, int]:
    """A table's two values, in `STEPS`. Only differences between tables have a meaning."""
    write_inputs(network, start, table)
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
