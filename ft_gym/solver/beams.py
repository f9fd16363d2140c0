"""Series of beams: plain ones that widen, and ones that follow relaxed wins."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from safetensors.numpy import load_file

from ft_gym._jit import kernel
from ft_gym.nn.simd import Floats
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.state import COLUMN_SLOTS, STOCK_SIZE, State
from ft_gym.solver.macros.beam import MacroBeam, bytes_needed
from ft_gym.solver.macros.prices import FREE_OF_CHARGE, PRICES_SHAPE, Prices
from ft_gym.solver.macros.value import WEIGHTS, make_network
from ft_gym.solver.relaxed.game import Integers, RelaxedGame
from ft_gym.solver.steering import prices_along

_FIRST_WIDTH, _GROWTH = 32, 4
_WIDEST = 1 << 21  # the entries of a wider beam might not fit in 32 bits
_MOST_RANDOM_PRICE = 1.2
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


@kernel
def set_random_prices(prices: Prices, seed: int) -> None:
    """Write a price for each card in the waste, and one for each buried card."""
    for row in range(len(prices)):
        total = 0.0
        for place in range(COLUMN_SLOTS):
            bits = random_bits(np.uint64(seed), row * COLUMN_SLOTS + place) >> np.uint64(40)
            price = _MOST_RANDOM_PRICE * (float(bits) / 2**23 - 1)
            total = total + price if row >= CARD_CODES else price
            prices[row, place] = total


def widths_and_seeds(draws: int, memory: int) -> Iterator[tuple[int, int]]:
    """Ever wider beams, and then the widest that fits, each time with a seed for random prices."""
    width, wider = 0, _widened(_FIRST_WIDTH, 1, draws, memory)
    for number in itertools.count():
        yield wider, number if wider == width else 0
        width, wider = wider, _widened(wider, _GROWTH, draws, memory)


def widening_beams(start: State, memory: int) -> Iterator[MacroBeam]:
    """A beam for each of the `widths_and_seeds`."""
    for width, seed in widths_and_seeds(int(start[STOCK_SIZE]), memory):
        prices = FREE_OF_CHARGE
        if seed:
            set_random_prices((prices := np.zeros((1, *PRICES_SHAPE), np.float32))[0], seed)
        yield _beam(start, width, prices)


def steered_beams(
    start: State, memory: int, game: RelaxedGame, wins: Sequence[Integers]
) -> Iterator[MacroBeam]:
    """A narrow beam for each relaxed win as it joins `wins`, and ever wider ones until the next."""
    width, followed, prices = _NARROW, 0, itertools.cycle(_LATE_AND_EARLY_PRICES)
    while True:
        if followed < len(wins):
            width, followed = _NARROW, len(wins)
            yield _beam(start, _NARROW, prices_along(game, wins[-1], *_STRICT))
        else:
            width = _widened(width, 2, int(start[STOCK_SIZE]), memory)
            yield _beam(start, width, prices_along(game, wins[-1], *next(prices)))


class BeamSeries:
    """Runs one beam after another, a slice at a time, for as long as it is asked to.

    Args:
        next_beam: Gives the next beam.

    Attributes:
        verdict: `won` from when a beam has found a line until the next slice, else `unknown`.
        positions: How many positions the beams have made.
    """

    def __init__(self, next_beam: Callable[[], MacroBeam]) -> None:
        self.verdict, self.finished, self.positions = "unknown", False, 0
        self._line: list[int] = []
        self._slices = self._run(next_beam)

    def advance(self, positions: int) -> None:
        """Do one slice of work, whose size is the beam's own."""
        next(self._slices)

    def line(self) -> list[int]:
        """After a win, its moves with the automatic ones spelled out."""
        return self._line

    def _run(self, next_beam: Callable[[], MacroBeam]) -> Iterator[None]:
        while True:
            beam, before = next_beam(), self.positions
            for _ in beam.run():
                self.positions = before + beam.positions
                yield
            if beam.line is not None:
                self.verdict, self._line = "won", beam.line
                yield
                self.verdict = "unknown"
            del beam  # or it would hold its memory while the next is made
