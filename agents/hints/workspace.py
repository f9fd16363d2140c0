"""One thread's working memory for advice."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.options import Options, new_options
from agents.planner.progress import ProgressSearch, progress_search
from ft_gym.envs.threads import per_thread
from ft_gym.rules.facts import Output, new_output
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import STATE_SIZE, State
from ft_gym.search.lines import LINE_SIZE
from ft_gym.solver.endings import BRIEF_POSITIONS, Ending, new_ending

_OUTPUT_ROWS = 1 << 15  # enough for four of the longest plans, or a point for each move of a game

EFFECT = np.dtype(
    [
        ("move", np.int64),
        ("source", np.int64),
        ("target", np.int64),
        ("count", np.int64),
        ("card", np.int64),  # the deepest card that is moved
        ("base", np.int64),  # the card that it is put on, or `NO_CARD`
        ("uncovered", np.int64),  # the source's top card afterwards, or `NO_CARD`
        ("left", np.int64),  # how many cards stay in the source
        ("ambiguous", np.int64),  # whether `card` and `base` fit another move too
    ]
)
"""What one move other than a draw does."""

Effects = NDArray[np.void]


class PlanNotes(NamedTuple):
    """The memory of the kernels that find the facts about a plan.

    Attributes:
        output: Takes what they say.
        effects: Those of the plan's moves, and then of the moves that wait. The last is spare.
        drawing: The position after the plan, but before its draw.
        aim: The position after the moves that wait too.
        spare: Room for another position.
        moves: Room to list a position's moves.
    """

    output: Output
    effects: Effects
    drawing: State
    aim: State
    spare: State
    moves: Moves


class Workspace(NamedTuple):
    """All the memory that advice needs besides a planner's own."""

    notes: PlanNotes
    options: Options
    progress: ProgressSearch
    ending: Ending
    visible: State  # room for a position with its stock sorted


@per_thread
def workspace() -> Workspace:
    """The calling thread's memory for any request."""
    drawing, aim, spare, visible = (np.zeros(STATE_SIZE, np.int8) for _ in range(4))
    effects, moves = np.zeros(LINE_SIZE + 1, EFFECT), np.zeros(LINE_SIZE, np.int16)
    notes = PlanNotes(new_output(_OUTPUT_ROWS), effects, drawing, aim, spare, moves)
    return Workspace(notes, new_options(), progress_search(), new_ending(BRIEF_POSITIONS), visible)
