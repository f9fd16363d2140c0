"""A position in a compact form, which needs only three numbers for each column.

No card is ever laid out of sequence. So a column is some of the cards that were buried in it at the
start, under one run, and in suit a run is known by its two ends. This form serves only to find
wins, each of which is then replayed under `rules.moves`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import NO_CARD, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.hashing import mix
from ft_gym.rules.moves import HOME, WASTE, count_of, make_move, source_of, target_of
from ft_gym.rules.state import (
    CAPACITY,
    COLUMN_SLOTS,
    COLUMNS,
    FREE,
    RANKS,
    STOCK_SIZE,
    TALON,
    TALON_SLOTS,
    WASTE_SIZE,
    State,
    card_at,
    height,
    high_home,
    low_home,
    stock_card,
)
from ft_gym.rules.variants import MAX_COLUMNS, MAX_RANKS
from ft_gym.solver.card_sets import (
    ACES,
    NO_CARDS,
    Cards,
    could_be_home,
    count_bits,
    with_card,
    without,
)

TABLE = np.dtype(
    [
        ("higher", np.int64),  # a bit for the card that each suit's higher foundation takes next
        ("lower", np.int64),  # the same for the lower foundations, so these cards are safe
        ("buried_once", np.int64),  # the cards beneath the top runs, as in `card_sets`
        ("buried_twice", np.int64),
        ("waste_once", np.int64),
        ("waste_twice", np.int64),
        ("waste_key", np.uint64),  # the sum of each card's `waste_key`
        ("macro", np.int64),  # the moves that led here, the last in the lowest `MOVE_BITS`
        ("origin", np.int32),  # where the beam keeps the moves before those
        ("tight", np.int16),  # the sums of `_count_digging` over the waste
        ("over", np.int16),
        ("waste_size", np.int8),
        ("tips", np.int8, MAX_COLUMNS),  # each column's top card
        ("heads", np.int8, MAX_COLUMNS),  # the deepest card of its top run
        ("depths", np.int8, MAX_COLUMNS),  # how many cards are buried beneath that
        ("waste", np.int8, TALON_SLOTS),
    ],
    align=True,
)
MOVE_BITS = 12

Table = Any  # one record of `TABLE`
Tables = NDArray[np.void]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ROOM_TO_SPARE = 3  # columns


class Deal(NamedTuple):
    """What all the tables of one search have in common.

    Attributes:
        columns: `[columns, COLUMN_SLOTS]`: each column's cards at the start, deepest first.
        stock: The stock at the start, in drawing order.
        seen: `[draws + 1, 2]`: the set of the cards that are not in the stock after each draw.
        runs_move_freely: Whether the capacity is `free`.
    """

    columns: NDArray[np.int8]
    stock: NDArray[np.int8]
    seen: NDArray[np.int64]
    runs_move_freely: bool


@inlined
def waste_top(table: Table) -> int:
    """The waste's top card, or `NO_CARD`."""
    return int(table["waste"][table["waste_size"] - 1]) if table["waste_size"] else NO_CARD


@inlined
def run_length(table: Table, column: int) -> int:
    """The length of the top run of a column that is not empty."""
    return int(table["heads"][column]) - int(table["tips"][column]) + 1


@inlined
def longest_run(deal: Deal, spare: int) -> int:
    """How many cards can be moved as a run, one by one if need be, by way of `spare` columns."""
    return MAX_RANKS if deal.runs_move_freely else 1 << spare


@inlined
def survey(deal: Deal, table: Table) -> tuple[int, int, int]:
    """The set of the tips, that of the heads with nothing beneath, and the empty columns' count."""
    tips = loose = empty = 0
    for column in range(len(deal.columns)):
        tips |= 1 << table["tips"][column]
        loose |= int(table["depths"][column] == 0) << table["heads"][column]
        empty += table["tips"][column] == NO_CARD
    return tips & ~1, loose & ~1, empty


