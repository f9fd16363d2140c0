"""Reading the files that users write, and writing so that a crash never leaves half a file."""

import contextlib
import io
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import webencodings

from ft_gym._errors import InputError

FilePath = str | os.PathLike[str]

MAX_TEXT_BYTES = 1 << 20

_PIECE_BYTES = 1 << 18
_WAITS_FOR_A_READER = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)  # seconds


def _opened(path: FilePath) -> contextlib.AbstractContextManager[IO[bytes]]:
    return contextlib.nullcontext(sys.stdin.buffer) if os.fspath(path) == "-" else open(path, "rb")


def read_text(path: FilePath, limit: int = MAX_TEXT_BYTES) -> str:
    """A file's text with plain line ends. `-` is standard input.

    It is read as UTF-8 unless a byte order mark says UTF-16. Any other byte becomes U+FFFD, so it
    does no harm in a title or a name, and is refused where it stands for a card or a number.
    """
    with reading(path), _opened(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MB.")
    text, _ = webencodings.decode(data, "utf-8")
    if "\0" in text:
        raise InputError(f"{path} is not a text file.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def text_pieces(path: FilePath) -> Iterator[str]:
    """What `read_text` gives, piece by piece and with no limit on its size."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    with _opened(path) as file:
        pieces, _ = webencodings.iter_decode(iter(lambda: file.read(_PIECE_BYTES), b""), "utf-8")
        for piece in pieces:
            yield line_ends.decode(piece).replace("\xa0", " ")


@contextlib.contextmanager
def reading(place: FilePath) -> Iterator[None]:
    """Have any fault name its place: a file, or a part of one such as `Line 3`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {place}: {error.strerror or error}.") from None
    except InputError as error:
        name = "standard input" if os.fspath(place) == "-" else os.fspath(place)
        raise type(error)(f"{name}: {error}") from None


@contextlib.contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Have an `OSError` name `path`. One from a write, as on a full disk, names no file itself."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, reason, os.fspath(path)) from None


def move_into_place(draft: Path, target: Path) -> None:
    """Rename `draft` to `target`, keeping the permissions of the file that it replaces."""
    with contextlib.suppress(OSError):
        shutil.copymode(target, draft)
    # Windows refuses to replace a file for as long as a reader has it open.
    for seconds in _WAITS_FOR_A_READER:
        with contextlib.suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(seconds)
    os.replace(draft, target)


def write_together(files: Mapping[Path, bytes | str]) -> None:
    """Write each file's data. None is replaced until all are safely on disk.

    A symbolic link stays one, and the file that it points to is replaced.
    """
    targets = {path: Path(os.path.realpath(path)) for path in files}
    drafts = {path: targets[path].with_name(f".{uuid.uuid4().hex}.partial") for path in files}
    try:
        for path, data in files.items():
            with naming(path), open(drafts[path], "xb") as file:
                file.write(data.encode() if isinstance(data, str) else data)
                file.flush()
                os.fsync(file.fileno())
        for path in files:
            with naming(path):
                move_into_place(drafts[path], targets[path])
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def write_atomically(path: Path, data: bytes | str) -> None:
    """Replace `path` with `data`, or leave it as it was."""
    write_together({path: data})
