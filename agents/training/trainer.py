"""Takes a learner to the end of its run: validation, curves, checkpoints, and stopping safely."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from operator import methodcaller
from statistics import fmean
from typing import Any

import numpy as np

from agents._errors import RunError
from agents.algorithms import Learner
from agents.runs.folder import BEST, CHECKPOINT, LATEST, Run
from agents.runs.weights import MAX_CHECKPOINT_BYTES, Arrays, Label, Weights, pack, pack_weights
from agents.training.calibrating import states_chances, store_calibration, usual_deals
from agents.training.display import Display
from agents.training.replicas import Replicas
from agents.training.validation import validate
from ft_gym._errors import InputError
from ft_gym._files import write_atomically

Row = dict[str, Any]
Callback = Callable[[int, dict[str, float]], object]
"""`callback(step, metrics)`. It stops the run by returning `False`."""

_VALIDATION_METRICS = ("win_rate", "mean_home", "wins", "deals")
_STANDARD_HANDLERS = (signal.SIG_DFL, signal.SIG_IGN, signal.default_int_handler)


@contextlib.contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into a flag; a second acts at once.

    A signal that the caller has a handler of their own for is left to that handler.
    """
    asked, handlers = threading.Event(), contextlib.ExitStack()

    def note(*_: object) -> None:
        asked.set()
        handlers.close()

    with handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) in _STANDARD_HANDLERS:
                    handlers.callback(signal.signal, number, signal.signal(number, note))
        yield asked


def _state(learner: Learner) -> Arrays:
    """Every member takes part in gathering it, and only the first needs the result."""
    state = learner.state_dict()
    return {} if learner.team.rank else state


