"""What a run shows as it goes: a progress bar, a line for each validation, TensorBoard curves."""

import math
import time
from collections.abc import Mapping
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from agents.runs.folder import TENSORBOARD, Run


class Display:
    """Writes events itself: SummaryWriter's thread would die unseen on a full disk."""

    def __init__(self, run: Run, steps: int, curve: list[dict[str, Any]], quiet: bool) -> None:
        folder = run.folder / TENSORBOARD
        folder.mkdir(exist_ok=True)
        self._events = RecordWriter((folder / f"events.out.tfevents.{time.time_ns()}").open("wb"))
        self._write(Event(file_version="brain.Event:2"))
        # Tells TensorBoard to drop what a killed run wrote after its last checkpoint.
        self._write(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False
        )
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            disable=quiet or not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=run.config.steps, completed=steps)
        self._last = steps, time.monotonic()
        start = f", from step {steps:,}" if steps else ""
        self._say(f"Training {run.config.algorithm} into {run.folder}{start}")
        if curve and curve[-1]["steps"] == steps:  # a kill may have come between the two
            self._plot_validation(curve[-1])

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()
        self._events.close()

    def _say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        self._events.write(event.SerializeToString())

    def _plot(self, steps: int, metrics: Mapping[str, float]) -> None:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in metrics.items()
            if math.isfinite(value)
        ]
        self._write(Event(step=steps, summary=Summary(value=values)))

    def _plot_validation(self, row: Mapping[str, Any]) -> None:
        self._plot(
            row["steps"], {f"validation/{key}": row[key] for key in ("win_rate", "mean_home")}
        )
        self.flush()

    def flush(self) -> None:
        self._events.flush()

    def progress(self, steps: int, metrics: Mapping[str, float]) -> None:
        speed = (steps - self._last[0]) / max(time.monotonic() - self._last[1], 1e-9)
        self._last = steps, time.monotonic()
        self._plot(steps, {**metrics, "time/steps_per_second": speed})
        self._bar.update(self._task, completed=steps, description=f"{speed:,.0f} steps/s")

    def validation(self, row: Mapping[str, Any]) -> None:
        self._plot_validation(row)
        self._last = row["steps"], time.monotonic()
        self._say(
            f"{row['steps']:>13,} steps {row['seconds']:>6.0f} s   validation: {row['wins']} of "
            f"{row['deals']} won ({row['win_rate']:.1%}), {row['mean_home']:.1f} cards home"
        )
