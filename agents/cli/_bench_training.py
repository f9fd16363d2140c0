"""`ft-gym bench training`."""

import tempfile
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agents.cli._common import JsonOption, print_json

if TYPE_CHECKING:
    from agents.runs import Config

_WARM_UP_UPDATES = 3  # these load the kernels, and take DQN past its random play


def _speed_at_the_start(config: "Config", seconds: float) -> dict[str, Any]:
    from agents.algorithms import Learner
    from agents.training.replicas import start_learner
    from agents.training.starting import prepare_new

    with start_learner(config) as replicas:
        prepare_new(replicas)
        for _ in range(_WARM_UP_UPDATES):
            replicas.call(Learner.iterate)
        learner = replicas.learner
        first, started = learner.steps, time.perf_counter()
        while learner.steps == first or time.perf_counter() - started < seconds:
            replicas.call(Learner.iterate)
        return {"steps_per_second": (learner.steps - first) / (time.perf_counter() - started)}


def _speed_of_a_run(config: "Config") -> dict[str, Any]:
    """By the run's own clock, which starts once its processes have loaded their libraries."""
    from agents.training import train

    with tempfile.TemporaryDirectory(prefix="ft-gym-") as scratch:
        info = train(config, runs=scratch).info
    clock = {key: info[key] for key in ("steps", "seconds", "cpu_seconds")}
    return {"steps_per_second": info["steps"] / max(info["seconds"], 0.1), **clock}


def _two_runs(config: "Config", steps: int) -> dict[str, Any]:
    """A shortened run on the config's threads and, if those are several, the same on one core."""
    from agents.runs import load_config

    steps = min(steps, config.steps)
    times = max(round(config.validation.times * steps / config.steps), 1)
    short = load_config(config, {"steps": steps, "validation.times": times})
    alone = load_config(short, {"threads": 1})
    _speed_of_a_run(load_config(alone, {"steps": 1, "validation.deals": "20001"}))  # compiles
    row = _speed_of_a_run(short)
    if config.threads > 1:
        row["one_core"] = _speed_of_a_run(alone)
        row["speedup"] = row["steps_per_second"] / row["one_core"]["steps_per_second"]
    return row


def command(
    config: Annotated[str, typer.Argument(help="A config file or name.")] = "ppo",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Replace a value.")
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(min=0, max=3600, help="Time only the start of a run, for this long."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="The length of each whole run.")] = 1_250_000,
    as_json: JsonOption = False,
) -> None:
    """Measure training steps a second over a whole short run, on one core and on `threads`.

    The short run validates and saves as often, for its length, as the config's own run does.
    """
    from agents.runs import load_config

    checked = load_config(config, settings or [])
    row = _two_runs(checked, steps) if seconds is None else _speed_at_the_start(checked, seconds)
    if as_json:
        print_json({"config": config, "threads": checked.threads, **row})
        return
    speed = f"{row['steps_per_second']:,.0f} steps a second"
    print(f"{config}: {speed} with threads = {checked.threads}")
    if "one_core" in row:
        alone = row["one_core"]["steps_per_second"]
        print(f"That is {row['speedup']:.2f} times the {alone:,.0f} of one core.")
