"""The order in which the search tries moves.

A move's priority is its position's `outlook`, less that position's `crowding`, plus the move's own
`appeal`. The evaluator's value alone would be a poor guide. It says what a position is worth if a
card is drawn now, which is little halfway through digging out the waste, and most moves only
rearrange the top runs. So the search is drawn toward a short waste and empty columns, and pushed
away from the kinds of position that it has seen most.
"""

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.rules.hashing import mix
from ft_gym.rules.moves import HOME, WASTE, count_of, run_length, source_of, target_of
from ft_gym.rules.state import COLUMNS, WASTE_SIZE, State, card_at, empty_columns, height
from ft_gym.search.evaluator import POINT, Evaluator
from ft_gym.search.heuristic import promise, score

HASH_MULTIPLIER = np.uint64(0x100000001B3)
"""The 64-bit FNV prime, by which a hash takes in one card after another."""

_HEURISTIC_SHARE = 0.5  # of a position's outlook, the rest being the evaluator's value
_USEFUL_EMPTY_COLUMNS = 3
# The rest are in log odds.
_WASTE_CARD, _EMPTY_COLUMN = 0.08, 0.1
_SAME_WASTE, _SAME_BURIED = 0.07, 0.06
_PROMISE, _FROM_WASTE, _GOING_HOME, _SPLITTING = 1.5 * POINT, 0.1, 0.2, 0.1


@kernel
def buried_hash(state: State) -> np.uint64:
    """A hash of the cards beneath the columns' top runs, in any order of the columns."""
    total = np.uint64(1)
    for column in range(state[COLUMNS]):
        key = np.uint64(0)
        for index in range(height(state, column) - run_length(state, column)):
            key = key * HASH_MULTIPLIER + np.uint64(card_at(state, column, index))
        total += mix(key)
    return total


@inlined
def outlook(evaluator: Evaluator, state: State, value: float) -> float:
    """How worthwhile it is to search on from a position that the evaluator gave `value`."""
    if evaluator.width:
        value += _HEURISTIC_SHARE * (POINT * (evaluator.par - score(state)) - value)
    value += _EMPTY_COLUMN * min(empty_columns(state), _USEFUL_EMPTY_COLUMNS)
    return value - _WASTE_CARD * int(state[WASTE_SIZE])


@inlined
def crowding(same_waste: int, same_buried: int) -> float:
    """The penalty, in log odds, for a position of a kind that the search has seen often.

    Args:
        same_waste: How many positions so far, this one included, have its size of waste.
        same_buried: How many of those also have its `buried_hash`.
    """
    cost = _SAME_WASTE * np.log2(np.float32(same_waste))
    return float(cost + _SAME_BURIED * np.log2(np.float32(same_buried)))


@inlined
def appeal(state: State, move: int) -> float:
    """What a move adds to the outlook of the position that it is made in, in log odds."""
    source = source_of(move)
    total = _PROMISE * promise(state, move)
    total += _GOING_HOME * (target_of(move) == HOME)
    if source == WASTE:
        return total + _FROM_WASTE
    return total - _SPLITTING * (count_of(move) < run_length(state, source))
