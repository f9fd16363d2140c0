"""Players that search before each draw: `lookahead` by the heuristic, `planner` by a network."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.calibration import EVIDENCE_SIZE
from agents.planner.following import rewind
from agents.planner.options import list_options, new_options, rate_move
from agents.planner.plans import PlanSearch, new_planner, play_turns
from agents.players.protocol import Lines, Turns
from ft_gym.envs.threads import per_thread
from ft_gym.mdp.actions import action_of, move_of
from ft_gym.rules.facts import CERTAIN, UNKNOWN, new_output
from ft_gym.rules.moves import Moves, count_of, make_move, source_of, target_of
from ft_gym.rules.state import COLUMNS, State, first_empty, height
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.lines import LINE_SIZE


class SearchingPlayer:
    """Plays by the search of `agents.planner`. Threads may share one.

    Args:
        evaluator: Scores positions, by the heuristic alone or with a value network.
        budget: How much it searches for each turn.
        calibration: Turns its ratings into chances. Without one it states none.

    Attributes:
        states_chances: Whether its plans come with their chances of winning.
    """

    def __init__(
        self, evaluator: Evaluator, budget: SearchBudget, calibration: Sequence[float] | None = None
    ) -> None:
        self.sees_stock = evaluator.open_stock
        self.states_chances = calibration is not None and not self.sees_stock
        # Whoever knows the next card has nothing to wait for, and no mean to take over it.
        self.budget = (
            budget._replace(candidates=1, waits=False, worth=0.0) if self.sees_stock else budget
        )
        weights = np.full(EVIDENCE_SIZE, calibration or np.nan)
        self._planner = per_thread(lambda: new_planner(evaluator, self.budget, weights))

    @property
    def planner(self) -> PlanSearch:
        """The calling thread's planner."""
        return self._planner()

    def choose(self, turns: Turns) -> Lines:
        """For each game, the moves up to and including its next draw."""
        lines = np.zeros((len(turns.states), LINE_SIZE), np.int16)
        play_turns(self.planner, turns.states.copy(), np.zeros(LINE_SIZE, np.int16), lines)
        return lines

    def rate(self, state: State, recent: Moves, mask: NDArray[np.bool_]) -> dict[int, float | None]:
        """The chance of winning by each action that a mask allows, best first.

        Args:
            state: A position whose stock is sorted.
            recent: The moves since the last progress, which led to it.
            mask: A mask in which any empty column goes by the leftmost's number.
        """
        planner, options, chances = self.planner, new_options(), {}
        rewind(new_output(1), options.past, state, recent)
        list_options(planner, options, state, recent)
        if own := int(options.plans[0, 0]):
            if target_of(own) < state[COLUMNS] and not height(state, target_of(own)):
                own = make_move(source_of(own), first_empty(state), count_of(own))
            if mask[action := action_of(state, own)]:
                chances[action] = int(options.chances[0])
        for action in np.flatnonzero(mask).tolist():
            if action not in chances:
                chances[action] = rate_move(planner, options, state, move_of(state, action))
        ranked = sorted(chances.items(), key=lambda rated: -rated[1])
        return {key: None if chance == UNKNOWN else chance / CERTAIN for key, chance in ranked}
