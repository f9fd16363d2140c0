"""Shares a batch among threads, which run side by side because kernels release the GIL."""

import functools
import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MAX_THREADS = 1024

_Result = TypeVar("_Result")


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)  # which starts a thread only when none is idle


def per_thread(make: Callable[[], _Result]) -> Callable[[], _Result]:
    """Decorate a maker of working memory, so that each thread makes its own once."""
    local = threading.local()
    return lambda: vars(local).get("made") or vars(local).setdefault("made", make())


def on_threads(count: int, size: int, work: Callable[[tuple[int, int]], _Result]) -> list[_Result]:
    """Call `work((start, stop))` for each of `count` equal shares. The caller takes the first."""
    first, *rest = itertools.pairwise(size * thread // count for thread in range(count + 1))
    others = [_helpers(os.getpid()).submit(work, share) for share in rest]
    return [work(first), *(other.result() for other in others)]
