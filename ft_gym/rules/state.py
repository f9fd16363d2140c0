"""A position as one int8 array, with the rules that it is played under.

| offset | holds |
|---|---|
| `RANKS` to `AUTO_HOME` | the variant and the house rules |
| `WASTE_SIZE`, `STOCK_SIZE`, `HOME_COUNT` | how many cards are in each |
| `FOUNDATIONS` | for each suit, the rank of its higher pile and then of its lower |
| `HEIGHTS` | cards in each column |
| `UNSEEN` | copies of each card code in the stock |
| `TALON` | the waste from the front, deepest first; the stock at the back, in drawing order |
| `TABLEAU` | `COLUMN_SLOTS` for each column, deepest card first |

Slots with no card hold zero, so equal positions have equal bytes.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES, COPIES, FOUNDATION_COUNT, NO_CARD, SUIT_STEP
from ft_gym.rules.variants import (
    AUTO_HOMES,
    BUILDS,
    CAPACITIES,
    MAX_COLUMNS,
    MAX_DEPTH,
    MAX_RANKS,
    Rules,
)

State = NDArray[np.int8]

RANKS, COLUMNS, DEPTH, BUILD, CAPACITY, AUTO_HOME, WASTE_SIZE, STOCK_SIZE, HOME_COUNT = range(9)
FOUNDATIONS = HOME_COUNT + 1
HEIGHTS = FOUNDATIONS + FOUNDATION_COUNT
UNSEEN = HEIGHTS + MAX_COLUMNS
TALON = UNSEEN + CARD_CODES
TALON_SLOTS = FOUNDATION_COUNT * MAX_RANKS
TABLEAU = TALON + TALON_SLOTS
COLUMN_SLOTS = MAX_DEPTH - 1 + MAX_RANKS
_ALIGNMENT = 8  # so that a state can be read as 64-bit words
STATE_SIZE = -(-(TABLEAU + MAX_COLUMNS * COLUMN_SLOTS) // _ALIGNMENT) * _ALIGNMENT

IN_SUIT, ALTERNATING = range(len(BUILDS))
SINGLE, LINEAR, DOUBLING, FREE = range(len(CAPACITIES))
# Bits of `AUTO_HOME`. Search may set both: the Aces and 2s then go first.
SAFE, ACES_TWOS = AUTO_HOMES.index("safe"), AUTO_HOMES.index("aces-twos")


def empty_state(rules: Rules) -> State:
    """A table with no cards on it."""
    state = np.zeros(STATE_SIZE, np.int8)
    variant = rules.variant
    state[:WASTE_SIZE] = (
        variant.ranks,
        variant.columns,
        variant.depth,
        BUILDS.index(variant.build),
        CAPACITIES.index(rules.capacity),
        AUTO_HOMES.index(rules.auto_home),
    )
    return state


def column_cards(state: State, column: int) -> State:
    """A view of a column, deepest card first."""
    start = TABLEAU + column * COLUMN_SLOTS
    return state[start : start + int(state[HEIGHTS + column])]


def waste_cards(state: State) -> State:
    """A view of the waste, deepest card first."""
    return state[TALON : TALON + int(state[WASTE_SIZE])]


def stock_cards(state: State) -> State:
    """A view of the stock, in drawing order."""
    return state[TABLEAU - int(state[STOCK_SIZE]) : TABLEAU]


def foundation_tops(state: State) -> list[int]:
    """The top card of each of the eight foundations, or zero."""
    ranks = state[FOUNDATIONS:HEIGHTS].tolist()
    return [rank and pile // COPIES * SUIT_STEP + rank for pile, rank in enumerate(ranks)]


@inlined
def rank_of(card: int) -> int:
    """A card's rank, from 1 for an Ace."""
    return card & (SUIT_STEP - 1)


@inlined
def suit_of(card: int) -> int:
    """A card's suit: 0 to 3 for clubs, spades, hearts and diamonds."""
    return card >> 4


@inlined
def height(state: State, column: int) -> int:
    """How many cards a column holds."""
    return int(state[HEIGHTS + column])


@inlined
def card_at(state: State, column: int, index: int) -> int:
    """A card of a column; index 0 is the deepest."""
    return int(state[TABLEAU + column * COLUMN_SLOTS + index])


@inlined
def column_top(state: State, column: int) -> int:
    """A column's top card, or `NO_CARD`."""
    size = height(state, column)
    return card_at(state, column, size - 1) if size else NO_CARD


@inlined
def waste_top(state: State) -> int:
    """The waste's top card, or `NO_CARD`."""
    size = int(state[WASTE_SIZE])
    return int(state[TALON + size - 1]) if size else NO_CARD


@inlined
def stock_card(state: State, draws: int) -> int:
    """The card that comes after `draws` other draws."""
    return int(state[TABLEAU - int(state[STOCK_SIZE]) + draws])


@inlined
def high_home(state: State, suit: int) -> int:
    """The rank on the suit's higher foundation."""
    return int(state[FOUNDATIONS + 2 * suit])


@inlined
def low_home(state: State, suit: int) -> int:
    """The rank up to which both copies of the suit are home."""
    return int(state[FOUNDATIONS + 2 * suit + 1])


@inlined
def empty_columns(state: State) -> int:
    """How many columns are empty."""
    count = 0
    for column in range(state[COLUMNS]):
        count += height(state, column) == 0
    return count


@inlined
def first_empty(state: State) -> int:
    """The leftmost empty column, or -1."""
    for column in range(state[COLUMNS]):
        if height(state, column) == 0:
            return column
    return -1


@inlined
def is_won(state: State) -> bool:
    """Whether every card is home."""
    return int(state[HOME_COUNT]) == FOUNDATION_COUNT * int(state[RANKS])


@inlined
def copy_state(source: State, target: State) -> None:
    """Overwrite `target` with `source`."""
    for offset in range(STATE_SIZE):
        target[offset] = source[offset]


@kernel
def hide_stock(state: State) -> None:
    """Sort the stock, so that nothing of its order is left."""
    slot = TABLEAU - int(state[STOCK_SIZE])
    for card in range(CARD_CODES):
        for _ in range(state[UNSEEN + card]):
            state[slot] = card
            slot += 1
