"""Where every card is, in the terms that `features` uses.

`locate` fills the *notes*: working memory with a row for each name below, in which each copy of a
card has a *slot*, `64 * copy + 16 * place of its suit + rank`. The suits lie in the order clubs,
hearts, spades, diamonds, so their colours alternate all the way round the ring of 128 slots. Every
card that matters to another (its twin, what it can sit on, what can sit on it) is then a fixed
distance along the ring, and the loops over slots compile to vector instructions. They do so only
while they have no branches and their offsets are constants, so measure any change to them.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.copying import copy_bytes
from ft_gym.rules.cards import CARD_CODES, COPIES, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.moves import STOCK, WASTE, builds_on
from ft_gym.rules.state import (
    BUILD,
    COLUMNS,
    IN_SUIT,
    RANKS,
    STOCK_SIZE,
    TALON,
    UNSEEN,
    WASTE_SIZE,
    State,
    card_at,
    height,
    high_home,
    low_home,
    rank_of,
    stock_card,
)

Notes = NDArray[np.int8]
Pair = tuple[np.int8, np.int8]

SLOTS = COPIES * CARD_CODES
# Rows that hold the ring twice over, so that no distance along it has to wrap round: a copy's place
# as a card to build on and as a card to move; its pile; and the runs above it there, or in the
# waste and the stock the cards.
AS_BASE, AS_MOVER, PILE, LEVEL, _RINGS_END = range(0, 10 * SLOTS, 2 * SLOTS)
# The places of the two handiest cards that a copy could sit on, of the two handiest that could sit
# on it, and of its twin. `ORDER` lists the slots of the cards in view, pile by pile from the top.
BEST_BASE, NEXT_BASE, BEST_MOVER, NEXT_MOVER, TWIN_PLACE, ORDER, _COPIES_END = range(
    _RINGS_END, _RINGS_END + 7 * SLOTS, SLOTS
)
# Rows with one entry for both copies. Of the cards that must go home before a card, `HOME_GAPS`
# says how many they are, `WAIT` how far off in the stock, and `DIG` how deeply buried.
HOME_GAPS, WAIT, DIG, _UNSEEN, _DIG_COST, _WAIT_STEP, _WAIT_FLOOR, _CARRIED, _END = range(
    _COPIES_END, _COPIES_END + 9 * CARD_CODES, CARD_CODES
)
FIELD_COUNT = _END  # one last entry: how many fields a token has

# Places, roughly the handiest first.
NOWHERE = 0  # no such card exists
IN_COLUMN = 1  # plus twice the runs above it (up to 3), plus 1 if it is already built into a run
IN_WASTE = 9  # plus the scale of its depth (up to 4)
JUST_ABOVE, FAR_ABOVE, JUST_BENEATH, FAR_BENEATH = range(14, 18)  # in the asking card's own pile
UNSEEN_PLACE = 18
IN_STOCK = 19  # plus the scale of the draws before it (up to 5), when the stock is open
AT_HOME = 25

_NO_PILE = -1
_NEAR = 2  # levels, within which a card is just above or beneath another
_MOST_WAIT, _MOST_DIG_COST = 7, 12
_SUIT_PLACES = (0, 2, 1, 3)
_FIRST_SLOTS = np.array(
    [SUIT_STEP * _SUIT_PLACES[card // SUIT_STEP] + card % SUIT_STEP for card in range(CARD_CODES)],
    np.int8,
)


def _scales(most: int) -> NDArray[np.int8]:
    """0, 1, 2, 2, 3, 3, 3, 3, 4, ...: how many bits each byte has, up to `most`."""
    return np.array([min(number.bit_length(), most) for number in range(256)], np.int8)


_WASTE_SCALES, _STOCK_SCALES, _DIG_SCALES = _scales(4), _scales(5), _scales(6)


def _home_gap(high: int, low: int, rank: int) -> int:
    """Ranks still to go home before a card, and how far its suit's second foundation lags."""
    twin_home = rank <= high
    gap = rank - 1 - (low if twin_home else high)
    lag = 0 if twin_home else 1 + (high > low) + (high > low + 2)
    return 6 * lag + min(gap, 4) + (gap > 6)


_GAPS = np.array([_home_gap(*case) for case in product(range(SUIT_STEP), repeat=3)], np.int8)


