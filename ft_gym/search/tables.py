"""A *table* is a position in a compact form, which needs only a few numbers for each column.

No card is ever laid out of sequence. So a column is some of the cards that were buried in it at the
start of a search, under one run, and in suit a run is known by its two ends. Every function here
takes that `start`, which also has the rules and the stock. Tables serve only to find lines, which
`lines` then plays under `rules.moves`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.copying import copy_bytes
from ft_gym.nn.simd import LANES, aligned_zeros, lowest_bit, places_of, set_of, sum_of
from ft_gym.rules.card_sets import (
    ACES,
    EVERY_CARD,
    NO_CARDS,
    Cards,
    count_bits,
    matching,
    one_deck,
    runs_needed,
    with_card,
    without,
)
from ft_gym.rules.cards import NO_CARD, RED, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.hashing import mix
from ft_gym.rules.moves import (
    HOME,
    WASTE,
    Moves,
    builds_on,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    ACES_TWOS,
    AUTO_HOME,
    BUILD,
    CAPACITY,
    COLUMN_SLOTS,
    COLUMNS,
    FOUNDATIONS,
    FREE,
    HEIGHTS,
    HOME_COUNT,
    IN_SUIT,
    RANKS,
    TABLEAU,
    TALON,
    TALON_SLOTS,
    WASTE_SIZE,
    State,
    card_at,
    height,
    high_home,
    low_home,
    rank_of,
    stock_card,
    suit_of,
)
from ft_gym.rules.variants import MAX_COLUMNS, MAX_RANKS

TABLE = np.dtype(
    [
        ("tips", np.int8, LANES),  # each column's top card
        ("heads", np.int8, LANES),  # the deepest card of its top run
        ("depths", np.int8, LANES),  # how many cards are buried beneath that
        ("higher", np.int64),  # a bit for the card that each suit's higher foundation takes next
        ("lower", np.int64),  # the same for the lower foundations
        ("buried_once", np.int64),  # the cards beneath the top runs, as in `card_sets`
        ("buried_twice", np.int64),
        ("waste_once", np.int64),
        ("waste_twice", np.int64),
        ("waste_key", np.uint64),  # the sum of each card's `waste_key`
        ("macro", np.int64),  # the moves that led here, the last in the lowest `MOVE_BITS`
        ("origin", np.int32),  # where the search keeps the moves before those
        ("tight", np.int16),  # the sums of `_count_digging` over the waste
        ("over", np.int16),
        ("suits", np.int16, MAX_COLUMNS),  # in alternating colours, a run's `_suit_bit`s
        ("drawn", np.int8),  # cards since the start
        ("waste_size", np.int8),
        ("waste", np.int8, TALON_SLOTS),
    ],
    align=True,
)
MOVE_BITS = 12

Table = Any  # one record of `TABLE`
Tables = NDArray[np.void]

_NO_COLUMN = SUIT_STEP - 1  # the tip in a lane that the variant has no column for
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ROOM_TO_SPARE = 3  # columns
_ACES_AND_TWOS = 3 * ACES


def new_tables(count: int) -> Tables:
    """Room for so many tables."""
    return aligned_zeros(count, TABLE)


@inlined
def in_suit(start: State) -> bool:
    """Whether columns build in suit, and not in alternating colours."""
    return bool(start[BUILD] == IN_SUIT)


@inlined
def bases_of(start: State, cards: int) -> int:
    """The set of the cards that any of these could sit on."""
    return matching(cards, in_suit(start)) << 1 & EVERY_CARD


@inlined
def lane(column: int) -> np.uint64:
    """A column as an index that is spared the test for being negative."""
    return np.uint64(column)


@inlined
def waste_top(table: Table) -> int:
    """The waste's top card, or `NO_CARD`."""
    size = int(table["waste_size"])
    return int(table["waste"][np.uint64(size - 1)]) if size else NO_CARD


@inlined
def run_length(table: Table, column: int) -> int:
    """The length of the top run of a column that is not empty."""
    return rank_of(int(table["heads"][lane(column)]) - int(table["tips"][lane(column)])) + 1


@inlined
def _suit_bit(card: int) -> int:
    """A bit at the card's rank, if it is of its colour's second suit."""
    return (suit_of(card) & 1) << rank_of(card)


@inlined
def run_card(start: State, table: Table, column: int, beneath: int) -> int:
    """The card of a column's top run that lies so many cards `beneath` its tip."""
    tip = int(table["tips"][lane(column)])
    if in_suit(start):
        return tip + beneath
    rank = rank_of(tip) + beneath
    return (
        (tip ^ beneath * RED) & RED | (table["suits"][lane(column)] >> rank & 1) * SUIT_STEP | rank
    )


@inlined
def longest_run(start: State, spare: int) -> int:
    """How many cards can be moved as a run, one by one if need be, by way of `spare` columns."""
    return MAX_RANKS if start[CAPACITY] == FREE else 1 << spare


