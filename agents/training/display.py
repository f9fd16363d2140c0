"""What a run shows as it goes: a progress bar, a line for each validation, TensorBoard curves."""

import contextlib
import math
import time
from collections.abc import Mapping
from typing import Any, Self

from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from agents._jobs.progress import DESCRIPTION, progress_bar
from agents._printing import console
from agents.runs.folder import TENSORBOARD, Run
from ft_gym._files import naming


class Display:
    """Shows a run from `steps` on, and prints only if it is `verbose`.

    It writes TensorBoard's events itself, since a `SummaryWriter`'s thread would die unseen on a
    full disk.
    """

    def __init__(
        self, run: Run, steps: int, curve: list[dict[str, Any]], device: str, verbose: bool
    ) -> None:
        folder = run.folder / TENSORBOARD
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._events = RecordWriter(self._path.open("wb"))
        self._write(Event(file_version="brain.Event:2"))
        # Tells TensorBoard to drop what a killed run wrote after its last checkpoint.
        self._write(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))
        jupyter = None if verbose else False
        self._console = console(stderr=True, quiet=not verbose, force_jupyter=jupyter)
        columns = BarColumn(), TaskProgressColumn(), DESCRIPTION, TimeRemainingColumn()
        self._bar = progress_bar(columns, self._console, verbose)
        self._task = self._bar.add_task("", total=run.config.steps, completed=steps)
        self._last = steps, time.monotonic()
        start = f", from step {steps:,}" if steps else ""
        cores = f"{run.config.threads} core{'s' * (run.config.threads > 1)}"
        self.print(f"Training {run.config.algorithm} into {run.folder}{start} ({device}, {cores})")
        if curve and curve[-1]["steps"] == steps:  # a kill may have come between the two
            self._plot_validation(curve[-1])

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        with contextlib.suppress(OSError):  # a write that failed has already been reported
            self._events.close()

    def print(self, text: str) -> None:
        """Print a line above the progress bar."""
        self._console.print(text, soft_wrap=True)

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        with naming(self._path):
            self._events.write(event.SerializeToString())
            self._events.flush()

    def _plot(self, steps: int, metrics: Mapping[str, float]) -> None:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in metrics.items()
            if math.isfinite(value)
        ]
        self._write(Event(step=steps, summary=Summary(value=values)))

    def _plot_validation(self, row: Mapping[str, Any]) -> None:
        metrics = {f"validation/{key}": row[key] for key in ("win_rate", "mean_home")}
        self._plot(row["steps"], metrics)

    def progress(self, steps: int, metrics: Mapping[str, float]) -> dict[str, float]:
        """Plot the metrics of one update, and return them with its speed."""
        speed = (steps - self._last[0]) / max(time.monotonic() - self._last[1], 1e-9)
        self._last = steps, time.monotonic()
        self._plot(steps, plotted := {**metrics, "time/steps_per_second": speed})
        self._bar.update(self._task, completed=steps, description=f"{speed:,.0f} steps/s")
        return plotted

    def validation(self, row: Mapping[str, Any]) -> None:
        """Plot and print a row of the run's curve."""
        self._plot_validation(row)
        self._last = row["steps"], time.monotonic()
        self.print(
            f"{row['steps']:>13,} steps {row['seconds']:>6.0f} s   validation: {row['wins']} of "
            f"{row['deals']} won ({row['win_rate']:.1%}), {row['mean_home']:.1f} cards home"
        )
