"""Runs work on several threads, which run side by side because kernels release the GIL.

They share a batch by work stealing, and `claim` its rows a few at a time from inside a kernel. Each
begins with its own share, whose rows are then still in its core's cache from the last step. After
that it helps with the others, so a slow or busy core does not hold up the batch.
"""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ft_gym._jit import inlined

MAX_THREADS = 1024

Claims = NDArray[np.int64]
"""For each share, the first of its rows that nobody has claimed, and the row at which it stops."""
_NEXT, _STOP = range(2)
_SHARE_WORDS = 16  # so that no two shares are in one cache line

# A claim takes this part of what is left of a share, so the threads finish close together.
_PART, _FEWEST_ROWS = 4, 8
# Only the caller takes the last share, of this many rows. It then finishes after its helpers, and
# so need not sleep and be woken.
_KEPT_FOR_THE_CALLER = 32

_LOCK = threading.Lock()
_Result = TypeVar("_Result")


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)  # which starts a thread only when none is idle


def on_threads(count: int, work: Callable[[int], _Result]) -> list[_Result]:
    """Call `work(thread)` on each of `count` threads at once. The caller is thread 0."""
    others = [_helpers(os.getpid()).submit(work, thread) for thread in range(1, count)]
    return [work(0), *(other.result() for other in others)]


def _add_under_lock(words: Claims, index: int, amount: int) -> int:
    with _LOCK:
        words[index] += amount
        return int(words[index]) - amount


@intrinsic
def _add_atomically(_: Any, words: Any, index: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(signature.args[0])(context, builder, values[0])
        address = builder.gep(view.data, [values[1]])
        return builder.atomic_rmw("add", address, values[2], "monotonic")

    return types.int64(words, types.intp, types.int64), generate


# _fetch_and_add(words, index, amount) returns the word as it was. No other thread comes between.
_fetch_and_add = _add_under_lock if numba.config.DISABLE_JIT else _add_atomically


def new_claims(size: int, threads: int) -> Claims:
    """Shares of `size` rows for this many threads, with no row claimed yet."""
    shared = size - min(_KEPT_FOR_THE_CALLER, size // threads // 8)
    edges = [shared * thread // threads for thread in range(threads + 1)]
    claims = np.zeros((threads + 1, _SHARE_WORDS), np.int64)
    claims[:, _NEXT], claims[:, _STOP] = edges, [*edges[1:], size]
    return claims


@inlined
def claim(claims: Claims, thread: int) -> tuple[int, int]:
    """The start and stop of rows that no other call gets. They are equal once none are left."""
    count = len(claims) - int(thread > 0)
    for turn in range(count):
        share = claims[(thread + turn) % count]
        stop = int(share[_STOP])
        rows = max((stop - _fetch_and_add(share, _NEXT, 0)) // _PART, _FEWEST_ROWS)
        start = _fetch_and_add(share, _NEXT, rows)
        if start < stop:
            return start, min(start + rows, stop)
    return 0, 0
