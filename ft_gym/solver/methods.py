"""The solver's methods: their names, and what the portfolio asks of each."""

import abc
from collections.abc import Sequence

METHODS = ("beam", "exhaustive", "relaxed-search", "prover", "steered-beam")
"""What `Solution.method` can be, after a verdict."""
BEAM, EXHAUSTIVE, RELAXED_SEARCH, PROVER, STEERED_BEAM = METHODS


class Method(abc.ABC):
    """A way to decide a position, which is run a slice at a time.

    Attributes:
        verdict: `won`, `lost` or `unknown`, of the real game.
        line: After `won`, its moves with the automatic ones spelled out.
        finished: Whether it can do no more.
        positions: Its work so far, in units that take every method about equally long.
    """

    verdict = "unknown"
    line: Sequence[int] = ()
    finished = False
    positions = 0

    @abc.abstractmethod
    def advance(self, positions: int) -> None:
        """Do one slice of work: about `positions`, if it can be that exact."""
