"""The exact solver as a player. It sees the stock, so it is a yardstick and no fair agent."""

from dataclasses import dataclass

import numpy as np

from agents.players.protocol import Lines, Turns
from ft_gym.game import Game
from ft_gym.rules.notation import parse_move
from ft_gym.rules.positions import Position
from ft_gym.solver.budget import check_limits
from ft_gym.solver.solve import Solution, solve

SOLVER_POSITIONS = 1_000_000
SOLVER_MEMORY = 256 << 20


@dataclass(frozen=True)
class SolverPlayer:
    """Plays a winning line if the solver finds one within its budget, and otherwise gives up.

    Args:
        seconds: The most time for one game.
        positions: The most positions for one game. This budget repeats exactly, and is the
            default if neither is given.
        memory: The most bytes for one search.
    """

    seconds: float | None = None
    positions: int | None = None
    memory: int = SOLVER_MEMORY
    sees_stock = True

    def __post_init__(self) -> None:
        if self.seconds is None and self.positions is None:
            object.__setattr__(self, "positions", SOLVER_POSITIONS)
        check_limits(self.seconds, self.positions, self.memory)

    @property
    def budget(self) -> str:
        """The budget in words."""
        seconds = self.seconds and f"{self.seconds:g} s"
        positions = self.positions and f"{self.positions:,} positions"
        return " or ".join(limit for limit in (seconds, positions) if limit)

    def solve(self, game: Game) -> Solution:
        """The solver's verdict on a game, and its line if that is `won`."""
        return solve(game, seconds=self.seconds, positions=self.positions, memory=self.memory)

    def choose(self, turns: Turns) -> Lines:
        """A whole winning line for each game, or no move."""
        games = (Game.starting_at(Position(turns.rules, s, True, None)) for s in turns.states)
        found = [self.solve(game).moves for game in games]
        lines = np.zeros((len(found), 1 + max(map(len, found))), np.int16)
        for line, moves in zip(lines, found, strict=True):
            line[: len(moves)] = [parse_move(move) for move in moves]
        return lines
