"""The file of `--games`, which replaces an older one only when it is whole."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ft_gym._errors import InputError


@contextlib.contextmanager
def games_file(path: Path | None) -> Iterator[Callable[[dict[str, Any]], object] | None]:
    """Gives the function that writes one game. A stopped job leaves its games in `PATH.partial`."""
    if path is None:
        yield None
        return
    if path.is_dir():
        raise InputError(f"Cannot write the games to {path}, which is a folder.")
    direct = path.is_symlink() or (path.exists() and not path.is_file())  # such as /dev/stdout
    partial = path if direct else path.with_name(f"{path.name}.partial")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            yield lambda game: file.write(json.dumps(game) + "\n")
    except BaseException:
        if not direct and partial.stat().st_size == 0:
            partial.unlink()
        raise
    if not direct:
        os.replace(partial, path)
