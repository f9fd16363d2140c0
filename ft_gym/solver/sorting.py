"""A radix sort for kernels, which cannot call NumPy's."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import outlined

Tickets = NDArray[np.int64]

_DIGIT_BITS = 8
_DIGITS = 1 << _DIGIT_BITS


def sorting_room(tickets: int) -> Tickets:
    """The working memory for sorting up to this many tickets."""
    return np.zeros(_DIGITS + tickets, np.int64)


@outlined
def sort_tickets(tickets: Tickets, low_bits: int, room: Tickets) -> None:
    """Sort in place. Tickets that differ only in their `low_bits` keep their order."""
    least = most = tickets[0] >> low_bits if len(tickets) else 0
    for ticket in tickets:
        least, most = min(least, ticket >> low_bits), max(most, ticket >> low_bits)
    starts, spare, shift = room[:_DIGITS], room[_DIGITS:], 0
    while (most - least) >> shift:
        starts[:] = 0
        for index in range(len(tickets)):
            spare[index] = tickets[index]
            starts[(tickets[index] >> low_bits) - least >> shift & _DIGITS - 1] += 1
        total = 0
        for digit in range(_DIGITS):
            starts[digit], total = total, total + starts[digit]
        for ticket in spare[: len(tickets)]:
            digit = (ticket >> low_bits) - least >> shift & _DIGITS - 1
            tickets[np.uint64(starts[digit])] = ticket
            starts[digit] += 1
        shift += _DIGIT_BITS
