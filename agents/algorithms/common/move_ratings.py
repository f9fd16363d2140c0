"""How a searching teacher rates every move of a position, as labels for a network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.turns import search_turn, stakes
from agents.players.searching import SearchingPlayer
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.actions import action_of
from ft_gym.mdp.masks import Mask
from ft_gym.rules.moves import DRAW, MAX_MOVES, Moves, list_moves, play
from ft_gym.rules.state import State, copy_state, hide_stock
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.tree import BEST, NO_NODE, QUEUED, Tree, add_root, clear, grow, line_to

_WON = 30.0  # the rating of a win, in log odds; nothing is rated higher


class Effort(NamedTuple):
    """How a position is searched.

    Attributes:
        positions: The most positions for the search of the whole turn.
        move_positions: The most positions for the search after each single move.
        margin: How far below the best position, in log odds, a move is still tried.
        move_cost: What each move of a line takes off its rating, so that detours rate lower.
    """

    positions: int
    move_positions: int
    margin: float
    move_cost: float


class Workspace(NamedTuple):
    """The part of a teacher's memory that rating needs."""

    tree: Tree
    evaluator: Evaluator
    after: State
    path: Moves


def _workspace(teacher: SearchingPlayer) -> Workspace:
    planner = teacher.planner
    return Workspace(planner.tree, planner.evaluator, planner.now, planner.path)


@inlined
def _rating(tree: Tree, node: int, moves: int, effort: Effort) -> float:
    return min(float(tree.values[node]), _WON) - effort.move_cost * moves


@kernel
def _rate_move(workspace: Workspace, effort: Effort, state: State, move: int) -> float:
    """The rating of the best line that starts with `move`, and does not come back to `state`."""
    tree, evaluator, after, path = workspace
    clear(tree)
    start = add_root(tree, evaluator, state)
    if move == DRAW:
        return _rating(tree, start, 0, effort)
    tree.counts[QUEUED] = 0
    copy_state(state, after)
    play(after, move)
    root = add_root(tree, evaluator, after)
    if root == NO_NODE:  # the move only relabels columns, or sends a safe card home
        return _rating(tree, start, 1, effort)
    tree.counts[BEST] = root
    grow(tree, evaluator, 1 + effort.move_positions, effort.margin)
    best = int(tree.counts[BEST])
    return _rating(tree, best, 1 + line_to(tree, best, path), effort)


@kernel
def _rate_moves(
    workspace: Workspace,
    effort: Effort,
    states: State,
    masks: Mask,
    moves: Moves,
    ratings: NDArray[np.float32],
) -> None:
    tree, evaluator, _, path = workspace
    for game in range(len(states)):
        state = states[game]
        if not evaluator.open_stock:
            hide_stock(state)
        # A long line is found only by the search of the whole turn, which has the larger budget.
        best = search_turn(tree, evaluator, state, effort.positions, effort.margin)
        length = line_to(tree, best, path)
        planned, rating = int(path[0]) if length else DRAW, _rating(tree, best, length, effort)
        for index in range(list_moves(state, moves)):
            move = int(moves[index])
            action = action_of(state, move)
            if masks[game, action]:
                ratings[game, action] = (
                    rating if move == planned else _rate_move(workspace, effort, state, move)
                )


@kernel
def _fill_stakes(workspace: Workspace, states: State, shares: NDArray[np.float64]) -> None:
    for game in range(len(states)):
        shares[game] = stakes(workspace.evaluator, states[game])


def stakes_of(teacher: SearchingPlayer, states: State) -> NDArray[np.float64]:
    """For each position, a share up to 1 that is small if the game is as good as decided."""
    shares = np.empty(len(states))
    _fill_stakes(_workspace(teacher), states, shares)
    return shares


def rate_moves(
    teacher: SearchingPlayer, effort: Effort, states: State, masks: Mask
) -> NDArray[np.float32]:
    """The teacher's value of the best position to draw from that each action leads to.

    Returns:
        `[positions, actions]`, in log odds, with minus infinity where the mask allows nothing.
    """
    ratings = np.full(masks.shape, -np.inf, np.float32)
    moves = np.empty(MAX_MOVES, np.int16)
    _rate_moves(_workspace(teacher), effort, states.copy(), masks, moves, ratings)
    return ratings