@inlined
def empty_places(table: Table) -> int:
    """A bit for each empty column."""
    return places_of(table["tips"], NO_CARD)


@inlined
def tips_of(table: Table) -> int:
    """The set of the columns' top cards."""
    return set_of(table["tips"], -1) & EVERY_CARD


@inlined
def places_for(start: State, table: Table, card: int) -> int:
    """A bit for each column whose top card is a base for this one."""
    if in_suit(start):
        return places_of(table["tips"], card + 1)
    base = (card & RED ^ RED) + rank_of(card) + 1
    return places_of(table["tips"], base) | places_of(table["tips"], base + SUIT_STEP)


@inlined
def buried_count(table: Table) -> int:
    """How many cards lie beneath the top runs."""
    return sum_of(table["depths"])


@inlined
def buried_of(table: Table) -> Cards:
    """The set of those cards."""
    return table["buried_once"], table["buried_twice"]


@inlined
def home_count(table: Table) -> int:
    """How many cards are home."""
    return count_bits(table["higher"] - ACES) + count_bits(table["lower"] - ACES)


@inlined
def is_cleared(start: State, table: Table) -> bool:
    """Whether every card is home."""
    return bool(table["lower"] == ACES << int(start[RANKS]))


@inlined
def waste_key(index: int, card: int) -> np.uint64:
    """The hash of a card at one depth of the waste."""
    key = np.uint64(index << 6 | card) * _MULTIPLIER
    return (key ^ key >> np.uint64(29)) * _MULTIPLIER


@inlined
def _count_digging(start: State, table: Table, sign: int) -> None:
    """Add or take away how short of columns the waste's top card is, once all else is out."""
    deck, waste = one_deck(start[RANKS]), (table["waste_once"], table["waste_twice"])
    excess = runs_needed(without((deck, deck), waste), in_suit(start)) - int(start[COLUMNS])
    table["tight"] += sign * max(excess + _ROOM_TO_SPARE, 0)
    table["over"] += sign * max(excess, 0)


@inlined
def _add_to_waste(start: State, table: Table, card: int) -> None:
    size, waste = int(table["waste_size"]), (table["waste_once"], table["waste_twice"])
    table["waste"][np.uint64(size)], table["waste_size"] = card, size + 1
    table["waste_once"], table["waste_twice"] = with_card(waste, card)
    table["waste_key"] += waste_key(size, card)
    _count_digging(start, table, 1)


@kernel
def draw(start: State, table: Table) -> None:
    """Draw the next card. This alone reads the order of the stock."""
    _add_to_waste(start, table, stock_card(start, int(table["drawn"])))
    table["drawn"] += 1


@inlined
def _take_from_waste(start: State, table: Table) -> int:
    _count_digging(start, table, -1)
    card, waste = waste_top(table), (table["waste_once"], table["waste_twice"])
    table["waste_size"] -= 1
    table["waste_once"], table["waste_twice"] = without(waste, with_card(NO_CARDS, card))
    table["waste_key"] -= waste_key(table["waste_size"], card)
    return card


@inlined
def _uncover(start: State, table: Table, column: int) -> None:
    """Once a column's top run has gone, make the one beneath it the top run."""
    depth, buried, suits = int(table["depths"][lane(column)]), buried_of(table), 0
    table["tips"][lane(column)] = head = card_at(start, column, depth - 1) if depth else NO_CARD
    while depth:
        head, depth = card_at(start, column, depth - 1), depth - 1
        buried, suits = without(buried, with_card(NO_CARDS, head)), suits | _suit_bit(head)
        if not (depth and builds_on(start, head, card_at(start, column, depth - 1))):
            break
    table["heads"][lane(column)], table["depths"][lane(column)] = head, depth
    table["suits"][lane(column)] = 0 if in_suit(start) else suits
    table["buried_once"], table["buried_twice"] = buried


