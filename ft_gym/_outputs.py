"""The one rule for output: it replaces only an earlier output of its own kind.

Whatever writes to a path that a user chose declares a `Kind` beside the code that makes the bytes.
It calls `claim` before its work starts, and `write_output` when the work is done.
"""

import gzip
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ft_gym._errors import InputError
from ft_gym._files import write_atomically

_SAMPLE_BYTES = 1 << 16


class Kind(NamedTuple):
    """A kind of file that we write.

    Attributes:
        name: What an error calls such a file: `a map`.
        signature: A regular expression that is found in every such file, and in nobody else's. It
            sees the first and last 64 kB, or the first 64 kB inside a gzipped file.
        suffix: How the file's name must end, if that matters.
    """

    name: str
    signature: bytes
    suffix: str = ""


def _sample(path: Path, kind: Kind) -> bytes:
    if kind.suffix.endswith(".gz"):
        with gzip.open(path) as packed:
            return packed.read(_SAMPLE_BYTES)
    with open(path, "rb") as file:
        start = file.read(_SAMPLE_BYTES)
        file.seek(max(len(start), os.path.getsize(path) - _SAMPLE_BYTES))
        return start + file.read(_SAMPLE_BYTES)


def is_of_kind(path: Path, kind: Kind) -> bool:
    """Whether `path` is a file that we wrote, of this kind."""
    try:
        return os.path.isfile(path) and bool(re.search(kind.signature, _sample(path, kind)))
    except (OSError, EOFError, zlib.error):
        return False


def claim(path: Path, kind: Kind, keep: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse a path that could not be written, or whose content would be lost.

    Args:
        path: Where the output will go. It may be new, empty, or an earlier output of `kind`.
        kind: What will be written.
        keep: The job's inputs and its other outputs, none of which `path` may be.

    Raises:
        InputError: The path is refused.
    """
    if not path.name.lower().endswith(kind.suffix):
        raise InputError(f"Give a file name that ends in {kind.suffix}, not {path}.")
    target = os.path.realpath(path)
    folder = os.path.dirname(target) if os.path.islink(path) else path.parent
    if os.path.isdir(target):
        raise InputError(f"Cannot write {path}, which is a folder.")
    if not os.path.isdir(folder):
        raise InputError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")
    if target in map(os.path.realpath, keep):
        raise InputError(f"Cannot write {kind.name} to {path}, which this job also uses.")
    if not os.path.lexists(target):
        return
    if not is_of_kind(path, kind) and (os.path.getsize(target) or not os.path.isfile(target)):
        raise InputError(
            f"{path} exists and is not {kind.name} that ft-gym wrote; move it, or write elsewhere."
        )
    if not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}, which is read-only.")


def write_output(path: Path, kind: Kind, data: bytes | str) -> None:
    """Write a file whole or not at all. It is claimed again, as the work may have taken hours."""
    claim(path, kind)
    write_atomically(path, data)
