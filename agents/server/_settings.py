"""What the server's operator chooses, and the limits that no one does."""

import re
from dataclasses import dataclass
from typing import Any

from agents._defaults import HINTS_AGENT
from ft_gym._errors import InputError, quote

MAX_BODY_BYTES = 64 * 1024

_MOST_SOLVERS = 256
_LONGEST_CAP = 600
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s*?#]+")


@dataclass(frozen=True)
class Settings:
    """The options of `ft-gym serve`, apart from its address.

    Attributes:
        agent: Who gives hints: a fair agent, as `agents.load` takes or returns it.
        origins: The sites whose pages may call the API, or `*` for all.
        solvers: How many solves and reviews run at once.
        max_seconds: The most that one solve or review may take.
        table: Whether to serve the page to play on, beside the API.

    Raises:
        InputError: If an origin is malformed or a number is out of range.
    """

    agent: Any = HINTS_AGENT
    origins: tuple[str, ...] = ()
    solvers: int = 1
    max_seconds: float = 10.0
    table: bool = True

    def __post_init__(self) -> None:
        # Browsers send an origin in lower case and with no slash, and it is matched exactly.
        origins = tuple(origin.strip().lower().removesuffix("/") for origin in self.origins)
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise InputError(
                    f"{quote(origin)} is not an origin; write a scheme and a host with no path, "
                    "as in https://cards.example, or * for all."
                )
        object.__setattr__(self, "origins", origins)
        if not 1 <= self.solvers <= _MOST_SOLVERS:
            raise InputError(f"The solvers must number 1 to {_MOST_SOLVERS}, not {self.solvers}.")
        if not 0 < self.max_seconds <= _LONGEST_CAP:
            raise InputError(
                f"A solve's cap must be above 0 and at most {_LONGEST_CAP} seconds, "
                f"not {self.max_seconds}."
            )
