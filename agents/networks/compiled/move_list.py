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


class MoveShape(NamedTuple):
    """What the kernels need to know of a variant.

    Attributes:
        actions: The result of `move_kinds.action_table`.
        columns: How many columns there are.
        depth: How many tokens a column has.
        piles: How many piles there are.
    """

    actions: Integers
    columns: int
    depth: int
    piles: int


class MoveList(NamedTuple):
    """The allowed moves of a batch, position by position.

    A pile that is the source of several moves is listed once, and so is a target.

    Attributes:
        samples: The position of each move.
        slots: Its place among that position's moves.
        actions: Its action.
        kinds: Its kind.
        sources: Its entry in `source_piles`.
        targets: Its entry in `target_piles`.
        source_piles: The piles that are sources, each as `sample * piles + pile`.
        target_piles: The piles that are targets, likewise.
    """

    samples: Integers
    slots: Integers
    actions: Integers
    kinds: Integers
    sources: Integers
    targets: Integers
    source_piles: Integers
    target_piles: Integers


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


@inlined
def _entry(listed: Integers, count: int, entries: Integers, pile: int) -> tuple[int, int]:
    """A pile's entry in a list of `count`, to which it is added if need be, and the new count."""
    if entries[pile] < 0:
        entries[pile], listed[count] = count, pile
        count += 1
    return entries[pile], count


@kernel
def _fill(
    shape: MoveShape, codes: Codes, allowed: Integers, entries: Integers, moves: MoveList
) -> tuple[int, int]:
    """Describe the moves at the `allowed` places of the flat masks; count sources and targets.

    `entries` holds each pile's entry among the sources and among the targets, or -1.
    """
    sources, targets, sample, slot = 0, 0, 0, 0
    for move in range(len(allowed)):
        while allowed[move] >= (sample + 1) * len(shape.actions):
            sample, slot = sample + 1, 0
        action, first = allowed[move] - sample * len(shape.actions), sample * shape.piles
        target, moves.kinds[move] = _target_and_kind(shape, codes[sample], action)
        source = shape.actions[action, SOURCE]
        moves.samples[move], moves.slots[move], moves.actions[move] = sample, slot, action
        moves.sources[move], sources = _entry(
            moves.source_piles, sources, entries[0], first + source
        )
        moves.targets[move], targets = _entry(
            moves.target_piles, targets, entries[1], first + target
        )
        slot += 1
    return sources, targets


def list_moves(shape: MoveShape, codes: Codes, masks: Masks) -> MoveList:
    """The moves that `masks` allow. Both arrays must have the variant's shapes."""
    allowed = np.flatnonzero(masks)
    moves = MoveList(*np.empty((len(MoveList._fields), len(allowed)), np.int64))
    entries = np.full((2, len(codes) * shape.piles), -1, np.int64)
    sources, targets = _fill(shape, codes, allowed, entries, moves)
    return moves._replace(
        source_piles=moves.source_piles[:sources], target_piles=moves.target_piles[:targets]
    )
