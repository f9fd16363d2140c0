"""Turns the search's moves into a line that is legal under a game's own rules."""

from ft_gym._jit import inlined, outlined
from ft_gym.rules.moves import (
    LEGAL,
    NO_MOVE,
    OVER_CAPACITY,
    Moves,
    apply_move,
    automatic_move,
    broken_rule,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    ACES_TWOS,
    AUTO_HOME,
    COLUMNS,
    SAFE,
    State,
    column_top,
    height,
    rank_of,
)

MOVE_ROOM = 256
"""The most entries of a line that one move of the search can need.

That is a whole run moved in single cards, then every card going home, and the stack of the pieces
that are still to move.
"""

_WHOLE_COLUMN = 0  # as a move's count


@inlined
def _spell_automatic(state: State, line: Moves, length: int) -> int:
    """Make and append the moves that happen by themselves, and return the new length."""
    while True:
        move = automatic_move(state)
        if move == NO_MOVE:
            return length
        apply_move(state, move)
        line[length] = move
        length += 1


@inlined
def _spare_column(state: State, target: int) -> int:
    """The leftmost empty column other than `target`, or -1."""
    for column in range(state[COLUMNS]):
        if column != target and height(state, column) == 0:
            return column
    return -1


@inlined
def can_be_spelled(state: State, move: int) -> bool:
    """Whether `spell_move` can make a move that would be legal under the capacity `doubling`."""
    # A run that is moved piece by piece could lose its 2 to the foundations on the way.
    if state[AUTO_HOME] & ACES_TWOS and count_of(move) > 1:
        return rank_of(column_top(state, source_of(move))) > 2 or broken_rule(state, move) == LEGAL
    return True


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
            apply_move(state, piece)
            line[length] = piece
            length = _spell_automatic(state, line, length + 1)
    mode = state[AUTO_HOME]
    state[AUTO_HOME] |= SAFE
    length = _spell_automatic(state, line, length)
    state[AUTO_HOME] = mode
    return length
