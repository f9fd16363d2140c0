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
from ft_gym.mdp.features import FIELDS, LENGTH, RANK, Codes

Integers = NDArray[np.int64]
Masks = NDArray[np.bool_]

ACTION, SAMPLE, SLOT = range(KIND + 1, KIND + 4)
MOVES = TARGET + 1


class MoveShape(NamedTuple):
    """What the kernels need to know of a variant.

    Attributes:
        actions: The result of `move_kinds.action_table`.
        columns: How many columns there are.
        depth: How many tokens a column has.
        piles: How many piles the trunk gives for a position.
    """

    actions: Integers
    columns: int
    depth: int
    piles: int


class MoveList(NamedTuple):
    """The allowed moves of a batch, position by position.

    Attributes:
        rows: For each move: its `SOURCE` and `TARGET`, as places in `ends`; its `KIND` and
            `ACTION`; the `SAMPLE` that is its position; and its `SLOT` among that one's moves.
        ends: For `SOURCE` and `TARGET`: each pile that is one, numbered through the whole batch.
            A pile is listed once, however many moves it takes part in.
        starts: For each position, and one more: where it begins in the `ends` of `SOURCE` and of
            `TARGET`, and where its `MOVES` begin in `rows`.
        slots: The most moves that one position has, and at least 1.
    """

    rows: Integers
    ends: Integers
    starts: Integers
    slots: int


@inlined
def _target_and_kind(shape: MoveShape, codes: Codes, action: int) -> tuple[int, int]:
    """`move_kinds.targets_and_kinds` for one action."""
    row, stride = shape.actions[action], FIELDS * shape.depth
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
def _fill(
    shape: MoveShape, codes: Codes, allowed: Integers, moves: MoveList, places: Integers
) -> int:
    """Describe the moves at the `allowed` places of the flat masks. Return the most in a row.

    `places` is where each pile was last listed in `moves.ends`, and starts at -1.
    """
    move, most = 0, 1
    for sample in range(len(codes)):
        first, starts = sample * len(shape.actions), moves.starts[sample]
        stops = moves.starts[sample + 1]
        stops[SOURCE], stops[TARGET] = starts[SOURCE], starts[TARGET]
        while move < len(allowed) and allowed[move] < first + len(shape.actions):
            row, action = moves.rows[move], allowed[move] - first
            row[ACTION], row[SAMPLE], row[SLOT] = action, sample, move - starts[MOVES]
            row[SOURCE] = shape.actions[action, SOURCE]
            row[TARGET], row[KIND] = _target_and_kind(shape, codes[sample], action)
            for end in range(TARGET + 1):
                pile = row[end]
                if places[end, pile] < starts[end]:
                    places[end, pile] = stops[end]
                    moves.ends[end, stops[end]] = sample * shape.piles + pile
                    stops[end] += 1
                row[end] = places[end, pile]
            move += 1
        stops[MOVES], most = move, max(most, move - starts[MOVES])
    return most


def list_moves(shape: MoveShape, codes: Codes, masks: Masks) -> MoveList:
    """The moves that `masks` allow. Both arrays must have the variant's shapes."""
    allowed = np.flatnonzero(masks)
    moves = MoveList(
        np.empty((len(allowed), SLOT + 1), np.int64),
        np.empty((TARGET + 1, len(allowed)), np.int64),
        np.zeros((len(codes) + 1, MOVES + 1), np.int64),
        slots=0,
    )
    places = np.full((TARGET + 1, shape.piles), -1)
    return moves._replace(slots=_fill(shape, codes, allowed, moves, places))
