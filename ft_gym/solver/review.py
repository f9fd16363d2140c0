"""`review`: finds where a played game was thrown away, by the bisection of `bisection`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ft_gym.game import Game
from ft_gym.rules.facts import Fact, new_output, take
from ft_gym.rules.notation import parse_move
from ft_gym.rules.positions import Position
from ft_gym.rules.wording import word
from ft_gym.solver import bisection
from ft_gym.solver.budget import DEFAULT_MEMORY, Budget, check_limits
from ft_gym.solver.macros.ways import LONGEST_WIN
from ft_gym.solver.methods import BEAM, PROVER, RELAXED_SEARCH
from ft_gym.solver.solve import require_stock, solve, warm_up

REVIEW_FORMAT = 1
"""The version of `Review.to_json`."""

_ROWS_BESIDE_THE_LINE = 16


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
        facts: What `summary` says, as data.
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
    facts: list[Fact]
    seconds: float
    positions: int

    def to_json(self) -> dict[str, Any]:
        """The review as a JSON object, with a sentence that sums it up."""
        return {"format": REVIEW_FORMAT, **asdict(self), "summary": self.summary()}

    def summary(self) -> str:
        """The review in words."""
        return word(self.facts)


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
    start, line = game.start.state, np.array([parse_move(move) for move in game.line], np.int16)
    warm_up()
    known = bisection.new_bisection(len(line), LONGEST_WIN)
    bisection.begin_bisection(known, start, line)
    budget, spent = Budget(seconds, positions, stop), 0
    while spent < budget.positions and not budget.expired():
        if (index := bisection.next_question(known)) == bisection.EXACT:
            break
        without = [] if bisection.seeks_wins(known) else [BEAM]
        without += [] if bisection.seeks_proofs(known) else [RELAXED_SEARCH, PROVER]
        solution = solve(
            Game.starting_at(Position(game.rules, known.states[index].copy(), True, None)),
            positions=min(bisection.allowance(known), budget.positions - spent),
            memory=memory,
            stop=budget.expired,
            without=without,
        )
        spent += solution.positions
        if solution.verdict == "won" and len(solution.moves) <= LONGEST_WIN:
            bisection.note_win(known, np.array(list(map(parse_move, solution.moves)), np.int16))
        else:
            bisection.note_no_win(known, solution.verdict == "lost")
    bisection.emit_review(output := new_output(LONGEST_WIN + _ROWS_BESIDE_THE_LINE), known, line)
    return Review(**take(output), seconds=budget.elapsed, positions=spent)
