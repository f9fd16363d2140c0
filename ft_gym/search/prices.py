"""Prices, in log odds, with which a caller draws a search toward positions of its choosing.

A table of prices has a row for each card code, with the price of its first and its second copy in
the waste. Then it has a row for each column, with a price for each number of *buried* cards, which
are those beneath the column's top run.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.moves import run_length
from ft_gym.rules.state import COLUMN_SLOTS, COLUMNS, TALON, WASTE_SIZE, State, height
from ft_gym.rules.variants import MAX_COLUMNS

Prices = NDArray[np.float32]

PRICES_SHAPE = (CARD_CODES + MAX_COLUMNS, COLUMN_SLOTS)
"""The shape of a table of prices."""
NO_PRICES = np.zeros((0, COLUMN_SLOTS), np.float32)
"""In place of a table: nothing is charged."""


@kernel
def price_of(prices: Prices, state: State) -> float:
    """The sum of the prices of a position's waste and columns."""
    total, seen = 0.0, 0
    for index in range(state[WASTE_SIZE]):
        card = int(state[TALON + index])
        total += prices[card, seen >> card & 1]
        seen |= 1 << card
    for column in range(state[COLUMNS]):
        total += prices[CARD_CODES + column, height(state, column) - run_length(state, column)]
    return total