@inlined
def column_with(table: Table, tip: int) -> int:
    """The leftmost column with this top card, which must exist. `NO_CARD` finds an empty one."""
    column = 0
    while table["tips"][column] != tip:
        column += 1
    return column


@inlined
def runs_needed(out: Cards) -> int:
    """About how many runs the cards that are `out` need, once all that can be are home."""
    home = could_be_home(out)
    first, second = out[0] & ~home[0] & ~(out[0] >> 1), out[1] & ~home[1] & ~(out[1] >> 1)
    return count_bits(first) + count_bits(second)


@inlined
def waste_key(index: int, card: int) -> np.uint64:
    """The hash of a card at one depth of the waste."""
    key = np.uint64(index << 6 | card) * _MULTIPLIER
    return (key ^ key >> np.uint64(29)) * _MULTIPLIER


@inlined
def _count_digging(deal: Deal, table: Table, sign: int) -> None:
    """Add or take away how short of columns the waste's top card is, once all else is out."""
    everything, waste = deal.seen[len(deal.stock)], (table["waste_once"], table["waste_twice"])
    excess = runs_needed(without((everything[0], everything[1]), waste)) - len(deal.columns)
    table["tight"] += sign * max(excess + _ROOM_TO_SPARE, 0)
    table["over"] += sign * max(excess, 0)


@kernel
def add_to_waste(deal: Deal, table: Table, card: int) -> None:
    """Lay a card on the waste, as a draw does."""
    size, waste = int(table["waste_size"]), (table["waste_once"], table["waste_twice"])
    table["waste"][size], table["waste_size"] = card, size + 1
    table["waste_once"], table["waste_twice"] = with_card(waste, card)
    table["waste_key"] += waste_key(size, card)
    _count_digging(deal, table, 1)


@inlined
def _take_from_waste(deal: Deal, table: Table) -> int:
    _count_digging(deal, table, -1)
    card, waste = waste_top(table), (table["waste_once"], table["waste_twice"])
    table["waste_size"] -= 1
    table["waste_once"], table["waste_twice"] = without(waste, with_card(NO_CARDS, card))
    table["waste_key"] -= waste_key(table["waste_size"], card)
    return card


@kernel
def _uncover(deal: Deal, table: Table, column: int) -> None:
    """Once a column's top run has gone, make the one beneath it the top run."""
    depth, cards = int(table["depths"][column]), deal.columns[column]
    buried = table["buried_once"], table["buried_twice"]
    table["tips"][column] = head = cards[depth - 1] if depth else NO_CARD
    head -= depth > 0
    while depth and cards[depth - 1] == head + 1:
        head, depth = head + 1, depth - 1
        buried = without(buried, with_card(NO_CARDS, head))
    table["heads"][column], table["depths"][column] = head, depth
    table["buried_once"], table["buried_twice"] = buried


