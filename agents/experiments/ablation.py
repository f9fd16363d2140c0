"""An ablation: a config, and the same with one change at a time, each under the same seeds."""

import shlex
from collections.abc import Sequence

from agents.evaluation.contest import MAX_ENTRANTS
from agents.experiments.seeds import with_seeds
from agents.runs.config import Config, load_config
from ft_gym._errors import InputError, quote


def _changed(base: Config, change: str) -> Config:
    try:
        settings = shlex.split(change)
    except ValueError:
        raise InputError(f"The change {quote(change)} has an unclosed quote.") from None
    config = load_config(base, settings)
    if config.seed != base.seed:
        raise InputError("Every row is trained under the same seeds; give them with --seeds.")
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
        if any(config.relevant() == row.relevant() for row in rows):
            raise InputError(f"The change {quote(change)} changes nothing, or repeats another.")
        rows.append(config)
    if len(rows) * len(seeds) >= MAX_ENTRANTS:
        raise InputError(f"An ablation has at most {MAX_ENTRANTS - 1} runs in all.")
    return [config for row in rows for config in with_seeds(row, seeds)]
