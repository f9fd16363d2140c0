"""Steers a beam along a win of the relaxed game.

A beam loses a deal that can be won when the win needs a move whose worth shows only many draws
later. A relaxed win has such moves, though it may rearrange runs in ways that the real game does
not allow. So the beam is not held to it, only charged for each card that it moves later or sooner.
"""

import numpy as np

from ft_gym.rules.cards import CARD_CODES
from ft_gym.solver.macros.prices import PRICES_SHAPE, Prices
from ft_gym.solver.relaxed.game import Integers, RelaxedGame


def prices_along(game: RelaxedGame, order: Integers, late: float, early: float) -> Prices:
    """A table of prices for each layer of a beam.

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
