"""The order in which the search tries moves.

A judge says what a position is worth if a card is drawn now. Halfway through digging out the waste
that is little, and most moves only rearrange the top runs. So the search is drawn toward a short
waste and empty columns, and pushed away from the kinds of position that it has seen most.
"""

from typing import NamedTuple

import numpy as np

from ft_gym._game.hashing import mix
from ft_gym._game.rules import HOME, WASTE, count_of, run_length, source_of, target_of
from ft_gym._game.state import COLUMNS, WASTE_SIZE, State, card_at, empty_columns, height
from ft_gym._jit import inlined, kernel
from ft_gym._search.judge import POINT, Judge
from ft_gym._search.score import promise, score

HASH_MULTIPLIER = np.uint64(0x100000001B3)
_USEFUL_EMPTY_COLUMNS = 3


class Steering(NamedTuple):
    """Weights in log odds. The defaults suit one turn's search from one position."""

    hand_share: float = 0.5  # of a position's outlook, the rest being the judge's value
    waste_card: float = 0.08
    empty_column: float = 0.1
    same_waste: float = 0.07  # the cost of each doubling of the positions with this size of waste
    same_buried: float = 0.06  # and of those that also have the same cards beneath the top runs
    promise: float = 1.5 * POINT
    from_waste: float = 0.1
    going_home: float = 0.2
    splitting: float = 0.1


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
def outlook(steering: Steering, judge: Judge, state: State, value: float) -> float:
    """How worthwhile it is to search on from a position that the judge gave `value`."""
    if judge.width:
        value += steering.hand_share * (POINT * (judge.par - score(state)) - value)
    value += steering.empty_column * min(empty_columns(state), _USEFUL_EMPTY_COLUMNS)
    return value - steering.waste_card * int(state[WASTE_SIZE])


@inlined
def appeal(steering: Steering, state: State, move: int) -> float:
    """What a move adds to its position's outlook."""
    source = source_of(move)
    total = steering.promise * promise(state, move)
    total += steering.going_home * (target_of(move) == HOME)
    if source == WASTE:
        return total + steering.from_waste
    return total - steering.splitting * (count_of(move) < run_length(state, source))
