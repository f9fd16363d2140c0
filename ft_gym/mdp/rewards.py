"""Rewards. Each pays the change in a position's worth, and nothing is taken back at a loss."""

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

# Names with their versions; a bare name keeps its meaning in a released environment id.
REWARDS = {"cards": "cards", "win": "win", "shaped": "shaped-1", "shaped-1": "shaped-1"}
CARDS, WIN, SHAPED = range(3)
REWARD_CODES = {"cards": CARDS, "win": WIN, "shaped-1": SHAPED}

SHAPED_STEP_COST = 0.002
SHAPED_WIN = 3.0


@inlined
def _runs_in_columns(state: State) -> int:
    runs = 0
    for column in range(state[COLUMNS]):
        runs += height(state, column) > 0
        for index in range(1, height(state, column)):
            card, base = card_at(state, column, index), card_at(state, column, index - 1)
            runs += not builds_on(state, card, base)
    return runs


@kernel
def worth(state: State, reward: int) -> float:
    """What the position is worth under a reward code, up to a constant."""
    if reward == CARDS:
        return float(state[HOME_COUNT])
    if reward == WIN:
        return 1.0 if is_won(state) else 0.0
    obstacles = int(state[STOCK_SIZE]) + int(state[WASTE_SIZE]) + _runs_in_columns(state)
    return (
        0.3 * empty_columns(state)
        - 0.1 * obstacles
        + 0.02 * int(state[HOME_COUNT])
        + SHAPED_WIN * is_won(state)
    )
