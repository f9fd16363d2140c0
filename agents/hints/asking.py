"""Gets a plan from an agent that only gives moves, so that a caller who follows it never circles.

Such an agent may be the user's own, and may not repeat itself. So it is asked once for the plan
that the caller's recent moves began, and once for a new one. A plan that leads back to any of the
caller's recent positions is passed over, for any other way to progress.
"""

import itertools

import numpy as np

from agents._errors import OwnCodeError
from agents.hints.workspace import Workspace
from agents.planner.following import moves_taken_back
from agents.planner.plans import NO_PROGRESS, end_in_progress
from agents.planner.progress import MAX_SEARCH_POSITIONS, NO_WAY, way_to_progress
from agents.players.playing import MAX_TURNS, follow
from agents.players.protocol import Player, PlayerError, Turns
from ft_gym._errors import InputError
from ft_gym.formats.records import MAX_GAME_MOVES
from ft_gym.mdp.masks import LONGEST_DETOUR, TRAIL_SIZE
from ft_gym.rules.facts import UNKNOWN
from ft_gym.rules.moves import DRAW, NO_MOVE, Moves, apply_move, automatic_move, is_progress
from ft_gym.rules.notation import move_name
from ft_gym.rules.refusals import refusal
from ft_gym.rules.state import STOCK_SIZE, State, is_won
from ft_gym.rules.variants import Rules
from ft_gym.search.lines import LINE_SIZE
from ft_gym.search.loops import cut_loops, new_loop_cutter
from ft_gym.solver.endings import (
    BRIEF_POSITIONS,
    PROVED_LOST,
    UNDECIDED,
    nothing_hidden,
    solve_ending,
)
from ft_gym.solver.seen import HashSet


def _play_a_turn(player: Player, rules: Rules, start: State, visited: HashSet) -> list[int]:
    """The moves that a player makes, one choice after another, until it draws or gives up."""
    state, log = start.copy(), np.zeros(1 + MAX_GAME_MOVES, np.int16)
    trail, latest = np.zeros(TRAIL_SIZE, np.uint64), visited[-LONGEST_DETOUR:]
    trail[0], trail[1 : 1 + len(latest)] = len(latest), latest
    if automatic_move(state):  # the position's own rules have moves to make first
        follow(state, trail, log[:0], log)
        return log[1 : 1 + log[0]].tolist()
    for _ in range(MAX_TURNS):
        try:
            line = player.choose(Turns(rules, state[None].copy(), trail[None].copy(), 0))[0]
        except PlayerError as error:
            raise OwnCodeError(f"The agent {error}", error.__cause__) from error.__cause__
        if line[0] == DRAW and state[STOCK_SIZE]:
            return [*log[1 : 1 + log[0]].tolist(), DRAW]
        if move := follow(state, trail, line, log):
            why = refusal(state, move)
            raise InputError(f"The agent played {move_name(move)}, which is illegal: {why}.")
        if not line[0] or is_won(state):
            break
    return log[1 : 1 + log[0]].tolist()


def _plan_of(player: Player, rules: Rules, state: State, visited: HashSet) -> list[int]:
    moves = _play_a_turn(player, rules, state, visited)
    line = np.zeros(len(moves) + LINE_SIZE, np.int16)
    line[: len(moves)] = moves
    cut_loops(new_loop_cutter(len(line)), state, line)
    line[LINE_SIZE - 1] = NO_MOVE
    end_in_progress(line)
    return line[: line.argmin()].tolist()


def _leads_somewhere_new(state: State, plan: list[int], visited: HashSet) -> bool:
    state = state.copy()
    for move in itertools.takewhile(lambda move: not is_progress(move), plan):
        if moves_taken_back(visited, state, move):
            return False
        apply_move(state, move)
    return bool(plan)


def _write_plan(
    workspace: Workspace, player: Player, rules: Rules, state: State, recent: Moves
) -> bool:
    """Write the workspace's first plan, and say whether there may be any way to progress."""
    line, past = workspace.options.plans[0], workspace.options.past
    visited = past.hashes[: len(recent)].copy()  # the agent may itself ask for a hint

    def any_way(avoided: HashSet, shortest: bool) -> int:
        return way_to_progress(
            workspace.progress, state, avoided, shortest, MAX_SEARCH_POSITIONS, line
        )

    if any_way(visited[:0], False) == NO_WAY:
        return False
    begun = _plan_of(player, rules, past.start.copy(), visited[:0]) if len(recent) else []
    plan = begun[len(recent) :] if begun[: len(recent)] == recent.tolist() else []
    plan = plan or _plan_of(player, rules, state, visited)
    past.hashes[: len(recent)] = visited
    if _leads_somewhere_new(state, plan, visited):
        line[: len(plan) + 1] = *plan, NO_MOVE
    # If every way leads back, the shortest is safe: each move leaves a shorter one.
    elif any_way(visited, False) <= NO_WAY and any_way(visited[:0], True) <= NO_WAY:
        any_way(visited[:0], False)
    return True


def ask_for_a_plan(
    workspace: Workspace, player: Player, rules: Rules, state: State, recent: Moves
) -> None:
    """Do what `options.list_options` does for a planner. There is one option, with no chance."""
    outcome = UNDECIDED
    if not _write_plan(workspace, player, rules, state, recent) and not is_won(state):
        outcome = NO_PROGRESS
    elif (
        nothing_hidden(state)
        and solve_ending(workspace.ending, state, BRIEF_POSITIONS) == PROVED_LOST
    ):
        outcome = PROVED_LOST
    workspace.options.summary[0], workspace.options.chances[0] = (1, outcome, UNKNOWN), UNKNOWN
