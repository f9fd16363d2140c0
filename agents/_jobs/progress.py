"""A job's progress bar, drawn on standard error when that is a terminal."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

DESCRIPTION = TextColumn("{task.description}", markup=False)


def progress_bar(columns: Iterable[Any], console: Console, shown: bool) -> Progress:
    """A bar that vanishes when it ends, and leaves standard output alone."""
    return Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        disable=not (shown and console.is_terminal),
    )


@contextlib.contextmanager
def progress(total: int, shown: bool = True) -> Iterator[Callable[[str, int], None]]:
    """Gives the function that is told what is being done, and how many more have finished."""
    columns = DESCRIPTION, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with progress_bar(columns, Console(stderr=True), shown) as bar:
        task = bar.add_task("", total=total)
        yield lambda doing, count: bar.update(task, description=doing, advance=count)
