"""Training steps a second, over a whole short run."""

import tempfile
from typing import Any

from agents.runs import Config, load_config
from agents.training import train


def _speed_of_a_run(config: Config) -> dict[str, Any]:
    """By the run's own clock, which starts once its processes have loaded their libraries."""
    with tempfile.TemporaryDirectory(prefix="ft-gym-") as scratch:
        info = train(config, runs=scratch).info
    clock = {key: info[key] for key in ("steps", "seconds", "cpu_seconds")}
    return {"steps_per_second": info["steps"] / max(info["seconds"], 0.1), **clock}


def speed_of_short_runs(config: Config, steps: int) -> dict[str, Any]:
    """A shortened run on the config's threads and, if those are several, the same on one core."""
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
