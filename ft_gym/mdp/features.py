"""`features-1`: a position as tokens of `FIELDS` small codes, in which no suit is ever named.

The tokens come pile by pile, top first: `depth` for each column (one for each run), the top of the
waste (one for each card), four suits and the table as a whole, and the next cards of an open stock.
A token of zeros is absent, and so are those after it in its pile. docs/environment.md lists the
fields. Shipped weights depend on every code here: a change needs a new version.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.places import (
    AS_BASE,
    AS_MOVER,
    AT_HOME,
    DIG,
    LEVEL,
    NOWHERE,
    PILE,
    RUNS,
    WAIT,
    Notes,
    locate,
    place_of,
)
from ft_gym.rules.cards import NO_CARD, RED, SUIT_STEP
from ft_gym.rules.moves import HOME, STOCK, WASTE, builds_on, goes_home
from ft_gym.rules.state import (
    BUILD,
    COLUMNS,
    DEPTH,
    HOME_COUNT,
    IN_SUIT,
    RANKS,
    STOCK_SIZE,
    TALON,
    UNSEEN,
    WASTE_SIZE,
    State,
    card_at,
    column_top,
    empty_columns,
    height,
    high_home,
    low_home,
    rank_of,
    stock_card,
    suit_of,
)
from ft_gym.rules.variants import MAX_RANKS, Variant

Codes = NDArray[np.uint8]

FEATURES_VERSION = "features-1"
FIELDS = 12
LEVELS = AT_HOME + 1  # every code is below this
WASTE_TOKENS, SUIT_TOKENS, STOCK_TOKENS = 24, 4, 6

# The fields of a run's token. `BASES` and `MOVERS` are two each.
RANK, LENGTH, POSITION, HOME_GAP, BASES, MOVERS = 0, 1, 2, 3, 4, 6
TWIN, BLOCKS, WAITS, DIGS = range(8, FIELDS)
_EVERY_SUIT = 0x0001_0001_0001_0001


def feature_size(variant: Variant, open_stock: bool) -> int:
    tokens = variant.columns * variant.depth + WASTE_TOKENS + SUIT_TOKENS + 1
    return FIELDS * (tokens + STOCK_TOKENS * open_stock)


@inlined
def _handiest_two(
    state: State, notes: Notes, role: int, card: int, pile: int, level: int
) -> tuple[int, int]:
    """The places of the copies of `card`, or in alternating colours of its opposites."""
    if not 1 <= rank_of(card) <= state[RANKS]:
        return NOWHERE, NOWHERE
    if state[BUILD] != IN_SUIT:
        card ^= RED
    one = place_of(notes, role, 2 * card, pile, level)
    two = place_of(notes, role, 2 * card + 1, pile, level)
    best, next_best = min(one, two), max(one, two)
    if state[BUILD] != IN_SUIT:
        for copy in range(2):
            place = place_of(notes, role, 2 * (card ^ SUIT_STEP) + copy, pile, level)
            best, next_best = min(best, place), min(next_best, max(best, place))
    return best, next_best


@inlined
def _home_gap(state: State, card: int) -> int:
    """Ranks still to go home before `card`, and how far the suit's second foundation lags."""
    rank, high, low = rank_of(card), high_home(state, suit_of(card)), low_home(state, suit_of(card))
    twin_home = rank <= high
    gap = rank - 1 - (low if twin_home else high)
    lag = 0 if twin_home else 1 + (high > low) + (high > low + 2)
    return 6 * lag + min(gap, 4) + (gap > 6)


@inlined
def _describe_run(
    state: State, notes: Notes, run: tuple[int, int], where: tuple[int, int], token: Codes
) -> None:
    """Fill the fields that owe nothing to what lies beneath. `run` is its deepest and top card."""
    (base, top), (pile, level) = run, where
    token[RANK] = rank_of(base) + MAX_RANKS - int(state[RANKS])
    token[LENGTH] = rank_of(base) - rank_of(top) + 1
    token[HOME_GAP] = _home_gap(state, top)
    token[BASES], token[BASES + 1] = _handiest_two(state, notes, AS_BASE, base + 1, pile, level)
    token[MOVERS], token[MOVERS + 1] = _handiest_two(state, notes, AS_MOVER, top - 1, pile, level)
    is_first = (notes[PILE, 2 * base] == pile) & (notes[LEVEL, 2 * base] == level)
    token[TWIN] = place_of(notes, AS_MOVER, 2 * base + int(is_first), pile, level)
    token[WAITS], token[DIGS] = notes[WAIT, top], notes[DIG, top]


@inlined
def _blocking(card: int, beneath: int, vital: int) -> int:
    """How badly `card` blocks the cards beneath it, of which the `vital` have no other copy."""
    lower = (1 << rank_of(card)) - 1
    in_suit = lower << (card - rank_of(card))
    close = in_suit & ~(in_suit >> 3)
    return (
        int(beneath & lower * _EVERY_SUIT != 0)
        + int(beneath & in_suit != 0)
        + int(vital & in_suit != 0)
        + 4 * int(beneath & close != 0)
    )


@inlined
def _cover(state: State, card: int, beneath: int, vital: int) -> tuple[int, int]:
    """Add a card to the sets that `_blocking` takes."""
    twin_home = int(rank_of(card) <= high_home(state, suit_of(card)))
    return beneath | 1 << card, vital | beneath & 1 << card | twin_home << card


