"""How the solver shares its work and its memory among its methods.

The clock is the number of positions that the beams have made. Each other method has an allowance
of positions that grows with that clock, and works whenever it is behind. None of this depends on
the budget, so a larger budget only carries on from where a smaller one stopped.
"""

from typing import NamedTuple

from ft_gym._jit import inlined
from ft_gym.rules.cards import FOUNDATION_COUNT
from ft_gym.rules.state import HOME_COUNT, RANKS, STOCK_SIZE, State

_SMALL_GAME = 72  # cards not yet home, up to which the exhaustive search is often quick
_OPENING, _SMALL_OPENING = 40_000, 6000  # ticks before the relaxed game may be looked at
_LONG_STOCK = 36  # cards to draw, above which the exhaustive search seldom finishes
# The beams get this far before the prover starts. By then they have won most of what they will.
_CLOCK_FOR_A_DRAW_SQUARED = 24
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


@inlined
def allowed(allowance: Allowance, clock: int) -> int:
    """The positions allowed in all by the time that the clock reads `clock`."""
    start, head_start, rate, change, later_rate = allowance
    early, late = min(clock, change) - start, max(clock - change, 0)
    return head_start + int(rate * early + later_rate * late) if clock >= start else 0


class Schedule(NamedTuple):
    """The allowance of each method. The steered beams count from the first relaxed win."""

    exhaustive: Allowance
    relaxed_search: Allowance
    prover: Allowance
    steered_beams: Allowance


@inlined
def _is_small(start: State) -> bool:
    cards = FOUNDATION_COUNT * int(start[RANKS]) - int(start[HOME_COUNT])
    return cards <= _SMALL_GAME or not start[STOCK_SIZE]


@inlined
def exhaustive_allowance(start: State) -> Allowance:
    """The allowance of the exhaustive search, which shares the opening with the beams alone."""
    if _is_small(start):
        return Allowance(0, 2000, 8.0, 4 * _SMALL_OPENING, 2.0)
    return Allowance(0, 500, 1 / 4, _OPENING, 1 / 16 if start[STOCK_SIZE] > _LONG_STOCK else 1 / 4)


def schedule_for(start: State) -> Schedule:
    """The schedule for a position."""
    draws, opening = int(start[STOCK_SIZE]), _SMALL_OPENING if _is_small(start) else _OPENING
    proving = max(_CLOCK_FOR_A_DRAW_SQUARED * draws**2, opening + 20_000)
    bounding = max(proving - _TICKS_FOR_BOUNDS, opening)
    return Schedule(
        exhaustive_allowance(start),
        Allowance(bounding, 0, _FOR_BOUNDS / (proving - bounding), proving, 1.0),
        Allowance(proving, 300_000, 6.0, proving + _TICKS_FOR_PROOFS, 3.0),
        Allowance(0, 50_000, 1.0, 0, 1.0),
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
