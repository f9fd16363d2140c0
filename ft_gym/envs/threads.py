"""Shares a batch among threads, which run side by side because kernels release the GIL."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MAX_THREADS = 1024
# The caller takes this many rows more than a helper, which starts later. It then finishes last,
# and so need not sleep and be woken.
_HEAD_START = 40

_Result = TypeVar("_Result")


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)  # which starts a thread only when none is idle


def in_threads(size: int, threads: int, work: Callable[[int, int], _Result]) -> list[_Result]:
    """Call `work(start, stop)` for each thread's share of `size` rows. This one takes the first."""
    if threads < 2:
        return [work(0, size)]
    extra = min(_HEAD_START, size // threads // 8)
    stops = [extra + (size - extra) * count // threads for count in range(1, threads + 1)]
    others = [_helpers(os.getpid()).submit(work, *share) for share in itertools.pairwise(stops)]
    return [work(0, stops[0]), *(other.result() for other in others)]
