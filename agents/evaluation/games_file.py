"""The file of `--games`, which replaces an older one only when it is whole."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agents._folders import exclusive, prepare_folder
from ft_gym._errors import InputError
from ft_gym._files import move_into_place, naming
from ft_gym._outputs import Kind, claim

GAMES = Kind("a file of games", rb'\A\{"format": \d+, "variant": .*, "agent": .*, "won": ')

GameWriter = Callable[[dict[str, Any]], None]


@contextlib.contextmanager
def games_file(path: Path | None) -> Iterator[GameWriter | None]:
    """Give the function that writes one game's record to `path`, or `None` if there is no path.

    A stopped job leaves its games in `PATH.partial`.

    Raises:
        InputError: The file holds something else, cannot be written, or is another job's.
    """
    if path is None:
        yield None
        return
    is_stream = path.is_fifo() or path.is_char_device()
    target = Path(os.path.realpath(path))
    draft = path if is_stream else target.with_name(f"{target.name}.partial")
    with contextlib.ExitStack() as lock:
        if not is_stream:
            prepare_folder(path.parent)
            claim(path, GAMES)
            lock.enter_context(exclusive(path))
            claim(draft, GAMES)
        try:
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
            if not is_stream and draft.stat().st_size == 0:
                draft.unlink()
            raise
        with naming(path):
            file.close()
            if not is_stream:
                claim(path, GAMES)
                move_into_place(draft, target)
