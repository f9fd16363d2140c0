"""A search over a config's values with Optuna, judged on `validation` and kept in SQLite.

Only this process touches the database. A trial travels with the finished trials, so its worker
can prune it without a shared disk.
"""

import contextlib
import math
import re
import sqlite3
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.exceptions import StorageInternalError
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import DBAPIError

from agents._errors import RunError
from agents._folders import prepare_folder
from agents._jobs.journal import Journal, recorded_job
from agents._jobs.pool import Pool
from agents._upgrades import upgrade_study
from agents.evaluation.statistics import wilson_interval
from agents.experiments.remote import TrainingTask, trained
from agents.experiments.seeds import check_parts, sharing_cores
from agents.runs.config import Config, checked_key, load_config
from agents.runs.folder import writing
from agents.runs.values import flattened
from agents.training.starting import made_of
from ft_gym._errors import InputError, quote
from ft_gym._outputs import Kind, claim, is_of_kind, write_output

Space = dict[str, BaseDistribution]  # config keys, each with a range or a list of values

_RANGE = re.compile(r"(log\s*:)?(.+?)\.\.(.+)", re.IGNORECASE)
# Searching these would tune the evaluator or the luck, and not the agent.
_FIXED = ("seed", "name", "validation", "compare", "env.variant")
_LEARNING_RATE_SPREAD = 5
_LONGEST_SEARCH = 2000

SWEEP_FORMAT = 2
STUDY, BEST_CONFIG, JOB = "study.db", "best.toml", "sweep.json"

Row = dict[str, Any]
_Task = tuple[TrainingTask, str, list[FrozenTrial]]  # a trial, its metric and its finished rivals

_JOB = Kind("a sweep", rb'\A\{"journal": \d+, "job": \{"command": "tune"')
_BEST = Kind("a sweep's best config", rb"\Aformat = \d+\r?\nname = ")
_NO_SWEEP = Kind("part of a sweep", rb"(?!)")  # nothing is, in a folder that has no `JOB`
_STUDY_NAME = "sweep"
_UNPRUNED_TRIALS, _RANDOM_TRIALS = 3, 5


def _range(text: str, log: bool, ends: Sequence[str], whole: bool) -> BaseDistribution:
    try:
        low, high = map(float, ends)
    except ValueError:
        raise InputError(f"The ends of a range are numbers, unlike in {quote(text)}.") from None
    if not (low < high and math.isfinite(high - low)) or (log and low <= 0):
        raise InputError(f"The range in {quote(text)} must rise{' from above 0' * log}.")
    if not whole:
        return FloatDistribution(low, high, log=log)
    if not (low.is_integer() and high.is_integer()):
        raise InputError(f"The range in {quote(text)} must be of whole numbers.")
    return IntDistribution(int(low), int(high), log=log)


def _dimension(config: Config, text: str) -> tuple[str, BaseDistribution]:
    key, equals, values = (part.strip() for part in text.partition("="))
    if not (equals and values):
        raise InputError(
            f"A search is KEY=A,B,C or KEY=LOW..HIGH or KEY=log:LOW..HIGH, not {quote(text)}."
        )
    key = checked_key(config, key)
    if key in _FIXED or key.partition(".")[0] in _FIXED:
        raise InputError(f"{key} cannot be searched, as it changes how trials are judged.")
    if len(values) > _LONGEST_SEARCH:
        raise InputError(f"The search of {key} is longer than {_LONGEST_SEARCH:,} characters.")
    current = flattened(config.relevant()).get(key)
    match = _RANGE.fullmatch(values)
    if match:
        distribution = _range(text, bool(match[1]), match.groups()[1:], type(current) is int)
        tried = [distribution.low, distribution.high]
    else:
        tried = list(dict.fromkeys(value.strip() for value in values.split(",")))
        distribution = CategoricalDistribution(tried)
    changed = [load_config(config, [f"{key}={value}"]) for value in tried]
    if len(tried) > 1 and len({one.to_toml() for one in changed}) == 1:
        raise InputError(f"{key} has no bearing on a {config.algorithm} run.")
    if match and type(current) is int and tried[1] - tried[0] > 1:
        load_config(config, [f"{key}={tried[0] + 1}"])  # some must be multiples
    return key, distribution


def parse_space(config: Config, searches: Sequence[str]) -> Space:
    """Check each search against the config. With none, search around its learning rate."""
    if not searches:
        key, spread = f"{config.learner.section}.learning_rate", _LEARNING_RATE_SPREAD
        if not isinstance(rate := flattened(config.relevant()).get(key), float):
            raise InputError(
                f"{config.algorithm} has no {key}, so say what to search with --search."
            )
        searches = [f"{key}=log:{rate / spread:g}..{rate * spread:g}"]
    space = dict(_dimension(config, text) for text in searches)
    if len(space) < len(searches):
        raise InputError("A key is searched twice.")
    return space


@dataclass(frozen=True)
class Sweep:
    """`metric` is what the last validation of each trial is judged by."""

    config: Config
    space: Space
    metric: str
    prune: bool

    def trial_config(self, values: dict[str, Any]) -> Config:
        """The config with a trial's values."""
        return load_config(self.config, [f"{k}={v}" for k, v in values.items()])

    def made_of(self) -> dict[str, str]:
        """The code, files and weights that the config names, and that any listed value does."""
        found = made_of(self.config)
        for key, searched in self.space.items():
            for value in getattr(searched, "choices", ()):
                named = made_of(self.trial_config({key: value}))
                found |= {f"{name} if {key}={value}": named[name] for name in named}
        return found

    def job(self) -> Row:
        """What `sweep.json` records, so that another sweep cannot continue this one."""
        return {
            "command": "tune",
            "format": SWEEP_FORMAT,
            **self.config.recipe(),
            **{f"search of {key}": repr(searched) for key, searched in self.space.items()},
            "metric": self.metric,
        }


