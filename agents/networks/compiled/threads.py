"""Shares a batch among as many threads as torch has."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from ft_gym.nn.simd import Floats

_LEAST_FOR_A_THREAD = 64  # positions
_Result = TypeVar("_Result")


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor()


def in_threads(size: int, work: Callable[[tuple[int, int]], _Result]) -> list[_Result]:
    """Call `work((start, stop))` for each thread's share of a batch. This one takes the first."""
    count = min(torch.get_num_threads(), size // _LEAST_FOR_A_THREAD)
    if count < 2:
        return [work((0, size))]
    shares = [(size * index // count, size * (index + 1) // count) for index in range(count)]
    others = [_helpers(os.getpid()).submit(work, share) for share in shares[1:]]
    return [work(shares[0]), *(other.result() for other in others)]


def floats(*shape: int) -> Floats:
    """Room for a kernel to write in. Torch starts it on a cache line, which NumPy does not."""
    return torch.empty(shape, dtype=torch.float32, device="cpu").numpy()
