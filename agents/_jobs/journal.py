"""The file that a job's results stream to, so that a stopped job goes on where it was.

It is JSON Lines: a header that describes the job, then `{"task": n, "result": ...}` in the order
that results arrived. A line that a crash cut short is dropped, and its task is done again.
"""

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

from ft_gym._errors import InputError, quote

JOURNAL_FORMAT = 1
_LONGEST_HEADER = 1 << 20


def digest(values: Iterable[object]) -> str:
    """A short name for a long list, such as a job's deals."""
    hashed, count = hashlib.sha256(), 0
    for value in values:
        hashed.update(f"{value}\n".encode())
        count += 1
    return f"{count} with hash {hashed.hexdigest()[:16]}"


class Journal:
    """The results of one `Pool.map`. `job` holds everything that they depend on, tasks included."""

    def __init__(self, path: Path, job: Mapping[str, Any]) -> None:
        self.path = path
        self._offsets: dict[int, int] = {}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(path, "a+b")  # noqa: SIM115
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        try:
            _lock(self._file, path)
            self._resume(json.loads(json.dumps(job)))
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __contains__(self, index: int) -> bool:
        return index in self._offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def read(self, index: int) -> Any:
        """The result of a task that is in the journal."""
        self._file.seek(self._offsets[index])
        return json.loads(self._file.readline())["result"]

    def write(self, index: int, result: Any) -> Any:
        """Record a result, and return it as `read` would."""
        line = json.dumps({"task": index, "result": result}, separators=(",", ":"))
        self._offsets[index] = self._append(line)
        return json.loads(line)["result"]

    def _append(self, line: str) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(line.encode() + b"\n")
        self._file.flush()
        return offset

    def _resume(self, job: dict[str, Any]) -> None:
        header = json.dumps({"journal": JOURNAL_FORMAT, "job": job})
        self._file.seek(0)
        first = self._file.readline(_LONGEST_HEADER)
        if header.encode().startswith(first):  # new, or stopped while its header was written
            self._file.truncate(0)
            self._append(header)
            return
        self._check_header(first, job)
        offset = len(first)
        for number, line in enumerate(self._file, 2):
            if not line.endswith(b"\n"):
                self._file.truncate(offset)
                break
            match _parse(line):
                case {"task": int(index), "result": _}:
                    self._offsets[index] = offset
                case _:
                    raise InputError(
                        f"Line {number} of {self.path} is damaged; delete that line to go on."
                    )
            offset += len(line)

    def _check_header(self, line: bytes, job: dict[str, Any]) -> None:
        match _parse(line):
            case {"journal": version} if version != JOURNAL_FORMAT:
                raise InputError(
                    f"{self.path} is a journal of format {quote(version)}, "
                    f"and this release reads format {JOURNAL_FORMAT}."
                )
            case {"journal": _, "job": dict(recorded)}:
                for key in job | recorded:
                    if recorded.get(key) != job.get(key):
                        raise InputError(
                            f"{self.path} holds the results of a different job ({key}: "
                            f"{quote(recorded.get(key))}, not {quote(job.get(key))}); "
                            "repeat that job's command, or name another file."
                        )
            case _:
                raise InputError(f"{self.path} is not a journal; name a new file.")


def open_journal(
    path: Path | None, job: Mapping[str, Any]
) -> contextlib.AbstractContextManager[Journal | None]:
    """The journal at `path`, or none if the user named no file."""
    return contextlib.nullcontext() if path is None else Journal(path, job)


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _lock(file: BinaryIO, path: Path) -> None:
    """Keep a second job out. The system lifts the lock when its holder dies."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another job is writing to {path}.") from None
        except OSError:
            pass  # some network file systems have no locks
