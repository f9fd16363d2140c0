"""`features-1`: a position as tokens of `FIELDS` small codes, in which no suit is ever named.

The tokens come pile by pile, top first: `depth` for each column (one for each run), the top of the
waste (one for each card), four suits and the table as a whole, and the next cards of an open stock.
A token of zeros is absent, and so are those after it in its pile. Shipped weights depend on every
code here: a change needs a new version. The code below has the exact caps and scales. `digging`
has what `features-2` adds to them.

The fields of a run or a card:
    0       its deepest card's rank, the top rank being 13
    1       its length
    2       how far down its pile it is, and for a run how many lie beneath
    3       how far its top card is from home, and how far the second foundation lags
    4, 5    the places of the two handiest cards that it could sit on
    6, 7    the places of the two handiest cards that could sit on it
    8       the place of its twin
    9       how badly it blocks lower cards beneath it
    10, 11  how many cards that must go home before it are unseen; how deeply the others are buried

Of a suit:
    0, 1    1 + its lower foundation's rank; its higher foundation's rank
    2, 3    its cards still unseen; the columns that it tops
    4-7     the places of the higher foundation's next card, and of the card after that
    8-11    the same for the lower foundation

Of the table:
    0       1 + empty columns
    1, 2    the cards in the waste; those / 3
    3, 4    the cards in the stock / 3; the cards in the stock
    5       the cards home / 4
    6, 7    runs / 2; the columns that are one run
    8       unseen cards of the top rank
    9, 10   the chance that a draw can go home; that it can only go on a card
    11      empty columns crossed with the stage of the stock

A card's place:
    0       not in the game
    1-8     in a column, under 0 to 3 or more runs; even if it is built into a run
    9-13    in the waste, by depth
    14-17   in the same pile: just above, far above, just beneath, far beneath
    18      unseen
    19-24   in an open stock, by the draws before it
    25      home
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.places import (
    AS_BASE,
    AS_MOVER,
    AT_HOME,
    BEST_BASE,
    BEST_MOVER,
    DIG,
    FIELD_COUNT,
    HOME_GAPS,
    IN_COLUMN,
    LEVEL,
    NEXT_BASE,
    NEXT_MOVER,
    ORDER,
    PILE,
    TWIN_PLACE,
    WAIT,
    Notes,
    first_slot,
    locate,
    small,
)
from ft_gym.rules.cards import CARD_CODES, NO_CARD, RED, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.state import (
    BUILD,
    COLUMNS,
    DEPTH,
    HOME_COUNT,
    IN_SUIT,
    RANKS,
    STOCK_SIZE,
    UNSEEN,
    WASTE_SIZE,
    State,
    column_top,
    empty_columns,
    high_home,
    low_home,
    rank_of,
    suit_of,
)
from ft_gym.rules.variants import MAX_RANKS, Variant

Codes = NDArray[np.uint8]

FEATURES_VERSION, FEATURES_2 = "features-1", "features-2"
FIELDS, FIELDS_2 = 12, 16
"""The fields of a token in each version. Functions that serve both tell them apart by these."""
LEVELS = AT_HOME + 1  # every code is below this
WASTE_TOKENS, SUIT_TOKENS, STOCK_TOKENS = 24, SUIT_COUNT, 6

# The fields of a run's token. `BASES` and `MOVERS` are two each.
RANK, LENGTH, POSITION, HOME_GAP, BASES, MOVERS = 0, 1, 2, 3, 4, 6
TWIN, BLOCKS, WAITS, DIGS = range(8, FIELDS)

# Sets of cards have a bit for the slot of each card's first copy. For each card, these are the
# cards of lower rank, those of them in its suit, and the three of those that are closest to it.
_LOWER, _LOWER_IN_SUIT, _CLOSE_BELOW = np.array(
    [
        (lower * 0x0001_0001_0001_0001, lower << start, (lower & ~(lower >> 3)) << start)
        for start in range(0, CARD_CODES, SUIT_STEP)
        for lower in ((1 << rank) - 1 for rank in range(SUIT_STEP))
    ]
).T.copy()


def waste_tokens(variant: Variant, fields: int) -> int:
    """How many of the waste's cards have a token."""
    return WASTE_TOKENS if fields == FIELDS else max(variant.stock, WASTE_TOKENS)


def feature_size(variant: Variant, open_stock: bool, fields: int = FIELDS) -> int:
    """How many codes a position of a variant has: `fields` for each token."""
    tokens = variant.columns * variant.depth + waste_tokens(variant, fields) + SUIT_TOKENS + 1
    return fields * (tokens + STOCK_TOKENS * open_stock)


@inlined
def _card_of(slot: int) -> int:
    """The slot of the first copy of the card in `slot`."""
    return slot & (CARD_CODES - 1)


