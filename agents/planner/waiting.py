"""Which moves wait until the next card has been seen, and which are made at once.

A draw covers the waste and changes nothing else. So a move that frees no card of the waste can be
made just as well after the draw, and by then the new card may show a better one. The search still
values a plan by where all its moves lead, and the next turn finds those that waited again.

A *free* move gains something and can never cost anything, so it has nothing to wait for.
"""

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    LEGAL,
    NO_MOVE,
    WASTE,
    Moves,
    automatic_move,
    broken_rule,
    count_of,
    is_progress,
    is_safe,
    list_moves,
    make_move,
    play,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    AUTO_HOME,
    CAPACITY,
    DOUBLING,
    SAFE,
    WASTE_SIZE,
    State,
    card_at,
    copy_state,
    height,
)
from ft_gym.search.lines import MOVE_ROOM, can_be_spelled, spell_move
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


@outlined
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
def play_until_draw(tree: Tree, node: int, path: Moves, state: State) -> None:
    """Write the position that a player draws from, if it aims at a node and waits."""
    early = moves_before_draw(tree, node, path, state)
    copy_state(tree.states[0], state)
    for index in range(early):
        play(state, int(path[index]))


@kernel
def _is_free(state: State, move: int, spare: State) -> bool:
    """Whether a move empties a column or lets a safe card go home, and can then be taken back."""
    source, target = source_of(move), target_of(move)
    left, base = height(state, source) - count_of(move), height(state, target)
    if not (is_safe(state, card_at(state, source, left - 1)) if left else base > 0):
        return False
    copy_state(state, spare)
    spare[AUTO_HOME] = SAFE
    play(spare, move)
    spare[AUTO_HOME], moved = state[AUTO_HOME], height(spare, target) - base
    if automatic_move(spare) != NO_MOVE:  # a 2 would be forced home that is not safe
        return False
    return moved <= 0 or _play_if_legal(spare, make_move(target, source, moved))


@outlined
def make_free_moves(state: State, line: Moves, options: Moves, spare: State) -> int:
    """Send the safe cards home and make the free moves, writing them all to `line`; count them.

    `options` and `spare` are working memory.
    """
    length, move, capacity = 0, NO_MOVE, state[CAPACITY]
    while True:
        length = spell_move(state, move, line, length)
        state[CAPACITY] = max(capacity, DOUBLING)
        count, move = list_moves(state, options), NO_MOVE
        state[CAPACITY] = capacity
        for option in options[:count]:
            possible = not (move or is_progress(option)) and can_be_spelled(state, option)
            if possible and _is_free(state, option, spare):
                move = option
        if move == NO_MOVE or length + 2 * MOVE_ROOM > len(line):
            return length
