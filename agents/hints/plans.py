"""Asks a player for its plans in one position, best first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.hints.circles import without_loops
from agents.players.planning import chance, think
from agents.players.playing import MAX_TURNS, follow
from agents.players.protocol import Player, PlayerError, Turns
from agents.players.searching import LINE_SIZE, SearchingPlayer, write_line
from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.formats.records import MAX_GAME_MOVES
from ft_gym.mdp.masks import LONGEST_DETOUR, TRAIL_SIZE
from ft_gym.rules.moves import DRAW, is_progress
from ft_gym.rules.notation import move_name, refusal
from ft_gym.rules.state import STOCK_SIZE, State, is_won
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import win_odds
from ft_gym.search.tree import NODES, Tree

_MOST_PLANS = 6
# The odds are learned from games that never look past the draw. Doing so is worth this much more,
# in log odds, as fitted to the fast preset's games on validation deals.
_FORESIGHT = 0.25
_CERTAINTIES = {"won": 1.0, "lost": 0.0}


class Plan(NamedTuple):
    """A line that ends in progress, or no moves at all."""

    moves: list[int]
    chance: float | None = None


def finished(state: State, line: Sequence[int]) -> list[int]:
    """A legal line as a plan: up to its first draw or last progress, automatic moves and all."""
    draws = DRAW in line
    line = without_loops(state, line[: line.index(DRAW) + 1] if draws else line)
    draws = line[-1:] == [DRAW]
    log = np.zeros(1 + MAX_GAME_MOVES, np.int16)
    # The draw stays out of the replay: which card it turns up, and what follows, is unknown.
    known = np.array(line[: len(line) - draws], np.int16)
    follow(state.copy(), np.zeros(TRAIL_SIZE, np.uint64), known, log)
    moves = log[1 : 1 + log[0]].tolist() + [DRAW] * draws
    while moves and not is_progress(moves[-1]):
        moves.pop()
    return moves


def _stepped(player: Player, rules: Rules, start: State, visited: Sequence[int]) -> list[int]:
    """The moves that a player makes, turn after turn, until it draws or gives up."""
    state, log = start.copy(), np.zeros(1 + MAX_GAME_MOVES, np.int16)
    trail, latest = np.zeros(TRAIL_SIZE, np.uint64), visited[-LONGEST_DETOUR:]
    trail[: 1 + len(latest)] = len(latest), *latest
    for _ in range(MAX_TURNS):
        try:
            line = player.choose(Turns(rules, state[None].copy(), trail[None].copy(), 0))[0]
        except PlayerError as error:
            raise InputError(f"The agent {error}") from error.__cause__
        if line[0] == DRAW and state[STOCK_SIZE]:
            return [*log[1 : 1 + log[0]].tolist(), DRAW]
        if move := follow(state, trail, line, log):
            why = refusal(state, move)
            raise InputError(f"The agent played {move_name(move)}, which is illegal: {why}.")
        if not line[0] or is_won(state):
            break
    return log[1 : 1 + log[0]].tolist()


@kernel
def _best_by_opening(tree: Tree, openings: NDArray[np.int64], best: NDArray[np.int64]) -> None:
    """For each child of the root, and for the root alone, the best node that starts that way."""
    for node in range(len(best)):
        parent = tree.parents[node]
        opening = openings[node] = node if parent <= 0 else openings[parent]
        best[node] = -1
        if best[opening] < 0 or tree.values[node] > tree.values[best[opening]]:
            best[opening] = node


def _searched(player: SearchingPlayer, rules: Rules, state: State) -> list[Plan]:
    workspace, line = player.workspace, np.empty(LINE_SIZE, np.int16)
    chosen = think(
        workspace.tree,
        workspace.replies,
        workspace.evaluator,
        state,
        player.effort,
        workspace.spare,
    )
    values, best = workspace.tree.values, np.empty(workspace.tree.counts[NODES], np.int64)
    _best_by_opening(workspace.tree, np.empty_like(best), best)
    rivals = sorted(set(best.tolist()) - {-1, chosen}, key=lambda node: (-values[node], node))
    plans, edge = [], _FORESIGHT * (player.effort.candidates > 1)
    for node in [chosen, *rivals][:_MOST_PLANS]:
        moves = line[: write_line(workspace, node, state.copy(), line)].tolist()
        judged = player.learned and state[STOCK_SIZE]
        odds = (
            chance(win_odds(workspace.evaluator, workspace.tree.states[node]) + edge)
            if judged
            else None
        )
        plans.append(Plan(finished(state, moves), odds))
    verdict, moves = (
        ("won", []) if is_won(workspace.tree.states[chosen]) else player.solved(rules, state)
    )
    if verdict != "unknown":
        # The solver has judged the position, so the network's guesses about it are set aside.
        first = Plan(finished(state, moves) if moves else plans[0].moves, _CERTAINTIES[verdict])
        rest = plans[0 if moves else 1 :]
        plans = [first, *(Plan(plan.moves, 0.0 if verdict == "lost" else None) for plan in rest)]
    return plans if player.learned else [Plan(plan.moves) for plan in plans]


def plans_of(player: Player, rules: Rules, state: State, visited: Sequence[int] = ()) -> list[Plan]:
    """The player's own plan, and then any others that it weighed."""
    if isinstance(player, SearchingPlayer):
        return _searched(player, rules, state)
    return [Plan(finished(state, _stepped(player, rules, state, visited)))]
