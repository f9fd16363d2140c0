"""How the move network sees an action: its source pile, its target pile and its kind.

Piles are numbered as the trunk has them: the columns, then the waste, then the table as a whole,
which stands for the stock and the foundations too. The kinds are:

| kind | move |
|---|---|
| 0 | a draw |
| 1 | waste to foundation |
| 2, 3 | waste to a card; to an empty column |
| 4, 5 | column to foundation: a lone card; the top of a longer run |
| 6, 7 | column to a card: a whole run; part of one |
| 8, 9 | column to an empty column: a whole run; part of one |
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ft_gym.mdp.actions import action_count, action_of
from ft_gym.rules.moves import DRAW, HOME, WASTE, make_move
from ft_gym.rules.state import empty_state
from ft_gym.rules.variants import Variant, make_rules

DRAWS, WASTE_HOME, WASTE_TO_COLUMN, COLUMN_HOME, ONTO_CARD, INTO_EMPTY = 0, 1, 2, 4, 6, 8
KINDS = 10
LEFTMOST_EMPTY = -1
"""In place of a target: the leftmost empty column."""
SOURCE, TARGET, KIND, CARDS = range(4)
"""The entries of a row of `action_table`."""


def action_table(variant: Variant) -> NDArray[np.int64]:
    """What is known of each action without a position: `[actions, 4]`.

    A row has the source, the target, the lowest kind that the action can have, and how many cards
    it moves if the target is empty.
    """
    waste, table = variant.columns, variant.columns + 1
    rows = np.zeros((action_count(variant), 4), np.int64)
    state = empty_state(make_rules(variant))  # so `action_of` reads a run as going to an empty one
    rows[action_of(state, DRAW)] = table, waste, DRAWS, 1
    rows[action_of(state, make_move(WASTE, HOME, 1))] = waste, table, WASTE_HOME, 1
    for column in range(variant.columns):
        rows[action_of(state, make_move(WASTE, column, 1))] = waste, column, WASTE_TO_COLUMN, 1
        rows[action_of(state, make_move(column, HOME, 1))] = column, table, COLUMN_HOME, 1
        for other in set(range(variant.columns)) - {column}:
            rows[action_of(state, make_move(column, other, 1))] = column, other, ONTO_CARD, 1
        for count in range(2, variant.ranks + 1):
            action = action_of(state, make_move(column, 0, count))
            rows[action] = column, LEFTMOST_EMPTY, ONTO_CARD, count
    return rows


def targets_and_kinds(table: Tensor, ranks: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The target and the kind of every action in a batch of positions, each `[B, actions]`.

    Args:
        table: The result of `action_table`.
        ranks: The rank of the deepest card of each column's top run, `[B, columns]`; 0 if empty.
        lengths: The length of that run, `[B, columns]`.
    """
    sources, targets, kinds, cards = table.unbind(1)
    last = ranks.shape[1] - 1
    columns = torch.arange(last + 1, device=ranks.device)
    leftmost_empty = torch.where(ranks == 0, columns, last).amin(1, keepdim=True)
    targets = torch.where(targets == LEFTMOST_EMPTY, leftmost_empty, targets)

    # Where an end is no column, the last column stands in, and the kind does not look at it.
    source, target = sources.clamp(max=last), targets.clamp(max=last)
    rank, length = ranks.index_select(1, source), lengths.index_select(1, source)
    empty = ranks.gather(1, target) == 0
    wanted_rank = (ranks - lengths).gather(1, target)
    between_columns = torch.where(
        empty, INTO_EMPTY + (cards < length).long(), ONTO_CARD + (rank != wanted_rank).long()
    )
    others = kinds + ((kinds == WASTE_TO_COLUMN) & empty | (kinds == COLUMN_HOME) & (length > 1))
    return targets, torch.where(kinds == ONTO_CARD, between_columns, others)
