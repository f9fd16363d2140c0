"""Measures a benchmark's own server among silent and slow clients, and when it is told to stop."""

import asyncio
import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from agents._bench.clients import (
    HEALTH_CHECK,
    HOST,
    Row,
    Server,
    Tally,
    ask_hints,
    connect,
    post,
)
from agents._errors import RunError
from ft_gym.rules.cards import RANKS, SUITS

DESCRIPTORS = 256  # the server's limit, which is the default on macOS

_SILENT_CLIENTS = DESCRIPTORS + 4
_SLOW_CLIENTS = _LEAVING_CLIENTS = 8
_PAUSE_SECONDS = 0.1  # how long a leaving client waits, and a refused one
_RETURN_SECONDS = 1.0  # how long a silent client stays away once it is closed
_SERVER_ERROR = 500
_SLOW_COLUMNS = (
    "2C 9D 8C",
    "2C 9C 8D 7C 6H",
    "2S JC TH 9C 8H 7S",
    "2S QD JS TH 9S",
    "2H TS 9D",
    "2H TD 9S 8D",
    "2D QS JD TC 9H 8C",
    "2D TC 9H 8S 7H",
    "KS QD JC",
    "KH QC JD TS",
)


def slow_position(columns: Sequence[str] = _SLOW_COLUMNS) -> dict[str, Any]:
    """A Streets endgame with every other card in the waste, under the Kings.

    The default's runs can be shifted in more ways than a request may search, with no progress.
    """
    piles = [column.split() for column in columns]
    cards = Counter(rank + suit for rank in RANKS for suit in 2 * SUITS)
    waste = list((cards - Counter(itertools.chain(*piles))).elements())
    return {"variant": "streets", "columns": piles, "waste": waste, "stock": []}


def _slow_requests() -> Iterator[bytes]:
    return itertools.cycle(
        post(route, {"position": slow_position()}) for route in ("hint", "moves")
    )


async def _keep_asking(port: int, requests: Iterator[bytes], statuses: Counter[int]) -> None:
    """Ask until the server closes the connection."""
    with contextlib.suppress(RunError, ConnectionError):
        async with connect(port) as connection:
            while True:
                status = (await connection.send(next(requests))).status
                statuses[status] += 1
                await asyncio.sleep(0 if status == 200 else _PAUSE_SECONDS)


async def _keep_leaving(port: int, requests: Iterator[bytes]) -> None:
    while True:
        async with connect(port) as connection:
            connection.writer.write(next(requests))
            await asyncio.sleep(_PAUSE_SECONDS)


async def _keep_silent(port: int) -> None:
    """Hold a connection, and open another whenever the server has closed it."""
    while True:
        reader, writer = await asyncio.open_connection(HOST, port)
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            await reader.read()
        await asyncio.sleep(_RETURN_SECONDS)


async def _timed(port: int, request: bytes) -> float:
    """The milliseconds that one request takes on a new connection."""
    started = time.perf_counter()
    async with connect(port) as connection:
        if (status := (await connection.send(request)).status) != 200:
            raise RunError(f"The server answered {status} under stress.")
    return 1000 * (time.perf_counter() - started)


async def among_bad_clients(server: Server, played: list[bytes], seconds: float) -> Row:
    """Time the same hints for `seconds` alone, and then among silent and slow clients."""
    port, usual, tally = server.port, Tally(), Tally()
    await ask_hints(port, itertools.cycle(played), time.perf_counter() + seconds, usual)
    cpu = server.cpu_ms()
    slow_ms = await _timed(port, next(_slow_requests()))
    slow_cpu_ms = server.cpu_ms_each(cpu, 1)
    clients = [
        *(_keep_silent(port) for _ in range(_SILENT_CLIENTS)),
        *(_keep_asking(port, _slow_requests(), Counter()) for _ in range(_SLOW_CLIENTS)),
        *(_keep_leaving(port, _slow_requests()) for _ in range(_LEAVING_CLIENTS)),
    ]
    running = asyncio.gather(*clients)
    try:
        await asyncio.sleep(_PAUSE_SECONDS)
        health_ms = await _timed(port, HEALTH_CHECK)
        await ask_hints(port, itertools.cycle(played), time.perf_counter() + seconds, tally)
    finally:
        running.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await running
    return {
        "kind": "stress",
        "silent_clients": _SILENT_CLIENTS,
        "slow_clients": _SLOW_CLIENTS,
        "leaving_clients": _LEAVING_CLIENTS,
        **tally.row(),
        **{f"usual_{key}": usual.row()[key] for key in ("median_ms", "p95_ms")},
        "slow_ms": slow_ms,
        "slow_cpu_ms": slow_cpu_ms,
        "health_ms": health_ms,
        "logged_bytes": len(server.logged()),
    }


async def stop_under_load(server: Server, requests: Iterator[bytes], clients: int) -> Row:
    """Send SIGTERM while hints, slow positions and a solve are under way."""
    port, hints, slow, solves = server.port, Counter[int](), Counter[int](), Counter[int]()
    solve = itertools.repeat(post("solve", {"deal": 1, "seconds": 10}))
    running = asyncio.gather(
        _keep_asking(port, solve, solves),
        *(_keep_asking(port, requests, hints) for _ in range(clients)),
        *(_keep_asking(port, _slow_requests(), slow) for _ in range(_SLOW_CLIENTS)),
    )
    while not ((hints and slow) or running.done()):
        await asyncio.sleep(_PAUSE_SECONDS)
    solves.clear()
    started = time.perf_counter()
    server.process.terminate()
    await running
    await asyncio.to_thread(server.process.wait)
    answers = hints + slow + solves
    return {
        "kind": "stop",
        "clients": clients + _SLOW_CLIENTS + 1,
        "seconds": time.perf_counter() - started,
        "answers": answers.total(),
        "server_errors": sum(count for code, count in answers.items() if code >= _SERVER_ERROR),
        "solve_status": next(iter(solves), None),
        "tracebacks": server.logged().count("Traceback"),
    }