def new_notes(fields: int) -> Notes:
    """Working memory for `locate`, and so for `write_features` with tokens of so many fields."""
    notes = np.zeros(FIELD_COUNT + 1, np.int8)
    notes[FIELD_COUNT] = fields
    return notes


@inlined
def small(value: int) -> int:
    """A value from 0 to 127, unchanged. As an index, it is spared the test for being negative."""
    return int(value) & 127


@inlined
def first_slot(card: int) -> int:
    """The slot of a card's first copy."""
    return small(_FIRST_SLOTS[small(card)])


@inlined
def _note_absent(state: State, open_stock: bool, notes: Notes) -> None:
    """Note every copy as home or unseen. The cards in view then take their first copies' slots."""
    for suit in range(SUIT_COUNT):
        start = SUIT_STEP * suit
        copy_bytes(state, UNSEEN + start, SUIT_STEP, notes, _UNSEEN + first_slot(start))
    ranks, hidden = np.int8(state[RANKS]), not open_stock
    for slot in range(CARD_CODES):
        rank, unseen = np.int8(rank_of(slot)), notes[_UNSEEN + slot]
        gone = AT_HOME if (rank > 0) & (rank <= ranks) else NOWHERE
        first = UNSEEN_PLACE if hidden & (unseen > 1) else gone
        second = UNSEEN_PLACE if hidden & (unseen > 0) else gone
        notes[AS_BASE + slot] = notes[AS_MOVER + slot] = first
        notes[AS_BASE + CARD_CODES + slot] = notes[AS_MOVER + CARD_CODES + slot] = second
    for slot in range(SLOTS):
        notes[PILE + slot], notes[LEVEL + slot] = _NO_PILE, 0


@inlined
def _note(
    notes: Notes, count: int, card: int, where: tuple[int, int], places: tuple[int, int]
) -> None:
    """Note the next card after `count` others, at a pile and level, as a base and as a mover."""
    slot = first_slot(card)
    slot += CARD_CODES * int(notes[PILE + slot] != _NO_PILE)
    notes[PILE + slot], notes[LEVEL + slot] = where
    notes[AS_BASE + slot], notes[AS_MOVER + slot] = places
    notes[ORDER + small(count)] = slot


@inlined
def _note_columns(state: State, notes: Notes) -> int:
    count = 0
    for column in range(state[COLUMNS]):
        level, covered, size = 0, 0, small(height(state, column))
        for depth in range(size):
            index = small(size - 1 - depth)
            card = card_at(state, column, index)
            base = card_at(state, column, index - 1) * (index > 0)
            seated = int(builds_on(state, card, base))
            place = IN_COLUMN + 2 * min(level, 3)
            _note(notes, count, card, (column, level), (place + covered, place + seated))
            level, covered, count = level + 1 - seated, seated, count + 1
    return count


@inlined
def _note_talon(state: State, open_stock: bool, notes: Notes, count: int) -> None:
    size = small(state[WASTE_SIZE])
    for level in range(size):
        card, place = int(state[TALON + small(size - 1 - level)]), IN_WASTE + _WASTE_SCALES[level]
        _note(notes, count + level, card, (WASTE, level), (place, place))
    for draws in range(small(state[STOCK_SIZE]) * open_stock):
        place = IN_STOCK + _STOCK_SCALES[draws >> 1]
        _note(notes, count + size + draws, stock_card(state, draws), (STOCK, draws), (place, place))


@inlined
def _place_from(notes: Notes, role: int, slot: int, distance: int) -> np.int8:
    """The place of the copy that is `distance` along the ring, as the one in `slot` sees it."""
    other = slot + distance
    below = np.int8(notes[LEVEL + other] - notes[LEVEL + slot])
    above_place = FAR_ABOVE if below < -_NEAR else JUST_ABOVE
    beneath_place = FAR_BENEATH if below > _NEAR else JUST_BENEATH
    near, place = np.int8(beneath_place if below > 0 else above_place), notes[role + other]
    return near if notes[PILE + other] == notes[PILE + slot] else place


@inlined
def _both_copies(notes: Notes, role: int, slot: int, distance: int) -> Pair:
    """The places of both copies of the card that is `distance` along the ring, handier first."""
    one = _place_from(notes, role, slot, distance)
    two = _place_from(notes, role, slot, distance + CARD_CODES)
    return min(one, two), max(one, two)


