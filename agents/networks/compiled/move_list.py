"""Lists the allowed moves of a batch, and the piles at their ends, for the compiled network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.networks.move_kinds import (
    CARDS,
    COLUMN_HOME,
    INTO_EMPTY,
    KIND,
    LEFTMOST_EMPTY,
    ONTO_CARD,
    SOURCE,
    TARGET,
    WASTE_TO_COLUMN,
)
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import LENGTH, RANK, Codes
from ft_gym.nn.embedding import Integers

ACTION = KIND + 1


class MoveShape(NamedTuple):
    """What the kernels need to know of a variant.

    Attributes:
        actions: The result of `move_kinds.action_table`.
        columns: How many columns there are.
        stride: How many codes a column has.
    """

    actions: Integers
    columns: int
    stride: int


class MoveList(NamedTuple):
    """The allowed moves of a batch, position by position.

    Attributes:
        starts: Where each position's moves begin in `rows`, and then where the last ones end.
        rows: Each move's `SOURCE`, `TARGET`, `KIND` and `ACTION`.
        ends: For each position, and `SOURCE` and `TARGET`: a bit for each pile that is one.
        most: The most moves that one position has.
    """

    starts: Integers
    rows: Integers
    ends: Integers
    most: int = 0

    def from_position(self, first: int) -> "MoveList":
        """The list for a batch that begins with position `first` of this one."""
        return MoveList(self.starts[first:], self.rows, self.ends[first:], self.most)


@inlined
def _target_and_kind(shape: MoveShape, codes: Codes, action: int) -> tuple[int, int]:
    """`move_kinds.targets_and_kinds` for one action."""
    row, stride = shape.actions[action], shape.stride
    source, target, kind = row[SOURCE], row[TARGET], row[KIND]
    if target == LEFTMOST_EMPTY:
        target = 0
        while target < shape.columns - 1 and codes[target * stride + RANK]:
            target += 1
    if kind == WASTE_TO_COLUMN:
        return target, kind + int(codes[target * stride + RANK] == 0)
    if kind == COLUMN_HOME:
        return target, kind + int(codes[source * stride + LENGTH] > 1)
    if kind != ONTO_CARD:
        return target, kind
    if codes[target * stride + RANK] == 0:
        return target, INTO_EMPTY + int(row[CARDS] < codes[source * stride + LENGTH])
    wanted = np.int64(codes[target * stride + RANK]) - np.int64(codes[target * stride + LENGTH])
    return target, kind + int(codes[source * stride + RANK] != wanted)


@kernel
def _fill(shape: MoveShape, codes: Codes, allowed: Integers, moves: MoveList) -> int:
    """Describe the moves at the `allowed` places of the flat masks. Return the most in a row."""
    move, most = 0, 0
    for sample in range(len(codes)):
        first, sources, targets = sample * len(shape.actions), 0, 0
        moves.starts[sample] = move
        while move < len(allowed) and allowed[move] < first + len(shape.actions):
            row, action = moves.rows[move], allowed[move] - first
            row[ACTION], row[SOURCE] = action, shape.actions[action, SOURCE]
            row[TARGET], row[KIND] = _target_and_kind(shape, codes[sample], action)
            sources, targets = sources | 1 << row[SOURCE], targets | 1 << row[TARGET]
            move += 1
        moves.ends[sample, SOURCE], moves.ends[sample, TARGET] = sources, targets
        most = max(most, move - moves.starts[sample])
    moves.starts[len(codes)] = move
    return most


def list_moves(shape: MoveShape, codes: Codes, masks: NDArray[np.bool_]) -> MoveList:
    """The moves that `masks` allow. Both arrays must have the variant's shapes."""
    allowed = np.flatnonzero(masks)
    moves = MoveList(
        np.empty(len(codes) + 1, np.int64),
        np.empty((len(allowed), ACTION + 1), np.int64),
        np.empty((len(codes), TARGET + 1), np.int64),
    )
    return moves._replace(most=_fill(shape, codes, allowed, moves))
