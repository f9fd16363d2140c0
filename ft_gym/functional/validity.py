"""The check that stands between an array from a user and the kernels, which check nothing.

It accepts exactly the states that `rules.positions.read_position` can produce. Each test relies on
those before it to keep its own reads inside the array.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.masks import LONGEST_DETOUR, Trail
from ft_gym.rules.cards import CARD_CODES, FOUNDATION_COUNT, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.moves import run_length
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
    height,
    high_home,
    low_home,
)
from ft_gym.rules.variants import MAX_COLUMNS

Counts = NDArray[np.int8]

_BYTE = 0xFF
COUNTS_SIZE = _BYTE + 1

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
def _count_pile(state: State, start: int, size: int, counts: Counts) -> None:
    """Add a pile to `counts`, which has an entry for every byte, whether it is a card or not."""
    for index in range(size):
        counts[int(state[start + index]) & _BYTE] += 1


@inlined
def _filled_slots(state: State) -> int:
    filled = np.int16(0)  # narrow, so that the loop takes many slots at a time
    for slot in range(TALON, STATE_SIZE):
        filled = np.int16(filled + np.int16(state[slot] != 0))
    return int(filled)


@inlined
def _cards_fit(state: State, counts: Counts) -> bool:
    """Whether the piles hold each card twice, with `UNSEEN` right and zeros in all other slots."""
    for card in range(CARD_CODES):
        counts[card] = 0
    stock, waste, wrong = int(state[STOCK_SIZE]), int(state[WASTE_SIZE]), False
    _count_pile(state, TABLEAU - stock, stock, counts)
    for card in range(CARD_CODES):
        wrong |= counts[card] != state[UNSEEN + card]
    _count_pile(state, TALON, waste, counts)
    listed = stock + waste
    for column in range(state[COLUMNS]):
        _count_pile(state, TABLEAU + column * COLUMN_SLOTS, height(state, column), counts)
        listed += height(state, column)
    for suit in range(SUIT_COUNT):
        high, low = high_home(state, suit), low_home(state, suit)
        for rank in range(1, int(state[RANKS]) + 1):
            wrong |= counts[SUIT_STEP * suit + rank] != int(rank > high) + int(rank > low)
    # With each real card counted rightly, the right total leaves no room for anything else.
    complete = listed + int(state[HOME_COUNT]) == FOUNDATION_COUNT * int(state[RANKS])
    return complete and not wrong and _filled_slots(state) == listed


@inlined
def _fault(state: State, trail: Trail, first: State, counts: Counts) -> int:
    for offset in range(WASTE_SIZE):
        if state[offset] != first[offset]:
            return _OTHER_RULES
    if not _sizes_fit(state):
        return _BAD_SIZE
    if not _cards_fit(state, counts):
        return _BAD_CARDS
    # Cards above those dealt are all in the top run, which also bounds a column's growth.
    for column in range(state[COLUMNS]):
        built = height(state, column) - int(state[DEPTH])
        if built > 0 and built >= run_length(state, column):
            return _NOT_BUILT
    return VALID if trail[0] <= LONGEST_DETOUR else _BAD_TRAIL


@kernel
def first_fault(states: State, trails: Trail, counts: Counts) -> tuple[int, int]:
    """The first state with a fault and that fault's code, or `(0, VALID)`.

    The rules of state 0 must have been checked. `counts` is working memory of `COUNTS_SIZE`.
    """
    for game in range(len(states)):
        fault = _fault(states[game], trails[game], states[0], counts)
        if fault != VALID:
            return game, fault
    return 0, VALID
