"""Finds where a played game was thrown away.

A position before a winnable one is winnable, and a position after a lost one is lost. So the
review bisects for both ends of the stretch that is still undecided, with a growing budget.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from ft_gym.game import Game
from ft_gym.solver.budget import DEFAULT_MEMORY, Budget, check_limits
from ft_gym.solver.solve import require_stock, solve, warm_up

REVIEW_FORMAT = 1

_FIRST_PROBE = 20_000  # positions
_GROWTH = 4


@dataclass(frozen=True)
class Review:
    """Moves are counted along the game's line, automatic ones included; 0 is the start."""

    won: bool
    moves: int
    last_win: int | None  # after this many moves a win is known
    first_loss: int | None  # after this many a loss is proved
    exact: bool  # no position is left undecided
    played: str | None  # the game's move at `last_win`
    better_move: str | None  # a move there that keeps the win
    line: list[str]  # a win from `last_win`, which starts with `better_move`
    seconds: float
    positions: int

    def to_json(self) -> dict[str, Any]:
        """The review as a JSON object, with a sentence that sums it up."""
        return {"format": REVIEW_FORMAT, **asdict(self), "summary": self.summary()}

    def summary(self) -> str:
        """The review in words."""
        if self.won:
            return "The game was won."
        if self.first_loss == 0:
            return "The game was lost from the start, whatever was played."
        loss = (
            "No loss was proved."
            if self.first_loss is None
            else f"After move {self.first_loss} it is proved lost."
        )
        if self.last_win is None:
            return f"No win was found from any position. {loss}"
        if self.played is None:
            return f"The game can still be won, starting with {self.better_move}."
        if self.exact:
            return (
                f"Move {self.last_win + 1}, {self.played}, lost the game; "
                f"{self.better_move} kept the win."
            )
        when = f"after move {self.last_win}" if self.last_win else "at the start"
        return (
            f"The game could be won {when}, with {self.better_move} in place of {self.played}. "
            f"{loss}"
        )


class _Bisection:
    """The positions of a game, of which those up to `win` can be won and those from `loss` not."""

    def __init__(self, game: Game, budget: Budget, memory: int) -> None:
        self.games = [game.copy()]
        earlier = game.copy()
        while earlier.undo():
            self.games.append(earlier.copy())
        self.games.reverse()
        self.win = len(self.games) - 1 if game.won else -1
        self.loss = len(self.games)
        self.line: list[str] = []
        self.positions = 0
        self._budget, self._memory = budget, memory

    @property
    def exact(self) -> bool:
        return self.loss == self.win + 1

    @property
    def spent(self) -> bool:
        return self.positions >= self._budget.positions or self._budget.expired()

    def narrow(self, probe: int) -> None:
        """Bisect for the last win and then the first loss, with `probe` positions for each try."""
        undecided: set[int] = set()
        while not self.exact and not self.spent:
            undecided = {index for index in undecided if self.win < index < self.loss}
            above_win = min(undecided, default=self.loss)
            below_loss = max(undecided, default=self.win)
            if self.win < 0 < above_win:
                index = 0
            elif below_loss + 1 < self.loss:
                index = (below_loss + self.loss) // 2
            elif self.win + 1 < above_win:
                index = (self.win + above_win) // 2
            else:
                return
            if not self._decide(index, probe):
                undecided.add(index)

    def _decide(self, index: int, probe: int) -> bool:
        solution = solve(
            self.games[index],
            positions=min(probe, self._budget.positions - self.positions),
            memory=self._memory,
            stop=self._budget.expired,
        )
        self.positions += solution.positions
        if solution.verdict == "lost":
            self.loss = index
        elif solution.verdict == "won":
            self.win, self.line = index, solution.moves
            self._follow_the_game()
        return solution.verdict != "unknown"

    def _follow_the_game(self) -> None:
        """While the game went the way of the winning line, it stayed winnable."""
        while self.win + 1 < len(self.games):
            step = self.games[self.win + 1].line[len(self.games[self.win].line) :]
            if step[0] != self.line[0]:
                break
            self.win, self.line = self.win + 1, self.line[len(step) :]


def review(
    game: Game,
    *,
    seconds: float | None = None,
    positions: int | None = None,
    memory: int = DEFAULT_MEMORY,
    stop: Callable[[], bool] | None = None,
) -> Review:
    """Review the moves of `game` so far. The budget is for the whole review."""
    check_limits(seconds, positions, memory)
    require_stock(game)
    warm_up()
    budget = Budget(seconds, positions, stop)
    search, probe = _Bisection(game, budget, memory), _FIRST_PROBE
    while not search.exact and not search.spent:
        search.narrow(probe)
        probe *= _GROWTH

    def moves_to(index: int) -> int | None:
        if not 0 <= index < len(search.games):
            return None
        return len(search.games[index].line)

    line, last_win = game.line, moves_to(search.win)
    return Review(
        won=game.won,
        moves=len(line),
        last_win=last_win,
        first_loss=0 if search.loss == 0 else moves_to(search.loss),
        exact=search.exact,
        played=line[last_win] if last_win is not None and last_win < len(line) else None,
        better_move=search.line[0] if search.line else None,
        line=search.line,
        seconds=budget.elapsed,
        positions=search.positions,
    )
