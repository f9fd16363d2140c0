"""The three methods that work from the relaxed game, each of which feeds the next."""

from collections.abc import Callable, Collection

from ft_gym.rules.state import State
from ft_gym.solver.beams import BeamSeries, steered_beams
from ft_gym.solver.macros.beam import MacroBeam
from ft_gym.solver.methods import PROVER, RELAXED_SEARCH, STEERED_BEAM, Scheduled
from ft_gym.solver.relaxed.game import relax
from ft_gym.solver.relaxed.prover import Prover
from ft_gym.solver.relaxed.search import RelaxedSearch
from ft_gym.solver.schedule import MemoryShares, Schedule


class RelaxedMethods:
    """The direct search gives the prover bounds, and the prover gives the steered beams its wins.

    Args:
        start: The position to decide.
        schedule: The allowance of each method.
        memory: The bytes for each method.
        names: The methods to use.
        stopped: Says when to give up in the middle of a slice.

    Attributes:
        prover: The prover, which the caller must close.
        scheduled: Those of the three methods that are among `names`.
    """

    def __init__(
        self,
        start: State,
        schedule: Schedule,
        memory: MemoryShares,
        names: Collection[str],
        stopped: Callable[[], bool],
    ) -> None:
        game, self._schedule = relax(start), schedule
        self._search = RelaxedSearch(game, memory.relaxed_search)
        self.prover = Prover(game, memory.prover, lambda: self._search.bounds, stopped)
        self.prover.finished = PROVER not in names
        self._beams = steered_beams(start, memory.steered_beams, game, self.prover.wins)
        self._steered = BeamSeries(self._follow_the_latest_win)
        self._steered.finished = STEERED_BEAM not in names
        self._wins_followed = 0
        self._clock_at_first_win: int | None = None
        every = [
            Scheduled(RELAXED_SEARCH, self._search, self._for_the_search),
            Scheduled(PROVER, self.prover, self._for_the_prover),
            Scheduled(STEERED_BEAM, self._steered, self._for_steering),
        ]
        self.scheduled = [each for each in every if each.name in names]

    def _follow_the_latest_win(self) -> MacroBeam:
        self._wins_followed = len(self.prover.wins)
        return next(self._beams)

    def _for_the_search(self, clock: int) -> int:
        if self.prover.wins:  # so there is no relaxed loss to find
            self._search.finished = True
        return self._schedule.relaxed_search.at(clock)

    def _for_the_prover(self, clock: int) -> int:
        if len(self.prover.wins) == self._wins_followed:
            return self._schedule.prover.at(clock)
        self.prover.finished |= self._steered.finished
        return 0  # until a beam has taken up its latest win

    def _for_steering(self, clock: int) -> int:
        if not self.prover.wins:
            self._steered.finished |= self.prover.finished
            return 0
        if self._clock_at_first_win is None:
            self._clock_at_first_win = clock
        return self._schedule.steered_beams.at(clock - self._clock_at_first_win)
