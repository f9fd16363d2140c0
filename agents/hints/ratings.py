"""Rates each choice of a played game as a hint would, with the order of the stock hidden.

So a rating is a fair judgement of what the player could know. A move that can be taken back costs
nothing, and positions among such moves are not searched, which bounds the work for any game.

A move may be rated above the hint. Ratings err both ways, and counting only the errors that go one
way would inflate a game's regret.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.chances import can_all_wait, chance_of, chance_of_draw
from agents.planner.options import copy_line
from agents.planner.plans import PlanSearch, make_plan
from ft_gym._jit import inlined, kernel
from ft_gym.rules.facts import UNKNOWN
from ft_gym.rules.moves import (
    DRAW,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    builds_on,
    is_progress,
    moved_card,
    source_of,
)
from ft_gym.rules.state import STATE_SIZE, TALON_SLOTS, State, column_top, copy_state, hide_stock
from ft_gym.search.lines import LINE_SIZE
from ft_gym.solver.endings import nothing_hidden

NO_PLAN = -1

RATING = np.dtype(
    [
        ("before", np.int32),  # the chance by the hint
        ("chosen", np.int32),  # by the move that was played; for a draw, before the card was seen
        ("after", np.int32),  # at the next position that was rated
        ("blind", np.int32),  # whether the move drew a card that was not known
        ("plan", np.int32),  # where the hint's plan is, if another move was played for good
    ]
)
"""What is known of one position of a game. A chance is in parts of `CERTAIN`, or `UNKNOWN`."""

# Each card is drawn, leaves the waste, goes home and is lifted off a card that it does not fit.
_MOST_LASTING_MOVES = 4 * TALON_SLOTS
_PROGRESS = np.dtype(
    [
        ("at", np.int64),  # how many moves have been made
        ("made", np.int64),  # of the plan that is being followed, or `NO_PLAN`
        ("chance", np.int64),  # of that plan
        ("changed", np.int64),  # whether the last move was for good
        ("last", np.int64),  # the last position that was rated
        ("plans", np.int64),  # how many have been kept
    ]
)


class Ratings(NamedTuple):
    """The ratings of a game so far.

    Attributes:
        progress: How far the rating has come.
        positions: A `RATING` for the position after each number of moves.
        plans: The plans that were not followed.
        plan: The one that is being followed.
        state: The game's position.
        visible: The same, with its stock sorted.
    """

    progress: NDArray[np.void]
    positions: NDArray[np.void]
    plans: Moves
    plan: Moves
    state: State
    visible: State


def new_ratings(moves: int) -> Ratings:
    """The memory for a game of up to so many moves."""
    return Ratings(
        np.zeros(1, _PROGRESS),
        np.zeros(moves + 1, RATING),
        np.zeros((min(moves, _MOST_LASTING_MOVES), LINE_SIZE), np.int16),
        np.zeros(LINE_SIZE, np.int16),
        np.zeros(STATE_SIZE, np.int8),
        np.zeros(STATE_SIZE, np.int8),
    )


@kernel
def begin_rating(ratings: Ratings, start: State) -> None:
    """Make ready to rate a game that began at `start`."""
    progress = ratings.progress[0]
    progress["at"] = progress["plans"] = 0
    progress["made"], progress["last"], progress["changed"] = NO_PLAN, -1, True
    copy_state(start, ratings.state)


@inlined
def _make(state: State, move: int) -> bool:
    """Make a move, and say whether it is for good: whether no move could take it back."""
    card = 0 if is_progress(move) else moved_card(state, move)
    apply_move(state, move)
    if is_progress(move) or automatic_move(state) != NO_MOVE:
        return True
    uncovered = column_top(state, source_of(move))
    return uncovered != 0 and not builds_on(state, card, uncovered)


@kernel
def rate_next(planner: PlanSearch, ratings: Ratings, line: Moves) -> bool:
    """Rate one more position of a game whose moves are `line`, and say whether any is left."""
    progress, visible, plan = ratings.progress[0], ratings.visible, ratings.plan
    at, rating = progress["at"], ratings.positions[progress["at"]]
    move = line[at] if at < len(line) else NO_MOVE
    copy_state(ratings.state, visible)
    hide_stock(visible)
    lasting, is_choice = move == NO_MOVE or _make(ratings.state, move), not automatic_move(visible)
    rating["before"] = rating["chosen"] = rating["after"] = UNKNOWN
    rating["blind"], rating["plan"] = move == DRAW and not nothing_hidden(visible), NO_PLAN
    made, outcome = progress["made"], 0
    if made != NO_PLAN and move == DRAW and plan[made] != DRAW:
        made = NO_PLAN  # that draw needs a search of its own position
    if is_choice and made == NO_PLAN and (lasting or progress["changed"]):
        outcome, made = make_plan(planner, visible, plan), 0
        progress["chance"] = chance_of(planner, outcome)
    if is_choice and made != NO_PLAN:
        chance = rating["before"] = rating["chosen"] = progress["chance"]
        if progress["last"] >= 0:
            last = ratings.positions[progress["last"]]
            last["after"] = chance
            if last["plan"] != NO_PLAN and not last["blind"]:
                last["chosen"] = chance
        if lasting and move != NO_MOVE and plan[made] != NO_MOVE and move != plan[made]:
            copy_line(plan[made:], ratings.plans[progress["plans"]])
            rating["plan"], progress["plans"] = progress["plans"], progress["plans"] + 1
            if rating["blind"] and not can_all_wait(planner, outcome):
                rating["chosen"] = chance_of_draw(planner, visible)
        progress["last"] = at
    follows = made != NO_PLAN and move == plan[made] and not is_progress(move)
    progress["made"], progress["changed"] = made + 1 if follows else NO_PLAN, lasting
    progress["at"] = at + 1
    return at < len(line)
