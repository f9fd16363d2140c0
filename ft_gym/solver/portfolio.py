"""Runs the solver's methods in turn on one position, until one of them has a verdict."""

import functools
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ft_gym.rules.moves import Moves
from ft_gym.rules.replaying import wins
from ft_gym.rules.state import State
from ft_gym.solver.beams import BeamSeries, SteeredBeams, widening_beams
from ft_gym.solver.budget import Budget
from ft_gym.solver.exhaustive import ExhaustiveSearch
from ft_gym.solver.macros.beam import MacroBeam
from ft_gym.solver.methods import BEAM, EXHAUSTIVE, PROVER, RELAXED_SEARCH, STEERED_BEAM, Method
from ft_gym.solver.relaxed.game import relax
from ft_gym.solver.relaxed.prover import LEAST_MEMORY, Prover
from ft_gym.solver.relaxed.search import RelaxedSearch
from ft_gym.solver.schedule import allowed, schedule_for, share_memory

_SLICE = 4096  # positions between two looks at the budget
_IDLE_TICK = 1024  # how far the clock moves at a time where there are no beams to move it


class _Scheduled(NamedTuple):
    """A method, and the positions that it may have made by each reading of the schedule's clock."""

    name: str
    method: Method
    allowance: Callable[[int], int]


class Portfolio:
    """The search of one position.

    With one thread, all methods take turns. A second thread takes over those of the relaxed game,
    and each further one runs beams of its own.

    Args:
        start: The position to decide.
        budget: When to stop.
        memory: The most bytes for all the methods together.
        threads: How many threads to run.
        names: The methods to use.
        pruning: The bits of the exhaustive search's rules.

    Attributes:
        verdict: `won`, `lost` or `unknown`.
        method: The name of the method that gave the verdict.
        line: After `won`, a line that has been replayed.
        note: After `unknown`, why the prover gave up, if it did.
    """

    def __init__(
        self,
        start: State,
        budget: Budget,
        memory: int,
        threads: int,
        names: Collection[str],
        pruning: int,
    ) -> None:
        self.verdict = "unknown"
        self.method: str | None = None
        self.note: str | None = None
        self.line: Moves = np.zeros(0, np.int16)
        self._start, self._budget = start, budget
        self._threads, self._names, self._pruning = threads, names, pruning
        self._memory, self._schedule = share_memory(memory, LEAST_MEMORY), schedule_for(self._start)
        self._beams = widening_beams(start, self._memory.beams // threads)
        self._prover: Prover | None = None
        self._started: list[Method] = []
        self._over, self._lock = False, threading.Lock()

    @property
    def positions(self) -> int:
        """The work of all the methods so far."""
        return sum(method.positions for method in self._started)

    def run(self) -> None:
        """Search until there is a verdict or the budget is spent. No process is left behind."""
        try:
            with ThreadPoolExecutor(self._threads) as pool:
                try:
                    helpers = [pool.submit(self._help, each) for each in range(1, self._threads)]
                    self._lead()
                    for helper in helpers:
                        helper.result()
                finally:
                    self._over = True
        finally:
            if self._prover:
                self._prover.close()
                self.note = self._prover.note if self.verdict == "unknown" else None

    def _lead(self) -> None:
        beams, scheduled = self._new_beams(), []
        if EXHAUSTIVE in self._names:
            search = ExhaustiveSearch(self._start, self._memory.exhaustive, self._pruning)
            self._started.append(search)
            allowance = functools.partial(allowed, self._schedule.exhaustive)
            scheduled.append(_Scheduled(EXHAUSTIVE, search, allowance))
        if self._threads == 1:
            # Most positions are decided before the relaxed game is needed, or even set up.
            self._take_turns(scheduled, beams, until=self._schedule.relaxed_search.start)
            scheduled += self._relax() if self._goes_on() else []
        self._take_turns(scheduled, beams)

    def _help(self, thread: int) -> None:
        if thread == 1:
            self._take_turns(self._relax(), None)
        self._take_turns([], self._new_beams())

    def _relax(self) -> list[_Scheduled]:
        """Set up the three methods that work from the relaxed game, each of which feeds the next.

        The direct search gives the prover bounds, and the prover gives the steered beams its wins.
        """
        game, memory, schedule = relax(self._start), self._memory, self._schedule
        search = RelaxedSearch(game, memory.relaxed_search)
        prover = self._prover = Prover(game, memory.prover, lambda: search.bounds, self._stopped)
        steered = SteeredBeams(self._start, memory.steered_beams, game, prover.wins)
        prover.finished = PROVER not in self._names
        steered.finished = STEERED_BEAM not in self._names
        clock_at_first_win: int | None = None

        def for_the_search(clock: int) -> int:
            search.finished |= bool(prover.wins)  # as there is then no relaxed loss to find
            return allowed(schedule.relaxed_search, clock)

        def for_the_prover(clock: int) -> int:
            if len(prover.wins) == steered.followed:
                return allowed(schedule.prover, clock)
            prover.finished |= steered.finished
            return 0  # until a beam has taken up its latest win

        def for_steering(clock: int) -> int:
            nonlocal clock_at_first_win
            if not prover.wins:
                steered.finished |= prover.finished
                return 0
            if clock_at_first_win is None:
                clock_at_first_win = clock
            return allowed(schedule.steered_beams, clock - clock_at_first_win)

        self._started += [search, prover, steered]
        every = [
            _Scheduled(RELAXED_SEARCH, search, for_the_search),
            _Scheduled(PROVER, prover, for_the_prover),
            _Scheduled(STEERED_BEAM, steered, for_steering),
        ]
        return [each for each in every if each.name in self._names]

    def _new_beams(self) -> BeamSeries | None:
        if BEAM not in self._names:
            return None
        self._started.append(beams := BeamSeries(self._next_beam))
        return beams

    def _next_beam(self) -> MacroBeam:
        with self._lock:
            return next(self._beams)

    def _stopped(self) -> bool:
        return self._over or self._budget.expired()

    def _goes_on(self) -> bool:
        return self.positions < self._budget.positions and not self._stopped()

    def _take_turns(
        self, scheduled: Sequence[_Scheduled], beams: BeamSeries | None, until: float = np.inf
    ) -> None:
        """Bring each method up to its allowance, let the beams move the clock on, and repeat."""
        clock = beams.positions if beams else 0
        while self._goes_on():
            behind = False
            for name, method, allowance in scheduled:
                owed = allowance(clock) - method.positions
                if owed > 0 and not method.finished and self._goes_on():
                    self._advance(name, method, min(owed, _SLICE))
                    behind = True
            if behind:
                continue
            if clock >= until or not (beams or any(not each.method.finished for each in scheduled)):
                return
            if beams:
                self._advance(BEAM, beams, _SLICE)
            clock = beams.positions if beams else clock + _IDLE_TICK

    def _advance(self, name: str, method: Method, positions: int) -> None:
        method.advance(positions)
        if method.verdict == "unknown":
            return
        line = np.array(method.line, np.int16)
        if method.verdict == "lost" or wins(self._start, line):
            with self._lock:
                self.verdict, self.method, self.line, self._over = method.verdict, name, line, True
        elif name == EXHAUSTIVE:
            raise RuntimeError("The exhaustive search found a win that does not replay.")
