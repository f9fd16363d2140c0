"""The numbering of actions. With C columns and R ranks they are, in order:

| how many | action |
|---|---|
| 1 | draw |
| 1 | waste to foundation |
| C | waste to a column |
| C | a column to a foundation |
| C (C - 1) | a column to another: the run that fits its top card, or one card if it is empty |
| C (R - 1) | a run of 2 to R cards from a column to the leftmost empty one |
"""

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    STOCK,
    WASTE,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import COLUMNS, RANKS, State, column_top, first_empty, height, rank_of
from ft_gym.rules.variants import Variant

DRAW_ACTION, WASTE_HOME_ACTION, WASTE_ACTIONS = range(3)


def action_count(variant: Variant) -> int:
    """The size of a variant's action space."""
    return WASTE_ACTIONS + variant.columns * (variant.columns + variant.ranks)


@inlined
def action_of(state: State, move: int) -> int:
    """The action of a move between two different piles that exist.

    Runs into different empty columns share one action.
    """
    source, target, count = source_of(move), target_of(move), count_of(move)
    columns = int(state[COLUMNS])
    if source == STOCK:
        return DRAW_ACTION
    if source == WASTE:
        return WASTE_HOME_ACTION if target == HOME else WASTE_ACTIONS + target
    if target == HOME:
        return WASTE_ACTIONS + columns + source
    pairs = WASTE_ACTIONS + 2 * columns
    if count == 1 or height(state, target):
        return pairs + source * (columns - 1) + target - (target > source)
    return pairs + columns * (columns - 1) + source * (int(state[RANKS]) - 1) + count - 2


@kernel
def move_of(state: State, action: int) -> int:
    """The move, legal or not, of an action in range; `NO_MOVE` if it lacks its empty column."""
    columns, lengths = int(state[COLUMNS]), int(state[RANKS]) - 1
    if action < WASTE_ACTIONS:
        return DRAW if action == DRAW_ACTION else make_move(WASTE, HOME, 1)
    index = action - WASTE_ACTIONS
    if index < columns:
        return make_move(WASTE, index, 1)
    if index < 2 * columns:
        return make_move(index - columns, HOME, 1)
    index -= 2 * columns
    if index < columns * (columns - 1):
        source, target = divmod(index, columns - 1)
        target += target >= source
        top, base = column_top(state, source), column_top(state, target)
        count = 1 if top == NO_CARD else max(rank_of(base) - rank_of(top), 1)
        return make_move(source, target, count)
    source, extra = divmod(index - columns * (columns - 1), lengths)
    target = first_empty(state)
    return NO_MOVE if target < 0 else make_move(source, target, extra + 2)
