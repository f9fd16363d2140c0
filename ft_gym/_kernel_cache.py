"""The files that keep compiled kernels, and the locks by which only one process compiles each.

Without a writable folder, kernels are compiled afresh in each process.
"""

import contextlib
import gc
import hashlib
import os
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ft_gym._code_hash import PACKAGES

UNUSED_DAYS = 14  # after which a file is removed. Two installed releases may share the folder.
NOTICE = "Compiling kernels. This happens once, and takes up to a few minutes."

_SECONDS_BETWEEN_COUNTS = 15
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_GARBAGE_THRESHOLD = 50_000  # at Python's own, a tenth of the compiler's time goes to collecting
# Workers inherit this, so that they and the process that started them give one notice between them.
_FAMILY = os.environ.setdefault("FT_GYM_FIRST_PROCESS", uuid.uuid4().hex)


def cache_folder() -> Path:
    """Where compiled kernels are kept: `FT_GYM_CACHE`, or the user's cache folder."""
    if chosen := os.environ.get("FT_GYM_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ft-gym"


def read(path: Path) -> bytes | None:
    """What `write` has kept, if it is whole. Damaged machine code would crash the process."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    checksum, content = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write(path: Path, content: bytes) -> None:
    """Keep something in a folder of the cache that is named after a module, if that is possible."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`, whose files only their owner may read, whatever the umask.
        partial = path.with_name(uuid.uuid4().hex)
        partial.write_bytes(hashlib.sha256(content).digest() + content)
        partial.replace(path)


def _lock(path: Path) -> Any:
    from filelock import FileLock  # which takes long to import, and a warm cache never needs

    return FileLock(path.with_suffix(".lock"), poll_interval=0.02)


class _Progress:
    """Says why there is a wait, and now and then how far it has come."""

    def __init__(self) -> None:
        self._done, self._speaks, self._spoke_at = 0, True, time.monotonic()
        self._voice = _lock(cache_folder() / "ft_gym.notices" / _FAMILY)
        with contextlib.suppress(OSError):
            try:
                self._voice.acquire(blocking=False)
            except TimeoutError:
                self._speaks = False
        self._say(NOTICE)

    def _say(self, text: str) -> None:
        self._spoke_at = time.monotonic()
        if self._speaks:
            print(text, file=sys.stderr)

    def count(self) -> None:
        """Note that one more kernel is ready."""
        self._done += 1
        if time.monotonic() > self._spoke_at + _SECONDS_BETWEEN_COUNTS:
            self._say(f"  {self._done} ready")


def _remove_unused_files() -> None:
    oldest = time.time() - UNUSED_DAYS * 24 * 3600
    for path in (path for name in PACKAGES for path in cache_folder().glob(f"{name}.*/*")):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()
                path.parent.rmdir()


_progress: list[_Progress] = []


@contextlib.contextmanager
def making(path: Path) -> Iterator[None]:
    """Wait until no other process is making this file, and keep the others waiting meanwhile.

    A kernel is locked before those that it calls, so no two processes can wait for each other.
    """
    if not _progress:
        _progress.append(_Progress())
        _remove_unused_files()
    thresholds = gc.get_threshold()
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            stack.enter_context(_lock(path))
        stack.callback(gc.set_threshold, *thresholds)
        gc.set_threshold(_GARBAGE_THRESHOLD)
        yield
    _progress[0].count()
