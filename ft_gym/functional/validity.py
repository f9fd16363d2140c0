"""The check that stands between an array from a user and the kernels, which check nothing.

It accepts exactly the states that `rules.positions.read_position` can produce. Each test relies on
those before it to keep its own reads inside the array.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.masks import LONGEST_DETOUR, Trail
from ft_gym.rules.cards import CARD_CODES, COPIES, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.moves import builds_on
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    DEPTH,
    HOME_COUNT,
    RANKS,
    STATE_SIZE,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    TALON_SLOTS,
    UNSEEN,
    WASTE_SIZE,
    State,
    card_at,
    height,
    high_home,
    low_home,
    rank_of,
    suit_of,
)
from ft_gym.rules.variants import MAX_COLUMNS

Counts = NDArray[np.int64]

VALID, _OTHER_RULES, _BAD_SIZE, _BAD_CARDS, _NOT_BUILT, _BAD_TRAIL = range(6)
FAULTS = {
    _OTHER_RULES: "its rules differ from those of state 0",
    _BAD_SIZE: "a pile has an impossible size",
    _BAD_CARDS: "its piles do not hold each card exactly twice",
    _NOT_BUILT: "a column is taller than the rules could have built it",
    _BAD_TRAIL: "its record of recent moves is damaged",
}


@inlined
def _sizes_fit(state: State) -> bool:
    waste, stock, home = int(state[WASTE_SIZE]), int(state[STOCK_SIZE]), 0
    fit = waste >= 0 and stock >= 0 and waste + stock <= TALON_SLOTS
    for column in range(MAX_COLUMNS):
        fit &= 0 <= height(state, column) <= (COLUMN_SLOTS if column < state[COLUMNS] else 0)
    for suit in range(SUIT_COUNT):
        fit &= 0 <= low_home(state, suit) <= high_home(state, suit) <= state[RANKS]
        home += low_home(state, suit) + high_home(state, suit)
    return fit and home == int(state[HOME_COUNT])


@inlined
def _count_pile(state: State, start: int, size: int, counts: Counts) -> bool:
    """Add a pile's cards to `counts`, and return whether each has a card's code."""
    for slot in range(start, start + size):
        if not 0 < state[slot] < CARD_CODES:
            return False
        counts[state[slot]] += 1
    return True


@inlined
def _cards_fit(state: State, counts: Counts) -> bool:
    for card in range(CARD_CODES):
        counts[card] = 0
    stock, waste = int(state[STOCK_SIZE]), int(state[WASTE_SIZE])
    fit = _count_pile(state, TABLEAU - stock, stock, counts)
    for card in range(CARD_CODES):
        fit &= counts[card] == state[UNSEEN + card]
    fit &= _count_pile(state, TALON, waste, counts)
    listed = stock + waste
    for column in range(state[COLUMNS]):
        fit &= _count_pile(state, TABLEAU + column * COLUMN_SLOTS, height(state, column), counts)
        listed += height(state, column)
    for card in range(SUIT_COUNT * SUIT_STEP):
        rank, suit = rank_of(card), suit_of(card)
        home = int(rank <= high_home(state, suit)) + int(rank <= low_home(state, suit))
        fit &= counts[card] == (COPIES - home if 1 <= rank <= state[RANKS] else 0)
    for slot in range(TALON, STATE_SIZE):
        listed -= int(state[slot] != 0)
    return fit and listed == 0


@inlined
def _columns_built(state: State) -> bool:
    """Cards above those dealt follow the build rule, which also bounds a column's growth."""
    for column in range(state[COLUMNS]):
        for index in range(state[DEPTH], height(state, column)):
            card, base = card_at(state, column, index), card_at(state, column, index - 1)
            if not builds_on(state, card, base):
                return False
    return True


@inlined
def _fault(state: State, trail: Trail, first: State, counts: Counts) -> int:
    for offset in range(WASTE_SIZE):
        if state[offset] != first[offset]:
            return _OTHER_RULES
    if not _sizes_fit(state):
        return _BAD_SIZE
    if not _cards_fit(state, counts):
        return _BAD_CARDS
    if not _columns_built(state):
        return _NOT_BUILT
    return VALID if trail[0] <= LONGEST_DETOUR else _BAD_TRAIL


@kernel
def first_fault(states: State, trails: Trail, counts: Counts) -> tuple[int, int]:
    """The first state with a fault and that fault's code, or `(0, VALID)`.

    The rules of state 0 must have been checked. `counts` is working memory of `CARD_CODES`.
    """
    for game in range(len(states)):
        fault = _fault(states[game], trails[game], states[0], counts)
        if fault != VALID:
            return game, fault
    return 0, VALID
