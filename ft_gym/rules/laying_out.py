"""Lays listed cards out as a state, if they could lie that way. `positions` reads the lists."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES, COPIES, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.facts import Output, emit, end, error
from ft_gym.rules.moves import HOME, STOCK, WASTE, builds_on
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    DEPTH,
    FOUNDATIONS,
    HEIGHTS,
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
    hide_stock,
    rank_of,
    suit_of,
)

COMPLAINT_ROWS = 40
"""The room on an output that any complaint needs."""

_MOST_CARDS_NAMED = 12
_NAMED, _MORE = error("named_card", "{card:card}"), error("more_cards", "and {count} more")
_WRONG_COLUMNS = error(
    "wrong_columns", "The position has {count} columns, but {variant:text} has {wanted}."
)
_TOO_TALL = error(
    "too_tall",
    "Column {column:column} is too tall to be real: it has {count} cards, "
    "and {most} is the most that {variant:text} can reach.",
)
_NOT_BUILT = error(
    "not_built",
    "Column {column:column} is too tall to be real: only {depth} cards are dealt to it, "
    "and {card:card} cannot have been built on {base:card}.",
)
_THIRD_FOUNDATION = error(
    "third_foundation", "A suit has two foundations, but {cards:comma} are all listed."
)
_FOREIGN = error("foreign_cards", "The variant {variant:text} has no {cards:comma}.")
_WRONG_CARDS = error("wrong_cards", "The position {faults:and}.")
_EXTRA = error(
    "extra_cards", "has more than two copies of {cards:comma} (counting the cards at home)"
)
_MISSING = error("missing_cards", "is missing {cards:comma}")


class Listing(NamedTuple):
    """The cards that a position lists.

    Attributes:
        cards: A row of real cards for each pile. That of `HOME` has the foundations' top cards.
        sizes: How many each row holds.
        copies: Working memory: how many of each card are listed.
        named: Working memory: how many of each card a complaint names.
    """

    cards: NDArray[np.int8]
    sizes: NDArray[np.int32]
    copies: NDArray[np.int32]
    named: NDArray[np.int32]


def new_listing() -> Listing:
    """A listing of no cards."""
    cards, sizes = np.zeros((HOME + 1, TALON_SLOTS), np.int8), np.zeros(HOME + 1, np.int32)
    return Listing(cards, sizes, np.zeros(CARD_CODES, np.int32), np.zeros(CARD_CODES, np.int32))


@kernel
def _emit_cards(output: Output, form: int, named: NDArray[np.int32]) -> None:
    emit(output, form)
    count = 0
    for card in range(CARD_CODES):
        for _ in range(named[card]):
            count += 1
            if count <= _MOST_CARDS_NAMED:
                emit(output, _NAMED, card)
    if count > _MOST_CARDS_NAMED:
        emit(output, _MORE, count - _MOST_CARDS_NAMED)
    end(output)


@inlined
def _copies_in_play(state: State, card: int) -> int:
    return COPIES if 1 <= rank_of(card) <= state[RANKS] else 0


@kernel
def _columns_fit(output: Output, state: State, listing: Listing, columns: int) -> bool:
    if columns != state[COLUMNS]:
        emit(output, _WRONG_COLUMNS, columns, state[COLUMNS])
        return False
    tallest = int(state[DEPTH]) - 1 + int(state[RANKS])
    for column in range(columns):
        if listing.sizes[column] > tallest:
            emit(output, _TOO_TALL, column, listing.sizes[column], tallest)
            return False
    return True


@kernel
def _start_foundations(output: Output, state: State, listing: Listing) -> bool:
    """Lay the foundations, and count every card on them among the `copies`."""
    for suit in range(SUIT_COUNT):
        high = low = piles = 0
        listing.named[:] = 0
        for top in listing.cards[HOME, : listing.sizes[HOME]]:
            if suit_of(top) == suit:
                listing.named[top] += 1
                high, low = max(high, rank_of(top)), max(low, min(high, rank_of(top)))
                piles += 1
        if piles > COPIES:
            _emit_cards(output, _THIRD_FOUNDATION, listing.named)
            return False
        state[FOUNDATIONS + COPIES * suit], state[FOUNDATIONS + COPIES * suit + 1] = high, low
        state[HOME_COUNT] += high + low
        for rank in range(1, high + 1):
            listing.copies[SUIT_STEP * suit + rank] += 1 + (rank <= low)
    return True


@kernel
def _cards_fit(output: Output, state: State, listing: Listing, complete: bool) -> bool:
    copies, named, foreign, extra, missing = listing.copies, listing.named, False, False, False
    for card in range(CARD_CODES):
        wanted = _copies_in_play(state, card)
        named[card] = copies[card] > 0 and not wanted
        foreign |= named[card] > 0
        extra |= copies[card] > wanted
        missing |= complete and copies[card] < wanted
    if foreign:
        _emit_cards(output, _FOREIGN, named)
    elif extra or missing:
        emit(output, _WRONG_CARDS)
        if extra:
            for card in range(CARD_CODES):
                named[card] = copies[card] > COPIES
            _emit_cards(output, _EXTRA, named)
        if missing:
            for card in range(CARD_CODES):
                named[card] = max(_copies_in_play(state, card) - copies[card], 0)
            _emit_cards(output, _MISSING, named)
        end(output)
    return not (extra or missing)


@kernel
def _columns_built(output: Output, state: State, listing: Listing) -> bool:
    """Cards above those dealt got there by building, which also bounds a column's growth."""
    for column in range(state[COLUMNS]):
        cards = listing.cards[column]
        for index in range(state[DEPTH], listing.sizes[column]):
            if not builds_on(state, int(cards[index]), int(cards[index - 1])):
                emit(output, _NOT_BUILT, column, state[DEPTH], cards[index], cards[index - 1])
                return False
    return True


@inlined
def _place(state: State, listing: Listing, pile: int, slot: int) -> None:
    for index in range(listing.sizes[pile]):
        state[slot + index] = listing.cards[pile, index]


@kernel
def lay_out(output: Output, state: State, listing: Listing, columns: int, complete: bool) -> bool:
    """Lay a listing out under the rules already in `state`, or say why that cannot be done.

    Args:
        output: Takes the complaint.
        state: Is of use afterwards only if the answer is true.
        listing: The cards.
        columns: How many columns were listed.
        complete: Whether the stock was listed. If not, it gets all the other cards, sorted.
    """
    state[WASTE_SIZE:STATE_SIZE] = 0
    listing.copies[:] = 0
    for pile in range(HOME):
        for card in listing.cards[pile, : listing.sizes[pile]]:
            listing.copies[card] += 1
    if not (
        _columns_fit(output, state, listing, columns)
        and _start_foundations(output, state, listing)
        and _cards_fit(output, state, listing, complete)
        and _columns_built(output, state, listing)
    ):
        return False
    for column in range(columns):
        state[HEIGHTS + column] = listing.sizes[column]
        _place(state, listing, column, TABLEAU + column * COLUMN_SLOTS)
    state[WASTE_SIZE] = listing.sizes[WASTE]
    _place(state, listing, WASTE, TALON)
    for card in range(CARD_CODES):
        state[UNSEEN + card] = _copies_in_play(state, card) - listing.copies[card]
        state[STOCK_SIZE] += state[UNSEEN + card]
    hide_stock(state)
    for card in listing.cards[STOCK, : listing.sizes[STOCK]]:
        state[UNSEEN + int(card)] += 1
        state[STOCK_SIZE] += 1
    _place(state, listing, STOCK, TABLEAU - int(listing.sizes[STOCK]))
    return True
