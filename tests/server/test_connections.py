"""Silent clients are timed out and bounded, and a stop answers everyone."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest

from agents.api import routes
from agents.server import Settings, _listening, create_app
from agents.server._listening import listen, make_server, url_of
from ft_gym.solver.solve import Solution, solve

HEAD = b"POST /v1/hint HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n"
FOR_EVER = 3600


@contextmanager
def running(**limits):
    """A server, and a function that opens a bare connection to it, and a client."""
    with listen("127.0.0.1", 0) as listener, ExitStack() as stack:
        server = make_server(create_app(Settings(agent="greedy", max_seconds=600)))
        vars(server).update(limits)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        address, url = listener.getsockname(), url_of(listener)
        thread.start()
        try:
            yield (
                server,
                lambda: stack.enter_context(socket.create_connection(address, timeout=120)),
                stack.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False)),
            )
        finally:
            server.should_exit = True
            thread.join()


def is_closed_with_no_answer(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


@pytest.fixture
def solving(monkeypatch):
    """Makes each solve go on until it is stopped or `finish` is set."""
    started, finish = threading.Event(), threading.Event()

    def solver(game, *, stop=None, **budget):
        if not stop:
            return solve(game, **budget)  # as the server warms up
        started.set()
        while not finish.wait(0.005) and not stop():
            pass
        return Solution("unknown", [], 0, 0)

    monkeypatch.setattr(routes, "solve", solver)
    return started, finish


def test_clients_that_stall_are_closed_but_not_one_that_waits_for_the_server(solving):
    started, finish = solving
    with running() as (server, connect, client), ThreadPoolExecutor() as pool:
        answer = pool.submit(client.post, "/v1/solve", json={"deal": 1})
        assert started.wait(60)
        stalled = [connect() for _ in range(3)]
        for connection, sent in zip(stalled, (b"", HEAD[:20], HEAD + b"{"), strict=True):
            connection.sendall(sent)
        server.patience = 0.05
        assert all(map(is_closed_with_no_answer, stalled))
        server.patience = FOR_EVER
        finish.set()
        assert answer.result().status_code == 200


def test_at_the_limit_the_longest_silent_client_makes_room():
    with running(limit=5, patience=FOR_EVER) as (server, connect, client):
        silent = [connect() for _ in range(8)]
        assert client.get("/healthz").status_code == 200
        assert all(map(is_closed_with_no_answer, silent[:4]))
        assert len(server.server_state.connections) <= 6


def test_a_stop_answers_a_solve_and_a_stuck_agent_and_logs_nothing(solving, monkeypatch, capfd):
    monkeypatch.setattr(_listening, "_GRACE_SECONDS", 1)
    asked, finish = threading.Event(), threading.Event()
    with running() as (server, connect, client), ThreadPoolExecutor() as pool:
        monkeypatch.setattr(routes.Api, "chances", lambda *_, stop: asked.set() or finish.wait(60))
        connect().sendall(HEAD)
        solved = pool.submit(client.post, "/v1/solve", json={"deal": 1, "seconds": 600})
        stuck = pool.submit(client.post, "/v1/chances", json={"deal": 7})
        assert solving[0].wait(60) and asked.wait(60)
        server.should_exit = True
        assert "server is stopping" in solved.result().text
        assert solved.result().status_code in (200, 429)
        assert stuck.result().status_code == 429
        finish.set()
    assert capfd.readouterr().err == ""
