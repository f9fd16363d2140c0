"""Cuts a batch into chunks that fit the processor's cache, and shares them among threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

LARGEST_CHUNK = 256
_LEAST_FOR_A_THREAD = 64
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor()


def split_batch(size: int) -> list[list[slice]]:
    """The chunks of a batch, in a list for each thread. It uses as many threads as torch has."""
    threads = max(min(torch.get_num_threads(), size // _LEAST_FOR_A_THREAD), 1)
    each = max(-(-size // (threads * LARGEST_CHUNK)), 1)
    count = threads * each
    chunks = [slice(size * index // count, size * (index + 1) // count) for index in range(count)]
    return [chunks[start : start + each] for start in range(0, count, each)]


def in_threads(work: Callable[[_Item], _Result], items: list[_Item]) -> list[_Result]:
    """`work` on each item, the first in this thread and each of the others in another."""
    others = [_helpers(os.getpid()).submit(work, item) for item in items[1:]]
    return [work(items[0]), *(other.result() for other in others)]