@kernel
def make(start: State, table: Table, move: int) -> None:
    """Make a move that is not a draw. In suit it may send several cards of a run home."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if source == WASTE:
        tip = head = _take_from_waste(start, table)
        suits = 0 if in_suit(start) else _suit_bit(tip)
    else:
        tip, head = run_card(start, table, source, 0), run_card(start, table, source, count - 1)
        suits = table["suits"][lane(source)] & (2 << rank_of(head)) - 1
        if count < run_length(table, source):
            table["tips"][lane(source)] = run_card(start, table, source, count)
            table["suits"][lane(source)] -= suits
        else:
            _uncover(start, table, source)
    if target != HOME:
        if table["tips"][lane(target)] == NO_CARD:
            table["heads"][lane(target)] = head
        table["tips"][lane(target)] = tip
        table["suits"][lane(target)] += suits
    elif table["higher"] >> tip & 1:
        table["higher"] += (2 << head) - (1 << tip)
    else:
        table["lower"] += 1 << tip


@inlined
def going_home(start: State, table: Table, cards: int) -> int:
    """Those of some cards that the rules force home, or else those that are safe there."""
    forced = cards & _ACES_AND_TWOS & (table["higher"] | table["lower"])
    if start[AUTO_HOME] & ACES_TWOS and forced:
        return forced
    if in_suit(start):
        return cards & table["lower"]
    home = table["lower"] - ACES
    in_both_suits = home & home >> SUIT_STEP & (0xFFFF | 0xFFFF << RED)
    return cards & table["lower"] & (ACES | bases_of(start, in_both_suits))


@inlined
def _joining_move(start: State, table: Table, tips: int) -> int:
    """A move that empties a column onto another, or zero. It can be taken back at once."""
    empty = empty_places(table)
    loose = places_of(table["depths"], 0) & ~empty & (1 << int(start[COLUMNS])) - 1
    if bases_of(start, set_of(table["heads"], loose)) & tips:
        while loose:
            column, loose = lowest_bit(loose), loose & loose - 1
            targets = places_for(start, table, int(table["heads"][lane(column)]))
            if targets and run_length(table, column) <= longest_run(start, count_bits(empty)):
                return make_move(column, lowest_bit(targets), run_length(table, column))
    return 0


@kernel
def tidy(start: State, table: Table, joins: Moves) -> int:
    """Send home the cards that cost nothing, and empty what columns can be emptied.

    Returns:
        How many moves emptied a column onto another. They are written to `joins`.
    """
    count = 0
    while True:
        tips, top = tips_of(table), waste_top(table)
        going = going_home(start, table, tips | 1 << top)
        if going:
            source = WASTE if going >> top & 1 else 0
            while source != WASTE and not going >> table["tips"][lane(source)] & 1:
                source += 1
            make(start, table, make_move(source, HOME, 1))
            continue
        joins[count] = _joining_move(start, table, tips)
        if not joins[count]:
            return count
        make(start, table, int(joins[count]))
        count += 1


@inlined
def table_hash(start: State, table: Table) -> tuple[np.uint64, np.uint64]:
    """A hash of how many cards each column has buried, and one of the whole table.

    The second is the same whichever of the emptied columns a run lies in.
    """
    depths, runs = np.uint64(1), table["waste_key"]
    for column in range(start[COLUMNS]):
        depth, ends = table["depths"][column], table["heads"][column] << 6 | table["tips"][column]
        depths = depths * np.uint64(COLUMN_SLOTS) + np.uint64(depth)
        key = ends | (column + 1) * (depth > 0) << 12 | table["suits"][column] << 16
        mixed = np.uint64(key) * _MULTIPLIER
        runs += mixed ^ mixed >> np.uint64(29)
    depths = mix(depths)
    return depths, mix(depths + runs) + np.uint64(table["drawn"])


@kernel
def set_table(start: State, table: Table) -> None:
    """Write the table of `start` itself."""
    table["higher"] = table["lower"] = table["waste_once"] = table["waste_twice"] = 0
    table["waste_key"] = table["macro"] = table["origin"] = table["drawn"] = 0
    table["tight"] = table["over"] = table["waste_size"] = 0
    for suit in range(SUIT_COUNT):
        table["higher"] += 2 << high_home(start, suit) + SUIT_STEP * suit
        table["lower"] += 2 << low_home(start, suit) + SUIT_STEP * suit
    table["tips"][:], table["heads"][:], table["depths"][:] = _NO_COLUMN, NO_CARD, 0
    buried = NO_CARDS
    for column in range(start[COLUMNS]):
        table["depths"][column] = height(start, column)
        for index in range(height(start, column)):
            buried = with_card(buried, card_at(start, column, index))
    table["buried_once"], table["buried_twice"] = buried
    for column in range(start[COLUMNS]):
        _uncover(start, table, column)
    for index in range(start[WASTE_SIZE]):
        _add_to_waste(start, table, int(start[TALON + index]))


@kernel
def write_position(start: State, table: Table, state: State) -> None:
    """Write the position of a table in which no card has been drawn. `state` is not `start`."""
    copy_bytes(start, 0, TABLEAU, state, 0)
    state[WASTE_SIZE] = table["waste_size"]
    state[TALON + table["waste_size"] : TALON + start[WASTE_SIZE]] = NO_CARD
    state[HOME_COUNT] = home_count(table)
    for suit in range(SUIT_COUNT):
        state[FOUNDATIONS + 2 * suit] = lowest_bit(table["higher"] >> SUIT_STEP * suit) - 1
        state[FOUNDATIONS + 2 * suit + 1] = lowest_bit(table["lower"] >> SUIT_STEP * suit) - 1
    state[TABLEAU:] = NO_CARD
    for column in range(start[COLUMNS]):
        first, depth = TABLEAU + column * COLUMN_SLOTS, int(table["depths"][column])
        length = run_length(table, column) if table["tips"][column] else 0
        state[HEIGHTS + column] = depth + length
        for index in range(depth):
            state[first + index] = start[first + index]
        for beneath in range(length):
            state[first + depth + length - 1 - beneath] = run_card(start, table, column, beneath)
