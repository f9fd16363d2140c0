"""Slow work is capped, refused when there is too much, and never in the way of hints."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import HTTPException

from agents.api import routes
from agents.server import _service
from agents.server._service import Lane
from ft_gym.solver.solve import Solution, solve
from tests.slow_position import slow_position


class HeldSolver:
    """Stands where the solver does, and works on its first game until it is told to stop."""

    def __init__(self):
        self.started, self.stopped = threading.Event(), threading.Event()
        self.may_finish = threading.Event()
        self.may_finish.set()

    def __call__(self, game, *, stop=None, **budget):
        if not stop:
            return solve(game, **budget)  # as the server warms up
        if not self.started.is_set():
            self.started.set()
            while not stop():
                self.stopped.wait(0.005)
            self.stopped.set()
            self.may_finish.wait(60)
        return Solution("unknown", [], 0, 0)


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(routes, "solve", solver := HeldSolver())
    return solver


def start(client, route="solve", **body):
    body = json.dumps(body or {"deal": 1})
    caller = socket.create_connection((client.base_url.host, client.base_url.port))
    caller.sendall(
        f"POST /v1/{route} HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    return caller


def test_a_busy_solver_refuses_more_while_hints_go_on(serve, held):
    client = serve(solvers=1)
    with start(client):
        assert held.started.wait(60)
        for route in ("solve", "review"):
            refused = client.post(f"/v1/{route}", json={"deal": 2})
            assert refused.status_code == 429
            assert int(refused.headers["Retry-After"]) >= 1
        assert client.post("/v1/hint", json={"deal": 1}).status_code == 200
        assert client.post("/v1/moves", json={"deal": 1}).status_code == 200
        assert not held.stopped.is_set()
    assert held.stopped.wait(60), "hanging up should stop the search"


def test_a_solve_after_a_hang_up_waits_for_the_solver_that_is_still_stopping(serve, held):
    client = serve(solvers=1)
    held.may_finish.clear()
    with start(client):
        assert held.started.wait(60)
    assert held.stopped.wait(60)
    threading.Timer(0.1, held.may_finish.set).start()
    assert client.post("/v1/solve", json={"deal": 2}).status_code == 200


def test_a_solve_that_overtakes_the_hang_up_of_its_own_game_is_not_refused(
    serve, held, monkeypatch
):
    monkeypatch.setattr(_service, "_HANG_UP_CHECKS", 3000)
    monkeypatch.setattr(_service, "_HANG_UP_SECONDS", 60)
    client = serve(solvers=1)
    with start(client) as first:
        assert held.started.wait(60)
        threading.Timer(0.1, first.close).start()
        assert client.post("/v1/solve", json={"deal": 1, "moves": ["d"]}).status_code == 200


def test_slow_positions_wait_their_turn_apart_from_ordinary_ones(serve, monkeypatch):
    client, moves = serve(), routes.Api.moves
    started, finish = threading.Event(), threading.Event()

    def held_if_slow(api, request):
        if request.rules.variant.name == "streets":
            assert threading.current_thread().name.startswith("slow positions")
            started.set()
            finish.wait(60)
        return moves(api, request)

    monkeypatch.setattr(routes.Api, "moves", held_if_slow)
    with ThreadPoolExecutor(3) as pool:
        body = {"position": slow_position()}
        slow = [pool.submit(client.post, "/v1/moves", json=body) for _ in range(3)]
        assert started.wait(60)
        assert client.post("/v1/moves", json={"deal": 1}).status_code == 200
        assert not any(answer.done() for answer in slow)
        finish.set()
    assert [answer.result().json()["status"] for answer in slow] == ["playing"] * 3


def test_a_lane_drops_abandoned_work_and_refuses_what_is_left_when_it_closes():
    async def scenario():
        lane, done, gate = Lane("work", 1, 2), [], threading.Event()
        tasks = (gate.wait, lambda: done.append("abandoned"), lambda: done.append("wanted"))
        first, abandoned, wanted = (asyncio.create_task(lane.run(task)) for task in tasks)
        await asyncio.sleep(0)
        with pytest.raises(HTTPException, match="no room for more work"):
            await lane.run(gate.wait)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        gate.set()
        await asyncio.gather(first, wanted)
        assert done == ["wanted"]

        gate.clear()
        unfinished = asyncio.create_task(lane.run(gate.wait))
        await asyncio.sleep(0)
        lane.close()
        with pytest.raises(HTTPException, match="is stopping"):
            await unfinished
        gate.set()

    asyncio.run(scenario())


def test_a_budget_is_cut_to_the_cap_and_the_solver_is_free_afterwards(serve, monkeypatch):
    budgets, client = [], serve(solvers=1, max_seconds=0.05)

    def spy(game, **budget):
        budgets.append(budget["seconds"])
        return solve(game, **budget)

    monkeypatch.setattr(routes, "solve", spy)
    for seconds in (1000, 0.01, 1000):
        assert client.post("/v1/solve", json={"deal": 1, "seconds": seconds}).status_code == 200
    assert budgets == [0.05, 0.01, 0.05]
