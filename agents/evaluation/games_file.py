"""The file of `--games`, which replaces an older one only when it is whole."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agents._folders import exclusive
from ft_gym._errors import InputError
from ft_gym._files import naming

GameWriter = Callable[[dict[str, Any]], None]


@contextlib.contextmanager
def games_file(path: Path | None) -> Iterator[GameWriter | None]:
    """Give the function that writes one game's record to `path`, or `None` if there is no path.

    A stopped job leaves its games in `PATH.partial`.

    Raises:
        InputError: The file cannot be written, or another job is writing it.
    """
    if path is None:
        yield None
        return
    if os.path.isdir(path):
        raise InputError(f"Cannot write the games to {path}, which is a folder.")
    is_stream = os.path.exists(path) and not os.path.isfile(path)  # such as a pipe or a terminal
    in_place = is_stream or os.path.islink(path)
    draft = path if in_place else path.with_name(f"{path.name}.partial")
    with contextlib.ExitStack() as lock:
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            if not is_stream:
                lock.enter_context(exclusive(path))
            file = draft.open("w", encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None

        def write(game: dict[str, Any]) -> None:
            with naming(path):
                file.write(json.dumps(game) + "\n")

        try:
            yield write
        except BaseException:
            with contextlib.suppress(OSError):  # the first failure is the one to report
                file.close()
            if not in_place and draft.stat().st_size == 0:
                draft.unlink()
            raise
        with naming(path):
            file.close()
            if not in_place:
                os.replace(draft, path)
