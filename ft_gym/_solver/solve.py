"""`solve`: decide a position whose stock is known."""

from collections.abc import Callable
from dataclasses import dataclass

from ft_gym._errors import InputError
from ft_gym._game.game import Game
from ft_gym._game.notation import move_name
from ft_gym._solver.budget import DEFAULT_MEMORY, Budget, check_limits
from ft_gym._solver.prover import Prover


@dataclass(frozen=True)
class Solution:
    """What the solver found. `moves` is empty unless the verdict is `won`."""

    verdict: str
    moves: list[str]
    seconds: float
    positions: int


def solve(
    game: Game,
    *,
    seconds: float | None = None,
    positions: int | None = None,
    memory: int = DEFAULT_MEMORY,
    workers: int = 1,
    stop: Callable[[], bool] | None = None,
) -> Solution:
    """Decide whether `game` can be won from where it stands."""
    check_limits(seconds, positions, memory)
    if not game.stock_known:
        raise InputError("The solver needs the order of the stock.")
    prover = Prover(game._state, memory)
    budget = Budget(seconds, positions, stop)
    while not prover.finished and prover.positions < budget.positions and not budget.expired():
        prover.advance(min(10_000, budget.positions - prover.positions))
    moves = [move_name(move) for move in prover.line()] if prover.verdict == "won" else []
    return Solution(prover.verdict, moves, budget.elapsed, prover.positions)
