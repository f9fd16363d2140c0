"""Runs work on several threads, which run side by side because kernels release the GIL."""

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


def on_threads(count: int, work: Callable[[int], _Result]) -> list[_Result]:
    """Call `work(thread)` on each of `count` threads at once. The caller is thread 0."""
    others = [_helpers(os.getpid()).submit(work, thread) for thread in range(1, count)]
    return [work(0), *(other.result() for other in others)]
