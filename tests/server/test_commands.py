"""`ft-gym serve`."""

import json
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from ft_gym import Game


def test_serve_listens_on_loopback_compiles_nothing_late_and_stops_on_ctrl_c():
    # Any kernel that is compiled or loaded after the warm-up is reported on standard output.
    program = """
import sys
from agents.cli import main
from agents.server._service import Service
from ft_gym._kernel_cache import KernelCache as Cache

def warm_up(self, warm_up=Service.warm_up, load=Cache.load_overload):
    warm_up(self)
    Cache.load_overload = lambda cache, *rest: print(cache._name) or load(cache, *rest)

Service.warm_up = warm_up
main(["serve", "--port", "0", "--json"])
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=-1, stderr=-1, text=True) as run:
        try:
            url = json.loads(run.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                assert "<title>Forty Thieves" in client.get("/").text
                game = Game(2)
                while plan := client.post("/v1/hint", json={"position": game.position()}).json()[
                    "plan"
                ]:
                    game.play_line(plan)
                played = {"deal": 2, "moves": game.line}
                client.post("/v1/moves", json=played).raise_for_status()
                client.post("/v1/chances", json=played).raise_for_status()
                client.post("/v1/review", json={**played, "seconds": 0.3}).raise_for_status()
                client.post("/v1/solve", json={"deal": 1, "seconds": 1}).raise_for_status()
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
