"""Shares a batch among as many threads as torch has."""

from collections.abc import Callable
from typing import TypeVar

import torch

from ft_gym.envs import threads
from ft_gym.nn.simd import Floats

_LEAST_FOR_A_THREAD = 64  # positions
_Result = TypeVar("_Result")


def in_threads(size: int, work: Callable[[tuple[int, int]], _Result]) -> list[_Result]:
    """Call `work((start, stop))` for each thread's share of a batch. This one takes the first."""
    count = min(torch.get_num_threads(), size // _LEAST_FOR_A_THREAD)
    return threads.in_threads(size, count, lambda start, stop: work((start, stop)))


def floats(*shape: int) -> Floats:
    """Room for a kernel to write in. Torch starts it on a cache line, which NumPy does not."""
    return torch.empty(shape, dtype=torch.float32, device="cpu").numpy()
