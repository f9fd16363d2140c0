"""Makes the folders that jobs write in, and keeps two jobs from writing one file."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ft_gym._errors import InputError


def prepare_folder(folder: Path) -> None:
    """Make the folder if need be, or raise `InputError`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in the folder {folder}.")


@contextlib.contextmanager
def exclusive(
    path: Path, lock_file: Path | None = None, doing: str = "job is writing to"
) -> Iterator[None]:
    """Keep other jobs from writing `path`, or raise `InputError` if one is doing so.

    By default the lock is a hidden file beside `path`. It is released if its holder dies.
    """
    import filelock  # slow to import, and most commands take no lock

    real = Path(os.path.realpath(path))
    lock_file = lock_file or real.with_name(f".{real.name}.lock")
    lock = filelock.FileLock(lock_file, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another {doing} {path}.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows removes it on release, and not before
            os.unlink(lock.lock_file)
        lock.release()
