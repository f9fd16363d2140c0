"""Jobs on a real Ray cluster, whose nodes each work in a folder of their own."""

import contextlib
import json
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from agents import _extras
from agents._jobs.loopback import LoopbackCluster
from agents.runs.folder import BEST, Run
from tests import own_parts

pytest.importorskip("ray")


@pytest.fixture(scope="module")
def cluster():
    with LoopbackCluster() as cluster, pytest.MonkeyPatch.context() as patch:
        for key, value in cluster.environment.items():
            patch.setenv(key, value)
        cluster.add_node(1)
        yield cluster


def start(cluster, *arguments):
    """Ray takes over signals and streams, so each job is a process of its own."""
    command = [sys.executable, "-m", "agents.cli", *arguments, "--ray", cluster.address, "--json"]
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)


def finish(job):
    with job:
        try:
            printed, _ = job.communicate(timeout=600)
        finally:
            job.kill()
    assert job.returncode == 0
    return [json.loads(line) for line in printed.splitlines()]


def untimed(rows):
    return [row | {"seconds": 0, "cpu_seconds": 0} for row in rows]


def addresses(*roots):
    """Every address that the descendants of some processes listen on or are connected to."""
    found = set()
    for process in [child for root in roots for child in psutil.Process(root.pid).children(True)]:
        with contextlib.suppress(psutil.Error):
            for connection in process.net_connections():
                found |= {end.ip for end in (connection.laddr, connection.raddr) if end}
    return {address.removeprefix("::ffff:") for address in found}


def test_a_node_killed_in_mid_job_changes_no_result(cli, cluster, tmp_path):
    job = ["evaluate", "greedy", "solver", "--variant", "mini", "--deals", "1-150"]
    job += ["--positions", 20_000]
    journal, doomed = tmp_path / "journal", cluster.add_node(1)
    running = start(cluster, *job, "--journal", journal, "--games", tmp_path / "on-ray")
    while not journal.exists() or journal.read_text().count("\n") < 10:
        assert running.poll() is None
        time.sleep(0.01)
    running.send_signal(signal.SIGSTOP)
    assert journal.read_text().count("\n") < 160
    seen = addresses(*cluster._nodes)
    cluster.kill_node(doomed)
    running.send_signal(signal.SIGCONT)
    rows = finish(running)
    local = cli(*job, "--games", tmp_path / "local", "--workers", 1, "--json")
    assert untimed(rows) == untimed(local.rows)
    assert (tmp_path / "on-ray").read_text() == (tmp_path / "local").read_text()
    assert seen == {"127.0.0.1"}


def test_runs_travel_to_the_nodes_and_back(cli, cluster, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # so that relative paths mean nothing on a node
    cli("train", tiny, "--name", "start", "--no-compare")
    job = ["train", tiny, "--init", "runs/start", "--seeds", "1-2", "--no-compare"]
    remote = [tmp_path / row["run"] for row in finish(start(cluster, *job))]
    local = [tmp_path / row["run"] for row in cli(*job, "--workers", 1, "--json").rows]
    assert len(remote) == 2
    for there, here in zip(remote, local, strict=True):
        assert (there / BEST).read_bytes() == (here / BEST).read_bytes()
        assert Run.open(there).config == Run.open(here).config
        assert Run.open(there).info["status"] == "finished"
    job = ["evaluate", "runs/tiny-seed1", "--deals", "1-20"]
    assert untimed(finish(start(cluster, *job))) == untimed(
        cli(*job, "--workers", 1, "--json").rows
    )


def test_own_parts_reach_nodes_that_lack_their_module(cli, cluster, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(own_parts.__file__, "only_here.py")
    job = ["train", tiny, "--seeds", 1, "--no-compare", "algorithm=only_here:Reinforce"]
    job += ["network.class=only_here:Mlp", "env.observation=only_here:piles"]
    ((there,), (here,)) = finish(start(cluster, *job)), cli(*job, "--workers", 1, "--json").rows
    assert Path(there["run"], BEST).read_bytes() == Path(here["run"], BEST).read_bytes()
    job = ["evaluate", there["run"], "--deals", "1-20"]
    (played,) = finish(start(cluster, *job))
    assert played["mean_home"] == cli(*job, "--workers", 1, "--json").rows[0]["mean_home"]


def test_a_sweep_on_ray_is_the_local_sweep(cli, cluster, tiny, tmp_path):
    pytest.importorskip("optuna")
    job = ["tune", tiny, "--trials", 2, "--workers", 1]
    remote = finish(start(cluster, *job, "--out", tmp_path / "remote"))
    local = cli(*job, "--out", tmp_path / "local", "--json").rows
    assert untimed(remote[:-1]) == untimed(local[:-1])


def test_a_closed_port_is_refused_with_advice(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = cli("evaluate", "greedy", "--ray", f"127.0.0.1:{unused.getsockname()[1]}")
    assert outcome.code == 2
    assert "No Ray cluster answers" in outcome.stderr
    assert "leave out --ray" in outcome.stderr


def test_a_port_that_is_not_rays_is_refused(cli):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        outcome = cli("evaluate", "greedy", "--ray", f"127.0.0.1:{server.getsockname()[1]}")
    assert "something else listens there" in outcome.stderr


@pytest.mark.parametrize(
    ("extra", "command"),
    [("ray", "evaluate greedy --ray 127.0.0.1:1"), ("tune", "tune"), ("minari", "export ppo a-v0")],
)
def test_a_missing_extra_says_how_to_install_it(cli, monkeypatch, extra, command):
    monkeypatch.setattr(_extras, "find_spec", lambda module: None)
    outcome = cli(*command.split())
    assert outcome.code == 2
    assert f"pip install '.[{extra}]'" in outcome.stderr
