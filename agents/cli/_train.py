"""`ft-gym train`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agents._jobs.options import RayOption, WorkersOption
from agents.cli._common import CapacityOption, JsonOption, VariantOption, console, print_json
from ft_gym import InputError

if TYPE_CHECKING:
    from agents.runs.config import Config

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


def _compare(folders: list[Path], config: "Config", workers: int | None, as_json: bool) -> None:
    from agents.reports.compare import compare_run

    compare_run(
        folders[0],
        config.compare.agents,
        config.env.rules,
        config.compare.deals,
        config.compare.solver_deals,
        config.compare.solver_seconds,
        workers,
        as_json,
        other_seeds=folders[1:],
    )


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CONFIG] [KEY=VALUE]...",
            help="A TOML file, or a name from configs/ (ppo by default), and any values to replace "
            "in it, as in ppo.games=256 or --ppo.games 256.",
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
    config = load_config(source, overrides) if source or not resume else None

    from agents._jobs.pool import Pool
    from agents.players.registry import load_player, resolve
    from agents.runs.folder import Run

    run = Run.open(resume) if resume else None

    from agents.training import loop

    config = loop.resumed_config(run, config, overrides) if run else config
    assert config is not None
    if compare:  # better now than after an hour of training
        Pool(workers).close()
        for agent in set(config.compare.agents) - {"solver"}:
            load_player(resolve(agent), config.env.rules)
    if run:
        folders = [loop.resume(run, config, workers, ray)]
    elif seeds:
        from agents.experiments.seeds import parse_seeds, train_seeds

        folders = train_seeds(config, parse_seeds(seeds), runs, workers, ray)
    else:
        folders = [loop.train(config, runs, workers=workers, ray=ray)]
    if compare:
        _compare(folders, config, workers, as_json)
    for folder in folders:
        if as_json:
            print_json({"run": str(folder)})
        else:
            console().print(f"Run: {folder}", soft_wrap=True)
