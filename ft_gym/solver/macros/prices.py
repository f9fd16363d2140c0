"""Prices, in log odds, with which a caller draws a beam toward positions of its choosing.

A table of prices has a row for each card code, with the price of its first and its second copy in
the waste. Then it has a row for each column, with a price for each number of *buried* cards, which
are those beneath the column's top run.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.state import COLUMN_SLOTS, COLUMNS, State
from ft_gym.rules.variants import MAX_COLUMNS
from ft_gym.search.tables import Table

Prices = NDArray[np.float32]

PRICES_SHAPE = (CARD_CODES + MAX_COLUMNS, COLUMN_SLOTS)
"""The shape of a table of prices."""
FREE_OF_CHARGE = np.zeros((1, 0, COLUMN_SLOTS), np.float32)
"""In place of a table of prices for each draw: nothing is charged."""


@inlined
def price_of(prices: Prices, start: State, table: Table) -> float:
    """The sum of the prices of a table's waste and columns."""
    total, seen = np.float32(0), 0
    for index in range(table["waste_size"]):
        card = table["waste"][index]
        total += prices[card, seen >> card & 1]
        seen |= 1 << card
    for column in range(start[COLUMNS]):
        total += prices[CARD_CODES + column, table["depths"][column]]
    return float(total)
