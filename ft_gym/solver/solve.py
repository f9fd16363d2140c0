"""`solve`: decide a position whose stock is known."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ft_gym._errors import InputError, choose
from ft_gym.game import Game
from ft_gym.mdp.checks import read_count
from ft_gym.rules.cards import card_name
from ft_gym.rules.notation import move_name
from ft_gym.rules.replaying import wins
from ft_gym.rules.state import stock_cards
from ft_gym.solver.beams import widening_beams
from ft_gym.solver.budget import DEFAULT_MEMORY, MIN_MEMORY, Budget, check_limits
from ft_gym.solver.exhaustive import ExhaustiveSearch
from ft_gym.solver.exhaustive_kernels import PRUNING
from ft_gym.solver.macros.prices import random_prices
from ft_gym.solver.methods import METHODS
from ft_gym.solver.portfolio import Portfolio
from ft_gym.solver.relaxed.game import relax
from ft_gym.solver.relaxed.search import RelaxedSearch
from ft_gym.solver.schedule import allowed, schedule_for
from ft_gym.solver.seen import remember_all
from ft_gym.solver.shortening import shorten

MAX_THREADS = 256
"""The most `workers` for one position."""

_WARMING_POSITIONS = 4096


@dataclass(frozen=True)
class Solution:
    """What `solve` found.

    Attributes:
        verdict: `won`, `lost` or `unknown`.
        moves: After `won`, a winning line from the position that was solved.
        seconds: How long the search took.
        positions: Every position that a search made, and the prover's work counted as positions.
        method: What decided it: `beam` or `steered-beam` for a win, `relaxed-search` or `prover`
            for a loss, and `exhaustive` for either. `None` after `unknown`.
        note: After `unknown`, why the prover could not take part, if it could not.
    """

    verdict: str
    moves: list[str]
    seconds: float
    positions: int
    method: str | None = None
    note: str | None = None


@functools.cache
def warm_up() -> None:
    """Load or compile every kernel that solving needs, so that no budget pays for it."""
    game = Game(1, "ranks=3,columns=4,depth=2")
    search = ExhaustiveSearch(game.state, MIN_MEMORY)
    while not search.finished:
        search.advance(_WARMING_POSITIONS)
    remember_all(np.zeros(1, np.uint64), np.zeros(1, np.uint64))
    line = np.array(search.line, np.int16)
    wins(game.state, shorten(game.state, line))
    next(next(widening_beams(game.state, MIN_MEMORY)).run())
    random_prices(1)
    allowed(schedule_for(game.state).exhaustive, 0)
    RelaxedSearch(relax(game.state), MIN_MEMORY).advance(_WARMING_POSITIONS)


def solve(
    game: Game,
    *,
    seconds: float | None = None,
    positions: int | None = None,
    memory: int = DEFAULT_MEMORY,
    workers: int = 1,
    stop: Callable[[], bool] | None = None,
    without: Iterable[str] = (),
) -> Solution:
    """Decide whether `game` can be won from where it stands, under its own rules.

    The solver sees the stock. It says `won` only with a line that it has replayed, and `lost` only
    after a complete proof.

    Args:
        game: A game whose stock has a known order. It is not changed.
        seconds: The most time to take; 10 if there is no other limit.
        positions: The most work to do. This budget runs on one thread, so that it repeats exactly.
        memory: The most bytes to allocate, those of the prover's process included.
        workers: How many cores to use.
        stop: Called often; the search ends once it returns true.
        without: Names of methods, and of the exhaustive search's pruning rules, to do without.

    Returns:
        The verdict, which is `unknown` if a limit was reached first.

    Raises:
        InputError: If a limit is not a usable one, or the order of the stock is open.
    """
    check_limits(seconds, positions, memory)
    workers = read_count(workers, "workers", 1, MAX_THREADS)
    methods, pruning = all_but(without)
    require_stock(game)
    warm_up()
    threads = min(workers, memory // MIN_MEMORY) if positions is None else 1
    budget = Budget(seconds, positions, stop)
    search = Portfolio(game.state, budget, int(memory), threads, methods, pruning)
    search.run()
    line = shorten(game.state, search.line) if len(search.line) else search.line
    moves = [move_name(move) for move in line.tolist()]
    return Solution(
        search.verdict, moves, budget.elapsed, search.positions, search.method, search.note
    )


def all_but(names: Iterable[str]) -> tuple[list[str], int]:
    """The methods, and the bits of the pruning rules, that are left without those named.

    Raises:
        InputError: If a name is neither a method's nor a rule's.
    """
    names = [names] if isinstance(names, str) else names
    off = {choose("method or pruning rule", name, METHODS + PRUNING) for name in names}
    pruning = sum(1 << bit for bit, name in enumerate(PRUNING) if name not in off)
    return [name for name in METHODS if name not in off], pruning


def require_stock(game: Game) -> None:
    """Raise `InputError`, naming the cards, if the order of the game's stock is open."""
    if not game.stock_known:
        cards = " ".join(card_name(card) for card in sorted(stock_cards(game.state)))
        raise InputError(
            f"The solver needs the order of the stock; give the position a 'stock' of {cards}."
        )
