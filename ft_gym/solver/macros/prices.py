"""Prices, in log odds, with which a caller draws a beam toward positions of its choosing.

A table of prices has a row for each card code, with the price of its first and its second copy in
the waste. Then it has a row for each column, with a price for each number of *buried* cards, which
are those beneath the column's top run.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.state import COLUMN_SLOTS, COLUMNS, State
from ft_gym.rules.variants import MAX_COLUMNS
from ft_gym.search.tables import Table
from ft_gym.solver.relaxed.game import Integers, RelaxedGame

Prices = NDArray[np.float32]

PRICES_SHAPE = (CARD_CODES + MAX_COLUMNS, COLUMN_SLOTS)
"""The shape of a table of prices."""
FREE_OF_CHARGE = np.zeros((1, 0, COLUMN_SLOTS), np.float32)
"""In place of a table of prices for each draw: nothing is charged."""

_MOST_RANDOM_PRICE = 1.2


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


@kernel
def set_random_prices(prices: Prices, seed: int) -> None:
    """Write a price for each card in the waste, and one for each buried card."""
    for row in range(len(prices)):
        total = 0.0
        for place in range(COLUMN_SLOTS):
            bits = random_bits(np.uint64(seed), row * COLUMN_SLOTS + place) >> np.uint64(40)
            price = _MOST_RANDOM_PRICE * (float(bits) / 2**23 - 1)
            total = total + price if row >= CARD_CODES else price
            prices[row, place] = total


def random_prices(seed: int) -> Prices:
    """One table of random prices, for every layer of a beam."""
    prices = np.zeros((1, *PRICES_SHAPE), np.float32)
    set_random_prices(prices[0], seed)
    return prices


def prices_along(game: RelaxedGame, order: Integers, late: float, early: float) -> Prices:
    """A table of prices for each layer of a beam, which steer it along a win of the relaxed game.

    A beam loses a deal that can be won when the win needs a move whose worth shows only many draws
    later. A relaxed win has such moves, though it may rearrange runs in ways that the real game
    forbids. So the beam is not held to it, only charged for each card that moves later or sooner.

    Args:
        game: The relaxed game of the beam's first position.
        order: The cards' indices in the order of their first moves, in a relaxed win.
        late: The price, in log odds, of each card that is still in place after it has moved there.
        early: The price of each card that has moved before it does there.

    Returns:
        `[draws + 1, *PRICES_SHAPE]`: the prices before the first draw, and after each.
    """
    cards, talon = len(game.cards), int(game.starts[-1])
    moves_at = np.zeros(cards, np.int64)  # how far the stock is drawn when each card moves
    moves_at[order] = np.maximum.accumulate(np.maximum(order + 1, game.drawn))
    tables = np.zeros((cards - game.drawn + 1, *PRICES_SHAPE), np.float32)
    for drawn, table in enumerate(tables, game.drawn):
        in_place = moves_at > drawn
        in_waste = np.bincount(game.cards[talon:drawn][in_place[talon:drawn]], minlength=CARD_CODES)
        table[:CARD_CODES, :2] = np.where(np.arange(2) < in_waste[:, None], -early, late)
        for column, (start, end) in enumerate(zip(game.starts, game.starts[1:], strict=False)):
            # The top run of what is left ends at its first card that is out of sequence.
            ends_a_run = start + np.flatnonzero((in_place & ~game.in_sequence)[start:end])
            buried = end - 1 - ends_a_run[0] if len(ends_a_run) else 0
            behind = np.arange(PRICES_SHAPE[1]) - buried
            table[CARD_CODES + column] = np.where(behind > 0, late * behind, -early * behind)
    return tables
