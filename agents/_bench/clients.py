"""A server of a benchmark's own on loopback, and clients for it.

The clients are bare sockets: they share the machine with the server, and an HTTP library would
take more of it than the server does.
"""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from agents._errors import RunError
from ft_gym import InputError

Row = dict[str, Any]

HOST = "127.0.0.1"
HEALTH_CHECK = f"GET /healthz HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()

_BAD_INPUT = 2
_CPU_TICKS = slice(11, 13)  # in user and system mode, among the fields that follow a process's name


class Answer(NamedTuple):
    """The server's answer to one request, and how long it took."""

    status: int
    headers: dict[str, str]
    body: bytes
    seconds: float


def post(route: str, body: Any) -> bytes:
    """The bytes of a request to one of the API's routes."""
    data = json.dumps(body).encode()
    head = (
        f"POST /v1/{route} HTTP/1.1\r\nHost: {HOST}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    return head.encode() + data


class Connection(NamedTuple):
    """One client's connection."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def send(self, request: bytes) -> Answer:
        """Send a request, and wait for its answer."""
        started = time.perf_counter()
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        first, *lines = head.decode().lower().strip().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines)
        body = await self.reader.readexactly(int(headers["content-length"]))
        return Answer(int(first.split()[1]), headers, body, time.perf_counter() - started)


@contextlib.asynccontextmanager
async def connect(port: int) -> AsyncIterator[Connection]:
    """Open a connection. If the server drops it, that is a `RunError`."""
    connection = Connection(*await asyncio.open_connection(HOST, port))
    try:
        yield connection
    except (asyncio.IncompleteReadError, ConnectionError):
        raise RunError("The server dropped a connection, so the measurement stopped.") from None
    finally:
        connection.writer.close()


@dataclass
class Tally:
    """The hints of one measurement."""

    seconds: list[float] = field(default_factory=list)
    errors: int = 0

    def add(self, answer: Answer) -> None:
        """Count an answer."""
        self.seconds.append(answer.seconds)
        self.errors += answer.status != 200

    def row(self) -> Row:
        """The counts and the percentiles of the times."""
        median, p95, p99 = np.percentile(1000 * np.array(self.seconds), [50, 95, 99]).tolist()
        times = {"median_ms": median, "p95_ms": p95, "p99_ms": p99}
        return {"hints": len(self.seconds), "errors": self.errors, **times}


class Server(NamedTuple):
    """A running `ft-gym serve`, and the file that takes its standard error."""

    port: int
    process: subprocess.Popen[str]
    log: IO[bytes]

    def logged(self) -> str:
        """What it has written to standard error since it became warm."""
        return self.log.read().decode(errors="replace")

    def cpu_ms(self) -> float | None:
        """The CPU time that it has used, where the system has a way to ask."""
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
            return 1000 * sum(map(int, fields[_CPU_TICKS])) / os.sysconf("SC_CLK_TCK")
        return None

    def cpu_ms_each(self, since: float | None, requests: int) -> float | None:
        """The CPU time for each of the `requests` made since `cpu_ms` was `since`."""
        now = self.cpu_ms()
        return None if now is None or since is None else (now - since) / requests

    def resident_mb(self) -> float | None:
        """Its resident memory, where the system has a way to ask."""
        pid = self.process.pid
        with contextlib.suppress(OSError, IndexError):
            return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
        with contextlib.suppress(OSError, ValueError, subprocess.CalledProcessError):
            return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
        return None


@contextlib.contextmanager
def start_server(agent: str, descriptors: int | None = None) -> Iterator[Server]:
    """Start a server, and give it once it is warm. Windows has no limit on `descriptors`."""
    program = "from agents.cli import main; main()"
    if descriptors and sys.platform != "win32":
        limit = f"resource.setrlimit(resource.RLIMIT_NOFILE, ({descriptors}, {descriptors}))"
        program = f"import resource; {limit}; {program}"
    options = ["--host", HOST, "--port", "0", "--agent", agent, "--json"]
    command = [sys.executable, "-c", program, "serve", *options]
    with (
        tempfile.TemporaryDirectory() as folder,
        open(Path(folder, "log"), "wb") as errors,
        open(errors.name, "rb") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            assert process.stdout is not None
            line = process.stdout.readline()
            server = Server(
                urlsplit(json.loads(line)["url"]).port or 0 if line else 0, process, log
            )
            if not line:
                failure = InputError if process.wait() == _BAD_INPUT else RunError
                raise failure(f"The server did not start. It wrote:\n{server.logged().strip()}")
            server.logged()
            yield server
        finally:
            process.terminate()


async def ask_hints(port: int, requests: Iterator[bytes], until: float, tally: Tally) -> None:
    """Ask for one hint after another: at least one, and more until the clock reads `until`."""
    async with connect(port) as connection:
        tally.add(await connection.send(next(requests)))
        while time.perf_counter() < until:
            tally.add(await connection.send(next(requests)))
