"""Solves many deals as one job, on local cores or a cluster, within one cap on memory."""

import re
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from agents._jobs.journal import Journal
from agents._jobs.pool import Pool, cores
from agents._upgrades import upgrade_solver_row
from agents.identity import deals_digest
from agents.solving.maps import VERDICTS
from ft_gym._errors import InputError, quote
from ft_gym.game import Game
from ft_gym.rules.deals import deal_label
from ft_gym.rules.variants import Rules
from ft_gym.solver.budget import DEFAULT_MEMORY, MIN_MEMORY, check_limits
from ft_gym.solver.solve import all_but, solve

Row = dict[str, Any]

PROCESS_BYTES = 240 << 20  # Python, NumPy and the compiled kernels, before any search
_ROOMY_WORKER = 640 << 20
_SIZE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) *([MGT])(?:I?B)?", re.IGNORECASE)


@dataclass(frozen=True)
class SolverLimits:
    """The limits of `ft_gym.solve` for each deal, but with `memory` for all processes."""

    seconds: float | None = None
    positions: int | None = None
    memory: int = DEFAULT_MEMORY
    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_limits(self.seconds, self.positions, MIN_MEMORY)
        all_but(self.without)

    def for_each_of(self, workers: int) -> "SolverLimits":
        """The limits of one search, when `workers` run at once beside the process that asked."""
        processes = workers + (workers > 1)
        share = (self.memory - processes * PROCESS_BYTES) // workers
        if share < MIN_MEMORY:
            least = processes * PROCESS_BYTES + workers * MIN_MEMORY
            raise InputError(
                f"--memory must be at least {least >> 20}MB for {workers} "
                f"worker{'s' * (workers > 1)}, not {self.memory >> 20}MB."
            )
        return replace(self, memory=share)


def parse_memory(text: str) -> int:
    """Bytes, from `512MB` or `2GB`."""
    if not (match := _SIZE.fullmatch(text.strip())):
        raise InputError(f"--memory is a size such as 512MB or 2GB, not {quote(text)}.")
    return int(float(match[1]) * 1024 ** (2 + "MGT".index(match[2].upper())))


def solve_game(game: Game, limits: SolverLimits, threads: int = 1) -> Row:
    """The solution as a JSON object."""
    solution = solve(game, **asdict(limits), workers=threads)
    return {"deal": game.deal and deal_label(game.deal), **asdict(solution)}


def _is_a_row(index: int, row: Any) -> bool:
    match row:
        case {"deal": _, "moves": [*moves], "seconds": int() | float(), "positions": int()}:
            return row.get("verdict") in VERDICTS and all(type(move) is str for move in moves)
    return False


def solve_deals(
    rules: Rules,
    deals: Sequence[int],
    limits: SolverLimits,
    *,
    workers: int | None = None,
    ray: str | None = None,
    journal: Path | None = None,
) -> Generator[Row, None, None]:
    """Yield each deal's row in order. A single deal gets all the local workers as threads."""
    threads = 1
    if ray is None and len(deals) == 1:
        workers, threads = 1, cores() if workers is None else workers
    elif ray is None and workers is None:
        workers = max(1, min(cores(), limits.memory // _ROOMY_WORKER))
    job = {
        "command": "solve",
        "variant": rules.variant.name,
        "capacity": rules.capacity,
        "auto_home": rules.auto_home,
        "deals": deals_digest(deals),
        **asdict(limits),
    }
    with Pool(workers, ray) as pool:
        each = limits.for_each_of(pool.size if pool.local else 1)
        with Journal(journal, job, _is_a_row) if journal else nullcontext() as results:
            rows = pool.map(
                lambda deal: solve_game(Game(deal, **vars(rules)), each, threads),
                deals,
                journal=results,
            )
            yield from map(upgrade_solver_row, rows)
