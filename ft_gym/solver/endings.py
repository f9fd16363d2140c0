"""Solves a position in which nothing is hidden any more, by the exhaustive search alone.

This is how the solver takes over from a player. It is one kernel in fixed memory, and it gives the
same answer on any machine.
"""

from typing import NamedTuple

import numpy as np

from ft_gym._jit import inlined, outlined
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import STOCK_SIZE, UNSEEN, State, stock_card
from ft_gym.solver import exhaustive_kernels as exhaustive
from ft_gym.solver.shortening import Shortener, new_shortener, shorten_win

PROVED_LOST, UNDECIDED = -1, -2
"""What `solve_ending` answers in place of the length of a win."""
BRIEF_POSITIONS = 2000
"""Enough for an ending with little left to think about, and a few milliseconds at most."""


class Ending(NamedTuple):
    """One thread's working memory. `line` holds the latest win."""

    proof: exhaustive.Proof
    shortener: Shortener
    line: Moves


def new_ending(positions: int, depth: int | None = None) -> Ending:
    """The memory to look at this many positions, of which up to `depth` wait on the stack."""
    margin = 2 * exhaustive.MAX_STEPS
    rows = (depth or positions) + margin
    proof = exhaustive.new_proof(rows, 2 * (positions + margin), exhaustive.ALL_PRUNING)
    moves = rows + exhaustive.LONGEST_BEYOND_THE_STACK
    return Ending(proof, new_shortener(moves), np.zeros(moves, np.int16))


@inlined
def nothing_hidden(state: State) -> bool:
    """Whether the stock is empty or holds copies of one card, so that its order is known."""
    return not state[STOCK_SIZE] or state[UNSEEN + stock_card(state, 0)] == state[STOCK_SIZE]


@outlined
def solve_ending(ending: Ending, state: State, positions: int) -> int:
    """The length of a win, which has been replayed and is left in `line`, or why there is none."""
    exhaustive.begin(ending.proof, state)
    outcome = exhaustive.search(ending.proof, positions)
    if outcome != exhaustive.WON:
        return PROVED_LOST if outcome == exhaustive.LOST else UNDECIDED
    length = exhaustive.write_win(ending.proof, state, ending.line)
    length = shorten_win(ending.shortener, state, ending.line, length)
    return length if length >= 0 else UNDECIDED
