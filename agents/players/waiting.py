"""Takes out of a plan the moves that can wait until the next card has been seen.

A draw covers the waste and changes nothing else. So a move that frees no card of the waste can be
made just as well after the draw, and by then the new card may show a better one. The search still
values a plan by where all its moves lead, and the next turn finds those that waited again.
"""

import numpy as np

from ft_gym._jit import inlined, kernel
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import LEGAL, WASTE, Moves, broken_rule, play, source_of
from ft_gym.rules.state import CAPACITY, DOUBLING, WASTE_SIZE, State, copy_state
from ft_gym.search.lines import can_be_spelled
from ft_gym.search.tree import Tree, line_to


@inlined
def _play_if_legal(state: State, move: int) -> bool:
    """Play one of the search's moves, which take a run whole wherever single cards could."""
    capacity = state[CAPACITY]
    state[CAPACITY] = max(capacity, DOUBLING)
    legal = broken_rule(state, move) == LEGAL
    state[CAPACITY] = capacity
    legal = legal and can_be_spelled(state, move)
    if legal:
        play(state, move)
    return legal


@kernel
def _still_leads_there(start: State, goal: State, path: Moves, early: int, spare: State) -> bool:
    """Whether `path` leads to `goal`, and has done with the waste after its `early` moves."""
    copy_state(start, spare)
    for index in range(len(path)):
        if index == early and spare[WASTE_SIZE] != goal[WASTE_SIZE]:
            return False
        if not _play_if_legal(spare, int(path[index])):
            return False
    return bool(position_hash(spare) == position_hash(goal))


@inlined
def _shift(path: Moves, source: int, target: int) -> None:
    """Take the move at one place, and put it in at another."""
    step = 1 if target > source else -1
    for index in range(source, target, step):
        path[index], path[index + step] = path[index + step], path[index]


@kernel
def moves_before_draw(tree: Tree, node: int, path: Moves, spare: State) -> int:
    """Write the search's moves to a node, with those that can wait last. Returns how many cannot.

    A move can wait if the later ones dig as far into the waste without it, and it then still leads
    to the node. `spare` is working memory.
    """
    early = length = line_to(tree, node, path)
    for index in range(length - 1, -1, -1):
        if source_of(path[index]) != WASTE:
            _shift(path, index, early - 1)
            if _still_leads_there(
                tree.states[0], tree.states[node], path[:length], early - 1, spare
            ):
                early -= 1
            else:
                _shift(path, early - 1, index)
    return early


@kernel
def hash_at_draw(tree: Tree, node: int, path: Moves, spare: State) -> np.uint64:
    """The hash of the position that a player draws from, if it aims at a node and waits."""
    early = moves_before_draw(tree, node, path, spare)
    copy_state(tree.states[0], spare)
    for index in range(early):
        play(spare, int(path[index]))
    return position_hash(spare)
