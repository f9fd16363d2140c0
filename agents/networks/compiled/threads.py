"""Shares a batch among as many threads as torch has."""

from collections.abc import Callable
from typing import TypeVar

import torch

from ft_gym.envs.threads import on_threads
from ft_gym.nn.simd import Floats

_LEAST_FOR_A_THREAD = 64  # positions
_Result = TypeVar("_Result")


def in_threads(size: int, work: Callable[[tuple[int, int]], _Result]) -> list[_Result]:
    """Call `work((start, stop))` for each thread's share of a batch.

    The shares are fixed, so that sums over them round in the same way every time.
    """
    count = max(min(torch.get_num_threads(), size // _LEAST_FOR_A_THREAD), 1)
    return on_threads(count, size, work)


def floats(*shape: int) -> Floats:
    """Room for a kernel to write in. Torch starts it on a cache line, which NumPy does not."""
    return torch.empty(shape, dtype=torch.float32, device="cpu").numpy()
