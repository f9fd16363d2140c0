"""How each table that a beam kept was reached, and the line of single moves that leads there."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel, outlined
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    MAX_MOVES,
    NO_MOVE,
    Moves,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import STATE_SIZE, State, copy_state
from ft_gym.search.lines import MOVE_ROOM, spell_move
from ft_gym.solver.beam import LONGEST_WIN
from ft_gym.solver.macros.moves import LONGEST_MACRO
from ft_gym.solver.macros.tables import (
    MOVE_BITS,
    Deal,
    Table,
    add_to_waste,
    make,
    set_first_table,
    tidy,
)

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
        np.empty(entries, np.int32),
        np.empty(entries, np.int64),
        np.empty(entries, np.int8),
        np.empty(_LONGEST_WAY + 1, np.int32),
        np.empty(LONGEST_WIN, np.int16),
        np.empty(MAX_MOVES, np.int16),
        np.empty(STATE_SIZE, np.int8),
    )


@outlined
def _spell(ways: Ways, move: int, length: int) -> int:
    """Add one of the search's moves to the line. A line that has run out of room stays so."""
    if length + MOVE_ROOM > len(ways.line):
        return len(ways.line)
    return spell_move(ways.state, move, ways.line, length)


@outlined
def _spell_tidying(deal: Deal, ways: Ways, table: Table, length: int) -> int:
    for move in ways.joins[: tidy(deal, table, ways.joins)]:
        length = _spell(ways, move, length)
    return length


@kernel
def _spell_macro(deal: Deal, ways: Ways, table: Table, macro: int, length: int) -> int:
    for place in range(LONGEST_MACRO - 1, -1, -1):
        move = macro >> MOVE_BITS * place & (1 << MOVE_BITS) - 1
        if move:
            make(deal, table, move)
        if move and target_of(move) != HOME:
            length = _spell(ways, move, length)
        elif move:
            for _ in range(count_of(move)):
                length = _spell(ways, make_move(source_of(move), HOME, 1), length)
    return _spell_tidying(deal, ways, table, length)


@outlined
def spell_way(deal: Deal, ways: Ways, entry: int, start: State, table: Table) -> int:
    """Write the line to an entry and on through the stock, which leads to `table`.

    Returns:
        Its length, or 0 if there is no room for it.
    """
    steps = drawn = 0
    while entry and steps < _LONGEST_WAY:
        ways.way[steps], steps, entry = entry, steps + 1, ways.origins[entry]
    ways.way[steps] = 0
    copy_state(start, ways.state)
    set_first_table(deal, start, table)
    length = _spell_tidying(deal, ways, table, _spell(ways, NO_MOVE, 0))
    for step in range(steps - 1, -2, -1):
        while drawn < (ways.draws[ways.way[step]] if step >= 0 else len(deal.stock)):
            add_to_waste(deal, table, int(deal.stock[drawn]))
            length = _spell_tidying(deal, ways, table, _spell(ways, DRAW, length))
            drawn += 1
        if step >= 0:
            length = _spell_macro(deal, ways, table, ways.macros[ways.way[step]], length)
    return 0 if entry or length == len(ways.line) else length
