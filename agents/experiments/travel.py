"""Training on a worker that shares no disk: the job travels to it, and the run folder back."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from agents.players.registry import resolve
from agents.runs.config import Config
from agents.runs.folder import CONFIG, Run
from agents.runs.weights import pack_weights
from ft_gym._files import write_atomically


class Parcel(NamedTuple):
    """A config, with the weights that its `init` names if those are on this disk only."""

    config: Config
    init: bytes | None

    @classmethod
    def of(cls, config: Config) -> Self:
        start = resolve(config.init) if config.init else None
        return cls(
            config, pack_weights(start.weights[0]) if start and start.kind == "run" else None
        )


@contextlib.contextmanager
def trained(
    parcel: Parcel, watch: Callable[[dict[str, Any]], bool] | None = None
) -> Iterator[Path]:
    """Train in a temporary folder, and give the run's folder for as long as that lasts."""
    from agents.training.loop import train

    with tempfile.TemporaryDirectory(prefix="ft-gym-") as scratch:
        config = parcel.config
        if parcel.init is not None:
            Path(scratch, ".init").write_bytes(parcel.init)
            config = config.model_copy(update={"init": str(Path(scratch, ".init"))})
        yield train(config, Path(scratch), watch=watch, quiet=True, workers=1)


def train_and_pack(parcel: Parcel) -> dict[str, bytes]:
    """The files of a new run, by their paths in its folder."""
    with trained(parcel) as folder:
        files = (path for path in folder.rglob("*") if path.is_file() and path.name != CONFIG)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unpack_run(config: Config, files: dict[str, bytes], runs: Path) -> Path:
    """Make a new folder under `runs` for a run that was trained elsewhere."""
    folder = Run.create(config, runs).folder
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
    return folder
