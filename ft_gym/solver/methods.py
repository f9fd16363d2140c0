"""The solver's methods: their names, and what the portfolio asks of each."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

METHODS = ("beam", "exhaustive", "relaxed-search", "prover", "steered-beam")
"""What `Solution.method` can be, after a verdict."""
BEAM, EXHAUSTIVE, RELAXED_SEARCH, PROVER, STEERED_BEAM = METHODS


class Method(Protocol):
    """A way to decide a position, which is run a slice at a time.

    Attributes:
        verdict: `won`, `lost` or `unknown`, of the real game.
        finished: Whether it can do no more.
    """

    verdict: str
    finished: bool

    @property
    def positions(self) -> int:
        """Its work so far."""
        ...

    def advance(self, positions: int) -> None:
        """Do one slice of work: about `positions`, if it can be that exact."""
        ...

    def line(self) -> list[int]:
        """After a win, its moves with the automatic ones spelled out."""
        ...


class Scheduled(NamedTuple):
    """A method, and the positions that it may have made by each reading of the schedule's clock."""

    name: str
    method: Method
    allowance: Callable[[int], int]