@kernel
def make(deal: Deal, table: Table, move: int) -> None:
    """Make a move that is not a draw. It may send several cards of a run home, one by one."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if source == WASTE:
        tip = _take_from_waste(deal, table)
    else:
        tip = int(table["tips"][source])
        if count < run_length(table, source):
            table["tips"][source] += count
        else:
            _uncover(deal, table, source)
    if target != HOME:
        if table["tips"][target] == NO_CARD:
            table["heads"][target] = tip + count - 1
        table["tips"][target] = tip
    elif table["higher"] >> tip & 1:
        table["higher"] += (1 << tip + count) - (1 << tip)
    else:
        table["lower"] += 1 << tip


@inlined
def _joining_move(deal: Deal, table: Table, tips: int, empty: int) -> int:
    """A move that empties a column onto another, or zero. It can be taken back at once."""
    for column in range(len(deal.columns)):
        base, length = table["heads"][column] + 1, run_length(table, column)
        fits = table["depths"][column] == 0 and base > 1 and tips >> base & 1
        if fits and length <= longest_run(deal, empty):
            return make_move(column, column_with(table, base), length)
    return 0


@kernel
def tidy(deal: Deal, table: Table, joins: NDArray[np.int16]) -> int:
    """Send safe cards home and empty what columns can be emptied.

    Returns:
        How many moves emptied a column onto another. They are written to `joins`.
    """
    count = 0
    while True:
        tips, loose, empty = survey(deal, table)
        if table["lower"] >> waste_top(table) & 1:
            make(deal, table, make_move(WASTE, HOME, 1))
        elif table["lower"] & tips:
            for column in range(len(deal.columns)):
                while table["lower"] >> table["tips"][column] & 1:
                    make(deal, table, make_move(column, HOME, 1))
        else:
            joins[count] = _joining_move(deal, table, tips, empty) if loose << 1 & tips else 0
            if not joins[count]:
                return count
            make(deal, table, int(joins[count]))
            count += 1


@inlined
def table_hash(deal: Deal, table: Table) -> tuple[np.uint64, np.uint64]:
    """A hash of how many cards each column has buried, and one of the whole table.

    The second is the same whichever of the emptied columns a run lies in.
    """
    depths, runs = np.uint64(1), table["waste_key"]
    for column in range(len(deal.columns)):
        depth, ends = table["depths"][column], table["heads"][column] << 6 | table["tips"][column]
        depths = depths * np.uint64(COLUMN_SLOTS) + np.uint64(depth)
        key = np.uint64(ends | (column + 1) * (depth > 0) << 12) * _MULTIPLIER
        runs += key ^ key >> np.uint64(29)
    depths = mix(depths)
    return depths, mix(depths + runs)


def new_deal() -> Deal:
    """Room for the deal of any position."""
    columns, stock = np.empty((MAX_COLUMNS, COLUMN_SLOTS), np.int8), np.empty(TALON_SLOTS, np.int8)
    return Deal(columns, stock, np.empty((TALON_SLOTS + 1, 2), np.int64), False)


@inlined
def deal_in(room: Deal, state: State) -> Deal:
    """The part of `room` that holds a position's deal, once `set_first_table` has filled it."""
    draws, is_free = int(state[STOCK_SIZE]), bool(state[CAPACITY] == FREE)
    return Deal(room.columns[: state[COLUMNS]], room.stock[:draws], room.seen[: draws + 1], is_free)


@outlined
def set_first_table(deal: Deal, state: State, table: Table) -> None:
    """Write what a position's tables have in common into `deal`, and its own into `table`."""
    unseen = buried = NO_CARDS
    everything = (ACES << int(state[RANKS])) - ACES
    for drawn in range(len(deal.stock), -1, -1):
        deal.seen[drawn, 0], deal.seen[drawn, 1] = without((everything, everything), unseen)
        if drawn:
            deal.stock[drawn - 1] = stock_card(state, drawn - 1)
            unseen = with_card(unseen, stock_card(state, drawn - 1))
    table["higher"] = table["lower"] = table["waste_once"] = table["waste_twice"] = 0
    table["waste_key"] = table["macro"] = table["origin"] = 0
    table["tight"] = table["over"] = table["waste_size"] = 0
    for suit in range(SUIT_COUNT):
        table["higher"] += 2 << high_home(state, suit) + SUIT_STEP * suit
        table["lower"] += 2 << low_home(state, suit) + SUIT_STEP * suit
    for column in range(MAX_COLUMNS):
        table["tips"][column] = table["heads"][column] = NO_CARD
        table["depths"][column] = height(state, column)
        for index in range(height(state, column)):
            deal.columns[column, index] = card_at(state, column, index)
            buried = with_card(buried, card_at(state, column, index))
    table["buried_once"], table["buried_twice"] = buried
    for column in range(len(deal.columns)):
        _uncover(deal, table, column)
    for index in range(state[WASTE_SIZE]):
        add_to_waste(deal, table, int(state[TALON + index]))
