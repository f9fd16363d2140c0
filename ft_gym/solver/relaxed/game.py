"""The rules of the relaxed game, and why a relaxed loss is a real loss.

**The game.** Each card in a column, the waste or the stock has a *first move*, which takes it from
where it lies now, or from the waste once it is drawn. After that it is *out*, and so are the cards
that are home already. A column's top card that is not yet out is its *anchor*, and a column whose
deepest card is out is *free*. The relaxed game is won by giving every card its first move:

1. In a column, upper cards go first. A card leaves the waste only from its top.
2. A card may go only if there is an *arrangement* of the cards that are out, with a place for it.
   Each of them is on a foundation, in a run that hangs from an anchor, or in a run of its own,
   which takes a free column. The moving card is no anchor, and does not yet uncover the card
   beneath it or free its column. It goes home or ends a run, so nothing lies on it.

Nothing ties one arrangement to the next, except that the cards that are home at the start stay so.

**The argument.** Take a real win, and split each move of a run into single-card moves, which every
capacity but `free` allows. List the cards in the order of their first moves. The real rules give 1.
No card is ever laid out of sequence, so at any moment the cards that are out do form an
arrangement, and the real table just after a card's first move is the one that 2 asks for. So a real
win is a relaxed win. The argument never asks what the build rule is, and automatic moves are legal
moves that a player could have chosen, so it holds in suit, in alternating colours and under each
`auto_home`.

**Under `free`** a run cannot always be split, so two things change. A column's card may make its
first move with a run on it, so for those cards 2 allows others to lie on the moving card. And a
card that lies in sequence on the one beneath it may be carried off by that card. It counts as out
from the moment that the card above it is, with no test, since it then hangs from an anchor already.
Any other card first moves as the deepest card of what is moved, and the argument is as before.

**Aces.** An Ace that can be reached can always go home, and is of no use anywhere else. So a
relaxed win stays one if each Ace goes as soon as it is uncovered or drawn, and we seek only those.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym.rules.cards import SUIT_STEP
from ft_gym.rules.moves import builds_on
from ft_gym.rules.state import (
    BUILD,
    CAPACITY,
    COLUMNS,
    FOUNDATIONS,
    FREE,
    IN_SUIT,
    RANKS,
    State,
    column_cards,
    stock_cards,
    waste_cards,
)

Integers = NDArray[np.int64]

NO_INDEX = -1


class RelaxedGame(NamedTuple):
    """The cards of a position that are not home. A card's index is its place in `cards`.

    Attributes:
        cards: Card codes: each column from its top down, then the *talon*, which is the waste from
            its deepest card up and then the stock in drawing order.
        copies: For each card, 0 or 1, which tells it from its twin. Cards at home count first.
        in_sequence: For each card, whether it is in a column and builds on the card beneath it.
        starts: The index of each column's top card, and then that of the talon's first card.
        drawn: The index of the stock's first card.
        foundations: `[4, 2]`: for each suit, the rank of its higher pile and of its lower.
        ranks: The rank of a King.
        in_suit: Whether columns build in suit, as against alternating colours.
        runs_move_freely: Whether the capacity is `free`.
    """

    cards: Integers
    copies: Integers
    in_sequence: NDArray[np.bool_]
    starts: Integers
    drawn: int
    foundations: Integers
    ranks: int
    in_suit: bool
    runs_move_freely: bool


def relax(state: State) -> RelaxedGame:
    """The relaxed game that starts from a real position."""
    columns = [column_cards(state, column)[::-1].tolist() for column in range(state[COLUMNS])]
    in_columns = [card for column in columns for card in column]
    cards = in_columns + waste_cards(state).tolist() + stock_cards(state).tolist()
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int64)
    in_sequence = np.zeros(len(cards), np.bool_)
    for start, column in zip(starts, columns, strict=False):
        for depth in range(len(column) - 1):
            in_sequence[start + depth] = builds_on(state, column[depth], column[depth + 1])
    foundations = state[FOUNDATIONS : FOUNDATIONS + 8].astype(np.int64).reshape(4, 2)
    copies = [
        card % SUIT_STEP <= foundations[card // SUIT_STEP, 0] or card in cards[:index]
        for index, card in enumerate(cards)
    ]
    return RelaxedGame(
        cards=np.array(cards, np.int64),
        copies=np.array(copies, np.int64),
        in_sequence=in_sequence,
        starts=starts,
        drawn=len(in_columns) + len(waste_cards(state)),
        foundations=foundations,
        ranks=int(state[RANKS]),
        in_suit=bool(state[BUILD] == IN_SUIT),
        runs_move_freely=bool(state[CAPACITY] == FREE),
    )
