"""A relaxation of the game whose loss implies the real loss: can the waste ever be dug out?

Nothing is ever laid out of sequence, so a card in a column's top run stays in a top run until it
goes home, and so does each card that leaves the waste. There is one top run to a column.

Take the moment when a card that is now in the waste leaves it, after `k` more draws. Which cards
are *out*, on the table or at home, then depends only on `k`. Suppose that all of them that could
be home are, and that the rest may be arranged at will, with those now buried in columns used or
not as suits us. If they still need more runs than there are columns, or leave the card nowhere to
go, that moment never comes. So a position is lost unless each waste card, from the top down, has
such a `k`, no smaller than the one before.

Runs in alternating colours have so many ways to join that the test would seldom pay.
"""

from ft_gym._jit import inlined, kernel
from ft_gym.rules.card_sets import (
    NO_CARDS,
    Cards,
    could_be_home,
    count_bits,
    joined,
    with_card,
    without,
)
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


@inlined
def _intervals(usable: int, needed: int) -> int:
    """How many intervals of `usable` hold a bit of `needed`: each carries one bit past its end."""
    return count_bits((usable + needed) & ~usable)


@inlined
def _fewest_runs(table: Cards, home: Cards, buried: Cards, pinned: Cards, card: int) -> int:
    """The fewest runs that hold what must be in one, just after `card` has left the waste.

    The `buried` cards of the `table` need no run, and its `pinned` cards cannot be home.
    """
    out = joined(table, home)
    movable = without(out, pinned)
    gone = could_be_home(movable)
    needed = without(without(out, gone), buried)
    runs = _intervals(table[0], needed[0]) + _intervals(table[1], needed[1])
    # The card may go home after its twin, or in place of a twin that is still on the table.
    if could_be_home(with_card(movable, card)) != gone or (gone[0] & ~home[0]) >> card & 1:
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
    table, buried = NO_CARDS, NO_CARDS
    for column in range(state[COLUMNS]):
        top_run = height(state, column) - run_length(state, column)
        for index in range(height(state, column)):
            table = with_card(table, card_at(state, column, index))
            if index < top_run:
                buried = with_card(buried, card_at(state, column, index))
    return table, buried


@kernel
def _fits_tightly(state: State, table: Cards, home: Cards, buried: Cards, card: int) -> bool:
    """A closer look, for when no column is to spare.

    If uncovering a buried card would take a run too many, it is still buried. Then it and those
    beneath it are of no use, and the card on it has not gone home.
    """
    locked, pinned = NO_CARDS, NO_CARDS
    for column in range(state[COLUMNS]):
        still_buried = buried
        for index in range(height(state, column) - run_length(state, column) - 1, -1, -1):
            still_buried = without(still_buried, with_card(NO_CARDS, card_at(state, column, index)))
            if _fewest_runs(table, home, still_buried, NO_CARDS, card) > state[COLUMNS]:
                pinned = with_card(pinned, card_at(state, column, index + 1))
                for beneath in range(index + 1):
                    locked = with_card(locked, card_at(state, column, beneath))
                break
    table, buried = without(table, locked), without(buried, locked)
    return _fewest_runs(table, home, buried, pinned, card) <= state[COLUMNS]


@inlined
def _fits(state: State, table: Cards, home: Cards, buried: Cards, card: int) -> bool:
    spare = int(state[COLUMNS]) - _fewest_runs(table, home, buried, NO_CARDS, card)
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
            table = with_card(table, stock_card(state, draws))
            draws += 1
        table = with_card(table, card)
    return False
