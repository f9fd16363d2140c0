"""Run folders. Each file in one is replaced whole or not at all; docs/training.md lists them."""

import contextlib
import itertools
import json
import os
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from agents._errors import RunError
from agents._folders import exclusive
from agents.runs.config import MAX_CONFIG_BYTES, Config, load_config
from agents.runs.parts import find, is_part_name, name_of, offer_modules
from agents.runs.weights import Experience, Weights, read_bytes, unpack_weights
from ft_gym._errors import InputError, check_format
from ft_gym._files import read_text, write_atomically

RUN_FORMAT = 1
INFO, CONFIG, CURVE = "run.json", "config.toml", "curve.jsonl"
BEST, LATEST, CHECKPOINT = "best.safetensors", "latest.safetensors", "checkpoint.safetensors"
TENSORBOARD, LOCK = "tensorboard", ".lock"
SHIPPED = Path(__file__).parent.parent / "_shipped"

_PACKAGES = ("ft-gym", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")
_MAX_CURVE_BYTES = 16 << 20
_CURVE_KEYS = ("steps", "cpu_seconds", "wins", "deals", "win_rate", "mean_home")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


@contextlib.contextmanager
def writing() -> Iterator[None]:
    """Turn a failure of `write_atomically`, as on a full disk, into a sentence naming the file."""
    try:
        yield
    except OSError as error:
        raise RunError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _config_text(config: Config) -> bytes:
    if len(text := config.to_toml().encode(errors="surrogateescape")) > MAX_CONFIG_BYTES:
        raise InputError(
            f"The config is larger than the limit of {MAX_CONFIG_BYTES >> 20} MB; "
            "give its deals as ranges."
        )
    return text


@dataclass
class Run:
    """A training run, as its folder records it. It can be given wherever an agent or a path can.

    Attributes:
        folder: Where its files are.
        config: Every value that it was trained with.
        info: The contents of `run.json`: steps, seconds, the best validation, library versions.
    """

    folder: Path
    config: Config = field(repr=False)
    info: dict[str, Any] = field(repr=False)

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def status(self) -> str:
        """`running`, `finished`, `stopped` by a callback, `interrupted`, `diverged` or `failed`."""
        return self.info.get("status", "running")

    @property
    def ingredients(self) -> dict[str, Any]:
        """All that it is made of: the config's recipe, and the code, files and weights it names."""
        return self.config.recipe() | self.info.get("made_of", {})

    @classmethod
    def create(cls, config: Config, runs: Path, made_of: dict[str, str] | None = None) -> Self:
        """A new folder named after the config, numbered if that name is taken."""
        text = _config_text(config)
        try:
            runs.mkdir(parents=True, exist_ok=True)
            for number in itertools.count(1):
                folder = runs / (config.name if number == 1 else f"{config.name}-{number}")
                with contextlib.suppress(FileExistsError):
                    folder.mkdir()
                    break
        except OSError as error:
            raise InputError(f"Cannot make a run folder in {runs}: {error.strerror}.") from None
        run = cls(folder, config, {"format": RUN_FORMAT, "made_of": made_of or {}})
        with writing():
            write_atomically(folder / CONFIG, text)
            run.update(algorithm=config.algorithm, seed=config.seed, steps=0, versions=_versions())
        return run

    @classmethod
    def open(cls, folder: str | os.PathLike[str], *, trust: bool = False) -> Self:
        """Read a run folder. None of the user's parts that its config names is imported.

        Args:
            folder: The run's folder.
            trust: Whether its parts may come from modules that lie in that folder or beside it.
        """
        folder = Path(folder)
        if not folder.is_dir():
            raise InputError(f"There is no run folder {folder}.")
        for name in (INFO, CONFIG):
            if not (folder / name).is_file():
                raise InputError(f"{folder} is not a whole run folder: it has no {name}.")
        text = read_text(folder / INFO)
        try:
            info = json.loads(text)
            version, _ = info["format"], {**info.get("made_of", {})}
        except (KeyError, RecursionError, TypeError, ValueError):
            raise InputError(f"{folder / INFO} is damaged.") from None
        check_format(folder, version, RUN_FORMAT)
        offer_modules(folder, trust)
        return cls(folder, load_config(folder / CONFIG, imports=False), info)

    def experience_by_configs(self) -> Experience:
        """For weights whose label has none: that of this config, and of the runs before it."""
        learned, run, visited = Experience(), self, set()
        with contextlib.suppress(InputError):  # the first `init` is no run, or is no longer there
            while run.folder not in visited:
                visited.add(run.folder)
                learned |= run.config.env.experience()
                init = Path(run.config.init or run.folder)
                run = self.open(init.parent if init.is_file() else init)
        return learned

    def set_config(self, config: Config) -> None:
        """Record the config that a resumed run goes on under."""
        if config.relevant() != self.config.relevant():
            with writing():
                write_atomically(self.folder / CONFIG, _config_text(config))
        self.config = config

    def update(self, **values: Any) -> None:
        """Add to `info`, and write `run.json` again."""
        self.info |= values
        write_atomically(self.folder / INFO, json.dumps(self.info, indent=2) + "\n")

    def best_weights(self) -> Path:
        """The weights that did best on validation, or the latest before the first validation."""
        path = self.folder / (BEST if self.info.get("best") else LATEST)
        if not path.is_file():
            raise InputError(f"The run {self.folder} has no weights: {path.name} is missing.")
        return path

    @property
    def curve(self) -> list[dict[str, Any]]:
        """A row for each validation so far.

        Its keys are `steps`, `seconds`, `cpu_seconds`, `wins`, `deals`, `win_rate` and `mean_home`.
        """
        path = self.folder / CURVE
        lines = read_text(path, _MAX_CURVE_BYTES).split("\n") if path.exists() else []
        try:
            rows = [json.loads(line) for line in lines if line.strip()]
            return [row | {key: row[key] + 0 for key in _CURVE_KEYS} for row in rows]
        except (KeyError, RecursionError, TypeError, ValueError):
            raise InputError(f"{path} is damaged.") from None

    def write_curve(self, rows: list[dict[str, Any]]) -> None:
        """Replace `curve.jsonl`."""
        write_atomically(self.folder / CURVE, "".join(json.dumps(row) + "\n" for row in rows))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second process from training in this folder. A kill releases the lock."""
        with exclusive(self.folder, self.folder / LOCK, "process is training in"):
            for draft in self.folder.glob(".*.partial"):  # left by a process that was killed
                draft.unlink()
            yield


def read_weights(path: Path, observation: Any = None) -> Weights:
    """Read a weights file.

    A file cannot have a function called. So weights that were trained with an observation function
    of the user's can play only if the user names it too: here, or in the `config.toml` beside them.

    Args:
        path: A `.safetensors` file that a run wrote.
        observation: The function, or its `module:attribute`, for a file outside its run folder.
    """
    label, arrays = unpack_weights(read_bytes(path), path)
    if observation is not None:
        if not is_part_name(label.observation):
            raise InputError(f"{path} reads the built-in observation {label.observation}.")
        name = observation if isinstance(observation, str) else name_of(observation)
        find(name, "observation")
        label = label.observing_with(name)
    elif is_part_name(label.observation) and (path.parent / CONFIG).is_file():
        env = Run.open(path.parent).config.env
        if env.observation == label.observation:
            label = label.observing_with(env.observation, env.observation_args)
    return Weights(label, arrays)
