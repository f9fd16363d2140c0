"""The kernel that takes games through a whole step of a vector environment.

Each thread calls it once. Between two calls, threads would have to take turns with the GIL. It also
fills in the `StepResults`, as a dozen NumPy calls would cost a tenth of the whole step.
"""

from typing import NamedTuple

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.envs import stepping
from ft_gym.envs.stepping import ENDED, ILLEGAL, TERMINATED, TRUNCATED, WON, Games, Integers
from ft_gym.functional.parts import Rewards
from ft_gym.functional.states import Booleans
from ft_gym.mdp.copying import copy_bytes
from ft_gym.mdp.masks import Mask
from ft_gym.mdp.observations import Observation, write_observations
from ft_gym.mdp.places import Notes
from ft_gym.rules.dealing import Words
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import HOME_COUNT, State

ResultRows = tuple[Booleans, Integers]

_TERMINATED, _TRUNCATED, _ILLEGAL, _ENDED, _WON, _NUMBERED, _LONG_NUMBER, _SIGNALS = range(8)
_HOME, _DEAL, _RESULTS = range(3)
_CHUNK = 64  # games, which stay in the processor's cache from their step to their observation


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
def _write_result(games: Games, game: int, rows: ResultRows) -> None:
    """Fill in a game's entries from the flags of its last step, which dealing again clears."""
    (signals, results), ledger = rows, games.ledgers[game]
    flags = int(ledger[stepping.FLAGS])
    if flags & ILLEGAL:
        signals[_ILLEGAL, game] = True
    if flags & ENDED:
        low, high = int(ledger[stepping.DEAL_LOW]), int(ledger[stepping.DEAL_HIGH])
        signals[_TERMINATED, game] = flags & TERMINATED != 0
        signals[_TRUNCATED, game] = flags & TRUNCATED != 0
        signals[_ENDED, game], signals[_WON, game] = True, flags & WON != 0
        results[_HOME, game] = games.states[game, HOME_COUNT]
        if high >> 31:
            signals[_LONG_NUMBER, game] = True
        else:
            signals[_NUMBERED, game] = low | high != 0
            results[_DEAL, game] = high << 32 | low


def new_step_results(games: int) -> tuple[StepResults, ResultRows]:
    """Results that are all zero, and the same memory as `step_share` takes it."""
    signals, results = np.zeros((_SIGNALS, games), bool), np.zeros((_RESULTS, games), np.int64)
    return StepResults._make([*signals, results[_HOME], results[_DEAL]]), (signals, results)


@kernel
def step_share(
    share: tuple[int, int],
    actions: Integers,
    games: Games,
    shared: tuple[Integers, State, bool],
    results: tuple[Rewards, Observation, Mask, ResultRows],
    room: tuple[Moves, Words],
    notes: Notes | None,
) -> None:
    """Step or deal again each game of one thread's share, and write its results.

    Args:
        share: Where its games start and stop.
        actions: An action for each game, or -1 to deal it again.
        games: The batch's arrays.
        shared: Its pool and starts, as `deal_game` takes them, and whether stocks are open.
        results: Room for the rewards, the observations, a copy of the masks and the `StepResults`.
            If the rows of the observations are empty, none is written.
        room: This thread's working memory.
        notes: Those of `write_observations`.
    """
    (pool, starts, open_stock), (moves, words) = shared, room
    rewards, observations, masks, outcomes = results
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        stepping.step_games(games, start, stop, actions, moves, rewards)
        for game in range(start, stop):
            if actions[game] < 0:
                stepping.deal_game(games, game, pool, starts, moves, words)
            copy_bytes(games.masks[game], 0, masks.shape[1], masks[game], 0)
            _write_result(games, game, outcomes)
        if observations.shape[1]:
            rows = slice(start, stop)
            write_observations(games.states[rows], open_stock, notes, observations[rows])
