"""How jobs scale with workers, on Ray, and with the number of deals.

Each figure times a whole `ft-gym` command, start-up included.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from agents._errors import RunError
from agents._jobs.loopback import LoopbackCluster
from ft_gym.rules.deals import TRAINING_DEALS

_EVALUATE = ("evaluate", "lookahead")
_SOLVE = ("solve", "--positions", "100000")
_TRIAL_DEALS: dict[tuple[str, ...], int] = {_EVALUATE: 200, _SOLVE: 30}
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Timing(NamedTuple):
    """One command. `ratio` is its time over that of the row before it."""

    job: str
    deals: int
    on: str
    seconds: float
    megabytes: float | None  # the peak of the largest process but Ray's own; Windows gives none
    ratio: float | None = None
    same_results: bool | None = None


class _Finished(NamedTuple):
    timing: Timing
    rows: list[dict[str, Any]]


def _wait(process: subprocess.Popen[bytes]) -> float | None:
    """Wait for a process to end, and return its peak memory in megabytes if the system tells."""
    if sys.platform == "win32":
        process.wait()
        return None
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss * _RSS_UNIT / 2**20


def _run(
    job: Sequence[str], deals: int, *place: str, environment: Mapping[str, str] | None = None
) -> _Finished:
    numbers = f"{TRAINING_DEALS[0]}-{TRAINING_DEALS[deals - 1]}"
    command = [sys.executable, "-m", "agents.cli", *job, "--deals", numbers, *place, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env={**os.environ, **(environment or {})}
    ) as process:
        rows = [json.loads(line) for line in process.stdout or ()]
        megabytes = _wait(process)
    seconds = time.perf_counter() - started
    if process.returncode:
        raise RunError(f"`ft-gym {' '.join(command[3:])}` failed.")
    on = "Ray" if "--ray" in place else f"{place[1]} worker{'s' * (place[1] != '1')}"
    return _Finished(Timing(" ".join(job), deals, on, seconds, megabytes), rows)


def _against(baseline: _Finished, other: _Finished) -> Timing:
    def untimed(finished: _Finished) -> list[dict[str, Any]]:
        return [row | {"seconds": None} for row in finished.rows]

    same = untimed(baseline) == untimed(other)
    return other.timing._replace(
        ratio=other.timing.seconds / baseline.timing.seconds,
        same_results=same if baseline.timing.deals == other.timing.deals else None,
    )


def _deals_for(job: tuple[str, ...], seconds: float) -> int:
    """How many deals keep one core busy for that long. The trial also fills the kernel cache."""
    trial = _TRIAL_DEALS[job]
    _run(job, 2, "--workers", "1")
    rows = _run(job, trial, "--workers", "1").rows
    return max(round(seconds * trial / sum(row["seconds"] for row in rows)), 2)


def measure_workers(workers: int, seconds: float) -> Iterator[Timing]:
    """Evaluating and solving, on one worker for about `seconds` and then on `workers`."""
    for job in (_EVALUATE, _SOLVE):
        deals = _deals_for(job, seconds)
        alone = _run(job, deals, "--workers", "1")
        yield alone.timing
        yield _against(alone, _run(job, deals, "--workers", str(workers)))


def measure_ray(workers: int, seconds: float) -> Iterator[Timing]:
    """A job of about `seconds` on local workers, and on a fresh Ray cluster of as many CPUs."""
    deals = _deals_for(_EVALUATE, seconds * workers)
    local = _run(_EVALUATE, deals, "--workers", str(workers))
    yield local.timing
    with LoopbackCluster() as cluster:
        cluster.add_node(workers)
        remote = _run(_EVALUATE, deals, "--ray", cluster.address, environment=cluster.environment)
    yield _against(local, remote)


def measure_growth(deals: int) -> Iterator[Timing]:
    """`greedy` on `deals` and on ten times as many."""
    job = ("evaluate", "greedy")
    _run(job, 2, "--workers", "1")
    small = _run(job, deals, "--workers", "1")
    yield small.timing
    yield _against(small, _run(job, 10 * deals, "--workers", "1"))
