"""The kernel that takes games through a whole step of a vector environment.

Each thread calls it once. Between two calls, threads would have to take turns with the GIL.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel
from ft_gym.envs.claims import Claims, claim
from ft_gym.envs.infos import ResultRows, write_result
from ft_gym.envs.stepping import Integers, deal_idle_games, step_games
from ft_gym.mdp.copying import copy_bytes
from ft_gym.mdp.masks import Mask, Trail
from ft_gym.mdp.observations import Observation, write_observations
from ft_gym.mdp.places import Notes
from ft_gym.mdp.rewards import Weights
from ft_gym.rules.dealing import Words
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import State


@kernel
def step_claimed_games(
    claims: Claims,
    thread: int,
    actions: Integers,
    shared: tuple[Integers, Weights, Integers, State, bool],
    games: tuple[State, Integers, Trail, Mask],
    results: tuple[NDArray[np.float64], Observation, Mask, ResultRows],
    room: tuple[Moves, Words],
    notes: Notes | None,
) -> None:
    """Step or deal again each game that this thread can claim, and write its results.

    Args:
        claims: The same for every thread.
        thread: This thread's number.
        actions: An action for each game, or -1 to deal it again.
        shared: The batch's settings, reward weights, pool and starts, and whether stocks are open.
        games: Its states, ledgers, trails and masks.
        results: Room for the rewards, the observations, a copy of the masks and the `StepResults`.
            If the rows of the observations are empty, none is written.
        room: This thread's working memory.
        notes: Those of `write_observations`.
    """
    (settings, weights, pool, starts, open_stock), (moves, words) = shared, room
    states, ledgers, trails, masks = games
    rewards, observations, fresh_masks, outcomes = results
    while True:
        start, stop = claim(claims, thread)
        if start == stop:
            return
        rows = slice(start, stop)
        claimed = states[rows], ledgers[rows], trails[rows], masks[rows]
        step_games(actions[rows], settings, weights, *claimed, moves, rewards[rows])
        deal_idle_games(actions[rows], settings, pool, starts, *claimed, moves, words)
        for game in range(start, stop):
            copy_bytes(masks[game], 0, masks.shape[1], fresh_masks[game], 0)
            write_result(game, states, ledgers, outcomes)
        if observations.shape[1]:
            write_observations(states[rows], open_stock, notes, observations[rows])
