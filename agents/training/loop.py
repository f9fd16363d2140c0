"""Starting a run, and resuming one. Everything is checked before any file is touched."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from agents._jobs.pool import Pool
from agents.algorithms import dqn, ppo
from agents.algorithms.distil import DistilLearner
from agents.algorithms.learner import Learner, keep_freed_memory
from agents.algorithms.planner import PlannerLearner
from agents.players.registry import resolve
from agents.runs.config import Config, flattened, make_config
from agents.runs.folder import CHECKPOINT, CONFIG, Run
from agents.runs.weights import Label, read_bytes, unpack
from agents.training.trainer import Trainer, Watcher
from ft_gym._errors import InputError
from ft_gym._files import write_atomically

# What a resumed run may change: none of it bears on what has been learned so far.
_ADJUSTABLE = ("steps", "threads", "device", "checkpoint_seconds", "compare", "name")


@contextlib.contextmanager
def learner_for(config: Config, workers: int | None, ray: str | None) -> Iterator[Learner]:
    """A fresh learner. Those that play whole games do so on `workers`, or else `threads`, cores."""
    keep_freed_memory()
    threads = torch.get_num_threads()
    torch.set_num_threads(config.threads)
    try:
        if config.algorithm in ("ppo", "dqn"):
            yield {"ppo": ppo, "dqn": dqn}[config.algorithm].make_learner(config)
        else:
            with Pool(workers if workers is not None or ray else config.threads, ray) as pool:
                make = PlannerLearner if config.algorithm == "planner" else DistilLearner
                yield make(config, pool)
    finally:
        torch.set_num_threads(threads)


def _initialise(config: Config, learner: Learner) -> str | None:
    """Load the weights that `init` names, if it does. Returns the run's teacher, if any."""
    teacher = config.distil.teacher if config.algorithm == "distil" else None
    if not config.init:
        return teacher
    choices = resolve(config.init).weights
    if not choices:
        raise InputError(f"{config.init} has no weights to start from.")
    label, arrays = min(
        choices, key=lambda one: one.label.rules.variant != config.env.rules.variant
    )
    if (label.algorithm == "planner") != (config.algorithm == "planner"):
        raise InputError(f"A {config.algorithm} run cannot start from {label.algorithm} weights.")
    for key, theirs, ours in (
        ("network.width", label.width, config.network.width),
        ("env.stock", label.stock, config.env.stock),
    ):
        if theirs != ours:
            raise InputError(f"{config.init} has {key} {theirs}, but the config has {ours}.")
    try:
        learner.adopt(arrays)
    except (RuntimeError, KeyError):
        raise InputError(f"The weights of {config.init} do not fit their network.") from None
    return teacher or label.teacher


def _label(config: Config, teacher: str | None) -> Label:
    rules = config.env.rules
    return Label.model_validate(
        config.env.model_dump()
        | {"variant": rules.variant.name, "capacity": rules.capacity, "auto_home": rules.auto_home}
        | {"algorithm": config.algorithm, "width": config.network.width, "teacher": teacher}
    )


def train(
    config: Config,
    runs: Path,
    *,
    watch: Watcher | None = None,
    quiet: bool = False,
    workers: int | None = None,
    ray: str | None = None,
) -> Path:
    """Train into a new folder under `runs`. `watch` sees each validation; False ends the run."""
    with learner_for(config, workers, ray) as learner:
        label = _label(config, _initialise(config, learner))
        run = Run.create(config, runs)
        with run.locked():
            Trainer(run, learner, label).run(watch, quiet)
    return run.folder


def resumed_config(run: Run, config: Config | None, overrides: Sequence[str]) -> Config:
    """The config to carry on with: the run's own, or a given one that fits it."""
    new = make_config((config or run.config).model_dump() | {"name": run.config.name}, overrides)
    stored = dict(flattened(run.config.relevant()))
    given = dict(flattened(new.relevant()))
    for key in [*stored, *given]:
        if stored.get(key) != given.get(key) and key.partition(".")[0] not in _ADJUSTABLE:
            raise InputError(
                f"Cannot resume {run.folder}: it was trained with {key} = {stored.get(key)!r}, "
                f"not {given.get(key)!r}; --init starts a new run from its weights."
            )
    return new


def resume(run: Run, config: Config, workers: int | None = None, ray: str | None = None) -> Path:
    """Carry on from the last checkpoint, under a config from `resumed_config`."""
    path = run.folder / CHECKPOINT
    with run.locked(), learner_for(config, workers, ray) as learner:
        if path.exists() or run.info.get("steps"):
            snapshot, notes = unpack(read_bytes(path), path)
            try:
                label = _label(config, notes["label"]["teacher"])
                if label != Label.model_validate(
                    {"skip_forced": label.skip_forced} | notes["label"]
                ):
                    raise ValueError
                learner.restore(notes["steps"], snapshot)
            except (KeyError, RuntimeError, TypeError, ValueError):
                raise InputError(f"{path} is not a checkpoint of this run's config.") from None
        else:  # killed before its first checkpoint
            label, notes = _label(config, _initialise(config, learner)), {}
        if config.steps != run.config.steps and config.steps <= learner.steps:
            raise InputError(f"{run.folder} is already at step {learner.steps:,}.")
        if config != run.config:
            write_atomically(run.folder / CONFIG, config.to_toml())
            run.config = config
        Trainer(run, learner, label, notes).run()
    return run.folder
