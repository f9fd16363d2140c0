"""`ft-gym bench training`."""

import time
from typing import Annotated

import typer

from agents.cli._common import JsonOption, print_json


def command(
    config: Annotated[str, typer.Argument(help="A config file or name.")] = "ppo",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Replace a value.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, max=3600, help="How long to time.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Measure training steps a second at the start of a run, playing and learning together."""
    from agents.runs.config import load_config

    checked = load_config(config, settings or [])

    from agents.training.loop import learner_for

    with learner_for(checked, None, None) as learner:
        for _ in range(3):  # loads the kernels, and takes DQN past its warm-up
            learner.advance()
        first, started = learner.steps, time.perf_counter()
        while learner.steps == first or time.perf_counter() - started < seconds:
            learner.advance()
        speed = (learner.steps - first) / (time.perf_counter() - started)
    if as_json:
        print_json({"config": config, "threads": checked.threads, "steps_per_second": speed})
    else:
        print(f"{config}: {speed:,.0f} steps a second with threads = {checked.threads}")
