"""Uses each part of an installed ft-gym once, and with it each dependency.

It needs nothing but the package. Run it in an empty folder, and name the optional parts to try:
`torch`, and any of the extras.
"""

import json
import os
import subprocess
import sys
import urllib.request
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.utils.env_checker import check_env

import agents
import ft_gym

COMMAND = Path(sys.executable).with_name("ft-gym")
MINI = "--variant mini --workers 1"
TINY_RUN = (
    "--steps 512 --set threads=1 --set ppo.num_envs=32 --set ppo.n_steps=8 "
    "--set ppo.batch_size=128 "
    "--set validation.deals=20001-20005 --set validation.times=1 --set compare.deals=1-5"
)


def run(arguments: str, code: int = 0) -> str:
    """What `ft-gym` prints. It must exit with `code`, and with no traceback."""
    done = subprocess.run([COMMAND, *arguments.split()], capture_output=True, text=True)
    assert done.returncode == code and "Traceback" not in done.stderr, f"{arguments}\n{done.stderr}"
    return done.stdout + done.stderr * bool(code)


def rows(arguments: str) -> list[Any]:
    """The rows that a command prints with `--json`."""
    return [json.loads(line) for line in run(f"{arguments} --json").splitlines()]


def commands() -> None:
    assert all(
        Path(package.__file__ or "").is_relative_to(sys.prefix) for package in (agents, ft_gym)
    )
    assert "evaluate" in run("--help") and "--resume" in run("train --help")
    assert "--nonsense" in run("deal 1 --nonsense", code=2)
    assert "3D" in run("deal 1 --image deal.png") and Path("deal.png").stat().st_size


def environments() -> None:
    check_env(
        gymnasium.make("FortyThieves-v0", render_mode="rgb_array").unwrapped, skip_render_check=True
    )
    envs = gymnasium.make_vec("FortyThievesMini-v0", 4, observation="features", strict=True)
    _, info = envs.reset(seed=0)
    for _ in range(50):
        *_, info = envs.step(info["action_mask"].argmax(1))


def evaluation() -> None:
    arguments = f"evaluate greedy planner solver --deals 1-10 {MINI} --games games.jsonl"
    greedy, planner, solver = rows(f"{arguments} --report report --journal journal.jsonl")
    assert greedy["wins"] < planner["wins"] <= solver["wins"] == 9
    assert Path("report/report.html").is_file()
    assert "greedy" in run("evaluate greedy --deals 1-200 --variant mini --workers 2")
    run("replay games.jsonl --gif game.gif")


def server() -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [str(COMMAND), "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        try:
            url = json.loads(process.stdout.readline())["url"].rstrip("/")
            headers = {"Content-Type": "application/json"}
            request = urllib.request.Request(f"{url}/v1/hint", b'{"deal": 1}', headers)
            assert json.load(direct.open(request))["move"] in ft_gym.Game(1).legal_moves()
            assert "/v1/hint" in json.load(direct.open(f"{url}/openapi.json"))["paths"]
            assert b"<html" in direct.open(url).read()
        finally:
            process.terminate()


def torch() -> None:
    run(f"train mini-ppo {TINY_RUN} --workers 1")
    assert Path("runs/mini-ppo/report/report.html").is_file()
    assert rows("evaluate ppo dqn --deals 1-20 --workers 1")[0]["mean_home"] > 30
    server()  # which loads every agent that a request may name


def minari() -> None:
    from minari import load_dataset

    os.environ["MINARI_DATASETS_PATH"] = "datasets"
    run(f"export greedy ft-gym/greedy-v0 --count 3 {MINI}")
    dataset = load_dataset("ft-gym/greedy-v0")
    assert len(dataset) == 3 and len(dataset[0].actions)
    dataset.recover_environment().reset(seed=0)


def onnx() -> None:
    run("export-onnx ppo ppo.onnx")
    assert Path("ppo.onnx").stat().st_size


def ray() -> None:
    with agents.LoopbackCluster() as cluster:
        cluster.add_node(cpus=1)
        os.environ.update(cluster.environment)
        job = "evaluate greedy --variant mini --deals 1-20"
        assert rows(f"{job} --ray {cluster.address}")[0]["wins"] == rows(job)[0]["wins"]


def tune() -> None:
    run(f"tune mini-ppo --trials 2 {TINY_RUN} --workers 1 --out sweep")
    assert Path("sweep/best.toml").is_file()


if __name__ == "__main__":
    optional = {part.__name__: part for part in (torch, minari, onnx, ray, tune)}
    print(f"ft-gym {version('ft-gym')} on Python {sys.version.split()[0]}")
    for part in [commands, environments, evaluation, *map(optional.__getitem__, sys.argv[1:])]:
        part()
        print(f"{part.__name__}: ok", flush=True)
