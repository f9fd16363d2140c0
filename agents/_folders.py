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
def exclusive(path: Path) -> Iterator[None]:
    """Keep other jobs from writing `path`, or raise `InputError` if one is doing so.

    The lock is a hidden file beside `path`, and the system releases it when its holder dies.
    """
    import filelock  # slow to import, and most commands take no lock

    real = Path(os.path.realpath(path))
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another job is writing to {path}.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows removes it on release, and not before
            os.unlink(lock.lock_file)
        lock.release()