@kernel
def _describe_column(state: State, notes: Notes, column: int, tokens: Codes) -> None:
    size, runs = height(state, column), int(notes[RUNS, column])
    beneath, vital, index = 0, 0, 0
    for level in range(runs - 1, -1, -1):
        base = top = card_at(state, column, index)
        token = tokens[FIELDS * level :]
        token[BLOCKS] = _blocking(base, beneath, vital)
        token[POSITION] = 4 * min(level, 3) + min(runs - 1 - level, 3)
        beneath, vital = _cover(state, top, beneath, vital)
        index += 1
        while index < size and builds_on(state, card_at(state, column, index), top):
            top = card_at(state, column, index)
            beneath, vital = _cover(state, top, beneath, vital)
            index += 1
        _describe_run(state, notes, (base, top), (column, level), token)


@kernel
def _describe_waste(state: State, notes: Notes, tokens: Codes) -> None:
    size, beneath, vital = int(state[WASTE_SIZE]), 0, 0
    for index in range(size):
        card, level = int(state[TALON + index]), size - 1 - index
        if level < WASTE_TOKENS:
            token = tokens[FIELDS * level :]
            token[BLOCKS], token[POSITION] = _blocking(card, beneath, vital), level
            _describe_run(state, notes, (card, card), (WASTE, level), token)
        beneath, vital = _cover(state, card, beneath, vital)


@kernel
def _describe_stock(state: State, notes: Notes, tokens: Codes) -> None:
    for draws in range(min(int(state[STOCK_SIZE]), STOCK_TOKENS)):
        card, token = stock_card(state, draws), tokens[FIELDS * draws :]
        token[POSITION] = draws
        _describe_run(state, notes, (card, card), (STOCK, draws), token)


@inlined
def _describe_needed(state: State, notes: Notes, card: int, fields: Codes) -> None:
    """Where both copies are of a card that a foundation waits for."""
    if rank_of(card) <= state[RANKS]:
        one = place_of(notes, AS_BASE, 2 * card, HOME, 0)
        two = place_of(notes, AS_BASE, 2 * card + 1, HOME, 0)
        fields[0], fields[1] = min(one, two), max(one, two)


@kernel
def _describe_suit(state: State, notes: Notes, suit: int, token: Codes) -> None:
    first, high, low = SUIT_STEP * suit, high_home(state, suit), low_home(state, suit)
    unseen, tops = 0, 0
    for rank in range(1, SUIT_STEP):
        unseen += int(state[UNSEEN + first + rank])
    for column in range(state[COLUMNS]):
        top = column_top(state, column)
        tops += (top != NO_CARD) & (suit_of(top) == suit)
    token[0], token[1], token[2], token[3] = 1 + low, high, min(unseen, LEVELS - 1), tops
    _describe_needed(state, notes, first + high + 1, token[4:])
    _describe_needed(state, notes, first + high + 2, token[6:])
    _describe_needed(state, notes, first + low + 1, token[8:])
    _describe_needed(state, notes, first + low + 2, token[10:])


@inlined
def _welcome_draws(state: State) -> tuple[int, int]:
    """How many unseen cards could go home if drawn now, and how many others onto a card."""
    counted, home, placed = 0, 0, 0
    for suit in range(4):
        high, low = high_home(state, suit), low_home(state, suit)
        home += int(state[UNSEEN + SUIT_STEP * suit + high + 1])
        home += int(state[UNSEEN + SUIT_STEP * suit + low + 1]) * (low != high)
    for column in range(state[COLUMNS]):
        below = column_top(state, column) - 1
        for option in range(1 if state[BUILD] == IN_SUIT else 2):
            card = below if state[BUILD] == IN_SUIT else below ^ RED ^ SUIT_STEP * option
            if below > 0 and not counted >> card & 1 and not goes_home(state, card):
                counted |= 1 << card
                placed += int(state[UNSEEN + card])
    return home, placed


@kernel
def _describe_table(state: State, notes: Notes, token: Codes) -> None:
    stock, waste, ranks = int(state[STOCK_SIZE]), int(state[WASTE_SIZE]), int(state[RANKS])
    runs, tidy, kings, most = 0, 0, 0, LEVELS - 1
    for column in range(state[COLUMNS]):
        runs += int(notes[RUNS, column])
        tidy += int(notes[RUNS, column] == 1)
    for suit in range(4):
        kings += int(state[UNSEEN + SUIT_STEP * suit + ranks])
    home, placed = _welcome_draws(state)
    empties = empty_columns(state)
    token[0], token[1], token[2] = 1 + empties, min(waste, most), min(waste // 3, most)
    token[3], token[4] = min(stock // 3, most), min(stock, most)
    token[5], token[6] = min(int(state[HOME_COUNT]) // 4, most), min(runs // 2, most)
    token[7], token[8] = tidy, kings
    token[9], token[10] = most * home // max(stock, 1), most * placed // max(stock, 1)
    token[11] = 5 * min(empties, 4) + min((stock + 7) // 16, 4)


@kernel
def write_features(state: State, open_stock: bool, notes: Notes, codes: Codes) -> None:
    """Write a position's tokens into `codes`. `notes` is working memory."""
    for index in range(len(codes)):
        codes[index] = 0
    locate(state, open_stock, notes)
    column_fields = FIELDS * int(state[DEPTH])
    for column in range(state[COLUMNS]):
        _describe_column(state, notes, column, codes[column * column_fields :])
    start = int(state[COLUMNS]) * column_fields
    _describe_waste(state, notes, codes[start:])
    start += FIELDS * WASTE_TOKENS
    for suit in range(SUIT_TOKENS):
        _describe_suit(state, notes, suit, codes[start + FIELDS * suit :])
    start += FIELDS * SUIT_TOKENS
    _describe_table(state, notes, codes[start:])
    if open_stock:
        _describe_stock(state, notes, codes[start + FIELDS :])
