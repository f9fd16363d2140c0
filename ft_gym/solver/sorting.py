"""A radix sort for kernels, which cannot call NumPy's."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import outlined

SortKeys = NDArray[np.int64]

_DIGIT_BITS = 8
_DIGITS = 1 << _DIGIT_BITS


def sorting_room(keys: int) -> SortKeys:
    """The working memory for sorting up to this many keys."""
    return np.zeros(_DIGITS + keys, np.int64)


@outlined
def sort_keys(keys: SortKeys, low_bits: int, room: SortKeys) -> None:
    """Sort in place. Keys that differ only in their `low_bits` keep their order."""
    least = most = keys[0] >> low_bits if len(keys) else 0
    for key in keys:
        least, most = min(least, key >> low_bits), max(most, key >> low_bits)
    starts, spare, shift = room[:_DIGITS], room[_DIGITS:], 0
    while (most - least) >> shift:
        starts[:] = 0
        for index in range(len(keys)):
            spare[index] = keys[index]
            starts[(keys[index] >> low_bits) - least >> shift & _DIGITS - 1] += 1
        total = 0
        for digit in range(_DIGITS):
            starts[digit], total = total, total + starts[digit]
        for key in spare[: len(keys)]:
            digit = (key >> low_bits) - least >> shift & _DIGITS - 1
            keys[np.uint64(starts[digit])] = key
            starts[digit] += 1
        shift += _DIGIT_BITS
