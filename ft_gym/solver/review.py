"""Finds where a played game was thrown away.

A position before a winnable one is winnable, and a position after a lost one is lost. So the
review bisects for both ends of the stretch that is still undecided, with a growing budget.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ft_gym.game import Game
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    HOME,
    STOCK,
    WASTE,
    Moves,
    apply_move,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.state import COLUMNS, State, column_cards
from ft_gym.solver.budget import DEFAULT_MEMORY, Budget, check_limits
from ft_gym.solver.line_check import wins
from ft_gym.solver.methods import BEAM, PROVER, RELAXED_SEARCH
from ft_gym.solver.solve import require_stock, solve, warm_up

REVIEW_FORMAT = 1
"""The version of `Review.to_json`."""

_QUICK_LOOK, _FIRST_FOR_WINS, _FIRST_FOR_PROOFS = 20_000, 120_000, 500_000  # positions
_GROWTH = 3


class _Probe(NamedTuple):
    """The budget for each position in one round of bisection."""

    positions: int
    without: tuple[str, ...] = ()


def _probes() -> Iterator[_Probe]:
    """A quick look, and then rounds for wins and for proofs in turn.

    Left to itself the solver tries wide beams before its prover, which would be wasted on the many
    positions of a lost game that are lost.
    """
    yield _Probe(_QUICK_LOOK)
    for rounds in itertools.count():
        yield _Probe(_FIRST_FOR_WINS * _GROWTH**rounds, (RELAXED_SEARCH, PROVER))
        yield _Probe(_FIRST_FOR_PROOFS * _GROWTH**rounds, (BEAM,))


@dataclass(frozen=True)
class Review:
    """What a review found. Moves count along the game's line, automatic ones included.

    Attributes:
        won: Whether the game was won.
        moves: How many moves it has.
        last_win: After this many moves a win is known; 0 is the start.
        first_loss: After this many a loss is proved.
        exact: Whether no position is left undecided. Only then is `played` the move that lost.
        played: The game's next move at `last_win`.
        better_move: Another move there, which is known to keep the win.
        line: A win from `last_win`, which starts with `better_move`.
        seconds: How long the review took.
        positions: The work that it took.
    """

    won: bool
    moves: int
    last_win: int | None
    first_loss: int | None
    exact: bool
    played: str | None
    better_move: str | None
    line: list[str]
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
            return f"No win was found from any position. {loss} The review is not exact."
        if self.played is None:
            return f"The game can still be won, starting with {self.better_move}."
        if self.exact:
            return (
                f"Move {self.last_win + 1}, {self.played}, lost the game; "
                f"{self.better_move} kept the win."
            )
        when = f"after move {self.last_win}" if self.last_win else "at the start"
        which = "whether any move" if self.first_loss is None else "which move in between"
        return (
            f"The game could be won {when}, starting with {self.better_move}. {loss} "
            f"The review is not exact: it does not know {which} lost the game."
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
        self._hashes = [position_hash(each.state) for each in self.games]

    @property
    def exact(self) -> bool:
        return self.loss == self.win + 1

    @property
    def spent(self) -> bool:
        return self.positions >= self._budget.positions or self._budget.expired()

    def narrow(self, probe: _Probe) -> None:
        """Bisect for the first loss, if the probe can prove one, and then for the last win."""
        undecided: set[int] = set()
        while not self.exact and not self.spent:
            undecided = {index for index in undecided if self.win < index < self.loss}
            above_win = min(undecided, default=self.loss)
            below_loss = max(undecided, default=self.win)
            if self.win < 0 < above_win and BEAM not in probe.without:
                index = 0
            elif below_loss + 1 < self.loss and PROVER not in probe.without:
                index = (below_loss + self.loss) // 2
            elif self.win + 1 < above_win:
                index = (self.win + above_win) // 2
            else:
                return
            if not self._decide(index, probe):
                undecided.add(index)

    def _decide(self, index: int, probe: _Probe) -> bool:
        solution = solve(
            self.games[index],
            positions=min(probe.positions, self._budget.positions - self.positions),
            memory=self._memory,
            stop=self._budget.expired,
            without=probe.without,
        )
        self.positions += solution.positions
        if solution.verdict == "lost":
            self.loss = index
        elif solution.verdict == "won":
            self.win, self.line = index, solution.moves
            self._follow_the_game()
        return solution.verdict != "unknown"

    def _follow_the_game(self) -> None:
        """Move `win` on to the game's last position that the winning line also passes through.

        The two may get there by other moves, and have their columns in another order.
        """
        state, moves = self.games[self.win].state, [parse_move(move) for move in self.line]
        passed = {position_hash(state): (0, state.copy())}
        for made, move in enumerate(moves, 1):
            apply_move(state, move)
            passed[position_hash(state)] = made, state.copy()
        for index in range(self.loss - 1, self.win, -1):
            if self._hashes[index] in passed:
                made, on_the_line = passed[self._hashes[index]]
                rest = _translated(moves[made:], on_the_line, self.games[index].state)
                if wins(self.games[index].state, rest):
                    self.win, self.line = index, [move_name(move) for move in rest.tolist()]
                    return


def _translated(moves: list[int], state: State, alike: State) -> Moves:
    """The `moves` of `state`, for a position that has the same columns in another order."""

    def in_order(position: State) -> list[int]:
        return sorted(range(position[COLUMNS]), key=lambda c: column_cards(position, c).tolist())

    piles = {pile: pile for pile in (WASTE, STOCK, HOME)}
    piles |= dict(zip(in_order(state), in_order(alike), strict=True))
    return np.array(
        [make_move(piles[source_of(m)], piles[target_of(m)], count_of(m)) for m in moves], np.int16
    )


def review(
    game: Game,
    *,
    seconds: float | None = None,
    positions: int | None = None,
    memory: int = DEFAULT_MEMORY,
    stop: Callable[[], bool] | None = None,
) -> Review:
    """Find the last position of a game that could be won, and the first that could not.

    Args:
        game: A game whose stock has a known order, with the moves to review made.
        seconds: The most time for the whole review; 10 if there is no other limit.
        positions: The most work for the whole review. This budget repeats exactly.
        memory: The most bytes to allocate.
        stop: Called often; the review ends once it returns true.

    Returns:
        What is known when the review is exact or a limit is reached.

    Raises:
        InputError: If a limit is not a usable one, or the order of the stock is open.
    """
    check_limits(seconds, positions, memory)
    require_stock(game)
    start = game.copy()
    while start.undo():
        pass
    warm_up(start)
    budget = Budget(seconds, positions, stop)
    search = _Bisection(game, budget, memory)
    for probe in _probes():
        if search.exact or search.spent:
            break
        search.narrow(probe)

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
