"""Players that search before each draw: `lookahead` by the heuristic, `planner` by a network."""

import threading
from typing import NamedTuple

import numpy as np

from agents.players.close_calls import Race, new_race, settle_close_call
from agents.players.planning import LINE_SIZE, SearchBudget, plan_turn
from agents.players.protocol import Lines, Plan, Turns
from agents.players.rating import FORESIGHT, Rating, chances_by_value, rate_draw, rival_nodes
from agents.players.waiting import moves_before_draw
from ft_gym._jit import kernel
from ft_gym.game import Game
from ft_gym.rules.cards import COPIES
from ft_gym.rules.moves import DRAW, NO_MOVE, Moves
from ft_gym.rules.notation import parse_move
from ft_gym.rules.positions import Position
from ft_gym.rules.state import HOME_COUNT, STOCK_SIZE, State, is_won, stock_cards
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import Evaluator, for_another_thread
from ft_gym.search.lines import MOVE_ROOM, spell_move
from ft_gym.search.tree import Tree, line_to, new_tree
from ft_gym.solver.solve import solve

_SOLVER_MEMORY = 64 << 20


class Workspace(NamedTuple):
    """One thread's working memory."""

    tree: Tree
    evaluator: Evaluator
    race: Race
    path: Moves


@kernel
def write_line(workspace: Workspace, node: int, waits: bool, state: State, line: Moves) -> int:
    """Play `state` to a node of its tree, writing the moves and then a draw. Returns how many.

    With `waits`, it leaves out the moves that can wait until after that draw.
    """
    if waits and state[STOCK_SIZE]:
        count = moves_before_draw(workspace.tree, node, workspace.path, workspace.race.spare)
    else:
        count = line_to(workspace.tree, node, workspace.path)
    length = spell_move(state, NO_MOVE, line, 0)
    for index in range(count):
        if length + MOVE_ROOM >= len(line):
            break
        length = spell_move(state, int(workspace.path[index]), line, length)
    else:
        if state[STOCK_SIZE]:
            line[length] = DRAW
            length += 1
    line[length] = NO_MOVE
    return length


@kernel
def _plan_all(workspace: Workspace, budget: SearchBudget, states: State, lines: Lines) -> None:
    tree, evaluator, race, _ = workspace
    for game in range(len(states)):
        node = plan_turn(tree, evaluator, states[game], budget)
        if budget.candidates > 1 and states[game, STOCK_SIZE]:
            node = settle_close_call(tree, evaluator, budget, race)
        write_line(workspace, node, budget.waits, states[game], lines[game])


class SearchingPlayer:
    """Plays to the best position that it finds, then draws. Threads may share one.

    Args:
        evaluator: Scores positions, by the heuristic alone or with a value network.
        budget: How much it searches for each turn.
        solver_positions: If set, the solver takes over once nothing is hidden, with this budget.
        foresight: What its plans' chances gain in log odds, if it looks past the draw.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        budget: SearchBudget,
        solver_positions: int = 0,
        foresight: float = FORESIGHT,
    ) -> None:
        self.sees_stock, self.learned = evaluator.open_stock, evaluator.width > 0
        self.budget = budget._replace(candidates=1, waits=False) if evaluator.open_stock else budget
        self._evaluator, self._solver_positions = evaluator, solver_positions
        self._foresight = foresight
        self._workspaces = threading.local()

    @property
    def workspace(self) -> Workspace:
        """The calling thread's working memory."""
        if not hasattr(self._workspaces, "workspace"):
            self._workspaces.workspace = Workspace(
                new_tree(max(self.budget.positions, self.budget.endgame)),
                for_another_thread(self._evaluator),
                new_race(self.budget),
                np.empty(LINE_SIZE, np.int16),
            )
        return self._workspaces.workspace

    def choose(self, turns: Turns) -> Lines:
        """For each game, the moves up to and including its next draw."""
        lines, after = np.zeros((len(turns.states), LINE_SIZE), np.int16), turns.states.copy()
        _plan_all(self.workspace, self.budget, after, lines)
        # The order of a stock is forced only if all its cards are copies of one.
        for game in np.flatnonzero(turns.states[:, STOCK_SIZE] <= COPIES):
            if not is_won(after[game]):
                line = self.solved(turns.rules, turns.states[game])[1][: LINE_SIZE - 1]
                if line:
                    lines[game, : len(line) + 1] = *line, NO_MOVE
        return lines

    def plans(self, rules: Rules, state: State, most: int) -> list[Plan]:
        """The plans for one position, best first, of which up to `most` start differently."""
        workspace = self.workspace
        tree = workspace.tree
        best = plan_turn(tree, workspace.evaluator, state, self.budget)
        verdict, win = ("won", []) if is_won(tree.states[best]) else self.solved(rules, state)
        estimated = self.learned and verdict == "unknown" and state[STOCK_SIZE] > 0
        # The search starts by sending safe cards home, and then every plan starts alike.
        alike = tree.states[0, HOME_COUNT] > state[HOME_COUNT]
        nodes = rival_nodes(
            tree, 1 if alike else most, self.budget if estimated else None, workspace.race
        )
        if estimated:
            return self._rated_plans(state, nodes)
        lines = [self._line(state, node) for node in nodes]
        plans = [Plan(moves, 0.0 if verdict == "lost" else None) for moves in lines]
        if verdict == "won":
            plans.insert(0, Plan(win or lines[0], 1.0 if self.learned else None))
        return plans

    def _line(self, state: State, node: int, waits: bool = False) -> list[int]:
        line = np.empty(LINE_SIZE, np.int16)
        return line[: write_line(self.workspace, node, waits, state.copy(), line)].tolist()

    def _rated_plans(self, state: State, nodes: list[int]) -> list[Plan]:
        """A plan for each node, best first. If the player waits, the best comes first in that form.

        The others keep all their moves, or most of them would be one and the same draw.
        """
        ratings = [self._rating(self.workspace.tree.states[node]) for node in nodes]
        if self.budget.hints_by_value:
            chances = dict(zip(nodes, chances_by_value(ratings), strict=True))
        else:
            chances = {node: rating.chance for node, rating in zip(nodes, ratings, strict=True)}
        best, *_ = nodes = sorted(nodes, key=lambda node: -chances[node])
        plans = [Plan(self._line(state, node), chances[node]) for node in nodes]
        waiting = Plan(self._line(state, best, self.budget.waits), chances[best])
        return plans if waiting == plans[0] else [waiting, *plans]

    def _rating(self, state: State) -> Rating:
        _, evaluator, race, _ = self.workspace
        return rate_draw(race.replies, evaluator, state, self.budget, race.spare, self._foresight)

    def chance_of_draw(self, state: State) -> float:
        """A learned player's chance of winning if it draws at once. A card must be left."""
        return self._rating(state).chance

    def solved(self, rules: Rules, state: State) -> tuple[str, list[int]]:
        """The solver's verdict and line, if the stock is empty or its order is forced."""
        if not self._solver_positions or len(set(stock_cards(state).tolist())) > 1:
            return "unknown", []
        game = Game.starting_at(Position(rules, state, True, None))
        solution = solve(game, positions=self._solver_positions, memory=_SOLVER_MEMORY)
        return solution.verdict, [parse_move(move) for move in solution.moves]
