"""The best positions of a turn's search, for a value of the user's own to choose among."""

import functools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agents.planner.plans import PlanSearch, plan_length, spell_route
from agents.planner.race import Race, new_race, pick_candidates
from agents.planner.waiting import find_route
from ft_gym._jit import kernel
from ft_gym.functional.states import States
from ft_gym.nn.simd import Floats
from ft_gym.rules.moves import NO_MOVE, Moves
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import prior
from ft_gym.search.lines import LINE_SIZE
from ft_gym.search.tree import search_ending, search_turn

MAX_CANDIDATES = 1000
"""The most candidates for one game."""

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Candidates:
    """N positions to draw from, for a batch of B games: game by game, and best first in each.

    Attributes:
        states: The positions. Their stocks have no order, unless the agent sees the stock.
        values: `[N]`: the agent's own value of each, in log odds.
        counts: `[B]`: how many each game has.
    """

    states: States
    values: Floats
    counts: NDArray[np.int64]
    _moves: Moves = field(repr=False)  # each line in turn, ended by `NO_MOVE`

    @property
    def games(self) -> NDArray[np.int64]:
        """`[N]`: the game that each belongs to."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @functools.cached_property
    def lines(self) -> list[list[str]]:
        """The moves that lead to each, automatic ones included, as `Game.play_line` takes them."""
        lines = np.split(self._moves, np.flatnonzero(self._moves == NO_MOVE) + 1)[:-1]
        return [[move_name(move) for move in line[:-1].tolist()] for line in lines]

    def best(self, scores: NDArray[np.floating]) -> NDArray[np.int64]:
        """For each game that has a candidate, the index of the one with the highest of `scores`."""
        firsts = (np.cumsum(self.counts) - self.counts)[self.counts > 0]
        return np.lexsort((-np.asarray(scores), self.games))[firsts]


@kernel
def _find(
    planner: PlanSearch,
    race: Race,
    games: State,
    counts: NDArray[np.int64],
    states: State,
    values: Floats,
    moves: Moves,
) -> int:
    """Write each game's candidates after those of the one before. Returns the moves written."""
    tree, route, budget = planner.tree, planner.route, planner.budget
    row = at = 0
    for game in range(len(games)):
        start, count = games[game], 1
        if start[STOCK_SIZE]:
            search_turn(
                tree, planner.evaluator, start, budget.positions, budget.stretch, budget.margin
            )
            count = pick_candidates(tree, route, race, len(race.states), np.inf, False)
        else:
            race.candidates[0]["node"] = search_ending(tree, start, budget.endgame)
        for candidate in race.candidates[:count]:
            node, line = candidate["node"], moves[at : at + LINE_SIZE]
            spell_route(tree, route, -1, find_route(tree, node, route), states[row], line)
            values[row] = tree.nodes[node]["value"] if start[STOCK_SIZE] else prior(states[row])
            if start[STOCK_SIZE] or line[0] != NO_MOVE:
                counts[game], row, at = counts[game] + 1, row + 1, at + plan_length(line) + 1
    return at


def find_candidates(
    planner: PlanSearch, rules: Rules, games: State, most: int, stock_known: bool
) -> Candidates:
    """Up to `most` candidates for each of some positions, which the planner may see."""
    race, step = new_race(most), max(_ROWS_AT_ONCE // most, 1)
    states = np.zeros((len(games) * most, STATE_SIZE), np.int8)
    values, counts = np.zeros(len(states), np.float32), np.zeros(len(games), np.int64)
    room, moves = np.zeros(step * most * LINE_SIZE, np.int16), []
    for first in range(0, max(len(games), 1), step):
        part, row = slice(first, first + step), counts.sum()
        written = _find(planner, race, games[part], counts[part], states[row:], values[row:], room)
        moves.append(room[:written].copy())
    found = States.unchecked(rules, states[: counts.sum()].copy(), stock_known=stock_known)
    return Candidates(found, values[: counts.sum()], counts, np.concatenate(moves))
