"""Many runs at once: a config under several seeds, or any list of configs."""

import functools
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from agents._folders import prepare_folder
from agents._jobs.pool import Pool
from agents._jobs.progress import progress
from agents.experiments.remote import TrainingTask, train_and_pack, unpack_run
from agents.reports.compare import compare_runs
from agents.runs.config import Config, ConfigSource, load_config, seed_suffix
from agents.runs.folder import Run
from agents.runs.parts import is_part_name
from agents.runs.values import Overrides
from agents.training.api import check_comparison, check_config, train
from ft_gym._children import cores
from ft_gym._errors import InputError, quote

MAX_SEEDS = 50

_SEED_RANGE = re.compile(r"\s*(\d{1,10})\s*(?:-\s*(\d{1,10})\s*)?")


def parse_seeds(text: str) -> list[int]:
    """Read ranges and lists such as `1-5,9`. A repeat counts once."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        match = _SEED_RANGE.fullmatch(part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise InputError(f"Seeds are numbers and ranges, as in 1-5,9, not {quote(text)}.")
        seeds |= dict.fromkeys(span[: MAX_SEEDS + 1])
        if len(seeds) > MAX_SEEDS:
            raise InputError(f"At most {MAX_SEEDS} seeds can be trained at once.")
    return list(seeds)


def with_seeds(config: Config, seeds: Iterable[int]) -> list[Config]:
    """The config under each seed, named `NAME-seedN`."""
    seeded = (load_config(config, {"seed": seed}) for seed in seeds)
    return [load_config(one, {"name": config.name + seed_suffix(one.seed)}) for one in seeded]


def training_pool(config: Config, count: int, workers: int | None, ray: str | None) -> Pool:
    """Workers for `count` runs of a config. By default, as many as have room for their threads.

    Separate runs never wait for each other, so a core does more for a further run than for a
    further thread. On Ray, a run reserves its threads, and a GPU if it would train on one.
    """
    threads = config.with_threads(1).threads
    if ray is None:
        return Pool(min(max(cores() // threads, 1) if workers is None else workers, count))
    gpus: int | Literal["auto"] = "auto" if config.device == "auto" else 1
    return Pool(workers, ray, cpus=threads, gpus=gpus if config.wants_gpu else 0)


def sharing_cores(config: Config, pool: Pool) -> Config:
    """The config of one of a pool's runs. Unless it gives `threads`, it takes an equal share."""
    return config.with_threads(max(cores() // pool.size, 1) if pool.local else 1)


def check_parts(configs: Iterable[Config]) -> None:
    """Try the user's parts here, once in each of their combinations, before any run starts."""
    tried = []
    for config in configs:
        algorithm, network, env = setting = config.algorithm, config.network, config.env
        parts = algorithm, network.network_class, env.observation, env.reward
        if any(map(is_part_name, parts)) and setting not in tried:
            check_config(config)
            tried.append(setting)


def train_runs(configs: Sequence[Config], runs: Path, pool: Pool, verbose: bool) -> list[Path]:
    """Train each config into a new folder under `runs`."""
    check_parts(configs)
    prepare_folder(runs)
    configs = [sharing_cores(config, pool) for config in configs]
    if pool.local:  # such workers train in place, so a stopped run keeps its checkpoint
        trained = pool.map(lambda config: train(config, runs=runs).folder, configs)
    else:
        packed = pool.map(train_and_pack, map(TrainingTask.of, configs))
        trained = map(functools.partial(unpack_run, runs=runs), configs, packed)
    folders: list[Path] = []
    with progress(len(configs), verbose) as advance:
        for folder in trained:
            folders.append(folder)
            if verbose:
                print(f"Trained {folder} ({len(folders)} of {len(configs)}).", file=sys.stderr)
            advance("training", 1)
    return folders


def train_seeds(
    config: ConfigSource,
    seeds: str | Iterable[int],
    overrides: Overrides | None = None,
    *,
    runs: str | os.PathLike[str] = "runs",
    compare: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
    as_json: bool = False,
) -> list[Run]:
    """Train a config under each of several seeds, side by side, into `runs/NAME-seedN`.

    Args:
        config: As for `train`.
        seeds: Numbers, or text such as `1-5,9`. There may be up to 50.
        overrides: As for `train`. Your own parts travel to the workers.
        runs: The folder in which the runs' folders are made.
        compare: Whether to end with one comparison of all the runs, as `train` does for one.
        workers: How many runs train at once. By default, one for each core, or as many as
            have room for their `threads` if the config gives those.
        ray: The address of a Ray cluster to train on.
        verbose: Whether to show progress and print the comparison.
        as_json: With `verbose`, print the comparison as JSON Lines.

    Returns:
        The runs, in the order of the seeds.
    """
    if not isinstance(seeds, str):
        seeds = ",".join(map(str, seeds if isinstance(seeds, Iterable) else [seeds]))
    base = load_config(config, overrides or {})
    configs = with_seeds(base, parse_seeds(seeds))
    if compare:
        check_comparison(base, workers)
    with training_pool(base, len(configs), workers, ray) as pool:
        trained = list(map(Run.open, train_runs(configs, Path(runs), pool, verbose)))
    if compare:
        compare_runs(trained, workers, verbose, as_json)
    return trained
