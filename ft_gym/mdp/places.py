"""Where every card is, in the terms that `features` uses.

`locate` fills a table of notes, with a row for each name below. Rows up to `LEVEL` have an entry
for each copy, `2 * card + copy`; `WAIT` and `DIG` have one for each card, `RUNS` for each column.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES, SUIT_STEP
from ft_gym.rules.moves import STOCK, WASTE, builds_on
from ft_gym.rules.state import (
    COLUMNS,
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
    stock_card,
)

Notes = NDArray[np.int8]

# The copy's place as a card to build on, and as a card to move; its pile; the runs or cards above
# it; for the cards that must go home before a card, how far off they are and how deeply buried.
AS_BASE, AS_MOVER, PILE, LEVEL, WAIT, DIG, RUNS = range(7)
NOTES_SHAPE = (RUNS + 1, 2 * CARD_CODES)

# Places, roughly the handiest first.
NOWHERE = 0  # no such card exists
IN_COLUMN = 1  # plus twice the runs above it (up to 3), plus 1 if it is already built into a run
IN_WASTE = 9  # plus the scale of its depth (up to 4)
JUST_ABOVE, FAR_ABOVE, JUST_BENEATH, FAR_BENEATH = range(14, 18)  # in the asking card's own pile
UNSEEN_PLACE = 18
IN_STOCK = 19  # plus the scale of the draws before it (up to 5), when the stock is open
AT_HOME = 25

_NO_PILE = -1
_NEAR = 2
_SCALES = np.array([number.bit_length() for number in range(512)], np.int8)


def new_notes() -> Notes:
    return np.zeros(NOTES_SHAPE, np.int8)


@inlined
def scale(number: int) -> int:
    """0, 1, 2, 2, 3, 3, 3, 3, 4, ...: how many bits a small number has."""
    return int(_SCALES[number])


@inlined
def _note(notes: Notes, card: int, pile: int, level: int, as_base: int, as_mover: int) -> None:
    copy = 2 * card + int(notes[PILE, 2 * card] != _NO_PILE)
    notes[AS_BASE, copy], notes[AS_MOVER, copy] = as_base, as_mover
    notes[PILE, copy], notes[LEVEL, copy] = pile, level


@inlined
def _note_column(state: State, notes: Notes, column: int) -> None:
    level, covered = 0, 0
    for index in range(height(state, column) - 1, -1, -1):
        card = card_at(state, column, index)
        seated = int(index > 0 and builds_on(state, card, card_at(state, column, index - 1)))
        place = IN_COLUMN + 2 * min(level, 3)
        _note(notes, card, column, level, place + covered, place + seated)
        level += 1 - seated
        covered = seated
    notes[RUNS, column] = level


@inlined
def _note_stock(state: State, notes: Notes, open_stock: bool) -> None:
    if open_stock:
        for draws in range(state[STOCK_SIZE]):
            place = IN_STOCK + min(scale(draws >> 1), 5)
            _note(notes, stock_card(state, draws), STOCK, draws, place, place)
        return
    for card in range(CARD_CODES):
        copy = 2 * card + int(notes[PILE, 2 * card] != _NO_PILE)
        # Writing `AT_HOME` over `AT_HOME` is harmless, and spares a branch that cannot be foreseen.
        if notes[PILE, 2 * card + 1] == _NO_PILE:
            first = UNSEEN_PLACE if state[UNSEEN + card] else AT_HOME
            second = UNSEEN_PLACE if state[UNSEEN + card] == 2 else AT_HOME
            notes[AS_BASE, 2 * card + 1] = notes[AS_MOVER, 2 * card + 1] = second
            notes[AS_BASE, copy] = notes[AS_MOVER, copy] = first


@inlined
def _note_way_home(state: State, notes: Notes, suit: int) -> None:
    """Total, for each card of a suit, what stands between it and the foundation that it needs."""
    wait, dig = 0, 0
    for rank in range(low_home(state, suit) + 1, int(state[RANKS]) + 1):
        card = SUIT_STEP * suit + rank
        if rank == high_home(state, suit) + 1:
            wait, dig = 0, 0
        notes[WAIT, card], notes[DIG, card] = min(wait, 7), min(scale(dig), 6)
        # Columns are noted first and the stock last, so the first copy is the one in view.
        place = int(notes[AS_BASE, 2 * card])
        if place < UNSEEN_PLACE:
            depth = int(notes[LEVEL, 2 * card])
            if notes[AS_BASE, 2 * card + 1] < UNSEEN_PLACE:
                depth = min(depth, int(notes[LEVEL, 2 * card + 1]))
            dig += min(depth, 12)
        else:
            wait = wait + 1 if place == UNSEEN_PLACE else max(wait, 1 + place - IN_STOCK)


@kernel
def locate(state: State, open_stock: bool, notes: Notes) -> None:
    """Fill `notes`. The stock's order is read only if it is open."""
    for copy in range(2 * CARD_CODES):
        notes[AS_BASE, copy] = notes[AS_MOVER, copy] = AT_HOME
        notes[PILE, copy] = _NO_PILE
    for column in range(state[COLUMNS]):
        _note_column(state, notes, column)
    size = int(state[WASTE_SIZE])
    for level in range(size):
        place = IN_WASTE + min(scale(level), 4)
        _note(notes, int(state[TALON + size - 1 - level]), WASTE, level, place, place)
    _note_stock(state, notes, open_stock)
    for suit in range(4):
        _note_way_home(state, notes, suit)


@inlined
def place_of(notes: Notes, role: int, copy: int, pile: int, level: int) -> int:
    """A copy's place, as a card at `level` of `pile` sees it."""
    below = int(notes[LEVEL, copy]) - level
    near = JUST_ABOVE + 2 * (below > 0) + (abs(below) > _NEAR)
    place = int(notes[role, copy])
    return near if notes[PILE, copy] == pile else place
