"""How each game's last step went, as the arrays that a vector environment returns.

One kernel fills them all: a dozen NumPy calls would cost a tenth of the whole step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel
from ft_gym.envs.batch import Batch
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


@kernel
def _fill(states: State, ledgers: Integers, signals: Booleans, results: Integers) -> None:
    """Fill arrays of zeros."""
    for game in range(len(ledgers)):
        flags = int(ledgers[game, FLAGS])
        signals[_ILLEGAL, game] = flags & ILLEGAL != 0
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


def step_results(batch: Batch) -> StepResults:
    """Fresh arrays from the flags of the last step, which dealing again clears."""
    games = len(batch.states)
    signals, results = np.zeros((_SIGNALS, games), bool), np.zeros((_RESULTS, games), np.int64)
    _fill(batch.states, batch.ledgers, signals, results)
    return StepResults._make([*signals, results[_HOME], results[_DEAL]])
