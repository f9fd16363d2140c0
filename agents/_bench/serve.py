"""Measures `ft-gym serve` over HTTP, on a server of its own on loopback.

The clients are bare sockets: they share the machine with the server, and an HTTP library would
take more of it than the server does.
"""

import asyncio
import contextlib
import itertools
import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from agents._errors import RunError
from ft_gym import Game, InputError

Row = dict[str, Any]

_HOST = "127.0.0.1"
_BAD_INPUT = 2
_SOLVE_CLIENTS = 8
_SOLVE_SECONDS = 1.0
_PAUSE_AFTER_REFUSAL = 0.1
_MEMORY_SAMPLES = 12


class _Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes
    seconds: float


def _request(route: str, body: Any) -> bytes:
    data = json.dumps(body).encode()
    head = (
        f"POST /v1/{route} HTTP/1.1\r\nHost: {_HOST}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    return head.encode() + data


class _Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def send(self, request: bytes) -> _Answer:
        started = time.perf_counter()
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        first, *lines = head.decode().lower().strip().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines)
        body = await self.reader.readexactly(int(headers["content-length"]))
        return _Answer(int(first.split()[1]), headers, body, time.perf_counter() - started)


@contextlib.asynccontextmanager
async def _connect(port: int) -> AsyncIterator[_Connection]:
    connection = _Connection(*await asyncio.open_connection(_HOST, port))
    try:
        yield connection
    except (asyncio.IncompleteReadError, ConnectionError):
        raise RunError("The server dropped a connection, so the measurement stopped.") from None
    finally:
        connection.writer.close()


@dataclass
class _Tally:
    """The hints of one measurement."""

    seconds: list[float] = field(default_factory=list)
    errors: int = 0

    def add(self, answer: _Answer) -> None:
        self.seconds.append(answer.seconds)
        self.errors += answer.status != 200

    def row(self) -> Row:
        median, p95, p99 = np.percentile(1000 * np.array(self.seconds), [50, 95, 99]).tolist()
        times = {"median_ms": median, "p95_ms": p95, "p99_ms": p99}
        return {"hints": len(self.seconds), "errors": self.errors, **times}


def _resident_mb(pid: int) -> float | None:
    """A process's resident memory, where the system has a way to ask."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    with contextlib.suppress(OSError, ValueError, subprocess.CalledProcessError):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
    return None


@contextlib.contextmanager
def _server(agent: str) -> Iterator[tuple[int, int]]:
    """Start a server, and give its port and process id once it is warm."""
    options = ["--host", _HOST, "--port", "0", "--agent", agent, "--json"]
    command = [sys.executable, "-m", "agents.cli", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            if not (line := process.stdout.readline()):
                failure = InputError if process.wait() == _BAD_INPUT else RunError
                raise failure("The server did not start, for the reason above.")
            yield urlsplit(json.loads(line)["url"]).port or 0, process.pid
        finally:
            process.terminate()


async def _one_client(port: int, games: list[Game]) -> tuple[Row, list[bytes]]:
    """Play each game out by whole plans. The requests are kept, as a realistic load."""
    tally, requests = _Tally(), []
    async with _connect(port) as connection:
        for game in games:
            while True:
                request = _request("hint", {"position": game.position(stock=False)})
                answer = await connection.send(request)
                hint = json.loads(answer.body)
                if answer.status != 200:
                    raise RunError(f"The server refused a hint: {hint['detail']}")
                if hint["status"] != "playing":
                    break
                tally.add(answer)
                requests.append(request)
                game.play_line(hint["plan"])
    return {"kind": "one-client", "games": len(games), **tally.row()}, requests


async def _ask_hints(port: int, requests: Iterator[bytes], until: float, tally: _Tally) -> None:
    async with _connect(port) as connection:
        tally.add(await connection.send(next(requests)))
        while time.perf_counter() < until:
            tally.add(await connection.send(next(requests)))


async def _many_clients(
    port: int, pid: int, requests: Iterator[bytes], clients: int, seconds: float
) -> Row:
    tally, memory, started = _Tally(), [], time.perf_counter()

    async def sample_memory() -> None:
        for _ in range(_MEMORY_SAMPLES):
            await asyncio.sleep(seconds / _MEMORY_SAMPLES)
            memory.append(_resident_mb(pid))

    asking = (_ask_hints(port, requests, started + seconds, tally) for _ in range(clients))
    await asyncio.gather(sample_memory(), *asking)
    elapsed = time.perf_counter() - started
    return {
        "kind": "load",
        "clients": clients,
        "seconds": elapsed,
        "hints_per_second": (len(tally.seconds) - tally.errors) / elapsed,
        **tally.row(),
        "memory_mb": memory,
    }


async def _too_many_solves(port: int, requests: Iterator[bytes], seconds: float) -> Row:
    tally, until, deals = _Tally(), time.perf_counter() + seconds, itertools.count(1)
    answers: list[_Answer] = []

    async def ask_solves() -> None:
        async with _connect(port) as connection:
            while time.perf_counter() < until:
                body = {"deal": next(deals), "seconds": min(_SOLVE_SECONDS, seconds)}
                answers.append(answer := await connection.send(_request("solve", body)))
                if answer.status != 200:
                    await asyncio.sleep(_PAUSE_AFTER_REFUSAL)

    solving = (ask_solves() for _ in range(_SOLVE_CLIENTS))
    await asyncio.gather(*solving, _ask_hints(port, requests, until, tally))
    solved = sum(answer.status == 200 for answer in answers)
    waits = [a.seconds for a in answers if a.status == 429 and "retry-after" in a.headers]
    tally.errors += len(answers) - solved - len(waits)
    return {
        "kind": "overload",
        "solve_clients": _SOLVE_CLIENTS,
        "solved": solved,
        "refused": len(waits),
        "refusal_p95_ms": 1000 * float(np.percentile(waits, 95)) if waits else None,
        **tally.row(),
    }


def measure(agent: str, games: list[Game], clients: int, seconds: float) -> Iterator[Row]:
    """Yield a row for one client, for many, and for hints among too many solves."""
    with _server(agent) as (port, pid):
        row, played = asyncio.run(_one_client(port, games))
        yield row
        requests = itertools.cycle(played)
        yield asyncio.run(_many_clients(port, pid, requests, clients, seconds))
        yield asyncio.run(_too_many_solves(port, requests, seconds / 6))
