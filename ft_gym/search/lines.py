"""Turns a search's moves into a line that is legal under a game's own rules."""

from ft_gym._jit import inlined, outlined
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    LEGAL,
    NO_MOVE,
    OVER_CAPACITY,
    Moves,
    broken_rule,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.replaying import play_and_spell
from ft_gym.rules.state import AUTO_HOME, COLUMNS, SAFE, State, empty_columns, height
from ft_gym.search.macros import LONGEST_MACRO, move_in
from ft_gym.search.tables import Table, draw, make, tidy

MOVE_ROOM = 256
"""The most entries of a line that one move of the search can need.

That is a whole run moved in single cards, then every card going home, and the stack of the pieces
that are still to move.
"""
LINE_SIZE = 4 * MOVE_ROOM
"""The most moves of one turn."""

_WHOLE_COLUMN = 0  # as a move's count


@inlined
def _spare_column(state: State, target: int) -> int:
    """The leftmost empty column other than `target`, or -1."""
    for column in range(state[COLUMNS]):
        if column != target and height(state, column) == 0:
            return column
    return -1


@outlined
def spell_move(state: State, move: int, line: Moves, length: int) -> int:
    """Make one move of the search, as the moves that the game's own rules need for it.

    A run that is over the capacity parks its upper half in an empty column. Then come the safe
    cards, which the search sends home at once.

    Args:
        state: The game's state, in which the moves are made.
        move: The search's move. With `NO_MOVE`, only the safe cards go home, as at a root.
        line: The moves are appended here. It needs `MOVE_ROOM` entries to spare.
        length: How many moves `line` holds already.

    Returns:
        The new length of the line.
    """
    top = bottom = len(line)  # pieces wait at the far end of `line`
    if move != NO_MOVE:
        top -= 1
        line[top] = move
    while top < bottom:
        source, target = source_of(line[top]), target_of(line[top])
        count = count_of(line[top]) or height(state, source)
        piece = make_move(source, target, count)
        top += 1
        if count > 1 and broken_rule(state, piece) == OVER_CAPACITY:
            spare = _spare_column(state, target)
            top -= 3
            line[top] = make_move(source, spare, count // 2)
            line[top + 1] = make_move(source, target, count - count // 2)
            line[top + 2] = make_move(spare, target, _WHOLE_COLUMN)
        elif count:  # none, if a parked piece has gone home by itself
            length = play_and_spell(state, piece, line, length)
    mode = state[AUTO_HOME]
    state[AUTO_HOME] |= SAFE
    length = play_and_spell(state, NO_MOVE, line, length)
    state[AUTO_HOME] = mode
    return length


@outlined
def _spell_if_legal(state: State, move: int, line: Moves, length: int) -> int:
    if length < 0:
        return length
    fault = broken_rule(state, move) if move else LEGAL
    if fault == OVER_CAPACITY:
        spare = empty_columns(state) - (height(state, target_of(move)) == 0)
        fault = LEGAL if count_of(move) <= 1 << spare else fault
    if fault != LEGAL or length + MOVE_ROOM >= len(line):
        return ~length
    return spell_move(state, move, line, length)


@outlined
def spell_macro(
    start: State, table: Table, macro: int, joins: Moves, state: State, line: Moves, length: int
) -> int:
    """Make a macro move and tidy up, both in a table and in the game's `state`.

    The macro move may be a draw, or `NO_MOVE` for the tidying alone. `joins` is working memory.

    Returns:
        The new length of `line`. It stops for good where it has no more room, or where the game has
        parted from the table, as when a rule forces home the other copy of a 2. Its length is then
        returned with all bits flipped, which is negative.
    """
    if macro == NO_MOVE:
        length = _spell_if_legal(state, NO_MOVE, line, length)
    for ago in range(LONGEST_MACRO - 1, -1, -1):
        move, times = move_in(macro, ago), 1
        if move == NO_MOVE:
            continue
        if move == DRAW:
            draw(start, table)
        else:
            make(start, table, move)
        if target_of(move) == HOME:
            move, times = make_move(source_of(move), HOME, 1), count_of(move)
        for _ in range(times):
            length = _spell_if_legal(state, move, line, length)
    for join in joins[: tidy(start, table, joins)]:
        length = _spell_if_legal(state, join, line, length)
    return length
