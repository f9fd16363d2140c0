"""The built-in rewards, as a table of weights.

Each pays the change in a potential, which is a weighted sum of counts on the table, less a cost for
the step. Nothing is taken back at a loss.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.moves import builds_on
from ft_gym.rules.state import (
    COLUMNS,
    HOME_COUNT,
    STOCK_SIZE,
    WASTE_SIZE,
    State,
    card_at,
    empty_columns,
    height,
    is_won,
)

Weights = NDArray[np.float64]


class RewardWeights(NamedTuple):
    """A built-in reward: the weight of each term of its potential, and what a step costs."""

    home: float = 0.0  # for each card on the foundations
    win: float = 0.0
    empty_column: float = 0.0
    obstacle: float = 0.0  # for each card in the stock or the waste, and each run in the columns
    step_cost: float = 0.0


# Where kernels find each weight in `np.array(weights)`.
_HOME, _WIN, _EMPTY_COLUMN, _OBSTACLE, STEP_COST = range(len(RewardWeights._fields))

BUILT_IN_REWARDS = {
    "cards": RewardWeights(home=1.0),
    "win": RewardWeights(win=1.0),
    "shaped-1": RewardWeights(home=0.02, win=3.0, empty_column=0.3, obstacle=-0.1, step_cost=0.002),
}
# Each name with its version. A bare name keeps its meaning in a released environment id.
REWARDS = {"shaped": "shaped-1"} | {name: name for name in BUILT_IN_REWARDS}


@inlined
def _runs_in_columns(state: State) -> int:
    runs = 0
    for column in range(state[COLUMNS]):
        runs += height(state, column) > 0
        for index in range(1, height(state, column)):
            card, base = card_at(state, column, index), card_at(state, column, index - 1)
            runs += not builds_on(state, card, base)
    return runs


@inlined
def potential(state: State, weights: Weights) -> float:
    """The weighted sum whose change a step is paid."""
    total = 0.0
    if weights[_EMPTY_COLUMN] or weights[_OBSTACLE]:
        obstacles = int(state[STOCK_SIZE]) + int(state[WASTE_SIZE]) + _runs_in_columns(state)
        total = weights[_EMPTY_COLUMN] * empty_columns(state) + weights[_OBSTACLE] * obstacles
    return total + weights[_HOME] * int(state[HOME_COUNT]) + weights[_WIN] * is_won(state)


@kernel
def write_rewards(before: State, after: State, weights: Weights, rewards: Weights) -> None:
    """Write the reward of each step from a row of `before` to that row of `after`."""
    for game in range(len(rewards)):
        gain = potential(after[game], weights) - potential(before[game], weights)
        rewards[game] = gain - weights[STEP_COST]
