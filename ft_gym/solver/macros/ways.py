"""How each table that a beam kept was reached, and the line of single moves that leads there."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import outlined
from ft_gym.rules.moves import DRAW, MAX_MOVES, NO_MOVE, Moves
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state
from ft_gym.search.lines import spell_macro
from ft_gym.search.tables import Table, set_table

LONGEST_WIN = 1 << 14
"""The room for the line of a beam's win."""
STEP_BYTES = 13
"""The memory of one entry."""

_LONGEST_WAY = 1024  # more macro moves than a game can have, as each makes progress


class Ways(NamedTuple):
    """A tree with an *entry* for each table that was kept. Entry 0 is the start.

    Attributes:
        origins: The entry of the table that each was made from.
        macros: The macro move that made it.
        draws: How many cards had been drawn by then.
        way: After `spell_way`, the entries from the last one back to 0.
        line: After `spell_way`, its moves.
        joins: Working memory for `tidy`.
        state: Working memory for the game itself.
    """

    origins: NDArray[np.int32]
    macros: NDArray[np.int64]
    draws: NDArray[np.int8]
    way: NDArray[np.int32]
    line: Moves
    joins: Moves
    state: State


def new_ways(entries: int) -> Ways:
    """Room for this many entries."""
    return Ways(
        np.zeros(entries, np.int32),
        np.zeros(entries, np.int64),
        np.zeros(entries, np.int8),
        np.zeros(_LONGEST_WAY + 1, np.int32),
        np.zeros(LONGEST_WIN, np.int16),
        np.zeros(MAX_MOVES, np.int16),
        np.zeros(STATE_SIZE, np.int8),
    )


@outlined
def spell_way(ways: Ways, entry: int, start: State, table: Table) -> int:
    """Write the line to an entry and on through the stock, which leads to `table`.

    Returns:
        Its length, or 0 if it cannot be written.
    """
    steps = 0
    while entry and steps < _LONGEST_WAY:
        ways.way[steps], steps, entry = entry, steps + 1, ways.origins[entry]
    ways.way[steps] = 0
    copy_state(start, ways.state)
    set_table(start, table)
    macro = NO_MOVE
    length = 0
    while True:
        length = spell_macro(start, table, macro, ways.joins, ways.state, ways.line, length)
        if table["drawn"] < (ways.draws[ways.way[steps - 1]] if steps else start[STOCK_SIZE]):
            macro = DRAW
        elif steps:
            macro, steps = ways.macros[ways.way[steps - 1]], steps - 1
        else:
            return 0 if entry else max(length, 0)
