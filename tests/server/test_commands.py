"""`ft-gym serve`."""

import json
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from ft_gym import Game


def ask_everything(client):
    def post(route, **body):
        return client.post(f"/v1/{route}", json=body).raise_for_status().json()

    game = Game(2)
    while plan := post("hint", position=game.position())["plan"]:
        game.play_line(plan)
    for route in ("moves", "chances", "grade"):
        post(route, deal=2, moves=game.line)
    post("review", deal=2, moves=game.line[:90], seconds=0.3)
    post("review", deal=3, variant="mini", moves=["d"] * 32, seconds=0.3)
    post("moves", deal=10**19, move="0-1")
    assert client.post("/v1/hint", json={"deal": 1, "moves": ["0-1"]}).status_code == 422
    client.get("/v1/winnable?variant=mini&grade=easy").raise_for_status()
    for variant in ("forty-thieves", "streets", "mini", "ranks=4,columns=3,depth=3"):
        rules = {"deal": 5, "variant": variant, "auto_home": "aces-twos"}
        post("solve", **rules, seconds=0.5)
        for agent in post("moves", **rules)["agents"]:
            post("hint", **rules, agent=agent)
    for back in range(12):  # the ending, which even an agent that does not search has solved
        line = game.line[: len(game.line) - 3 * back]
        for agent in ("random", "greedy", "ppo"):
            post("hint", deal=2, moves=line, agent=agent)


def test_serve_listens_on_loopback_compiles_nothing_late_and_stops_on_ctrl_c():
    # Any kernel that is compiled or loaded after the warm-up is reported on standard output.
    program = """
import agents.server
from agents.cli import main
from ft_gym import _kernel_cache as cache

def create_app(settings, create=agents.server.create_app, read=cache.read):
    app = create(settings)
    cache.read = lambda path: print(path.name) or read(path)
    return app

agents.server.create_app = create_app
main(["serve", "--port", "0", "--json"])
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=-1, stderr=-1, text=True) as run:
        try:
            url = json.loads(run.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                assert "<title>Forty Thieves" in client.get("/").text
                ask_everything(client)
        finally:
            run.send_signal(signal.SIGINT)
        late_kernels, errors = run.communicate()
    assert late_kernels == ""
    assert "Traceback" not in errors
    assert run.returncode == 130


def test_a_port_in_use_is_a_clear_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("serve", "--port", port)
    assert outcome.code == 2
    assert f"Port {port} on 127.0.0.1 is already in use" in outcome.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--agent", "solver"], "stock"),
        (["--agent", "planer"], "planner"),
        (["--allow-origin", "cards.example"], "is not an origin"),
        (["--solvers", "0"], "solvers must number"),
        (["--max-seconds", "nan"], "cap must be"),
    ],
)
def test_bad_options_are_refused(cli, options, words):
    outcome = cli("serve", "--port", 0, *options)
    assert outcome.code == 2
    assert words in outcome.stderr
