"""Measures `ft-gym serve` over HTTP: alone, under load, among solves, and under stress."""

import asyncio
import itertools
import json
import time
from collections.abc import Iterator

import numpy as np

from agents._bench.clients import Answer, Row, Server, Tally, ask_hints, connect, post, start_server
from agents._bench.stress import DESCRIPTORS, among_bad_clients, stop_under_load
from agents._errors import RunError
from ft_gym import Game

_SOLVE_CLIENTS = 8
_SOLVE_SECONDS = 1.0
_PAUSE_AFTER_REFUSAL = 0.1
_MEMORY_SAMPLES = 12
_SHORT_SHARE = 1 / 6  # of the load's length, for each of the other measurements


async def _one_client(port: int, games: list[Game]) -> tuple[Row, list[bytes]]:
    """Play each game out by whole plans. The requests are kept, as a realistic load."""
    tally, requests = Tally(), []
    async with connect(port) as connection:
        for game in games:
            while True:
                request = post("hint", {"position": game.position(stock=False)})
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


async def _many_clients(
    server: Server, requests: Iterator[bytes], clients: int, seconds: float
) -> Row:
    tally, memory, started, cpu = Tally(), [], time.perf_counter(), server.cpu_ms()

    async def sample_memory() -> None:
        for _ in range(_MEMORY_SAMPLES):
            await asyncio.sleep(seconds / _MEMORY_SAMPLES)
            memory.append(server.resident_mb())

    asking = (ask_hints(server.port, requests, started + seconds, tally) for _ in range(clients))
    await asyncio.gather(sample_memory(), *asking)
    elapsed = time.perf_counter() - started
    return {
        "kind": "load",
        "clients": clients,
        "seconds": elapsed,
        "hints_per_second": (len(tally.seconds) - tally.errors) / elapsed,
        **tally.row(),
        "memory_mb": memory,
        "cpu_ms_per_hint": server.cpu_ms_each(cpu, len(tally.seconds)),
    }


async def _too_many_solves(port: int, requests: Iterator[bytes], seconds: float) -> Row:
    tally, until, deals = Tally(), time.perf_counter() + seconds, itertools.count(1)
    answers: list[Answer] = []

    async def ask_solves() -> None:
        async with connect(port) as connection:
            while not answers or time.perf_counter() < until:
                body = {"deal": next(deals), "seconds": min(_SOLVE_SECONDS, seconds)}
                answers.append(answer := await connection.send(post("solve", body)))
                if answer.status != 200:
                    await asyncio.sleep(_PAUSE_AFTER_REFUSAL)

    solving = (ask_solves() for _ in range(_SOLVE_CLIENTS))
    await asyncio.gather(*solving, ask_hints(port, requests, until, tally))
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
    """Yield a row of `--json` for each measurement.

    Args:
        agent: The agent that the server runs.
        games: New games, which one client plays out. Its requests are then the others' load.
        clients: How many clients ask at once under load.
        seconds: How long that load lasts.
    """
    with start_server(agent) as server:
        row, played = asyncio.run(_one_client(server.port, games))
        yield row
        requests = itertools.cycle(played)
        yield asyncio.run(_many_clients(server, requests, clients, seconds))
        yield asyncio.run(_too_many_solves(server.port, requests, _SHORT_SHARE * seconds))
    with start_server(agent, DESCRIPTORS) as server:
        yield asyncio.run(among_bad_clients(server, played, _SHORT_SHARE * seconds))
        yield asyncio.run(stop_under_load(server, requests, min(clients, DESCRIPTORS // 2)))