@inlined
def _handiest_opposites(notes: Notes, role: int, slot: int, ranks_up: int) -> Pair:
    """The two handiest places among the four cards of the other colour, `ranks_up` higher."""
    one, two = _both_copies(notes, role, slot, SUIT_STEP + ranks_up)
    three, four = _both_copies(notes, role, slot, 3 * SUIT_STEP + ranks_up)
    return min(one, three), min(max(one, three), min(two, four))


@kernel
def _note_neighbours(in_suit: bool, notes: Notes) -> None:
    """Fill the rows from `BEST_BASE` to `TWIN_PLACE`. Only those of the cards in view are read."""
    for row in (AS_BASE, AS_MOVER, PILE, LEVEL):
        copy_bytes(notes, row, SLOTS, notes, row + SLOTS)
    for slot in range(SLOTS):
        notes[TWIN_PLACE + slot] = _place_from(notes, AS_MOVER, slot, CARD_CODES)
    if in_suit:
        for slot in range(SLOTS):
            bases = _both_copies(notes, AS_BASE, slot, 1)
            movers = _both_copies(notes, AS_MOVER, slot, CARD_CODES - 1)
            notes[BEST_BASE + slot], notes[NEXT_BASE + slot] = bases
            notes[BEST_MOVER + slot], notes[NEXT_MOVER + slot] = movers
    else:
        for slot in range(SLOTS):
            bases = _handiest_opposites(notes, AS_BASE, slot, 1)
            movers = _handiest_opposites(notes, AS_MOVER, slot, -1)
            notes[BEST_BASE + slot], notes[NEXT_BASE + slot] = bases
            notes[BEST_MOVER + slot], notes[NEXT_MOVER + slot] = movers


@inlined
def _note_obstacles(notes: Notes) -> None:
    """What each card adds to the wait and the digging of the cards that go home after it."""
    for slot in range(CARD_CODES):
        # Columns are noted first and the stock last, so a second copy is in view only with a first.
        one, two = notes[AS_BASE + slot], notes[AS_BASE + CARD_CODES + slot]
        depth, other = notes[LEVEL + slot], notes[LEVEL + CARD_CODES + slot]
        depth = min(min(depth, other if two < UNSEEN_PLACE else depth), np.int8(_MOST_DIG_COST))
        place = min(one, two)
        notes[_DIG_COST + slot] = depth if place < UNSEEN_PLACE else np.int8(0)
        notes[_WAIT_STEP + slot] = place == UNSEEN_PLACE
        notes[_WAIT_FLOOR + slot] = place - np.int8(IN_STOCK - 1)
        notes[_CARRIED + slot] = -1


@kernel
def _note_ways_home(state: State, notes: Notes) -> None:
    """Total, for each card, what stands between it and the foundation that it needs."""
    _note_obstacles(notes)
    for suit in range(SUIT_COUNT):
        first, wait, dig = first_slot(SUIT_STEP * suit), 0, 0
        high, low = small(high_home(state, suit)), small(low_home(state, suit))
        copy_bytes(_GAPS, SUIT_STEP * (SUIT_STEP * high + low), SUIT_STEP, notes, HOME_GAPS + first)
        # The totals start again from nothing at each card that a foundation is ready for.
        notes[_CARRIED + first + high + 1] = notes[_CARRIED + first + low + 1] = 0
        for slot in range(first + 1, first + 1 + small(state[RANKS])):
            wait, dig = wait & int(notes[_CARRIED + slot]), dig & int(notes[_CARRIED + slot])
            notes[WAIT + slot], notes[DIG + slot] = wait, _DIG_SCALES[dig & 255]
            wait = max(wait + int(notes[_WAIT_STEP + slot]), int(notes[_WAIT_FLOOR + slot]))
            dig += int(notes[_DIG_COST + slot])
    for slot in range(CARD_CODES):
        notes[WAIT + slot] = min(notes[WAIT + slot], np.int8(_MOST_WAIT))


@kernel
def locate(state: State, open_stock: bool, notes: Notes) -> int:
    """Fill `notes`, and return how many cards the columns hold. A hidden stock is not read."""
    _note_absent(state, open_stock, notes)
    in_columns = _note_columns(state, notes)
    _note_talon(state, open_stock, notes, in_columns)
    _note_neighbours(state[BUILD] == IN_SUIT, notes)
    _note_ways_home(state, notes)
    return in_columns
