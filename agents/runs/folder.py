"""Run folders. Each file in one is replaced whole or not at all; docs/training.md lists them."""

import contextlib
import itertools
import json
import os
import platform
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from agents.runs.config import Config, load_config
from ft_gym._errors import InputError, quote
from ft_gym._files import read_text, write_atomically

RUN_FORMAT = 1
INFO, CONFIG, CURVE = "run.json", "config.toml", "curve.jsonl"
BEST, LATEST, CHECKPOINT = "best.safetensors", "latest.safetensors", "checkpoint.safetensors"
TENSORBOARD = "tensorboard"
SHIPPED = Path(__file__).parent.parent / "_shipped"

_PACKAGES = ("ft-gym", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")
_CURVE_KEYS = ("steps", "cpu_seconds", "wins", "deals", "win_rate", "mean_home")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


@dataclass
class Run:
    folder: Path
    config: Config
    info: dict[str, Any]

    @classmethod
    def create(cls, config: Config, runs: Path) -> Self:
        """A new folder named after the config, numbered if that name is taken."""
        try:
            runs.mkdir(parents=True, exist_ok=True)
            for number in itertools.count(1):
                folder = runs / (config.name if number == 1 else f"{config.name}-{number}")
                with contextlib.suppress(FileExistsError):
                    folder.mkdir()
                    break
        except OSError as error:
            raise InputError(f"Cannot make a run folder in {runs}: {error.strerror}.") from None
        write_atomically(folder / CONFIG, config.to_toml())
        run = cls(folder, config, {"format": RUN_FORMAT})
        run.update(algorithm=config.algorithm, seed=config.seed, steps=0, versions=_versions())
        return run

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not folder.is_dir():
            raise InputError(f"There is no run folder {folder}.")
        for name in (INFO, CONFIG):
            if not (folder / name).is_file():
                raise InputError(f"{folder} is not a whole run folder: it has no {name}.")
        try:
            info = json.loads(read_text(folder / INFO))
            version = info["format"]
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{folder / INFO} is damaged.") from None
        if version != RUN_FORMAT:
            raise InputError(
                f"{folder} has format {quote(version)}, and this release reads format {RUN_FORMAT}."
            )
        return cls(folder, load_config(folder / CONFIG), info)

    def update(self, **values: Any) -> None:
        self.info |= values
        write_atomically(self.folder / INFO, json.dumps(self.info, indent=2) + "\n")

    def best_weights(self) -> Path:
        """The weights that did best on validation, or the latest before the first validation."""
        path = self.folder / (BEST if self.info.get("best") else LATEST)
        if not path.is_file():
            raise InputError(f"The run {self.folder} has no weights: {path.name} is missing.")
        return path

    def curve(self) -> list[dict[str, Any]]:
        """A row for each validation so far."""
        path = self.folder / CURVE
        try:
            lines = read_text(path, 16 << 20).split("\n") if path.exists() else []
            rows = [json.loads(line) for line in lines if line.strip()]
            return [row | {key: row[key] + 0 for key in _CURVE_KEYS} for row in rows]
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{path} is damaged.") from None

    def write_curve(self, rows: list[dict[str, Any]]) -> None:
        write_atomically(self.folder / CURVE, "".join(json.dumps(row) + "\n" for row in rows))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second process from training in this folder. A kill releases the lock."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Another process is training in {self.folder}.") from None
            yield
        finally:
            os.close(descriptor)
