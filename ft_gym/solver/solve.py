"""`solve`: decide a position whose stock is known.

Ever wider beams look for a win, and between their slices the exhaustive search takes its share.
"""

import functools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ft_gym._errors import InputError, quote
from ft_gym.game import Game
from ft_gym.rules.cards import card_name
from ft_gym.rules.moves import Moves
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import stock_cards
from ft_gym.search.evaluator import make_evaluator
from ft_gym.search.lines import spell_line
from ft_gym.solver import schedule
from ft_gym.solver.beam import Beam, Plan
from ft_gym.solver.budget import DEFAULT_MEMORY, MIN_MEMORY, Budget, check_limits
from ft_gym.solver.exhaustive import ExhaustiveSearch
from ft_gym.solver.exhaustive_kernels import pruning_without
from ft_gym.solver.line_check import wins
from ft_gym.solver.seen import remember_all
from ft_gym.solver.shortening import shorten

MAX_THREADS = 256

_PROOF_SLICE = 4096  # positions between two looks at the clock


@dataclass(frozen=True)
class Solution:
    """`verdict` is `won`, `lost` or `unknown`. After `won`, `moves` is a line from the position
    that was solved. `positions` counts every position that a search made.
    """

    verdict: str
    moves: list[str]
    seconds: float
    positions: int


class _Search:
    """What the threads that work on one position share."""

    def __init__(self, game: Game, budget: Budget, memory: int, threads: int, pruning: int) -> None:
        self.verdict = "unknown"
        self.line: Moves = np.empty(0, np.int16)
        self.over = False
        self._start, self._budget, self._variant = game.state, budget, game.variant
        self._prover = ExhaustiveSearch(self._start, memory // 2, pruning)
        self._plans = schedule.plans(self._start, game.variant, memory // 2 // threads)
        self._beam_positions = 0
        self._proving, self._sharing = threading.Lock(), threading.Lock()

    @property
    def positions(self) -> int:
        return self._beam_positions + self._prover.positions

    def work(self) -> None:
        """Search on this thread until there is a verdict or the budget is spent."""
        try:
            while self._prove():
                self._run_a_beam()
        finally:
            self.over = True

    def _goes_on(self) -> bool:
        return not (self.over or self.positions >= self._budget.positions or self._budget.expired())

    def _prove(self) -> bool:
        """Bring the exhaustive search up to its share. Returns whether the work goes on."""
        prover = self._prover
        while self._goes_on():
            share = schedule.proof_positions(self._start, self._beam_positions)
            if prover.finished or prover.positions >= share or not self._proving.acquire(False):
                return True
            try:
                prover.advance(min(share - prover.positions, _PROOF_SLICE))
                if prover.verdict == "lost":
                    self.verdict, self.over = "lost", True
                elif prover.verdict == "won" and not self._accept(prover.line()):
                    raise RuntimeError("The exhaustive search found a win that does not replay.")
            finally:
                self._proving.release()
        return False

    def _run_a_beam(self) -> None:
        with self._sharing:
            plan = next(self._plans)
        beam, counted = Beam(self._start, plan, schedule.evaluator_for(self._variant, plan)), 0
        for _ in beam.run():
            with self._sharing:
                self._beam_positions += beam.positions - counted
            counted = beam.positions
            if not self._prove():
                return
        if beam.line is not None:
            self._accept(beam.line)

    def _accept(self, moves: list[int]) -> bool:
        line = np.array(moves, np.int16)
        if not wins(self._start, line):
            return False
        self.line, self.verdict, self.over = line, "won", True
        return True


@functools.cache
def warm_up() -> None:
    """Load or compile every kernel, so that no budget pays for it."""
    game = Game(1, "ranks=3,columns=4,depth=2")
    prover = ExhaustiveSearch(game.state, MIN_MEMORY)
    while not prover.finished:
        prover.advance(_PROOF_SLICE)
    remember_all(np.zeros(1, np.uint64), np.zeros(1, np.uint64))
    line = np.array(prover.line(), np.int16)
    wins(game.state, shorten(game.state, line))
    for _ in Beam(game.state, Plan(1, 8), make_evaluator(game.variant)).run():
        pass
    spell_line(game.state, [])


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

    The search ends with `unknown` after `seconds` (10 if there is no other limit), after
    `positions`, or when `stop` returns true. It allocates at most `memory` bytes. It runs on
    `workers` threads, or on one if `positions` is given, so that the answer repeats exactly.
    `without` names pruning rules for the exhaustive search to do without.
    """
    check_limits(seconds, positions, memory)
    if type(workers) is not int or not 1 <= workers <= MAX_THREADS:
        raise InputError(f"workers must be 1 to {MAX_THREADS}, not {quote(workers)}.")
    pruning = pruning_without(without)
    require_stock(game)
    warm_up()
    threads = min(workers, memory // MIN_MEMORY) if positions is None else 1
    budget = Budget(seconds, positions, stop)
    search = _Search(game, budget, int(memory), threads, pruning)
    with ThreadPoolExecutor(threads) as pool:
        helpers = [pool.submit(search.work) for _ in range(threads - 1)]
        search.work()
        for helper in helpers:
            helper.result()
    line = search.line
    if len(line) and wins(game.state, shorter := shorten(game.state, line)):
        line = min(line, shorter, key=len)
    moves = [move_name(move) for move in line.tolist()]
    return Solution(search.verdict, moves, budget.elapsed, search.positions)


def require_stock(game: Game) -> None:
    """Raise `InputError`, naming the cards, if the order of the game's stock is open."""
    if not game.stock_known:
        cards = " ".join(card_name(card) for card in sorted(stock_cards(game.state)))
        raise InputError(
            f"The solver needs the order of the stock; give the position a 'stock' of {cards}."
        )
