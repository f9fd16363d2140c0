"""`ft-gym train`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agents._jobs.options import RayOption, WorkersOption
from agents.cli._common import CapacityOption, JsonOption, VariantOption, console, print_json
from ft_gym import InputError

if TYPE_CHECKING:
    from agents.runs import Run

CONTEXT = {"ignore_unknown_options": True}


def _split(words: Sequence[str]) -> tuple[str | None, list[str]]:
    """The config, and the settings given as `KEY=VALUE`, `--KEY=VALUE` or `--KEY VALUE`."""
    names, settings, rest = [], [], iter(words)
    for word in rest:
        if word.startswith("--"):
            settings.append(word[2:] if "=" in word else f"{word[2:]}={next(rest, '')}")
        elif "=" in word and not os.path.isfile(word):
            settings.append(word)
        else:
            names.append(word)
    if len(names) > 1:
        raise InputError(f"Give one config, not {' and '.join(names)}.")
    return (names[0] if names else None), settings


def _next_steps(runs: Sequence["Run"], compared: bool) -> str:
    """Commands to try on the runs that have just ended."""
    config, folders = runs[0].config, [shlex.quote(str(run.folder)) for run in runs]
    first = folders[0]
    steps = {
        "watch it play": f"ft-gym watch {first} --deal 7",
        "compare it": f"ft-gym evaluate {' '.join(folders)} lookahead",
        "play with its hints": f"ft-gym serve --agent {first}",
        "train it further": f"ft-gym train --resume {first} --steps {2 * runs[0].info['steps']}",
    }
    if compared:
        del steps["compare it"]
    if config.env.stock == "open":  # an agent that sees the stock may give no hints
        del steps["play with its hints"]
    return "\n".join(["Next, you can:", *(f"  {what:<20} {how}" for what, how in steps.items())])


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CONFIG] [KEY=VALUE]...",
            help="A TOML file, or a name from configs/ (ppo by default), and any values to replace "
            "in it, as in ppo.num_envs=256 or --ppo.num_envs 256.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Replace a value.")
    ] = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="How long to train.")] = None,
    seed: Annotated[str | None, typer.Option(metavar="N", help="The run's seed.")] = None,
    seeds: Annotated[str | None, typer.Option(help="Train a run for each seed: 1-5.")] = None,
    name: Annotated[str | None, typer.Option(help="The run folder's name.")] = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda or mps.")] = None,
    init: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Start from a run or a shipped agent.")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Carry on a stopped run.")
    ] = None,
    runs: Annotated[Path, typer.Option(help="Where run folders go.")] = Path("runs"),
    compare: Annotated[bool, typer.Option(help="Compare with the baselines at the end.")] = True,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train an agent into a new run folder, then compare it with the baselines and the solver."""
    from agents.runs.config import load_config

    source, overrides = _split(words or [])
    named = {"steps": steps, "seed": seed, "name": name, "device": device, "init": init}
    named |= {"env.variant": variant, "env.capacity": capacity}
    overrides += settings or []
    overrides += [f"{key}={value}" for key, value in named.items() if value is not None]
    if seeds and (resume or seed):
        raise InputError("--seeds starts new runs, so it goes with neither --resume nor --seed.")
    options: dict[str, Any] = {"runs": runs, "compare": compare, "workers": workers, "ray": ray}
    options |= {"verbose": True, "as_json": as_json}
    # A mistake in a config is reported before the kernels are loaded.
    config = load_config(source, overrides) if source or not resume else None
    if seeds:
        from agents.experiments import train_seeds

        trained = train_seeds(config, seeds, **options)
    else:
        from agents.training import train

        trained = [train(config, () if config else overrides, resume=resume, **options)]
    for run in trained:
        if as_json:
            print_json({"run": str(run.folder)})
        else:
            console().print(f"Run: {run.folder}", soft_wrap=True)
    if not as_json:
        console(stderr=True).print(_next_steps(trained, compare), soft_wrap=True)
