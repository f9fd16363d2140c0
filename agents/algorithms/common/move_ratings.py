"""How a searching teacher rates every move of a position, as labels for a network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.plans import PlanSearch, plan_length, spell_route
from agents.planner.waiting import find_route
from agents.players.searching import SearchingPlayer
from ft_gym._jit import kernel, outlined
from ft_gym.mdp.actions import action_of
from ft_gym.mdp.masks import Mask
from ft_gym.rules.moves import DRAW, MAX_MOVES, Moves, list_moves, play
from ft_gym.rules.state import STOCK_SIZE, State, copy_state, hide_stock, is_won
from ft_gym.search.evaluator import Evaluator, evaluate_position, win_odds
from ft_gym.search.lines import LINE_SIZE
from ft_gym.search.loops import cut_loops
from ft_gym.search.tree import search_ending, search_turn, stakes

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


@outlined
def _search(
    teacher: PlanSearch, effort: Effort, state: State, positions: int, line: Moves
) -> float:
    """The rating of the best line from a position, which is written without its draw."""
    tree = teacher.tree
    if state[STOCK_SIZE]:
        best = search_turn(tree, teacher.evaluator, state, positions, 1, effort.margin)
    else:
        best = search_ending(tree, state, positions)
    spell_route(tree, teacher.route, -1, find_route(tree, best, teacher.route), teacher.now, line)
    cut_loops(teacher.cutter, state, line)
    value = _WON if is_won(teacher.now) else evaluate_position(teacher.evaluator, teacher.now)
    return min(value, _WON) - effort.move_cost * plan_length(line)


@kernel
def _rate_moves(
    teacher: PlanSearch,
    effort: Effort,
    states: State,
    masks: Mask,
    room: tuple[Moves, Moves, State],
    ratings: NDArray[np.float32],
) -> None:
    moves, line, after = room
    for game in range(len(states)):
        state = states[game]
        if not teacher.evaluator.open_stock:
            hide_stock(state)
        # A long line is found only by the search of the whole turn, which has the larger budget.
        best = _search(teacher, effort, state, effort.positions, line)
        planned = line[0]
        for move in moves[: list_moves(state, moves)]:
            action, rating = action_of(state, move), best
            if not masks[game, action]:
                continue
            if move == DRAW:
                rating = evaluate_position(teacher.evaluator, state)
            elif move != planned:
                copy_state(state, after)
                play(after, move)
                rating = (
                    _search(teacher, effort, after, effort.move_positions, line) - effort.move_cost
                )
            ratings[game, action] = rating


@kernel
def fill_stakes(evaluator: Evaluator, states: State, shares: NDArray[np.float64]) -> None:
    """Lower each position's share from 1, the more as its game is as good as decided."""
    for game in range(len(states)):
        state = states[game]
        if evaluator.width and state[STOCK_SIZE]:
            shares[game] = stakes(win_odds(evaluator, evaluate_position(evaluator, state)))


def rate_moves(
    teacher: SearchingPlayer, effort: Effort, states: State, masks: Mask
) -> NDArray[np.float32]:
    """The teacher's value of the best position to draw from that each action leads to.

    Returns:
        `[positions, actions]`, in log odds, with minus infinity where the mask allows nothing.
    """
    ratings = np.full(masks.shape, -np.inf, np.float32)
    room = np.empty(MAX_MOVES, np.int16), np.empty(LINE_SIZE, np.int16), np.empty_like(states[0])
    _rate_moves(teacher.planner, effort, states.copy(), masks, room, ratings)
    return ratings