@inlined
def _describe_run(notes: Notes, base: int, top: int, missing: int, codes: Codes, at: int) -> None:
    """Fill the fields of the token `at` that owe nothing to what lies beneath its run.

    `base` and `top` are the slots of the run's two ends. The variant lacks `missing` ranks.
    """
    codes[at + RANK] = rank_of(base) + missing
    codes[at + LENGTH] = rank_of(base) - rank_of(top) + 1
    codes[at + BASES] = notes[BEST_BASE + base]
    codes[at + BASES + 1] = notes[NEXT_BASE + base]
    codes[at + TWIN] = notes[TWIN_PLACE + base]
    codes[at + MOVERS] = notes[BEST_MOVER + top]
    codes[at + MOVERS + 1] = notes[NEXT_MOVER + top]
    codes[at + HOME_GAP] = notes[HOME_GAPS + _card_of(top)]
    codes[at + WAITS] = notes[WAIT + _card_of(top)]
    codes[at + DIGS] = notes[DIG + _card_of(top)]


@inlined
def _blocking(slot: int, beneath: int, vital: int) -> int:
    """How badly a card blocks the cards beneath it, of which the `vital` have no other copy."""
    card = _card_of(slot)
    return (
        int(beneath & int(_LOWER[card]) != 0)
        + int(beneath & int(_LOWER_IN_SUIT[card]) != 0)
        + int(vital & int(_LOWER_IN_SUIT[card]) != 0)
        + 4 * int(beneath & int(_CLOSE_BELOW[card]) != 0)
    )


@inlined
def _cover(slot: int, home: int, beneath: int, vital: int) -> tuple[int, int]:
    """Add a card to the sets that `_blocking` takes. `home` is the set that has a copy at home."""
    card = 1 << _card_of(slot)
    return beneath | card, vital | (beneath | home) & card


@inlined
def _cards_home(state: State) -> int:
    """The set of the cards that have a copy at home."""
    home = 0
    for suit in range(SUIT_COUNT):
        home |= ((2 << small(high_home(state, suit))) - 1) << first_slot(SUIT_STEP * suit)
    return home


@kernel
def _describe_columns(
    state: State, notes: Notes, cards: int, fields: int, codes: Codes
) -> tuple[int, int]:
    """Write the columns' tokens; return how many runs there are, and how many columns are one run.

    Where a run or a column ends is too random for the processor to predict. So one loop goes up
    through all the `cards`, and each rewrites its run's token as if it were the top of that.
    """
    home, depth = _cards_home(state), small(state[DEPTH])
    missing = MAX_RANKS - int(state[RANKS])
    last_column, beneath, vital, base, blocks, runs_beneath, runs, tidy = -1, 0, 0, 0, 0, 0, 0, 0
    for index in range(cards):
        top = small(notes[ORDER + small(cards - 1 - index)])
        column, level = small(notes[PILE + top]), small(notes[LEVEL + top])
        # Masks of all ones or all zeros, which choose between two values with no branch.
        same_column = -int(column == last_column)
        same_run = -((int(notes[AS_MOVER + top]) - IN_COLUMN) & 1)
        beneath, vital, last_column = beneath & same_column, vital & same_column, column
        runs_beneath = (runs_beneath + 1 + same_run) & same_column
        base = small(base & same_run | top & ~same_run)
        blocks = blocks & same_run | _blocking(top, beneath, vital) & ~same_run
        at = small(fields) * (column * depth + level)
        _describe_run(notes, base, top, missing, codes, at)
        codes[at + BLOCKS], codes[at + POSITION] = blocks, 4 * min(level, 3) + min(runs_beneath, 3)
        beneath, vital = _cover(top, home, beneath, vital)
        runs, tidy = runs + 1 + same_run, tidy + (int(level == 0) & ~same_column)
    return runs, tidy


