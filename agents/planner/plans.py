"""One decision of the planner, from a position to a plan. Start at `make_plan`.

A *plan* is a line that ends in progress, and then `NO_MOVE`. If that progress is a draw, the moves
that wait for it stand between the draw and the `NO_MOVE`. Automatic moves are spelled out.

The planner keeps to a plan until its first progress, and then searches again. So what it plays
depends only on the position and on the moves since the last progress, which is all that a caller
who asks for a hint has to send.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.calibration import EVIDENCE_SIZE, Calibration
from agents.planner.coaching import Coach, hurry, new_coach
from agents.planner.endings import WON_BY_SEARCH, decide_ending
from agents.planner.progress import (
    MAX_SEARCH_POSITIONS,
    NO_WAY,
    ProgressSearch,
    progress_search,
    way_to_progress,
)
from agents.planner.race import Race, new_race, run_race
from agents.planner.replies import Replies, new_replies
from agents.planner.waiting import DRAWING, Route, find_route, new_route, put_off
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.moves import DRAW, NO_MOVE, Moves, apply_move, is_progress
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state, is_won
from ft_gym.search.evaluator import Evaluator, for_another_thread
from ft_gym.search.lines import LINE_SIZE, MOVE_ROOM, spell_macro, spell_move
from ft_gym.search.loops import LoopCutter, cut_loops, new_loop_cutter
from ft_gym.search.tables import set_table
from ft_gym.search.tree import Tree, new_tree, search_turn
from ft_gym.solver.endings import PROVED_LOST, UNDECIDED, nothing_hidden

PROVED_WON, NO_PROGRESS = -3, -4
"""With `PROVED_LOST` and `UNDECIDED`, the outcomes of a search that aims at no draw."""
LONGEST_STRETCH = 128
"""After this many moves with no progress, the planner searches again."""

_REMEMBERED = 1 << 15  # values of positions


class PlanSearch(NamedTuple):
    """What a planner knows, and one thread's working memory.

    Attributes:
        evaluator: Scores positions, by the heuristic alone or with a value network.
        budget: How much it searches.
        calibration: Turns its ratings into chances.
        tree: The latest search of a turn.
        route: The way to a node of that tree.
        race: For the race of its best nodes.
        replies: For looking past the draw.
        coach: For the coach's rule.
        progress: For the search for any way forward.
        cutter: For taking the loops out of a line.
        now: Room for the position that a plan has reached.
        evidence: What the latest chance was made from.
    """

    evaluator: Evaluator
    budget: SearchBudget
    calibration: Calibration
    tree: Tree
    route: Route
    race: Race
    replies: Replies
    coach: Coach
    progress: ProgressSearch
    cutter: LoopCutter
    now: State
    evidence: NDArray[np.float64]


def new_planner(evaluator: Evaluator, budget: SearchBudget, calibration: Calibration) -> PlanSearch:
    """A planner for the calling thread. It shares the evaluator's weights."""
    return PlanSearch(
        for_another_thread(evaluator, _REMEMBERED if evaluator.width else 1),
        budget,
        calibration,
        new_tree(max(budget.stretch * budget.positions, budget.endgame)),
        new_route(),
        new_race(budget.candidates),
        new_replies(budget),
        new_coach(),
        progress_search(),
        new_loop_cutter(LINE_SIZE),
        np.zeros(STATE_SIZE, np.int8),
        np.zeros(EVIDENCE_SIZE),
    )


@inlined
def plan_length(plan: Moves) -> int:
    """How many moves a plan has, without those that wait."""
    length = 0
    while plan[length] != NO_MOVE and (not length or plan[length - 1] != DRAW):
        length += 1
    return length


@kernel
def end_in_progress(line: Moves) -> bool:
    """Drop the moves after a line's last progress, and say whether any move is left."""
    length = plan_length(line)
    while length and not is_progress(line[length - 1]):
        length -= 1
        line[length] = NO_MOVE
    return length > 0


@outlined
def spell_route(tree: Tree, route: Route, early: int, steps: int, now: State, line: Moves) -> None:
    """Write the first `steps` of a route, and play them from the tree's start to `now`.

    A draw is written after the `early` ones, unless that is negative, but it is not made.
    """
    table, length = route.tables[DRAWING], 0
    copy_state(tree.start, now)
    set_table(tree.start, table)
    for step in range(steps + 1):
        macro = route.macros[step - 1] if step else NO_MOVE
        length = spell_macro(tree.start, table, macro, tree.moves, now, line, length)
        if step == early and length >= 0:
            line[length], length = DRAW, length + 1
    line[max(length, ~length)] = NO_MOVE


