"""How each game's last step went, as the arrays that a vector environment returns.

The step's kernel fills them all: a dozen NumPy calls would cost a tenth of the whole step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined
from ft_gym.envs.stepping import (
    DEAL_HIGH,
    DEAL_LOW,
    ENDED,
    FLAGS,
    ILLEGAL,
    TERMINATED,
    TRUNCATED,
    WON,
    Integers,
)
from ft_gym.rules.state import HOME_COUNT, State

Booleans = NDArray[np.bool_]
ResultRows = tuple[Booleans, Integers]

_TERMINATED, _TRUNCATED, _ILLEGAL, _ENDED, _WON, _NUMBERED, _LONG_NUMBER, _SIGNALS = range(8)
_HOME, _DEAL, _RESULTS = range(3)


class StepResults(NamedTuple):
    """An entry for each game. From `won` on, they are zero unless the game has ended.

    A game is `numbered` if `deal` has its number, and has a `long_number` if int64 cannot hold it.
    """

    terminated: Booleans
    truncated: Booleans
    illegal: Booleans
    ended: Booleans
    won: Booleans
    numbered: Booleans
    long_number: Booleans
    home: Integers
    deal: Integers


@inlined
def write_result(game: int, states: State, ledgers: Integers, rows: ResultRows) -> None:
    """Fill in a game's entries from the flags of its last step, which dealing again clears."""
    (signals, results), flags = rows, int(ledgers[game, FLAGS])
    if flags & ILLEGAL:
        signals[_ILLEGAL, game] = True
    if flags & ENDED:
        low, high = int(ledgers[game, DEAL_LOW]), int(ledgers[game, DEAL_HIGH])
        signals[_TERMINATED, game] = flags & TERMINATED != 0
        signals[_TRUNCATED, game] = flags & TRUNCATED != 0
        signals[_ENDED, game], signals[_WON, game] = True, flags & WON != 0
        results[_HOME, game] = states[game, HOME_COUNT]
        if high >> 31:
            signals[_LONG_NUMBER, game] = True
        else:
            signals[_NUMBERED, game] = low | high != 0
            results[_DEAL, game] = high << 32 | low


def new_step_results(games: int) -> tuple[StepResults, ResultRows]:
    """Results that are all zero, and the same memory as `write_result` takes it."""
    signals, results = np.zeros((_SIGNALS, games), bool), np.zeros((_RESULTS, games), np.int64)
    return StepResults._make([*signals, results[_HOME], results[_DEAL]]), (signals, results)
