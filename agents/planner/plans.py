"""One decision of the planner, from a position to a plan and its chance. Start at `make_plan`.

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
from agents.planner.calibration import EVIDENCE_SIZE, Calibration, calibrated, write_evidence
from agents.planner.progress import (
    MAX_SEARCH_POSITIONS,
    NO_WAY,
    ProgressSearch,
    progress_search,
    way_to_progress,
)
from agents.planner.race import Race, new_race, rate_position, run_race
from agents.planner.turns import LINE_SIZE, search_on, search_turn
from agents.planner.waiting import make_free_moves, moves_before_draw
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.facts import CERTAIN, UNKNOWN
from ft_gym.rules.moves import DRAW, NO_MOVE, Moves, apply_move, is_progress
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, WASTE_SIZE, State, copy_state, is_won
from ft_gym.search.evaluator import Evaluator, for_another_thread
from ft_gym.search.lines import MOVE_ROOM, spell_move
from ft_gym.search.loops import LoopCutter, cut_loops, new_loop_cutter
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree, grow, line_to, new_tree
from ft_gym.solver.endings import (
    PROVED_LOST,
    UNDECIDED,
    Ending,
    new_ending,
    nothing_hidden,
    solve_ending,
)

PROVED_WON, NO_PROGRESS = -3, -4
"""With `PROVED_LOST` and `UNDECIDED`, the outcomes of a search that aims at no draw."""
LONGEST_STRETCH = 128
"""After this many moves with no progress, the planner searches again."""

_REMEMBERED = 1 << 15  # values of positions, as each search repeats much of the one before it
_GLANCE = 100  # positions that are searched in an ending before the solver is asked


class Planner(NamedTuple):
    """What a planner knows, and one thread's working memory.

    Attributes:
        evaluator: Scores positions, by the heuristic alone or with a value network.
        budget: How much it searches.
        calibration: Turns its ratings into chances.
        tree: The latest search of a turn.
        race: For looking past the draw.
        ending: For the solver.
        progress: For the search for any way forward.
        cutter: For taking the loops out of a line.
        path: Room for the search's own moves.
        now: Room for the position that a plan has reached.
        evidence: What the latest chance was made from.
    """

    evaluator: Evaluator
    budget: SearchBudget
    calibration: Calibration
    tree: Tree
    race: Race
    ending: Ending
    progress: ProgressSearch
    cutter: LoopCutter
    path: Moves
    now: State
    evidence: NDArray[np.float64]


def new_planner(evaluator: Evaluator, budget: SearchBudget, calibration: Calibration) -> Planner:
    """A planner for the calling thread. It shares the evaluator's weights."""
    return Planner(
        for_another_thread(evaluator, _REMEMBERED if evaluator.width else 0),
        budget,
        calibration,
        new_tree(max(budget.stretch * budget.positions, budget.endgame)),
        new_race(budget),
        new_ending(budget.solver),
        progress_search(),
        new_loop_cutter(LINE_SIZE),
        np.empty(LINE_SIZE, np.int16),
        np.empty(STATE_SIZE, np.int8),
        np.empty(EVIDENCE_SIZE),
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


@kernel
def _write_way_to(planner: Planner, node: int, line: Moves, length: int) -> None:
    """Add the moves to a node of the tree, with the draw before those that can wait."""
    now, path = planner.now, planner.path
    early = count = line_to(planner.tree, node, path)
    if planner.budget.waits and now[STOCK_SIZE]:
        early = moves_before_draw(planner.tree, node, path, planner.race.spare)
    for index in range(count + 1):
        if index == early and now[STOCK_SIZE]:
            line[length], length = DRAW, length + 1
        if index == count or length + MOVE_ROOM >= len(line):
            break
        length = spell_move(now, path[index], line, length)
    line[length] = NO_MOVE


@kernel
def _let_the_solver_try(planner: Planner, line: Moves, length: int) -> int:
    """The solver's verdict on the position that a line has reached. A win is added to the line."""
    moves = solve_ending(planner.ending, planner.now, planner.budget.solver)
    if moves < 0:
        return moves
    for move in planner.ending.line[: min(moves, len(line) - 1 - length)]:
        line[length], length = move, length + 1
        if move == DRAW:
            break
    line[length] = NO_MOVE
    return PROVED_WON


@outlined
def make_plan(planner: Planner, state: State, line: Moves) -> int:
    """Write the plan for a position whose stock is sorted. It is empty if none makes progress.

    Returns:
        The *outcome*: the node of the tree that the plan aims at, or what is known of its ending.
    """
    tree, now, budget = planner.tree, planner.now, planner.budget
    copy_state(state, now)
    length = make_free_moves(now, line, planner.path, planner.race.spare)
    is_ending, solved = not now[STOCK_SIZE], False
    positions, margin = (_GLANCE, np.inf) if is_ending else (budget.positions, budget.margin)
    outcome = aim = search_turn(tree, planner.evaluator, now, positions, margin)
    if not is_ending:
        outcome = aim = search_on(tree, planner.evaluator, budget)
    if is_won(tree.states[aim]):
        outcome = PROVED_WON
    elif nothing_hidden(now):
        verdict = _let_the_solver_try(planner, line, length)
        solved = verdict == PROVED_WON
        outcome = aim if verdict == UNDECIDED and not is_ending else verdict
        if outcome == UNDECIDED:
            won = grow(tree, planner.evaluator, budget.endgame, np.inf) != NO_NODE
            outcome, aim = PROVED_WON if won else UNDECIDED, tree.counts[BEST]
    elif budget.candidates > 1:
        outcome = aim = run_race(tree, planner.evaluator, budget, planner.race)
    if not solved:
        _write_way_to(planner, aim, line, length)
    cut_loops(planner.cutter, state, line)
    if not end_in_progress(line) and not is_won(state):
        nowhere, room = planner.cutter.hashes[:0], MAX_SEARCH_POSITIONS
        if way_to_progress(planner.progress, state, nowhere, False, room, line) == NO_WAY:
            return NO_PROGRESS
    return outcome


@outlined
def _chance_of_drawing_from(planner: Planner, state: State) -> int:
    rating = rate_position(planner.evaluator, planner.budget, planner.race, state)
    write_evidence(planner.evaluator, state, rating, planner.evidence)
    return calibrated(planner.calibration, planner.evidence)


@inlined
def chance_of(planner: Planner, outcome: int) -> int:
    """The chance of winning by the latest plan, in parts of `CERTAIN`. Only a proof is certain."""
    if not planner.evaluator.width or outcome == UNDECIDED:
        return UNKNOWN
    if outcome >= 0:
        return _chance_of_drawing_from(planner, planner.tree.states[outcome])
    return CERTAIN if outcome == PROVED_WON else 0


@inlined
def is_lost(outcome: int) -> bool:
    """Whether an outcome proves that the game is lost."""
    return outcome in (PROVED_LOST, NO_PROGRESS)


@kernel
def best_after_drawing(tree: Tree, state: State) -> int:
    """The best node whose moves can all wait for a draw from `state`, or `NO_NODE`."""
    best = NO_NODE
    for node in range(tree.counts[NODES]):
        as_long = tree.states[node, WASTE_SIZE] == state[WASTE_SIZE]
        if as_long and (best == NO_NODE or tree.values[node] > tree.values[best]):
            best = node
    return best


@inlined
def chance_of_draw(planner: Planner, state: State, outcome: int) -> int:
    """The chance of drawing at once from the position last planned for, which hides some cards."""
    tree = planner.tree
    if not planner.evaluator.width:
        return UNKNOWN
    if tree.states[outcome, WASTE_SIZE] != state[WASTE_SIZE]:
        outcome = best_after_drawing(tree, state)
    # There is no such node if the draw would cover a safe card, which the search sends home.
    return _chance_of_drawing_from(planner, state if outcome == NO_NODE else tree.states[outcome])


@outlined
def play_turn(planner: Planner, state: State, plan: Moves, line: Moves) -> int:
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
