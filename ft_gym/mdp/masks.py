"""The `legal` and `useful` action masks.

`useful` needs a game's *trail*, which is its recent history: a count, then the hashes of the
positions that it has left since its last progress (a draw, or a card leaving the waste or going
home). A game can make only so much progress and a trail is short, so play under this mask ends.
`transitions.apply_with_trail` keeps the trail.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.actions import action_of
from ft_gym.rules.hashing import hash_after, position_hash
from ft_gym.rules.moves import Moves, is_progress, list_moves, target_of
from ft_gym.rules.state import COLUMNS, State, first_empty, height

Mask = NDArray[np.int8]
Trail = NDArray[np.uint64]

# Names with their versions; a bare name keeps its meaning in a released environment id.
MASKS = {"legal": "legal", "useful": "useful-1", "useful-1": "useful-1"}
LONGEST_DETOUR = 32  # column-to-column moves in a row
TRAIL_SIZE = 1 + LONGEST_DETOUR


@inlined
def _leads_somewhere_new(state: State, trail: Trail, current: np.uint64, move: int) -> bool:
    after = hash_after(state, current, move)
    for index in range(1, int(trail[0]) + 1):
        if trail[index] == after:
            return False
    return after != current and int(trail[0]) < LONGEST_DETOUR


@kernel
def list_useful_moves(state: State, trail: Trail, moves: Moves) -> int:
    """Write the legal moves that neither relabel columns nor go round in circles; count them."""
    leftmost, current, kept = first_empty(state), np.uint64(0), 0
    for index in range(list_moves(state, moves)):
        move = int(moves[index])
        target = target_of(move)
        if leftmost < target < state[COLUMNS] and height(state, target) == 0:
            continue
        if not is_progress(move):
            current = current or position_hash(state)
            if not _leads_somewhere_new(state, trail, current, move):
                continue
        moves[kept] = move
        kept += 1
    return kept


@kernel
def fill_mask(state: State, trail: Trail, useful: bool, moves: Moves, mask: Mask) -> int:
    """Write the mask, leave its moves in `moves`, and return how many they are."""
    for action in range(len(mask)):
        mask[action] = 0
    count = list_useful_moves(state, trail, moves) if useful else list_moves(state, moves)
    for index in range(count):
        mask[action_of(state, int(moves[index]))] = 1
    return count
