"""A job's progress bar, drawn on standard error when that is a terminal."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


@contextlib.contextmanager
def progress(total: int, shown: bool = True) -> Iterator[Callable[[str, int], None]]:
    """Gives the function that is told what is being done, and how many more have finished."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        disable=not (shown and console.is_terminal),
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda doing, count: bar.update(task, description=doing, advance=count)