@kernel
def _describe_waste(state: State, notes: Notes, first: int, fields: int, tokens: Codes) -> None:
    """Write the waste's tokens. Its top card is number `first` in the notes' `ORDER`."""
    size, home = small(state[WASTE_SIZE]), _cards_home(state)
    shown, missing = min(size, len(tokens) // fields), MAX_RANKS - int(state[RANKS])
    beneath = vital = 0
    for level in range(shown, size):
        beneath, vital = _cover(small(notes[ORDER + small(first + level)]), home, beneath, vital)
    for index in range(shown):
        level = small(shown - 1 - index)
        slot, at = small(notes[ORDER + small(first + level)]), small(fields) * level
        _describe_run(notes, slot, slot, missing, tokens, at)
        tokens[at + BLOCKS] = _blocking(slot, beneath, vital)
        tokens[at + POSITION] = min(level, LEVELS - 1)
        beneath, vital = _cover(slot, home, beneath, vital)


@kernel
def _describe_stock(state: State, notes: Notes, first: int, fields: int, tokens: Codes) -> None:
    """Write an open stock's tokens. Its next card is number `first` in the notes' `ORDER`."""
    for draws in range(min(int(state[STOCK_SIZE]), STOCK_TOKENS)):
        slot = small(notes[ORDER + first + draws])
        _describe_run(notes, slot, slot, MAX_RANKS - int(state[RANKS]), tokens, fields * draws)
        tokens[fields * draws + POSITION] = draws


@inlined
def _describe_needed(notes: Notes, card: int, codes: Codes, at: int) -> None:
    """Where both copies are of a card, given by its first slot, that a foundation waits for."""
    one, two = notes[AS_BASE + card], notes[AS_BASE + CARD_CODES + card]
    codes[at], codes[at + 1] = min(one, two), max(one, two)


@kernel
def _describe_suits(state: State, notes: Notes, fields: int, tokens: Codes) -> None:
    tops = 0  # a byte for each suit, which counts the columns that it tops
    for column in range(state[COLUMNS]):
        top = small(column_top(state, column))
        tops += int(top != NO_CARD) << 8 * suit_of(top)
    for suit in range(SUIT_COUNT):
        high, low = small(high_home(state, suit)), small(low_home(state, suit))
        first, at, unseen = first_slot(SUIT_STEP * suit), small(fields) * suit, 0
        for rank in range(SUIT_STEP):
            unseen += int(state[UNSEEN + SUIT_STEP * suit + rank])
        tokens[at], tokens[at + 1] = 1 + low, high
        tokens[at + 2], tokens[at + 3] = min(unseen, LEVELS - 1), tops >> 8 * suit & 0xFF
        _describe_needed(notes, first + high + 1, tokens, at + 4)
        _describe_needed(notes, first + high + 2, tokens, at + 6)
        _describe_needed(notes, first + low + 1, tokens, at + 8)
        _describe_needed(notes, first + low + 2, tokens, at + 10)


@inlined
def _count_once(state: State, card: int, counted: int, total: int) -> tuple[int, int]:
    """Add a card's unseen copies to a total, unless it is in the set already `counted`."""
    return counted | 1 << card, total + int(state[UNSEEN + card]) * (~counted >> card & 1)


@inlined
def _welcome_draws(state: State) -> tuple[int, int]:
    """How many unseen cards could go home if drawn now, and how many others onto a card."""
    counted, home, placed = 0, 0, 0
    for suit in range(SUIT_COUNT):
        for rank in (high_home(state, suit), low_home(state, suit)):
            counted, home = _count_once(state, SUIT_STEP * suit + small(rank) + 1, counted, home)
    for column in range(state[COLUMNS]):
        # Beneath an Ace or an empty column this is the code of no card, and none of it is unseen.
        below = (column_top(state, column) - 1) & (CARD_CODES - 1)
        if state[BUILD] == IN_SUIT:
            counted, placed = _count_once(state, below, counted, placed)
        else:
            counted, placed = _count_once(state, below ^ RED, counted, placed)
            counted, placed = _count_once(state, below ^ RED ^ SUIT_STEP, counted, placed)
    return home, placed


@kernel
def _describe_table(state: State, runs: int, tidy: int, token: Codes) -> None:
    stock, waste, ranks = small(state[STOCK_SIZE]), small(state[WASTE_SIZE]), small(state[RANKS])
    kings, most = 0, LEVELS - 1
    for suit in range(SUIT_COUNT):
        kings += int(state[UNSEEN + SUIT_STEP * suit + ranks])
    home, placed = _welcome_draws(state)
    empties = empty_columns(state)
    token[0], token[1], token[2] = 1 + empties, min(waste, most), min(waste // 3, most)
    token[3], token[4] = min(stock // 3, most), min(stock, most)
    token[5], token[6] = min(int(state[HOME_COUNT]) // 4, most), min(runs // 2, most)
    token[7], token[8] = tidy, kings
    token[9], token[10] = most * home // max(stock, 1), most * placed // max(stock, 1)
    token[11] = 5 * min(empties, 4) + min((stock + 7) // 16, 4)


@inlined
def token_starts(state: State, open_stock: bool, fields: int, codes: Codes) -> tuple[int, int]:
    """Where the waste's tokens begin among the codes, and where the suits' do."""
    suits = len(codes) - fields * (SUIT_TOKENS + 1 + STOCK_TOKENS * open_stock)
    return fields * int(state[DEPTH]) * int(state[COLUMNS]), suits


@kernel
def write_features(state: State, open_stock: bool, notes: Notes, codes: Codes) -> None:
    """Write the first `FIELDS` of a position's tokens, and zeros in any others.

    `notes` is working memory from `new_notes`, and says how many fields a token has.
    """
    for index in range(len(codes)):
        codes[index] = 0
    fields, in_columns = small(notes[FIELD_COUNT]), locate(state, open_stock, notes)
    waste, suits = token_starts(state, open_stock, fields, codes)
    runs, tidy = _describe_columns(state, notes, in_columns, fields, codes)
    _describe_waste(state, notes, in_columns, fields, codes[waste:suits])
    _describe_suits(state, notes, fields, codes[suits:])
    table = suits + fields * SUIT_TOKENS
    _describe_table(state, runs, tidy, codes[table:])
    if open_stock:
        in_view = in_columns + int(state[WASTE_SIZE])
        _describe_stock(state, notes, in_view, fields, codes[table + fields :])
