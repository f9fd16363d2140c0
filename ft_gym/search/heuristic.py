"""The hand-written score of a position: how much is still in the way. Lower is better."""

from ft_gym._jit import inlined, kernel
from ft_gym.rules.moves import builds_on
from ft_gym.rules.state import (
    COLUMNS,
    RANKS,
    WASTE_SIZE,
    State,
    card_at,
    empty_columns,
    height,
    rank_of,
)

# Points for each card in the waste and in a column, and off for each of the first empty columns.
WASTE_CARD, COLUMN_CARD, FIRST_EMPTY_COLUMNS = 5, 1, 2
# Points for a card that does not build on the one beneath it; more if it covers any lower rank.
OUT_OF_SEQUENCE, OVER_A_LOWER_RANK = 2, 4

_COUNTED_EMPTY_COLUMNS = 2
_KING_AT_BASE, _BASE_SPREAD = 7, 4


@inlined
def _base_cost(state: State, card: int) -> int:
    """The cost of a column that starts with `card`: 7 for a King, up to 10 for an Ace."""
    ranks = int(state[RANKS])
    return _KING_AT_BASE + _BASE_SPREAD * (ranks - rank_of(card)) // ranks


@inlined
def _placement_cost(state: State, column: int, index: int, lowest: int) -> int:
    """The cost of where a card lies, given the lowest rank beneath it."""
    card = card_at(state, column, index)
    if index == 0:
        return _base_cost(state, card)
    cost = OVER_A_LOWER_RANK if lowest < rank_of(card) else OUT_OF_SEQUENCE
    return 0 if builds_on(state, card, card_at(state, column, index - 1)) else cost


@kernel
def score(state: State) -> int:
    """The points for every card that is in the waste or a column, less some for empty columns."""
    total = WASTE_CARD * int(state[WASTE_SIZE])
    for column in range(state[COLUMNS]):
        lowest = int(state[RANKS])
        for index in range(height(state, column)):
            total += COLUMN_CARD + _placement_cost(state, column, index, lowest)
            lowest = min(lowest, rank_of(card_at(state, column, index)))
    return total - FIRST_EMPTY_COLUMNS * min(empty_columns(state), _COUNTED_EMPTY_COLUMNS)