class _Outcome(NamedTuple):
    state: TrialState
    curve: list[Row]  # after step 0
    error: str | None = None


def _run_trial(task: _Task) -> _Outcome:
    """Train, and from the second validation on stop if it is below the rivals' median."""
    training, metric, rivals = task
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = optuna.pruners.MedianPruner(_UNPRUNED_TRIALS, n_warmup_steps=1)
    study = optuna.create_study(direction="maximize", pruner=pruner)
    study.add_trials(rivals)
    trial = study.ask()
    scores: list[Row] = []

    def goes_on(step: int, metrics: dict[str, float]) -> bool:
        if (score := metrics.get(f"validation/{metric}")) is None:
            return True
        trial.report(score, len(scores))
        scores.append({metric: score})
        return not trial.should_prune()

    try:
        with trained(training, goes_on) as run:
            finished = run.status == "finished"
            return _Outcome(TrialState.COMPLETE if finished else TrialState.PRUNED, run.curve[1:])
    except RunError as error:
        return _Outcome(TrialState.FAIL, scores, str(error).partition(";")[0])


@contextlib.contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    """Turn the database's failures, as on a full disk, into a sentence that names its file."""
    try:
        yield
    except (StorageInternalError, DBAPIError, sqlite3.Error) as error:
        cause = error.__cause__ if isinstance(error, StorageInternalError) else error
        raise RunError(
            f"Cannot write {path}: {getattr(cause, 'orig', cause)}; "
            "once that is mended, the same command carries on."
        ) from None


def _open_study(path: Path) -> optuna.Study:
    """Open or make the study. Trials that a stop cut short are queued to run again."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    storage = optuna.storages.RDBStorage(
        "sqlite://", engine_kwargs={"creator": lambda: sqlite3.connect(path)}
    )
    study = optuna.create_study(
        storage=storage, study_name=_STUDY_NAME, direction="maximize", load_if_exists=True
    )
    with contextlib.closing(sqlite3.connect(path)) as database:
        upgrade_study(database)
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.enqueue_trial(trial.params)
        study.tell(trial.number, state=TrialState.FAIL)
    return study


def _row(trial: FrozenTrial) -> Row:
    return {
        "format": SWEEP_FORMAT,
        "trial": trial.number,
        "state": {TrialState.FAIL: "failed"}.get(trial.state, trial.state.name.lower()),
        "values": trial.params,
        **trial.user_attrs["result"],
    }


def _record(study: optuna.Study, trial: optuna.Trial, metric: str, outcome: _Outcome) -> None:
    for step, row in enumerate(outcome.curve):
        trial.report(row[metric], step)
    if outcome.error:
        last: Row = {"error": outcome.error}
    else:
        last = outcome.curve[-1]
        last["interval"] = wilson_interval(last["wins"], last["deals"])
    trial.set_user_attr("result", last)
    study.tell(trial, last[metric] if outcome.state == TrialState.COMPLETE else None, outcome.state)


def run_sweep(sweep: Sweep, folder: Path, trials: int, pool: Pool) -> Iterator[Row]:
    """Bring the study in `folder` up to `trials` trials, and yield a row for each, old or new.

    Trial n is chosen when trial n - `pool.size` ends, so a sweep repeats on as many workers.
    """
    job, recorded = sweep.job(), recorded_job(folder / JOB)
    if not recorded or "made_of" in recorded:  # releases before 0.3.0 kept no such record
        job |= {"made_of": True, **sweep.made_of()}
    check_parts([sweep.config])
    prepare_folder(folder)
    claim(folder / BEST_CONFIG, _BEST)
    if not is_of_kind(folder / JOB, _JOB):
        for name in (STUDY, BEST_CONFIG):
            claim(folder / name, _NO_SWEEP)
    # The journal holds no results: it locks the folder, and refuses a different sweep.
    with Journal(folder / JOB, job), _naming_failures(folder / STUDY):
        study = _open_study(folder / STUDY)
        ended = (trial for trial in study.trials if trial.state.is_finished())
        if done := [trial for trial in ended if "result" in trial.user_attrs]:
            print(f"Reused {len(done):,} trials from {folder / STUDY}.", file=sys.stderr)
        yield from map(_row, done)
        asked: deque[optuna.Trial] = deque()

        def tasks() -> Iterator[_Task]:
            for count in range(len(done), trials):
                study.sampler = optuna.samplers.TPESampler(
                    n_startup_trials=_RANDOM_TRIALS, seed=(sweep.config.seed + count) % 2**32
                )
                asked.append(trial := study.ask(sweep.space))
                rivals = study.get_trials(states=[TrialState.COMPLETE]) if sweep.prune else []
                config = sharing_cores(sweep.trial_config(trial.params), pool)
                yield TrainingTask.of(config, pool.local), sweep.metric, rivals

        for outcome in pool.map(_run_trial, tasks(), ahead=pool.size):
            _record(study, trial := asked.popleft(), sweep.metric, outcome)
            if study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
                best = sweep.trial_config(study.best_params).to_toml()
                with writing():
                    write_output(folder / BEST_CONFIG, _BEST, best.encode(errors="surrogateescape"))
            yield _row(study.trials[trial.number])
