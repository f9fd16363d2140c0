"""The prover: a SAT solver on the relaxed game's formula.

If the formula cannot be satisfied, the position is lost. If it can, the prover goes on to find
relaxed wins for the beam to follow. The first tends to leave the real game no room to move its
runs. So it then draws wins at random, under as many of the demands of `room.py` as can be met.
"""

from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np

from ft_gym.solver.methods import Method
from ft_gym.solver.relaxed.cnf import Cnf
from ft_gym.solver.relaxed.formula import Formula, require_bounds, write_formula
from ft_gym.solver.relaxed.game import Integers, RelaxedGame
from ft_gym.solver.relaxed.room import MOST_SPARE, demand_room
from ft_gym.solver.relaxed.sat_process import SatProcess, SatProcessError
from ft_gym.solver.relaxed.search import Bounds

LEAST_MEMORY = 96 << 20
"""The bytes that the prover's process needs for a full deal."""

# The work that takes about as long as a position of the beam, and so counts as one.
_PROPAGATIONS_IN_A_POSITION, _CLAUSES_IN_A_POSITION = 16, 3
_SLICE = 1 << 20  # propagations
_SLICES_FOR_A_ROOMIER_WIN = 16
_MORE_ROOM, _LESS_ROOM = 0.125, 0.25  # the steps after a win, and after a search that found none


class Prover(Method):
    """Works on a relaxed game a slice at a time. `close` must follow.

    Args:
        game: The relaxed game.
        memory: The most bytes for the solver's process, which starts with the first slice.
        bounds: Gives the direct search's latest bounds.
        expired: Says when to give up in the middle of a slice.

    Attributes:
        note: Why the prover gave up, if it did.
        wins: The relaxed wins so far, each as the cards' indices in the order of their first moves.
    """

    def __init__(
        self,
        game: RelaxedGame,
        memory: int,
        bounds: Callable[[], Bounds | None],
        expired: Callable[[], bool],
    ) -> None:
        self.note: str | None = None
        self.wins: list[Integers] = []
        self._game, self._memory, self._bounds, self._expired = game, memory, bounds, expired
        self._sat: SatProcess | None = None
        self._slices = self._work()

    def advance(self, positions: int) -> None:
        """Do one slice of work, whose size is the prover's own."""
        try:
            next(self._slices)
        except StopIteration:
            self.finished = True
        except SatProcessError as error:
            self.note, self.finished = str(error), True
        if self._sat:
            self.positions = self._sat.propagations // _PROPAGATIONS_IN_A_POSITION
            self.positions += self._sat.clauses // _CLAUSES_IN_A_POSITION

    def close(self) -> None:
        """End the solver's process, if there is one."""
        if self._sat:
            self._sat.close()

    def _work(self) -> Iterator[None]:
        if self._memory < LEAST_MEMORY:
            self.note = f"The prover takes part only in a search with {2 * LEAST_MEMORY >> 20} MB."
            return
        sat = self._sat = SatProcess(self._memory, self._expired)
        formula, known = write_formula(self._game), None
        sat.add(formula.cnf)
        satisfiable = None
        while satisfiable is None:
            bounds = self._bounds()
            if bounds is not None and bounds is not known:
                cnf, known = Cnf(sat.variables), bounds
                require_bounds(cnf, formula, bounds)
                sat.add(cnf)
            yield
            satisfiable = yield from self._seek(sat, formula, 1)
        if satisfiable:
            yield from self._seek_roomier_wins(sat, formula)
        else:
            self.verdict = "lost"

    def _seek(
        self,
        sat: SatProcess,
        formula: Formula,
        slices: int,
        assumptions: Sequence[int] = (),
        phases: Sequence[int] = (),
    ) -> Generator[None, None, bool | None]:
        """Look for a relaxed win. Returns whether there is one, or `None` if that is still open."""
        for number in range(slices):
            if number:
                yield
            satisfiable, model = sat.solve(_SLICE, assumptions, phases)
            if satisfiable:
                self.wins.append(formula.order_in(model))
            if satisfiable is not None:
                return satisfiable
        return None

    def _seek_roomier_wins(self, sat: SatProcess, formula: Formula) -> Iterator[None]:
        demands = demand_room(cnf := Cnf(sat.variables), formula)
        sat.add(cnf)
        generator, levels = np.random.PCG64(0), np.arange(MOST_SPARE)[:, None]
        room = 1.0  # at 1.25, every demand for one spare column is made, and a quarter for two
        phases: list[int] = []
        while True:
            yield
            chosen = demands[levels + generator.random_raw(demands.shape) / 2**64 < room].tolist()
            if (yield from self._seek(sat, formula, _SLICES_FOR_A_ROOMIER_WIN, chosen, phases)):
                room = min(room + _MORE_ROOM, MOST_SPARE)
                phases = formula.literals_of(generator.random_raw(len(self._game.cards)).argsort())
            else:
                room = max(room - _LESS_ROOM, 0)
