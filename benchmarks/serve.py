"""Measures the hints of `ft-gym serve` over HTTP on loopback: for one client, and under load.

python benchmarks/serve.py --games 10 --clients 32 --seconds 20
"""

import contextlib
import http.client
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil
import typer

from ft_gym import Game

HOST = "127.0.0.1"


@contextlib.contextmanager
def running_server(agent: str) -> Iterator[tuple[int, psutil.Process]]:
    """Start a server, and give its port and its process once it is warm."""
    options = ["--host", HOST, "--port", "0", "--agent", agent, "--json"]
    command = [sys.executable, "-m", "agents.cli", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            if not (line := process.stdout and process.stdout.readline()):
                sys.exit("The server did not start.")
            yield urlsplit(json.loads(line)["url"]).port or 0, psutil.Process(process.pid)
        finally:
            process.terminate()


def ask(connection: http.client.HTTPConnection, body: bytes) -> tuple[dict[str, Any], float]:
    """A hint, and the seconds that it took."""
    started = time.perf_counter()
    connection.request("POST", "/v1/hint", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = json.load(response)
    if response.status != 200:
        raise RuntimeError(f"The server answered {response.status}: {answer}")
    return answer, time.perf_counter() - started


def play_games(port: int, games: int) -> tuple[list[bytes], list[float]]:
    """Play deals by whole plans. Return the requests, as a realistic load, and their times."""
    requests, seconds = [], []
    with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
        for game in map(Game, range(1, games + 1)):
            while True:
                body = json.dumps({"position": game.position(stock=False)}).encode()
                hint, took = ask(connection, body)
                if hint["status"] != "playing":
                    break
                requests.append(body)
                seconds.append(took)
                game.play_line(hint["plan"])
    return requests, seconds


def keep_asking(port: int, requests: Sequence[bytes], first: int, until: float) -> list[float]:
    """One client's times, as it goes round the requests from number `first`."""
    seconds = []
    with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
        for index in itertools.count(first):
            seconds.append(ask(connection, requests[index % len(requests)])[1])
            if time.perf_counter() >= until:
                break
    return seconds


def in_words(seconds: Sequence[float]) -> str:
    """The count, the median and the 95th percentile of some hints' times."""
    half, most = 1000 * np.percentile(seconds, [50, 95])
    return f"{len(seconds):,} hints, half within {half:.1f} ms and 95% within {most:.1f} ms"


def main(agent: str = "coach", games: int = 10, clients: int = 32, seconds: float = 20) -> None:
    """One client plays some games, and then many clients repeat its requests."""
    with running_server(agent) as (port, process), ThreadPoolExecutor(clients) as threads:
        requests, alone = play_games(port, games)
        print(f"One client: {in_words(alone)}.")
        started = time.perf_counter()
        asking = [
            threads.submit(keep_asking, port, requests, first, started + seconds)
            for first in np.linspace(0, len(requests), clients, endpoint=False, dtype=int)
        ]
        loaded = [took for client in asking for took in client.result()]
        rate = len(loaded) / (time.perf_counter() - started)
        print(f"{clients} clients: {in_words(loaded)}; {rate:,.0f} a second.")
        print(f"The server then held {process.memory_info().rss >> 20} MB.")


if __name__ == "__main__":
    typer.run(main)
