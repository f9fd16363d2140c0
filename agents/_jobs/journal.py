"""The file that a job's results stream to, so that a stopped job goes on where it was.

It is JSON Lines: a header that describes the job, then `{"task": n, "result": ...}` in the order
that results arrived. A line that a crash cut short is dropped, and its task is done again.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from agents._folders import exclusive
from agents._upgrades import upgrade_journal
from agents.identity import difference_in_words, differences
from ft_gym._errors import InputError, quote
from ft_gym._files import move_into_place, naming

JOURNAL_FORMAT = 2
_HEADER_SLACK = 1 << 20  # bytes by which a file's header may be longer than this job's
# No job writes values beyond these, so a line that holds one is damaged.
_DEEPEST_NESTING = 16
_LARGEST_NUMBER = 10**30

ResultCheck = Callable[[int, Any], bool]


class Journal(contextlib.AbstractContextManager["Journal"]):
    """The results of one `Pool.map`. Only one job at a time may have a journal open.

    Args:
        path: The file, which is made if need be.
        job: Everything that the results depend on, tasks included, as JSON values.
        fits: Says whether a value in the file could be the result of the task with that index.
        growing: The key of a list in `job` that may have grown since the journal was begun. Tasks
            for its new items must come last, and keys that name them may be new.

    Raises:
        InputError: The file is in use, damaged, or not this job's journal. It is left as it was.
    """

    def __init__(
        self, path: Path, job: Mapping[str, Any], fits: ResultCheck | None = None, growing: str = ""
    ) -> None:
        self.path, job = path, json.loads(json.dumps(job))
        self._offsets: dict[int, int] = {}
        with naming(path), contextlib.ExitStack() as stack:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(exclusive(path))
                if _has_grown(recorded_job(path), job, growing):
                    _replace_header(path, job)
                self._file = stack.enter_context(open(path, "a+b"))
            except OSError as error:
                raise InputError(f"Cannot write {path}: {error.strerror}.") from None
            self._resume(job, fits)
            self._resources = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        with naming(self.path):
            self._resources.close()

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
        with naming(self.path):
            self._file.write(line.encode() + b"\n")
            self._file.flush()
        return offset

    def _resume(self, job: Mapping[str, Any], fits: ResultCheck | None) -> None:
        header = json.dumps({"journal": JOURNAL_FORMAT, "job": job})
        self._file.seek(0)
        first = self._file.readline(len(header) + _HEADER_SLACK)
        if header.encode().startswith(first):  # new, or stopped while its header was written
            self._file.truncate(0)
            self._append(header)
            return
        self._check_header(first, job)
        if not first.endswith(b"\n"):
            self._append("")
        offset = self._file.tell()
        for number, line in enumerate(self._file, 2):
            if not line.endswith(b"\n"):
                self._file.truncate(offset)
                break
            match _parse(line):
                case {"task": int(index), "result": result} if not fits or fits(index, result):
                    self._offsets[index] = offset
                case None if line.isspace():
                    pass
                case _:
                    raise InputError(
                        f"Line {number} of {self.path} is damaged; delete that line to go on."
                    )
            offset += len(line)

    def _check_header(self, line: bytes, job: Mapping[str, Any]) -> None:
        match upgrade_journal(_parse(line)):
            case {"journal": version} if version != JOURNAL_FORMAT:
                raise InputError(
                    f"{self.path} is a journal of format {quote(version)}, "
                    f"and this release reads formats up to {JOURNAL_FORMAT}."
                )
            case {"journal": _, "job": dict(recorded)}:
                if difference := difference_in_words(recorded, job):
                    raise InputError(
                        f"{self.path} holds the results of a different job ({difference}); "
                        "repeat that job's command, or name another file."
                    )
            case _:
                raise InputError(f"{self.path} is not a journal; name a new file.")


def recorded_job(path: Path | None) -> dict[str, Any]:
    """The job in a journal's header, or nothing if there is no such file or header."""
    if path is None or not os.path.isfile(path):
        return {}
    with naming(path), open(path, "rb") as file:
        match upgrade_journal(_parse(file.readline(_HEADER_SLACK))):
            case {"journal": version, "job": dict(job)} if version == JOURNAL_FORMAT:
                return job
    return {}


def _has_grown(recorded: Mapping[str, Any], job: Mapping[str, Any], key: str) -> bool:
    items = recorded.get(key)
    if not isinstance(items, list) or job[key][: len(items)] != items or job[key] == items:
        return False
    added = tuple(f" {item}" for item in job[key][len(items) :])
    differing = differences(recorded, job)
    return all(name == key or (name not in recorded and name.endswith(added)) for name in differing)


def _replace_header(path: Path, job: Mapping[str, Any]) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.partial")
    with open(target, "rb") as old, open(draft, "wb") as new:
        old.readline()
        new.write(json.dumps({"journal": JOURNAL_FORMAT, "job": job}).encode() + b"\n")
        shutil.copyfileobj(old, new)
        new.flush()
        os.fsync(new.fileno())
    move_into_place(draft, target)


def _parse(line: bytes) -> Any:
    """The line's value, or `None` if no job could have written it."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if _within_limits(value, _DEEPEST_NESTING) else None


def _within_limits(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(_within_limits(item, depth - 1) for item in items)
    return not isinstance(value, int) or abs(value) < _LARGEST_NUMBER
