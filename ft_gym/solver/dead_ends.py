"""A relaxation of the game whose loss implies the real loss: can the waste ever be dug out?

Nothing is ever laid out of sequence, so a card in a column's top run stays in a top run until it
goes home, and so does each card that leaves the waste. There is one top run to a column.

Take the moment when a card that is now in the waste leaves it, after `k` more draws. Which cards
are *out*, on the table or at home, then depends only on `k`. Suppose that all of them that could
be home are, and that the rest may be arranged at will, with those now buried in columns used or
not as suits us. If they still need more runs than there are columns, or leave the card nowhere to
go, that moment never comes. So a position is lost unless each waste card, from the top down, has
such a `k`, no smaller than the one before.

A set of cards is a pair of words with a bit for each card code: one for at least one copy, and
one for both. A suit's ranks are neighbouring bits, so a run in suit is an interval of set bits.
Runs in alternating colours have so many ways to join that the test would seldom pay.
"""

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import SUIT_STEP
from ft_gym.rules.moves import run_length
from ft_gym.rules.state import (
    BUILD,
    COLUMNS,
    IN_SUIT,
    STOCK_SIZE,
    TALON,
    WASTE_SIZE,
    State,
    card_at,
    height,
    high_home,
    low_home,
    stock_card,
)

Cards = tuple[int, int]

_ACES = 0x0002_0002_0002_0002
_NONE = (0, 0)


@inlined
def _with(cards: Cards, card: int) -> Cards:
    once, twice = cards
    return once | 1 << card, twice | once & 1 << card


@inlined
def _joined(cards: Cards, others: Cards) -> Cards:
    return cards[0] | others[0], cards[1] | others[1] | cards[0] & others[0]


@inlined
def _without(cards: Cards, others: Cards) -> Cards:
    once, twice = cards
    return once & ~others[0] | twice & ~others[1], twice & ~others[0]


@inlined
def _could_be_home(cards: Cards) -> Cards:
    """Each suit's unbroken sequences from the Ace up: adding a bit at the Ace clears just those."""
    return cards[0] & ~(cards[0] + _ACES), cards[1] & ~(cards[1] + _ACES)


@inlined
def _intervals(usable: int, needed: int) -> int:
    """How many intervals of `usable` hold a bit of `needed`: each carries one bit past its end."""
    carries, count = (usable + needed) & ~usable, 0
    while carries:
        carries &= carries - 1
        count += 1
    return count


@inlined
def _fewest_runs(table: Cards, home: Cards, buried: Cards, pinned: Cards, card: int) -> int:
    """The fewest runs that hold what must be in one, just after `card` has left the waste.

    The `buried` cards of the `table` need no run, and its `pinned` cards cannot be home.
    """
    out = _joined(table, home)
    movable = _without(out, pinned)
    gone = _could_be_home(movable)
    needed = _without(_without(out, gone), buried)
    runs = _intervals(table[0], needed[0]) + _intervals(table[1], needed[1])
    # The card may go home after its twin, or in place of a twin that is still on the table.
    if _could_be_home(_with(movable, card)) != gone or (gone[0] & ~home[0]) >> card & 1:
        return runs
    # The card ends a run. If its twin takes one from above, it needs the second.
    twin = needed[0] >> card & 1
    above = (table[1] if twin else table[0]) >> card + 1
    has_a_run = above & ~(above + 1) & (needed[1] if twin else needed[0]) >> card + 1
    return runs + int(has_a_run == 0)


@inlined
def _home(state: State) -> Cards:
    once, twice = 0, 0
    for suit in range(4):
        once |= (2 << high_home(state, suit)) - 2 << SUIT_STEP * suit
        twice |= (2 << low_home(state, suit)) - 2 << SUIT_STEP * suit
    return once, twice


@inlined
def _in_columns(state: State) -> tuple[Cards, Cards]:
    """All the cards in the columns, and those beneath the top runs."""
    table, buried = _NONE, _NONE
    for column in range(state[COLUMNS]):
        top_run = height(state, column) - run_length(state, column)
        for index in range(height(state, column)):
            table = _with(table, card_at(state, column, index))
            if index < top_run:
                buried = _with(buried, card_at(state, column, index))
    return table, buried


@kernel
def _fits_tightly(state: State, table: Cards, home: Cards, buried: Cards, card: int) -> bool:
    """A closer look, for when no column is to spare.

    If uncovering a buried card would take a run too many, it is still buried. Then it and those
    beneath it are of no use, and the card on it has not gone home.
    """
    locked, pinned = _NONE, _NONE
    for column in range(state[COLUMNS]):
        still_buried = buried
        for index in range(height(state, column) - run_length(state, column) - 1, -1, -1):
            still_buried = _without(still_buried, _with(_NONE, card_at(state, column, index)))
            if _fewest_runs(table, home, still_buried, _NONE, card) > state[COLUMNS]:
                pinned = _with(pinned, card_at(state, column, index + 1))
                for beneath in range(index + 1):
                    locked = _with(locked, card_at(state, column, beneath))
                break
    table, buried = _without(table, locked), _without(buried, locked)
    return _fewest_runs(table, home, buried, pinned, card) <= state[COLUMNS]


@inlined
def _fits(state: State, table: Cards, home: Cards, buried: Cards, card: int) -> bool:
    spare = int(state[COLUMNS]) - _fewest_runs(table, home, buried, _NONE, card)
    return spare > 0 or (spare == 0 and _fits_tightly(state, table, home, buried, card))


@kernel
def is_dead_end(state: State) -> bool:
    """True only if the position is lost. Drawing as late as possible leaves the most choices."""
    if state[BUILD] != IN_SUIT:
        return False
    (table, buried), home, draws = _in_columns(state), _home(state), 0
    for index in range(int(state[WASTE_SIZE]) - 1, -1, -1):
        card = int(state[TALON + index])
        while not _fits(state, table, home, buried, card):
            if draws == state[STOCK_SIZE]:
                return True
            table = _with(table, stock_card(state, draws))
            draws += 1
        table = _with(table, card)
    return False
