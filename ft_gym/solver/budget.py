"""The limits on one search: time, positions, and the caller's wish to stop."""

import math
import numbers
import time
from collections.abc import Callable

from ft_gym._errors import InputError, quote
from ft_gym.mdp.checks import read_count

DEFAULT_SECONDS = 10.0
DEFAULT_MEMORY = 2 * 2**30
MIN_MEMORY = 16 * 2**20
MAX_POSITIONS = 10**15


def check_limits(seconds: object, positions: object, memory: object) -> None:
    """Raise `InputError` unless each limit is one that a search can keep."""
    if seconds is not None and not (isinstance(seconds, numbers.Real) and 0 < float(seconds) < 1e9):
        raise InputError(f"seconds must be above 0 and below 10^9, not {quote(seconds)}.")
    if positions is not None:
        read_count(positions, "positions", 1, MAX_POSITIONS)
    if not (isinstance(memory, numbers.Integral) and int(memory) >= MIN_MEMORY):
        raise InputError(
            f"memory must be a whole number of bytes, {MIN_MEMORY >> 20} MB or more, "
            f"not {quote(memory)}."
        )


class Budget:
    """Starts its clock when made. With neither limit, it allows `DEFAULT_SECONDS`."""

    def __init__(
        self, seconds: float | None, positions: int | None, stop: Callable[[], bool] | None
    ) -> None:
        if seconds is None:
            seconds = DEFAULT_SECONDS if positions is None else math.inf
        self.seconds = seconds
        self.positions = MAX_POSITIONS if positions is None else int(positions)
        self._stop = stop
        self._started = time.perf_counter()

    @property
    def elapsed(self) -> float:
        """The seconds since the budget was made."""
        return time.perf_counter() - self._started

    def expired(self) -> bool:
        """Whether the time is up or the caller has asked to stop."""
        return self.elapsed >= self.seconds or (self._stop is not None and self._stop())