@outlined
def _plan_turn(planner: PlanSearch, state: State, races: bool, line: Moves) -> int:
    """Write the plan for a position with a card to draw, and return the node that it aims at."""
    tree, budget, route, evaluator = planner.tree, planner.budget, planner.route, planner.evaluator
    aim = search_turn(tree, evaluator, state, budget.positions, budget.stretch, budget.margin)
    if races and budget.candidates > 1:
        aim = run_race(tree, evaluator, budget, route, planner.race, planner.replies)
    early = steps = find_route(tree, aim, route)
    if budget.waits and (races or not budget.worth):
        early = put_off(tree, aim, route, steps)
    if budget.worth and 0 < early < steps:  # the rest is decided once the waste has been dug
        early, steps = -1, early
    elif budget.worth and early < steps:
        early = hurry(tree, evaluator, budget, planner.replies, planner.coach, route, aim, steps)
    spell_route(tree, route, early, steps, planner.now, line)
    return aim


@outlined
def _plan_ending(planner: PlanSearch, state: State, line: Moves) -> int:
    """Write the plan for a position that hides nothing, and return what is known of it."""
    tree, ending = planner.tree, planner.replies.ending
    verdict = decide_ending(tree, ending, planner.budget, state)
    if verdict >= 0:
        length = min(verdict, LINE_SIZE // 2)
        for index in range(length):
            line[index] = ending.line[index]
        line[length] = NO_MOVE
    elif verdict == WON_BY_SEARCH or not state[STOCK_SIZE]:
        steps = find_route(tree, tree.counts[0]["best"], planner.route)
        spell_route(tree, planner.route, -1, steps, planner.now, line)
    else:
        _plan_turn(planner, state, False, line)
        return verdict
    line[plan_length(line)] = NO_MOVE
    if verdict == WON_BY_SEARCH:
        return PROVED_WON if is_won(planner.now) else UNDECIDED
    return PROVED_WON if verdict >= 0 else verdict


@outlined
def make_plan(planner: PlanSearch, state: State, line: Moves, careful: bool = True) -> int:
    """Write the plan for a position whose stock is sorted. It is empty if none makes progress.

    A plan that is only to be rated need not be `careful`, and then does not look past the draw.

    Returns:
        The *outcome*: the node of the tree that the plan aims at, or what is known of its ending.
    """
    planner.coach.waits_for[0] = NO_CARD
    if nothing_hidden(state):
        outcome = _plan_ending(planner, state, line)
    else:
        outcome = _plan_turn(planner, state, careful, line)
    cut_loops(planner.cutter, state, line)
    if not end_in_progress(line) and not is_won(state):
        nowhere, room = planner.cutter.hashes[:0], MAX_SEARCH_POSITIONS
        if way_to_progress(planner.progress, state, nowhere, False, room, line) == NO_WAY:
            return NO_PROGRESS
    return outcome


@inlined
def is_lost(outcome: int) -> bool:
    """Whether an outcome proves that the game is lost."""
    return outcome in (PROVED_LOST, NO_PROGRESS)


@outlined
def play_turn(planner: PlanSearch, state: State, plan: Moves, line: Moves) -> int:
    """Play `state` up to its next draw, which is written to `line` with the rest but not made.

    It stops sooner if `line` is nearly full. `plan` is working memory. Returns how many moves it
    wrote before the `NO_MOVE`, which are none if the game is over.
    """
    length = 0
    while length + LONGEST_STRETCH + MOVE_ROOM < len(line):
        length = spell_move(state, NO_MOVE, line, length)  # as any plan would begin
        make_plan(planner, state, plan)
        for move in plan[:LONGEST_STRETCH]:
            line[length] = move
            length += move != NO_MOVE
            if move in (DRAW, NO_MOVE):
                line[length] = NO_MOVE
                return length
            apply_move(state, move)
            if is_progress(move):
                break
    line[length] = NO_MOVE
    return length


@kernel
def play_turns(planner: PlanSearch, states: State, plan: Moves, lines: Moves) -> None:
    """`play_turn` for each of some games."""
    for game in range(len(states)):
        play_turn(planner, states[game], plan, lines[game])
