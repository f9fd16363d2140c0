"""Shares a batch among threads, which run side by side because kernels release the GIL."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MAX_THREADS = 1024

_Result = TypeVar("_Result")


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)  # which starts a thread only when none is idle


def in_threads(size: int, threads: int, work: Callable[[int, int], _Result]) -> list[_Result]:
    """Call `work(start, stop)` for each thread's share of `size` rows. This one takes the first."""
    if threads < 2:
        return [work(0, size)]
    pool = _helpers(os.getpid())
    others = [
        pool.submit(work, size * index // threads, size * (index + 1) // threads)
        for index in range(1, threads)
    ]
    return [work(0, size // threads), *(other.result() for other in others)]
