"""The rated options in a position: the planner's own plan first, and then other ways to begin.

A move is rated by making it and planning on from there, so its chance is the one that is stated
once it has been made. None is rated above the plan, which is the planner's choice.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.chances import can_all_wait, chance_of, chance_of_draw
from agents.planner.following import Past, moves_taken_back, new_past, retrace
from agents.planner.plans import PlanSearch, end_in_progress, is_lost, make_plan
from ft_gym._jit import kernel, outlined
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    Moves,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.replaying import play_and_spell
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state
from ft_gym.search.lines import LINE_SIZE, spell_move
from ft_gym.search.loops import cut_loops
from ft_gym.search.macros import first_move
from ft_gym.search.tables import write_position
from ft_gym.search.tree import Tree, pop, queue_rated
from ft_gym.solver.endings import nothing_hidden

MAX_ALTERNATIVES = 3

_TRIAL = 1 + MAX_ALTERNATIVES  # the row of the plan that is being rated
_SUMMARY = np.dtype(
    [
        ("count", np.int64),  # of the options, the plan included, even if it is empty
        ("outcome", np.int64),  # of the plan
        ("can_draw", np.int64),  # whether all of the plan's moves could wait for a draw
    ]
)


class Options(NamedTuple):
    """The options in one position, and the working memory that finds them.

    Attributes:
        summary: One record of `count`, `outcome` and `can_draw`.
        plans: A plan for each option, best first.
        chances: Each one's chance, in parts of `CERTAIN`, or `UNKNOWN`.
        waits_for: The cards to come that make waiting better than the first plan's waiting moves,
            most telling first, and then `NO_CARD`.
        reply: Room for the plan that follows the first of those cards.
        past: Where the caller has been, from `following.rewind`.
        openings: Room for the first moves of the search's best lines.
        after: Room for the position after a move.
    """

    summary: NDArray[np.void]
    plans: Moves
    chances: NDArray[np.int64]
    waits_for: NDArray[np.int8]
    reply: Moves
    past: Past
    openings: Moves
    after: State


def new_options() -> Options:
    """One thread's memory."""
    return Options(
        np.zeros(1, _SUMMARY),
        np.zeros((_TRIAL + 1, LINE_SIZE), np.int16),
        np.zeros(_TRIAL, np.int64),
        np.zeros(CARD_CODES, np.int8),
        np.zeros(LINE_SIZE, np.int16),
        new_past(),
        np.zeros(1 + MAX_ALTERNATIVES, np.int16),
        np.zeros(STATE_SIZE, np.int8),
    )


@kernel
def copy_line(source: Moves, target: Moves) -> None:
    """Copy moves up to and including a `NO_MOVE`. The target may start earlier in the source."""
    for index in range(len(source)):
        move = target[index] = source[index]
        if move == NO_MOVE:
            return


@outlined
def rate_move(planner: PlanSearch, options: Options, state: State, move: int) -> int:
    """The chance of winning by a legal move and the best play after it, once options are listed."""
    summary, plan, after = options.summary[0], options.plans[_TRIAL], options.after
    for option in range(summary["count"]):
        if options.plans[option, 0] == move:
            return int(options.chances[option])
    if move == DRAW and not nothing_hidden(state):
        chance = options.chances[0] if summary["can_draw"] else chance_of_draw(planner, state)
    else:
        copy_state(state, after)
        length = play_and_spell(after, move, plan, 0)
        chance = chance_of(planner, make_plan(planner, after, plan[length:], False))
    if move == DRAW:
        plan[0], plan[1] = DRAW, NO_MOVE
    cut_loops(planner.cutter, state, plan)
    return min(chance, options.chances[0]) if options.chances[0] else 0


@outlined
def _list_openings(tree: Tree, options: Options, state: State) -> int:
    """List the plan's first move, and then how the tree's other lines begin. Returns how many."""
    openings, spelled, count = options.openings, options.plans[_TRIAL], 1
    openings[0] = options.plans[0, 0]
    queue_rated(tree, np.inf)
    while tree.queue[0] and count < len(openings):
        first, _ = pop(tree.queue)
        while tree.tables[first]["origin"] > 0:
            first = tree.tables[first]["origin"]
        if first or state[STOCK_SIZE]:
            move = first_move(tree.tables[first]["macro"]) if first else DRAW
            move = make_move(source_of(move), HOME, 1) if target_of(move) == HOME else move
            copy_state(state, options.after)
            spell_move(options.after, move, spelled, 0)  # a run may have to move piece by piece
            openings[count] = spelled[0]
            count += spelled[0] not in openings[:count]
    return count


@kernel
def _add_option(options: Options, chance: int) -> None:
    """Put the plan that has just been rated among the options, in its place."""
    summary = options.summary[0]
    place = summary["count"]
    while place > 1 and options.chances[place - 1] < chance:
        copy_line(options.plans[place - 1], options.plans[place])
        options.chances[place], place = options.chances[place - 1], place - 1
    copy_line(options.plans[_TRIAL], options.plans[place])
    options.chances[place] = chance
    summary["count"] += 1


@kernel
def list_options(planner: PlanSearch, options: Options, state: State, recent: Moves) -> None:
    """Find the options in a position whose stock is sorted, after `following.rewind`."""
    summary, plan = options.summary[0], options.plans[0]
    made, outcome = retrace(planner, options.past, recent, plan)
    if not made:
        outcome = make_plan(planner, state, plan)
    copy_line(plan[made:], plan)
    for place in range(CARD_CODES):
        options.waits_for[place] = planner.coach.waits_for[place]
    summary["count"], summary["outcome"] = 1, outcome
    summary["can_draw"] = outcome >= 0 and can_all_wait(planner, outcome)
    options.chances[0] = chance_of(planner, outcome)
    if made:
        make_plan(planner, state, options.plans[_TRIAL], False)
    # Where there are moves that cost nothing, every plan starts alike.
    write_position(planner.tree.start, planner.tree.tables[0], options.after)
    if is_lost(outcome) or position_hash(options.after) != position_hash(state):
        return
    visited = options.past.hashes[: len(recent)]
    for move in options.openings[1 : _list_openings(planner.tree, options, state)]:
        if not (made and moves_taken_back(visited, state, move)):
            chance = rate_move(planner, options, state, move)
            # A move that is best taken back at once has been cut from its own plan.
            if end_in_progress(options.plans[_TRIAL]) and options.plans[_TRIAL, 0] == move:
                _add_option(options, chance)
