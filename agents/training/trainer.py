"""Takes a learner to the end of its run: validation, curves, checkpoints, and stopping safely."""

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from agents._errors import RunError
from agents.algorithms.learner import Learner
from agents.players.playing import play_deals
from agents.players.registry import weights_player
from agents.runs.folder import BEST, CHECKPOINT, LATEST, Run
from agents.runs.weights import Label, Weights, pack, pack_weights
from agents.training.display import Display
from ft_gym._files import write_atomically
from ft_gym.rules.deals import parse_deals

Row = dict[str, Any]
Watcher = Callable[[Row], bool]


@contextlib.contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into a flag; a second acts at once."""
    asked = threading.Event()
    previous: dict[signal.Signals, Any] = {}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def note(*_: object) -> None:
        asked.set()
        restore()

    if threading.current_thread() is threading.main_thread():
        previous = {
            number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)
        }
    try:
        yield asked
    finally:
        restore()


class Trainer:
    """`notes` are a checkpoint's, for a run that is resumed."""

    def __init__(self, run: Run, learner: Learner, label: Label, notes: Row | None = None) -> None:
        self._run, self._learner, self._label = run, learner, label
        notes = notes or {"curve": [], "seconds": 0.0, "cpu_seconds": 0.0}
        self._curve: list[Row] = notes["curve"]
        self._wall_start = time.monotonic() - notes["seconds"]
        self._cpu_start = time.process_time() - notes["cpu_seconds"]
        self._saved_steps, self._saved_at = learner.steps, time.monotonic()

    def _clock(self) -> Row:
        return {
            "steps": self._learner.steps,
            "seconds": round(time.monotonic() - self._wall_start, 1),
            "cpu_seconds": round(time.process_time() - self._cpu_start, 1),
        }

    def _best(self) -> Row | None:
        """The row with the most wins; of equals, the latest."""
        return max(reversed(self._curve), key=lambda row: row["wins"], default=None)

    def _weights(self) -> Weights:
        return Weights(self._label, self._learner.export())

    def _validate(self) -> Row:
        config = self._run.config
        budget = str(config.planner.last_positions) if config.algorithm == "planner" else None
        player = weights_player(self._weights(), str(self._run.folder), budget)
        games = play_deals(player, config.env.rules, parse_deals(config.validation.deals))
        wins = sum(game.won for game in games)
        return self._clock() | {
            "wins": wins,
            "deals": len(games),
            "win_rate": wins / len(games),
            "mean_home": sum(game.home for game in games) / len(games),
        }

    def _save(self, status: str) -> None:
        """The checkpoint is the truth: on a resume, the files after it are made again from it."""
        folder, best, clock = self._run.folder, self._best(), self._clock()
        weights = pack_weights(self._weights())
        if best and best["steps"] == clock["steps"]:
            write_atomically(folder / BEST, weights)
        notes = clock | {"curve": self._curve, "label": self._label.model_dump()}
        write_atomically(folder / CHECKPOINT, pack(self._learner.snapshot(), notes))
        self._saved_steps, self._saved_at = clock["steps"], time.monotonic()
        write_atomically(folder / LATEST, weights)
        self._run.write_curve(self._curve)
        self._run.update(status=status, **clock, teacher=self._label.teacher, best=best)

    def _advance(self, display: Display) -> None:
        metrics = self._learner.advance()
        self._cpu_start -= metrics.get("time/worker_seconds", 0)
        sound = all(np.isfinite(array).all() for array in self._learner.export().values())
        if not (sound and math.isfinite(metrics.get("train/loss", 0))):
            self._run.update(status="diverged")
            raise RunError(
                f"The loss turned NaN by step {self._learner.steps:,}, so the run stopped; "
                f"{self._run.folder} keeps its checkpoint from step {self._saved_steps:,}."
            )
        display.progress(self._learner.steps, metrics)

    def _train(self, display: Display, watch: Watcher | None, stop: threading.Event) -> str:
        """Go on until the run ends, and return its status."""
        config, learner = self._run.config, self._learner

        def validations_due() -> int:
            return min(learner.steps, config.steps) * config.validation.times // config.steps

        self._save("running")
        while learner.steps < config.steps and not stop.is_set():
            done = validations_due()
            self._advance(display)
            if validations_due() > done:
                self._curve.append(row := self._validate())
                self._save("running")
                display.validation(row)
                if watch is not None and not watch(row):
                    return "pruned"
            elif time.monotonic() - self._saved_at >= config.checkpoint_seconds:
                self._save("running")
                display.flush()
        return "interrupted" if stop.is_set() else "finished"

    def run(self, watch: Watcher | None = None, quiet: bool = False) -> None:
        """Train to the end. Ctrl-C saves, and then raises `KeyboardInterrupt`."""
        advice = f"ft-gym train --resume {self._run.folder} carries on"
        try:
            with (
                _deferred_stop() as stop,
                Display(self._run, self._learner.steps, self._curve, quiet) as display,
            ):
                self._save(status := self._train(display, watch, stop))
        except OSError as error:
            raise RunError(
                f"Cannot write {error.filename or self._run.folder}: {error.strerror}; "
                f"once that is mended, {advice} from step {self._saved_steps:,}."
            ) from None
        if status == "interrupted":
            print(f"Saved at step {self._saved_steps:,}; {advice}.", file=sys.stderr)
            raise KeyboardInterrupt
