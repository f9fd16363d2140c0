"""Training on a worker that shares no disk: the job travels to it, and the run folder back."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from agents.players.registry import resolve
from agents.runs.config import Config
from agents.runs.folder import CONFIG, LOCK, Run, writing
from agents.runs.weights import pack_weights
from agents.training import Callback, train
from ft_gym._files import write_atomically


class TrainingTask(NamedTuple):
    """A config, with the weights that its `init` names if those are on this disk only."""

    config: Config
    init: bytes | None

    @classmethod
    def of(cls, config: Config, local: bool = False) -> Self:
        """Pack a config for a worker: one on this machine if `local`, else one of Ray's."""
        if not local and config.device.startswith("cuda:"):  # Ray shows a task only its own GPU
            config = config.model_copy(update={"device": "cuda"})
        start = resolve(config.init) if config.init else None
        init = pack_weights(start.weights[0]) if start and start.kind == "run" else None
        return cls(config, init)


@contextlib.contextmanager
def trained(training: TrainingTask, callback: Callback | None = None) -> Iterator[Run]:
    """Train in a temporary folder, and give the run for as long as that lasts."""
    with tempfile.TemporaryDirectory(prefix="ft-gym-") as scratch:
        config = training.config
        if training.init is not None:
            Path(scratch, ".init").write_bytes(training.init)
            config = config.model_copy(update={"init": str(Path(scratch, ".init"))})
        yield train(config, runs=scratch, callback=callback)


def train_and_pack(training: TrainingTask) -> dict[str, bytes]:
    """The files of a new run, by their paths in its folder."""
    with trained(training) as run:
        return {
            path.relative_to(run.folder).as_posix(): path.read_bytes()
            for path in run.folder.rglob("*")
            if path.is_file() and path.name not in (CONFIG, LOCK)
        }


def unpack_run(config: Config, files: dict[str, bytes], runs: Path) -> Path:
    """Make a new folder under `runs` for a run that was trained elsewhere."""
    folder = Run.create(config, runs).folder
    with writing():
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, content)
    return folder