class Trainer:
    """One stretch of a run, from its start or a checkpoint until it ends or is stopped.

    Args:
        run: The run's folder, locked by the caller.
        replicas: The learner.
        label: The label of its weights.
        metadata: The checkpoint's metadata, if the run is resumed.
        verbose: Whether to show progress on standard error.
    """

    def __init__(
        self, run: Run, replicas: Replicas, label: Label, metadata: Row | None, verbose: bool
    ) -> None:
        self._run, self._replicas, self._label = run, replicas, label
        self._learner = replicas.learner
        metadata = metadata or {"curve": [], "seconds": 0.0, "cpu_seconds": 0.0}
        self._curve: list[Row] = metadata["curve"]
        self._wall_start = time.monotonic() - metadata["seconds"]
        self._cpu_start = replicas.cpu_seconds - metadata["cpu_seconds"]
        self._saved_steps, self._saved_at = self._learner.steps, time.monotonic()
        self._unwritten_best: bytes | None = None
        self._device = str(self._learner.device)
        self._advice = f"ft-gym train --resume {run.folder} carries on"
        with self._writing():
            self._display = Display(run, self._learner.steps, self._curve, self._device, verbose)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """Around our own writes only, so that an `OSError` of the user's keeps its traceback."""
        try:
            yield
        except OSError as error:
            raise RunError(
                f"Cannot write {error.filename or self._run.folder}: {error.strerror}; "
                f"once that is mended, {self._advice} from step {self._saved_steps:,}."
            ) from None

    def _clock(self) -> Row:
        return {
            "steps": self._learner.steps,
            "seconds": round(time.monotonic() - self._wall_start, 1),
            "cpu_seconds": round(self._replicas.cpu_seconds - self._cpu_start, 1),
        }

    def _best(self) -> Row | None:
        """The row with the most wins; of equals, the latest. That of step 0 is not the run's."""
        trained = (row for row in reversed(self._curve) if row["steps"])
        return max(trained, key=lambda row: row["wins"], default=None)

    def _save(self, status: str, can_wait: bool = False) -> None:
        """The checkpoint is the truth: on a resume, the files after it are made again from it.

        On Windows, a file that a viewer has open cannot be replaced. A save that `can_wait` then
        leaves that file, and those after it, to the next one.
        """
        folder, best, clock = self._run.folder, self._best(), self._clock()
        weights = pack_weights(Weights(self._label, self._learner.get_weights()))
        metadata = clock | {"curve": self._curve, "label": self._label.model_dump()}
        checkpoint = pack(self._replicas.call(_state)[0], metadata)
        if len(checkpoint) > MAX_CHECKPOINT_BYTES:
            raise InputError(
                f"The checkpoint is larger than the limit of {MAX_CHECKPOINT_BYTES >> 20} MB; "
                "leave something out of the algorithm's checkpointed()."
            )
        if best and best["steps"] == clock["steps"]:
            self._unwritten_best = weights
        info = {"status": status, "threads": self._run.config.threads, "device": self._device}
        with self._writing():
            try:
                if self._unwritten_best:
                    write_atomically(folder / BEST, self._unwritten_best)
                    self._unwritten_best = None
                write_atomically(folder / CHECKPOINT, checkpoint)
                self._saved_steps = clock["steps"]
                write_atomically(folder / LATEST, weights)
                self._run.write_curve(self._curve)
                self._run.update(**info, **clock, teacher=self._label.teacher, best=best)
            except PermissionError as error:
                if not can_wait:
                    raise
                self._display.print(f"Cannot replace {error.filename} now; the next save will try.")
        self._saved_at = time.monotonic()

    def _advance(self) -> dict[str, float]:
        """One `advance` of the whole team, with the mean of its members' metrics."""
        from agents.networks.policy import DivergedError  # it imports torch

        members = [{"train/loss": math.nan}]
        with contextlib.suppress(DivergedError):
            members = self._replicas.call(methodcaller("iterate"))
        metrics = {key: fmean(one[key] for one in members if key in one) for key in members[0]}
        sound = all(np.isfinite(array).all() for array in self._learner.get_weights().values())
        if not (sound and math.isfinite(metrics.get("train/loss", 0))):
            with self._writing():
                self._run.update(status="diverged")
            raise RunError(
                f"The loss turned NaN by step {self._learner.steps:,}, so the run stopped; "
                f"{self._run.folder} keeps its checkpoint from step {self._saved_steps:,}."
            )
        with self._writing():
            return self._display.progress(self._learner.steps, metrics)

    def _validate(self) -> dict[str, float]:
        results = validate(self._replicas, self._label)
        self._curve.append(row := self._clock() | results)
        self._save("running", can_wait=True)
        with self._writing():
            self._display.validation(row)
        return {f"validation/{key}": row[key] for key in _VALIDATION_METRICS}

    def _goes_on(self, callback: Callback, metrics: dict[str, float]) -> bool:
        try:
            answer = callback(self._learner.steps, metrics)
        except BaseException:
            self._save("interrupted")  # the learner is sound, so a fault here need lose nothing
            raise
        return not (isinstance(answer, bool | np.bool_) and not answer)

    def _train(self, callback: Callback | None, stop: threading.Event) -> str:
        """Go on until the run ends, and return its status."""
        config, learner = self._run.config, self._learner

        def validations_due() -> int:
            return min(learner.steps, config.steps) * config.validation.times // config.steps

        self._save("running")
        if not (learner.steps or self._curve):
            self._validate()
        while learner.steps < config.steps and not stop.is_set():
            done = validations_due()
            metrics = self._advance()
            if validations_due() > done:
                metrics |= self._validate()
            elif time.monotonic() - self._saved_at >= config.checkpoint_seconds:
                self._save("running", can_wait=True)
            if callback and not self._goes_on(callback, metrics) and learner.steps < config.steps:
                return "stopped"
        return "interrupted" if stop.is_set() else "finished"

    def run(self, callback: Callback | None = None) -> None:
        """Train to the end. Ctrl-C saves, and then raises `KeyboardInterrupt`."""
        run, calibrates = self._run, False
        try:
            with _deferred_stop() as stop, self._display:
                status = self._train(callback, stop)
                calibrates = status != "interrupted" and self._label.player == "search"
                self._save("running" if calibrates else status)
            if calibrates:  # a planner has not finished until its chances are true
                if states_chances(run):
                    store_calibration(run, usual_deals(run), self._learner.map)
                with self._writing():
                    run.update(status=status)
        except BaseException as error:
            if run.status == "running" and (calibrates or isinstance(error, Exception)):
                with contextlib.suppress(OSError):
                    run.update(status="failed" if isinstance(error, Exception) else "interrupted")
            raise
        if status == "interrupted":
            saved = f"Saved at step {self._saved_steps:,}; {self._advice}."
            self._display.print(saved)
            raise KeyboardInterrupt(saved)
