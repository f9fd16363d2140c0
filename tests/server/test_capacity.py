"""Slow work is capped, refused when there is too much, and never in the way of hints."""

import json
import socket
import threading

import pytest

from agents.server import _routes


class HeldSolver:
    """Stands where the solver does, and works until the server tells it to stop."""

    def __init__(self):
        self.started, self.stopped = threading.Event(), threading.Event()

    def __call__(self, game, *, stop, **budget):
        self.started.set()
        while not stop():
            self.stopped.wait(0.005)
        self.stopped.set()
        return {"verdict": "unknown", "moves": [], "seconds": 0, "positions": 0}


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(_routes, "verdict", solver := HeldSolver())
    return solver


def start_a_solve(client):
    body = json.dumps({"deal": 1})
    caller = socket.create_connection((client.base_url.host, client.base_url.port))
    caller.sendall(
        "POST /v1/solve HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    return caller


def test_a_busy_solver_refuses_more_while_hints_go_on(serve, held):
    client = serve(solvers=1)
    with start_a_solve(client):
        assert held.started.wait(60)
        for route in ("solve", "review"):
            refused = client.post(f"/v1/{route}", json={"deal": 2})
            assert refused.status_code == 429
            assert int(refused.headers["Retry-After"]) >= 1
        assert client.post("/v1/hint", json={"deal": 1}).status_code == 200
        assert client.post("/v1/moves", json={"deal": 1}).status_code == 200
        assert not held.stopped.is_set()
    assert held.stopped.wait(60), "hanging up should stop the search"


def test_a_budget_is_cut_to_the_cap_and_the_solver_is_free_afterwards(serve, monkeypatch):
    budgets, verdict = [], _routes.verdict

    def spy(game, **budget):
        budgets.append(budget["seconds"])
        return verdict(game, **budget)

    monkeypatch.setattr(_routes, "verdict", spy)
    client = serve(solvers=1, max_seconds=0.05)
    for seconds in (1000, 0.01, 1000):
        assert client.post("/v1/solve", json={"deal": 1, "seconds": seconds}).status_code == 200
    assert budgets == [0.05, 0.01, 0.05]
