"""Series of beams: each that fails is followed by a wider or a different one.

Positions that suit them get the beams of `macros`, and all others beams of single moves.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.numpy import load_file

from ft_gym.rules.state import STOCK_SIZE, State
from ft_gym.rules.variants import Variant
from ft_gym.search.evaluator import Evaluator, for_another_thread, make_evaluator
from ft_gym.search.tree import MAX_NODES
from ft_gym.solver.beam import Beam, BeamShape
from ft_gym.solver.macros.beam import MacroBeam
from ft_gym.solver.macros.series import steered_macro_beams, suits_macro_beams, widening_macro_beams
from ft_gym.solver.relaxed.game import Integers, RelaxedGame
from ft_gym.solver.steering import prices_along

AnyBeam = Beam | MacroBeam

GUIDE = Path(__file__).with_name("guide.safetensors")
"""A value network that sees the stock, from the configs `guide` and then `guide-rivals`."""

# The heuristic is four times as quick, and wins the easy deals first. Past the narrowest beams the
# guide wins more in the same time, though not always the same deals.
_OPENING = (BeamShape(4, 96), BeamShape(48, 384, seed=1), BeamShape(256, 1280, seed=2))
_GUIDED_OPENING = (_OPENING[0], BeamShape(16, 128, guided=True, seed=2), _OPENING[1])
_FIRST_GUIDED, _FIRST_UNGUIDED = 96, 768
_GROWTH, _NODES_PER_WIDTH = 3, 6

_FIRST_STEERED, _STEERED_NODES_PER_WIDTH, _STEERED_ENDGAME_PER_WIDTH = 48, 12, 200
_STEERED_BEAMS_OF_ONE_WIDTH = 10
_LATE_AND_EARLY_PRICES = ((1.0, 0.5), (0.3, 0.1))


@functools.cache
def guide() -> Evaluator:
    """The evaluator of `GUIDE`."""
    return make_evaluator(Variant(), load_file(GUIDE))


def has_guide(variant: Variant) -> bool:
    """Whether the guide has learned this variant."""
    return replace(variant, capacity=Variant().capacity) == Variant()


def _evaluator(variant: Variant, shape: BeamShape) -> Evaluator:
    return for_another_thread(guide()) if shape.guided else make_evaluator(variant)


def _fits(shape: BeamShape, draws: int, memory: int) -> bool:
    return shape.bytes_needed(draws) <= memory and shape.most_nodes <= MAX_NODES


def widening_shapes(guided: bool, draws: int, memory: int) -> Iterator[BeamShape]:
    """Ever wider beams, and when no wider one fits in `memory`, the widest under other seeds."""
    yield from _GUIDED_OPENING if guided else _OPENING
    width = _FIRST_GUIDED if guided else _FIRST_UNGUIDED
    for seed in itertools.count(len(_OPENING)):
        yield (shape := BeamShape(width, _NODES_PER_WIDTH * width, guided, seed))
        if _fits(BeamShape(_GROWTH * width, _GROWTH * shape.nodes), draws, memory):
            width *= _GROWTH


def widening_beams(start: State, variant: Variant, memory: int) -> Iterator[AnyBeam]:
    """The endless series of beams that suits a position."""
    if suits_macro_beams(start):
        yield from widening_macro_beams(start, memory)
    for shape in widening_shapes(has_guide(variant), int(start[STOCK_SIZE]), memory):
        yield Beam(start, shape, _evaluator(variant, shape))


def steered_beams(
    start: State, variant: Variant, memory: int, game: RelaxedGame, wins: Sequence[Integers]
) -> Iterator[AnyBeam]:
    """Beams that follow the latest of some relaxed `wins`, a list that may grow meanwhile."""
    if suits_macro_beams(start):
        yield from steered_macro_beams(start, memory, game, wins)

    def shape_of(width: int, seed: int) -> BeamShape:
        nodes, endgame = _STEERED_NODES_PER_WIDTH * width, _STEERED_ENDGAME_PER_WIDTH * width
        return BeamShape(width, nodes, has_guide(variant), seed, endgame)

    width = _FIRST_STEERED
    for number, (late, early) in enumerate(itertools.cycle(_LATE_AND_EARLY_PRICES), 1):
        shape, prices = shape_of(width, number), prices_along(game, wins[-1], late, early)
        yield Beam(start, shape, _evaluator(variant, shape), prices)
        if number % _STEERED_BEAMS_OF_ONE_WIDTH == 0 and _fits(
            shape_of(2 * width, 0), int(start[STOCK_SIZE]), memory
        ):
            width *= 2


class BeamSeries:
    """Runs one beam after another, a slice at a time, for as long as it is asked to.

    Args:
        next_beam: Gives the next beam.

    Attributes:
        verdict: `won` from when a beam has found a line until the next slice, else `unknown`.
        positions: How many positions the beams have made.
    """

    def __init__(self, next_beam: Callable[[], AnyBeam]) -> None:
        self.verdict, self.finished, self.positions = "unknown", False, 0
        self._line: list[int] = []
        self._slices = self._run(next_beam)

    def advance(self, positions: int) -> None:
        """Do one slice of work, whose size is the beam's own."""
        next(self._slices)

    def line(self) -> list[int]:
        """After a win, its moves with the automatic ones spelled out."""
        return self._line

    def _run(self, next_beam: Callable[[], AnyBeam]) -> Iterator[None]:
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
