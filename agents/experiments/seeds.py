"""Many runs at once: a config under several seeds, or any list of configs."""

import functools
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from agents._folders import prepare_folder
from agents._jobs.journal import digest, open_journal
from agents._jobs.pool import Pool, cores
from agents._jobs.progress import progress
from agents.experiments.travel import Parcel, train_and_pack, unpack_run
from agents.runs.config import Config, make_config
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


def seed_suffix(seed: int) -> str:
    """What a run's name gains from its seed."""
    return f"-seed{seed}"


def with_seeds(config: Config, seeds: Sequence[int]) -> list[Config]:
    """The config under each seed."""
    values = config.model_dump()
    return [
        make_config(values | {"seed": seed, "name": config.name + seed_suffix(seed)})
        for seed in seeds
    ]


def training_pool(config: Config, workers: int | None, ray: str | None) -> Pool:
    """By default, as many runs at once as this machine has room for their threads."""
    if workers is None and ray is None:
        workers = max(cores() // config.threads, 1)
    return Pool(workers, ray)


def _train_here(runs: Path, config: Config) -> str:
    from agents.training.loop import train

    return str(train(config, runs, quiet=True, workers=1))


def _train_all(configs: Sequence[Config], runs: Path, pool: Pool) -> Iterator[Path]:
    """Local workers train in place, so a stopped run keeps its checkpoint."""
    if pool.local:
        return map(Path, pool.map(functools.partial(_train_here, runs), configs))
    packed = pool.map(train_and_pack, map(Parcel.of, configs))
    return (unpack_run(config, files, runs) for config, files in zip(configs, packed, strict=True))


def train_runs(
    configs: Sequence[Config], runs: Path, pool: Pool, journal: Path | None = None
) -> list[Path]:
    """Train each config into a new folder under `runs`, unless `journal` names a finished one."""
    prepare_folder(runs)
    job = {"command": "train", "configs": digest(config.to_toml() for config in configs)}
    with open_journal(journal, job) as record, progress(len(configs)) as advance:
        folders = {
            index: Path(record.read(index))
            for index in range(len(configs))
            if record is not None and index in record and Path(record.read(index)).is_dir()
        }
        advance("training", len(folders))
        left = {index: config for index, config in enumerate(configs) if index not in folders}
        for index, folder in zip(left, _train_all(list(left.values()), runs, pool), strict=True):
            folders[index] = folder
            if record is not None:
                record.write(index, str(folder))
            print(f"Trained {folder} ({len(folders)} of {len(configs)}).", file=sys.stderr)
            advance("training", 1)
    return [folders[index] for index in range(len(configs))]


def train_seeds(
    config: Config, seeds: Sequence[int], runs: Path, workers: int | None, ray: str | None
) -> list[Path]:
    """Train a run for each seed, into `runs/NAME-seedN`."""
    configs = with_seeds(config, seeds)
    with training_pool(config, workers, ray) as pool:
        return train_runs(configs, runs, pool)
