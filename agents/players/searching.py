"""Players that search before each draw: `lookahead` by the heuristic, `planner` by a network."""

import threading
from collections.abc import Iterable, Sequence

import numpy as np

from agents.planner.budgets import SearchBudget
from agents.planner.calibration import UNCALIBRATED
from agents.planner.following import rewind
from agents.planner.options import list_options, new_options, rate_move
from agents.planner.plans import Planner, new_planner, play_turn
from agents.planner.turns import LINE_SIZE
from agents.players.protocol import Lines, Turns
from ft_gym.rules.facts import CERTAIN, UNKNOWN, new_sheet
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import State
from ft_gym.search.evaluator import Evaluator


class SearchingPlayer:
    """Plays by the search of `agents.planner`. Threads may share one.

    Args:
        evaluator: Scores positions, by the heuristic alone or with a value network.
        budget: How much it searches for each turn.
        calibration: Turns its ratings into chances.

    Attributes:
        states_chances: Whether its plans come with their chances of winning.
    """

    def __init__(
        self, evaluator: Evaluator, budget: SearchBudget, calibration: Sequence[float] | None = None
    ) -> None:
        self.sees_stock = evaluator.open_stock
        self.states_chances = evaluator.width > 0 and not self.sees_stock
        # Whoever knows the next card has nothing to wait for, and no mean to take over it.
        self.budget = budget._replace(candidates=1, waits=False) if self.sees_stock else budget
        self._evaluator, self._calibration = evaluator, np.array(calibration or UNCALIBRATED)
        self._of_each_thread = threading.local()

    @property
    def planner(self) -> Planner:
        """The calling thread's planner."""
        if not hasattr(self._of_each_thread, "planner"):
            planner = new_planner(self._evaluator, self.budget, self._calibration)
            self._of_each_thread.planner = planner
        return self._of_each_thread.planner

    def choose(self, turns: Turns) -> Lines:
        """For each game, the moves up to and including its next draw."""
        planner, plan = self.planner, np.empty(LINE_SIZE, np.int16)
        lines = np.zeros((len(turns.states), LINE_SIZE), np.int16)
        for state, line in zip(turns.states.copy(), lines, strict=True):
            play_turn(planner, state, plan, line)
        return lines

    def rate(self, state: State, recent: Moves, moves: Iterable[int]) -> dict[int, float | None]:
        """The chances of its own move and of some other legal ones, best first.

        Args:
            state: A position whose stock is sorted.
            recent: The moves since the last progress, which led to it.
            moves: The other moves.
        """
        options = new_options()
        rewind(new_sheet(1), options.past, state, recent)
        list_options(self.planner, options, state, recent)
        wanted = filter(None, (int(options.plans[0, 0]), *moves))
        chances = {move: rate_move(self.planner, options, state, move) for move in wanted}
        ranked = sorted(chances.items(), key=lambda rated: -rated[1])
        return {move: None if chance == UNKNOWN else chance / CERTAIN for move, chance in ranked}
