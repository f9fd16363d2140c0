"""Series of beams: plain ones that widen, and ones that follow relaxed wins."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from safetensors.numpy import load_file

from ft_gym.nn.simd import Floats
from ft_gym.rules.state import STOCK_SIZE, State
from ft_gym.solver.macros.beam import MacroBeam, bytes_needed
from ft_gym.solver.macros.prices import FREE_OF_CHARGE, Prices, prices_along, random_prices
from ft_gym.solver.macros.value import WEIGHTS, make_network
from ft_gym.solver.methods import Method
from ft_gym.solver.relaxed.game import Integers, RelaxedGame

_FIRST_WIDTH, _GROWTH = 32, 4
_WIDEST = 1 << 21  # the entries of a wider beam might not fit in 32 bits
# Whether a relaxed win can be played out shows in a narrow beam that keeps strictly to it.
_NARROW, _STRICT = 128, (3.0, 3.0)
_LATE_AND_EARLY_PRICES = ((1.5, 1.5), (2.0, 0.5), (0.5, 0.25))


@functools.cache
def _weights() -> dict[str, Floats]:
    return load_file(WEIGHTS)


def _beam(start: State, width: int, prices: Prices) -> MacroBeam:
    return MacroBeam(start, width, make_network(_weights()), prices)


def _widened(width: int, factor: int, draws: int, memory: int) -> int:
    """`width` times `factor`, or as near to that as fits in `memory`."""
    fixed, each = bytes_needed(0, draws), bytes_needed(1, draws) - bytes_needed(0, draws)
    return max(min(factor * width, (memory - fixed) // each, _WIDEST), 1)


def widths_and_seeds(draws: int, memory: int) -> Iterator[tuple[int, int]]:
    """Ever wider beams, and then the widest that fits, each time with a seed for random prices."""
    width, wider = 0, _widened(_FIRST_WIDTH, 1, draws, memory)
    for number in itertools.count():
        yield wider, number if wider == width else 0
        width, wider = wider, _widened(wider, _GROWTH, draws, memory)


def widening_beams(start: State, memory: int) -> Iterator[MacroBeam]:
    """A beam for each of the `widths_and_seeds`."""
    for width, seed in widths_and_seeds(int(start[STOCK_SIZE]), memory):
        yield _beam(start, width, random_prices(seed) if seed else FREE_OF_CHARGE)


class BeamSeries(Method):
    """Runs the beams that `next_beam` gives, one after another, for as long as it is asked to.

    Its verdict is `won` from when a beam has found a line until the next slice.
    """

    def __init__(self, next_beam: Callable[[], MacroBeam]) -> None:
        self._slices = self._run(next_beam)

    def advance(self, positions: int) -> None:
        """Do one slice of work, whose size is the beam's own."""
        next(self._slices)

    def _run(self, next_beam: Callable[[], MacroBeam]) -> Iterator[None]:
        while True:
            beam, before = next_beam(), self.positions
            for _ in beam.run():
                self.positions = before + beam.positions
                yield
            if beam.line is not None:
                self.verdict, self.line = "won", beam.line
                yield
                self.verdict = "unknown"
            del beam  # or it would hold its memory while the next is made


class SteeredBeams(BeamSeries):
    """A narrow beam for each relaxed win as it joins `wins`, and ever wider ones until the next.

    Attributes:
        followed: How many wins there were when the present beam began.
    """

    def __init__(
        self, start: State, memory: int, game: RelaxedGame, wins: Sequence[Integers]
    ) -> None:
        super().__init__(self._next_beam)
        self._start, self._memory, self._game, self._wins = start, memory, game, wins
        self._prices = itertools.cycle(_LATE_AND_EARLY_PRICES)
        self.followed, self._width = 0, _NARROW

    def _next_beam(self) -> MacroBeam:
        if self.followed < len(self._wins):
            self.followed, self._width, prices = len(self._wins), _NARROW, _STRICT
        else:
            self._width = _widened(self._width, 2, int(self._start[STOCK_SIZE]), self._memory)
            prices = next(self._prices)
        return _beam(self._start, self._width, prices_along(self._game, self._wins[-1], *prices))
