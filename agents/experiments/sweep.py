"""A search over a config's values with Optuna, judged on `validation` and kept in SQLite.

Only this process touches the database. A trial travels with the finished trials, so its worker
can prune it without a shared disk.
"""

import contextlib
import sqlite3
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import optuna
from optuna.trial import FrozenTrial, TrialState

from agents._errors import RunError
from agents._folders import prepare_folder
from agents._jobs.journal import Journal
from agents._jobs.pool import Pool
from agents.evaluation.statistics import wilson_interval
from agents.experiments.space import Space
from agents.experiments.travel import Parcel, trained
from agents.runs.config import Config, flattened, make_config
from ft_gym._errors import InputError
from ft_gym._files import write_atomically

SWEEP_FORMAT = 1
STUDY, BEST_CONFIG, JOB = "study.db", "best.toml", "sweep.json"

Row = dict[str, Any]

_STUDY_NAME = "sweep"
_UNPRUNED_TRIALS, _RANDOM_TRIALS = 3, 5


@dataclass(frozen=True)
class Sweep:
    """`metric` is what the last validation of each trial is judged by."""

    config: Config
    space: Space
    metric: str = "win_rate"
    prune: bool = True

    def trial_config(self, values: dict[str, Any]) -> Config:
        return make_config(self.config.model_dump(), [f"{k}={v}" for k, v in values.items()])

    def job(self) -> Row:
        return {
            "command": "tune",
            "format": SWEEP_FORMAT,
            **dict(flattened(self.config.relevant())),
            **{f"search of {key}": repr(searched) for key, searched in self.space.items()},
            "metric": self.metric,
        }


class _Task(NamedTuple):
    parcel: Parcel
    metric: str
    rivals: list[FrozenTrial]


class _Outcome(NamedTuple):
    state: TrialState
    curve: list[Row]
    error: str | None = None


def _run_trial(task: _Task) -> _Outcome:
    """Train, and from the second validation on stop if it is below the rivals' median."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = optuna.pruners.MedianPruner(_UNPRUNED_TRIALS, n_warmup_steps=1)
    study = optuna.create_study(direction="maximize", pruner=pruner)
    study.add_trials(task.rivals)
    trial, steps = study.ask(), task.parcel.config.steps
    curve: list[Row] = []

    def goes_on(row: Row) -> bool:
        trial.report(row[task.metric], len(curve))
        curve.append(row)
        return row["steps"] >= steps or not trial.should_prune()

    try:
        with trained(task.parcel, goes_on):
            finished = curve[-1]["steps"] >= steps
    except RunError as error:
        return _Outcome(TrialState.FAIL, curve, str(error).partition(";")[0])
    return _Outcome(TrialState.COMPLETE if finished else TrialState.PRUNED, curve)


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
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.enqueue_trial(trial.params)
        study.tell(trial.number, state=TrialState.FAIL)
    return study


def _judged(study: optuna.Study) -> list[FrozenTrial]:
    return [
        trial
        for trial in study.trials
        if trial.state.is_finished() and "result" in trial.user_attrs
    ]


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
    prepare_folder(folder)
    with Journal(folder / JOB, sweep.job()):  # holds no results: it guards the folder
        study = _open_study(folder / STUDY)
        yield from map(_row, done := _judged(study))
        asked: deque[optuna.Trial] = deque()

        def tasks() -> Iterator[_Task]:
            for count in range(len(done), trials):
                study.sampler = optuna.samplers.TPESampler(
                    n_startup_trials=_RANDOM_TRIALS, seed=(sweep.config.seed + count) % 2**32
                )
                asked.append(trial := study.ask(sweep.space))
                rivals = study.get_trials(states=[TrialState.COMPLETE]) if sweep.prune else []
                yield _Task(Parcel.of(sweep.trial_config(trial.params)), sweep.metric, rivals)

        for outcome in pool.map(_run_trial, tasks(), ahead=pool.size):
            _record(study, trial := asked.popleft(), sweep.metric, outcome)
            if study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
                best = sweep.trial_config(study.best_params)
                write_atomically(folder / BEST_CONFIG, best.to_toml())
            yield _row(study.trials[trial.number])
