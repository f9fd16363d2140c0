"""An ablation: a config, and the same with one change at a time, each under the same seeds."""

import contextlib
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from agents._folders import exclusive, prepare_folder
from agents._jobs.pool import Pool
from agents.evaluation.contest import MAX_ENTRANTS
from agents.experiments.seeds import train_runs, with_seeds
from agents.identity import differences
from agents.runs.config import Config, load_config
from agents.runs.folder import INFO, Run
from agents.training.starting import made_of
from ft_gym._errors import InputError, quote

_LONGEST_NAME = 80  # which leaves room for a seed


def _changed(base: Config, change: str) -> Config:
    try:
        settings = shlex.split(change)
    except ValueError:
        raise InputError(f"The change {quote(change)} has an unclosed quote.") from None
    name = "+".join([base.name, *(re.sub(r"[^\w.=-]+", "_", one) for one in settings)])
    config = load_config(load_config(base, {"name": name[:_LONGEST_NAME]}), settings)
    if config.seed != base.seed:
        raise InputError("Every row is trained under the same seeds; give them with --seeds.")
    if config.validation.deals != base.validation.deals:
        raise InputError("Every row is judged on the same deals; give them with --set.")
    if config.env.rules.variant != base.env.rules.variant:
        raise InputError(f"The change {quote(change)} is to another game, whose deals differ.")
    if (config.env.rules.capacity == "free") != (base.env.rules.capacity == "free"):
        raise InputError(f"The change {quote(change)} alters which deals can be won.")
    return config


def ablation_configs(base: Config, changes: Sequence[str], seeds: Sequence[int]) -> list[Config]:
    """A config for each run. A change is one or more `KEY=VALUE` settings, with spaces between."""
    rows = [base]
    for change in changes:
        config = _changed(base, change)
        if any(config.recipe() == row.recipe() for row in rows):
            raise InputError(f"The change {quote(change)} changes nothing, or repeats another.")
        rows.append(config)
    if len(rows) * len(seeds) >= MAX_ENTRANTS:
        raise InputError(f"An ablation has at most {MAX_ENTRANTS - 1} runs in all.")
    return [config for row in rows for config in with_seeds(row, seeds)]


def _finished_runs(folder: Path) -> Iterator[Run]:
    for info in sorted(folder.glob(f"*/{INFO}")):
        with contextlib.suppress(InputError):
            if (run := Run.open(info.parent)).status == "finished":
                yield run


def train_ablation(configs: Sequence[Config], folder: Path, pool: Pool) -> list[Path]:
    """A run for each config. One in `folder` is reused if all its ingredients are the same."""
    prepare_folder(folder)
    with exclusive(folder / "ablation"):
        done = list(_finished_runs(folder))
        found = [
            next((run.folder for run in done if not differences(run.ingredients, wanted)), None)
            for wanted in (config.recipe() | made_of(config) for config in configs)
        ]
        for run in filter(None, found):
            print(f"Reused {run}, which has the same settings, code and data.", file=sys.stderr)
        left = [config for config, run in zip(configs, found, strict=True) if run is None]
        trained = iter(train_runs(left, folder, pool, verbose=True))
        return [run or next(trained) for run in found]
