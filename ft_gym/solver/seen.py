"""A set of 64-bit position hashes, by open addressing. Zero marks a free slot."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel

HashSet = NDArray[np.uint64]

MAX_SLOTS = 1 << 31


@inlined
def find_slot(table: HashSet, key: np.uint64) -> int:
    """Where a hash is, or the free slot where it would go. The table must have a free slot.

    Slots rise with the key, so moving to a larger table runs through both in order.
    """
    slot = int(np.int64(key >> np.uint64(32))) * len(table) >> 32
    while table[slot] != key and table[slot] != 0:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@inlined
def remember(table: HashSet, key: np.uint64) -> bool:
    """Add a hash, and say whether it is new."""
    key = max(key, np.uint64(1))
    slot = find_slot(table, key)
    if table[slot] == key:
        return False
    table[slot] = key
    return True


@kernel
def remember_all(table: HashSet, keys: HashSet) -> None:
    """Add the hashes in a stretch of another table."""
    for key in keys:
        if key != 0:
            remember(table, key)


@inlined
def power_above(count: int) -> int:
    """The least power of two above `count`, from which the sizes of hash tables are made."""
    power = 1
    while power <= count:
        power *= 2
    return power
