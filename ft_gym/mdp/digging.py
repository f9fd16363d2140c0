"""What `features-2` adds to `features-1`: every card of the waste, and whether it can be dug out.

To dig down to a card, all the cards above it must find places. So these fields suppose that every
card is *out*, unseen ones too, but for those still beneath in the waste. They count how many of
them could be home, and how many runs the rest would need. That needs no order of the stock.

Of a run:
    12      the empty columns
    15      the cards in the stock / 8

Of a card of the waste, once it has been taken:
    12, 13  the runs needed; the same if the cards beneath the columns' top runs are not out
    14      the cards that could be home / 4
    15      the cards in the stock / 8

Of a suit, with the whole waste missing:
    12, 13  how far each foundation could get
    14      the runs needed, crossed with those if the buried cards are missing too
    15      the runs needed if the unseen cards are missing as well

Of the table:
    12, 13  the most runs needed at any depth of the waste, as in fields 12 and 13 of its cards
    14, 15  the root of the sum of each over the waste, as far as it leaves few columns to spare
"""

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import FIELDS, FIELDS_2, LEVELS, SUIT_TOKENS, Codes, token_starts
from ft_gym.mdp.places import small
from ft_gym.rules.card_sets import (
    NO_CARDS,
    ONE_SUIT,
    Cards,
    could_be_home,
    count_bits,
    count_cards,
    one_deck,
    runs_needed,
    with_card,
    without,
)
from ft_gym.rules.cards import CARD_CODES, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.moves import run_length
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
    empty_columns,
    height,
)

_MOST = LEVELS - 1
# A dig is tight if it needs more runs than this share of the columns, in tenths.
_TIGHT, _TIGHT_IF_BURIED = 6, 7
_ROOTS = np.sqrt(4 * np.arange(_MOST**2 // 4 + 2)).astype(np.uint8)


@kernel
def buried_cards(state: State) -> Cards:
    """The cards beneath the columns' top runs."""
    buried = NO_CARDS
    for column in range(state[COLUMNS]):
        for index in range(height(state, column) - run_length(state, column)):
            buried = with_card(buried, card_at(state, column, index))
    return buried


@inlined
def _unseen_cards(state: State) -> Cards:
    once = twice = 0
    for card in range(CARD_CODES):
        once |= int(state[UNSEEN + card] > 0) << card
        twice |= int(state[UNSEEN + card] > 1) << card
    return once, twice


@inlined
def _write(codes: Codes, token: int, first: int, second: int, third: int, fourth: int) -> None:
    at = np.uint64(token + FIELDS)
    codes[at], codes[at + np.uint64(1)] = min(first, _MOST), min(second, _MOST)
    codes[at + np.uint64(2)], codes[at + np.uint64(3)] = min(third, _MOST), min(fourth, _MOST)


@inlined
def _runs_in_suit(out: Cards, suit: int) -> int:
    cards = ONE_SUIT << SUIT_STEP * suit
    return runs_needed((out[0] & cards, out[1] & cards), True)


@inlined
def _root(total: int) -> int:
    return int(_ROOTS[np.uint64(min(total, len(_ROOTS) - 1))])


@kernel
def add_digging(state: State, buried: Cards, open_stock: bool, codes: Codes) -> None:
    """Fill in the fields that `write_features` has left, given the position's `buried_cards`."""
    first, suits = token_starts(state, open_stock, FIELDS_2, codes)
    stage, empty = small(state[STOCK_SIZE]) >> 3, empty_columns(state)
    for token in range(0, first, FIELDS_2):
        present = int(codes[np.uint64(token)] > 0)
        _write(codes, token, empty * present, 0, 0, stage * present)
    deck, in_suit, size = one_deck(state[RANKS]), state[BUILD] == IN_SUIT, small(state[WASTE_SIZE])
    room, room_if_buried = _TIGHT * state[COLUMNS] // 10, _TIGHT_IF_BURIED * state[COLUMNS] // 10
    out, uncovered = (deck, deck), without((deck, deck), buried)
    most = most_if_buried = tight = tight_if_buried = 0
    for index in range(size + 1):
        runs, runs_if_buried = runs_needed(out, in_suit), runs_needed(uncovered, in_suit)
        most, most_if_buried = max(most, runs), max(most_if_buried, runs_if_buried)
        tight += max(runs - room, 0)
        tight_if_buried += max(runs_if_buried - room_if_buried, 0)
        if index == size:
            break
        token = first + FIELDS_2 * (size - 1 - index)
        if token < suits:
            _write(codes, token, runs, runs_if_buried, count_cards(could_be_home(out)) >> 2, stage)
        card = with_card(NO_CARDS, small(state[TALON + index]))
        out, uncovered = without(out, card), without(uncovered, card)
    home, seen = could_be_home(out), without(uncovered, _unseen_cards(state))
    for suit in range(SUIT_COUNT):
        cards = ONE_SUIT << SUIT_STEP * suit
        higher, lower = count_bits(home[0] & cards), count_bits(home[1] & cards)
        crossed = 5 * min(_runs_in_suit(out, suit), 4) + min(_runs_in_suit(uncovered, suit), 4)
        _write(codes, suits + FIELDS_2 * suit, higher, lower, crossed, _runs_in_suit(seen, suit))
    table = suits + FIELDS_2 * SUIT_TOKENS
    _write(codes, table, most, most_if_buried, _root(tight), _root(tight_if_buried))
