"""The check that stands between every search and the verdict `won`."""

from ft_gym._jit import kernel
from ft_gym.rules.moves import LEGAL, NO_MOVE, Moves, apply_move, automatic_move, broken_rule
from ft_gym.rules.state import State, is_won


@kernel
def plays_to_a_win(state: State, line: Moves) -> bool:
    """Make the moves in `state`, and say what `wins` does."""
    for move in line:
        automatic = automatic_move(state)
        if broken_rule(state, move) != LEGAL or (automatic != NO_MOVE and automatic != move):
            return False
        apply_move(state, move)
    return is_won(state)


def wins(start: State, line: Moves) -> bool:
    """Whether well-formed moves are legal from `start`, spell out the automatic ones, and win."""
    return plays_to_a_win(start.copy(), line)
