"""How the solver shares its work and its memory among its methods.

The clock is the number of positions that the beams have made. Each other method has an allowance
of positions that grows with that clock, and works whenever it is behind. None of this depends on
the budget, so a larger budget only carries on from where a smaller one stopped.
"""

from typing import NamedTuple

from ft_gym.rules.state import HOME_COUNT, RANKS, STOCK_SIZE, State
from ft_gym.solver.macros.series import suits_macro_beams

_SMALL_GAME = 72  # cards not yet home, up to which the exhaustive search is often quick
_LONG_STOCK = 36  # cards to draw, above which the exhaustive search seldom finishes
# The beams get this far before the prover starts. By then they have won most of what they will.
_CLOCK_FOR_A_DRAW_SQUARED, _WITH_MACRO_BEAMS = 56, 24
# Most proofs come within so many ticks of its start. Later it mostly seeks relaxed wins.
_TICKS_FOR_PROOFS = 150_000
# Just before that, the relaxed search gets this much work in so many ticks, to find bounds.
_FOR_BOUNDS, _TICKS_FOR_BOUNDS = 80_000, 40_000
_MOST_FOR_THE_PROVER = 512 << 20


class Allowance(NamedTuple):
    """Nothing until the clock reads `start`, then `head_start` positions and `rate` for each tick.
    From `change` on, `later_rate` takes the place of `rate`.
    """

    start: int
    head_start: int
    rate: float
    change: int
    later_rate: float

    def at(self, clock: int) -> int:
        """The positions allowed in all by the time that the clock reads `clock`."""
        if clock < self.start:
            return 0
        early, late = min(clock, self.change) - self.start, max(clock - self.change, 0)
        return self.head_start + int(self.rate * early + self.later_rate * late)


class Schedule(NamedTuple):
    """The allowance of each method. The steered beams count from the first relaxed win."""

    exhaustive: Allowance
    relaxed_search: Allowance
    prover: Allowance
    steered_beams: Allowance


def schedule_for(start: State) -> Schedule:
    """The schedule for a position.

    The first 50,000 positions go to the beams and the exhaustive search alone. The planner's
    endgames stay within those, so they start no process, and its games depend on nothing after.
    """
    draws, cards = int(start[STOCK_SIZE]), 8 * int(start[RANKS]) - int(start[HOME_COUNT])
    if cards <= _SMALL_GAME or not draws:
        opening = 6000
        exhaustive = Allowance(0, 2000, 8, 4 * opening, 2)
    else:
        opening = 40_000
        exhaustive = Allowance(0, 500, 1 / 4, opening, 1 / 16 if draws > _LONG_STOCK else 1 / 4)
    ticks = _WITH_MACRO_BEAMS if suits_macro_beams(start) else _CLOCK_FOR_A_DRAW_SQUARED
    proving = max(ticks * draws**2, opening + 20_000)
    bounding = max(proving - _TICKS_FOR_BOUNDS, opening)
    relaxed = Allowance(bounding, 0, _FOR_BOUNDS / (proving - bounding), proving, 1)
    return Schedule(
        exhaustive,
        relaxed,
        Allowance(proving, 300_000, 6, proving + _TICKS_FOR_PROOFS, 3),
        Allowance(0, 50_000, 1, 0, 1),
    )


class MemoryShares(NamedTuple):
    """The bytes for each method."""

    exhaustive: int
    beams: int
    relaxed_search: int
    steered_beams: int
    prover: int


def share_memory(memory: int, least_for_the_prover: int) -> MemoryShares:
    """Divide `memory` bytes. The prover gets none if half of them would be too few for it."""
    prover = min(memory // 2, _MOST_FOR_THE_PROVER) if memory >= 2 * least_for_the_prover else 0
    rest = memory - prover
    return MemoryShares(rest // 2, rest // 4, rest // 8, rest // 16, prover)
