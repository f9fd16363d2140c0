"""Best-first search of the moves between two draws, in which nothing is hidden.

Make a tree with `new_tree`, give it a position with `add_root`, and `grow` it. `line_to` then gives
the moves to its best node, `tree.counts[BEST]`.

A move waits in the queue at the priority that `move_ordering` gives it. It is made and evaluated
only when it comes up, so most moves cost almost nothing. The search sends safe cards home at once,
and moves a run whole wherever single cards could take it; `lines.spell_move` turns such moves into
a game's own. It drops a position whose hash it has seen, and a move when its queue is full, so it
finds wins but never proves a loss.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.hashing import mix, position_hash
from ft_gym.rules.moves import (
    DRAW,
    MAX_MOVES,
    NO_MOVE,
    Moves,
    count_of,
    list_moves,
    play,
    settle,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    AUTO_HOME,
    CAPACITY,
    COLUMNS,
    DOUBLING,
    SAFE,
    STATE_SIZE,
    TALON_SLOTS,
    WASTE_SIZE,
    State,
    copy_state,
    first_empty,
    height,
    is_won,
)
from ft_gym.search.evaluator import Evaluator, recall_value
from ft_gym.search.lines import can_be_spelled
from ft_gym.search.move_ordering import appeal, buried_hash, crowding, outlook
from ft_gym.search.prices import NO_PRICES, Prices, price_of

NO_NODE = -1
"""In place of a node: a root's parent, or the winner of a search that has found no win."""
MAX_NODES = 1 << 24
"""The most nodes that a tree can hold."""
NODES, QUEUED, BEST, WINNER = range(4)
"""The entries of `Tree.counts`: how many nodes and queued moves, the best node, and a won node."""

_WASTE_SIZES = TALON_SLOTS + 1
_MOVES_PER_NODE = 12
_FIELD_BYTES = 22  # a node's value, parent, move, slot, outlook and kind
_HASH_BYTES = 4 * (8 + 4)  # up to four entries of `seen`, and of `crowds`
NODE_BYTES = STATE_SIZE + _FIELD_BYTES + _HASH_BYTES + _MOVES_PER_NODE * 8
"""The most memory that a tree takes for each node."""

# A queue entry is its priority, then its node counted down (the older wins a tie), then its move.
_MOVE_BITS, _NODE_BITS, _PRIORITY_STEPS = 12, 24, 1024


class Tree(NamedTuple):
    """The positions found so far, a node each, and the moves still to try.

    Attributes:
        states: Each node's position.
        values: Each node's value, by the evaluator.
        parents: Each node's parent; `NO_NODE` for a root.
        moves: The move that led to each node.
        slots: Where each node's hash is in `seen`.
        seen: A hash table of the nodes' positions.
        queue: The moves still to try, as a binary heap with the highest priority first.
        counts: The numbers at `NODES`, `QUEUED`, `BEST` and `WINNER`.
        options: Working memory for listing a position's moves.
        outlooks: Each node's `move_ordering.outlook`.
        crowds: How many nodes have each size of waste, and then how many are of each kind. A kind
            is a hash of the size of the waste and the buried cards.
        kinds: Where each node's kind is in `crowds`.
        prices: What a caller charges for where the cards are, on top of the evaluator's opinion.
            See `prices.py`. A new tree has none.
    """

    states: State
    values: NDArray[np.float32]
    parents: NDArray[np.int32]
    moves: Moves
    slots: NDArray[np.int32]
    seen: NDArray[np.uint64]
    queue: NDArray[np.int64]
    counts: NDArray[np.int64]
    options: Moves
    outlooks: NDArray[np.float32]
    crowds: NDArray[np.int32]
    kinds: NDArray[np.int32]
    prices: Prices


def new_tree(nodes: int) -> Tree:
    """An empty tree with room for `nodes` positions, at most `MAX_NODES`."""
    return Tree(
        np.empty((nodes, STATE_SIZE), np.int8),
        np.empty(nodes, np.float32),
        np.empty(nodes, np.int32),
        np.empty(nodes, np.int16),
        np.empty(nodes, np.int32),
        np.zeros(2 << nodes.bit_length(), np.uint64),
        np.empty(_MOVES_PER_NODE * nodes + MAX_MOVES, np.int64),
        np.array([0, 0, NO_NODE, NO_NODE], np.int64),
        np.empty(MAX_MOVES, np.int16),
        np.empty(nodes, np.float32),
        np.zeros(_WASTE_SIZES + (2 << nodes.bit_length()), np.int32),
        np.empty(nodes, np.int32),
        NO_PRICES,
    )


@kernel
def clear(tree: Tree) -> None:
    """Empty a tree, in a time that depends on its nodes and not on its room."""
    for node in range(tree.counts[NODES]):
        tree.seen[tree.slots[node]] = tree.crowds[tree.kinds[node]] = 0
    for size in range(_WASTE_SIZES):
        tree.crowds[size] = 0
    tree.counts[NODES] = tree.counts[QUEUED] = 0
    tree.counts[BEST] = tree.counts[WINNER] = NO_NODE


@inlined
def _push(tree: Tree, entry: int) -> None:
    queue, index = tree.queue, int(tree.counts[QUEUED])
    if index == len(queue):
        return
    tree.counts[QUEUED] += 1
    while index and queue[(index - 1) >> 1] < entry:
        queue[index] = queue[(index - 1) >> 1]
        index = (index - 1) >> 1
    queue[index] = entry


@inlined
def _pop(tree: Tree) -> int:
    tree.counts[QUEUED] -= 1
    queue, size = tree.queue, int(tree.counts[QUEUED])
    top, last, index = int(queue[0]), queue[size], 0
    while 2 * index + 1 < size:
        child = 2 * index + 1
        child += int(queue[child + 1] > queue[child])
        if queue[child] <= last:
            break
        queue[index] = queue[child]
        index = child
    queue[index] = last
    return top


@inlined
def _worth_trying(state: State, move: int, leftmost: int) -> bool:
    """Whether a legal move is worth queueing. `leftmost` is the leftmost empty column."""
    source, target = source_of(move), target_of(move)
    if move == DRAW:
        return False
    if target < state[COLUMNS] and height(state, target) == 0:
        whole_column = source < state[COLUMNS] and count_of(move) == height(state, source)
        if target != leftmost or whole_column:
            return False
    return can_be_spelled(state, move)


@inlined
def _join_crowd(tree: Tree, node: int) -> float:
    """Count a node in `crowds`, and return its `crowding` penalty."""
    state = tree.states[node]
    size = int(state[WASTE_SIZE])
    key = np.int64(mix(buried_hash(state) + np.uint64(size)) >> np.uint64(32))
    kind = tree.kinds[node] = _WASTE_SIZES + (key & len(tree.seen) - 1)
    tree.crowds[size] += 1
    tree.crowds[kind] += 1
    return crowding(tree.crowds[size], tree.crowds[kind])


@inlined
def _queue_moves(tree: Tree, node: int) -> None:
    state, base = tree.states[node], tree.outlooks[node] - _join_crowd(tree, node)
    capacity = state[CAPACITY]
    state[CAPACITY] = max(capacity, DOUBLING)
    count = list_moves(state, tree.options)
    state[CAPACITY] = capacity
    leftmost = first_empty(state)
    for index in range(count):
        move = int(tree.options[index])
        if _worth_trying(state, move, leftmost):
            priority = int((base + appeal(state, move)) * _PRIORITY_STEPS)
            _push(tree, (priority << _NODE_BITS | MAX_NODES - 1 - node) << _MOVE_BITS | move)


@outlined
def _admit(tree: Tree, evaluator: Evaluator, parent: int, move: int) -> int:
    """Make a node of the state in the first free row, unless it has been seen."""
    node = int(tree.counts[NODES])
    state = tree.states[node]
    key = position_hash(state) | np.uint64(1)
    last = len(tree.seen) - 1
    slot = np.int64(key >> np.uint64(32)) & last
    while tree.seen[slot]:
        if tree.seen[slot] == key:
            return NO_NODE
        slot = (slot + 1) & last
    tree.seen[slot], tree.slots[node] = key, slot
    tree.parents[node], tree.moves[node] = parent, move
    tree.values[node] = recall_value(evaluator, state)
    tree.outlooks[node] = outlook(evaluator, state, float(tree.values[node]))
    if len(tree.prices):
        price = price_of(tree.prices, state)
        tree.values[node] -= price
        tree.outlooks[node] -= price
    tree.counts[NODES] += 1
    if node == 0 or tree.values[node] > tree.values[tree.counts[BEST]]:
        tree.counts[BEST] = node
    if is_won(state):
        tree.counts[BEST] = tree.counts[WINNER] = node
    _queue_moves(tree, node)
    return node


@outlined
def add_root(tree: Tree, evaluator: Evaluator, state: State) -> int:
    """Add a position to search from. Returns its node, or `NO_NODE` if seen or out of room."""
    if tree.counts[NODES] == len(tree.values):
        return NO_NODE
    root = tree.states[tree.counts[NODES]]
    copy_state(state, root)
    root[AUTO_HOME] |= SAFE
    settle(root)
    return _admit(tree, evaluator, NO_NODE, NO_MOVE)


@outlined
def grow(tree: Tree, evaluator: Evaluator, nodes: int, margin: float) -> int:
    """Search on until there is a win, the budget is spent, or no move is promising enough.

    It can be called again, with a larger budget, to go on.

    Args:
        tree: A tree with at least one root.
        evaluator: The evaluator that its roots were added with.
        nodes: The budget: the most nodes that the tree may have in all.
        margin: How far below the best node's outlook, in log odds, a move may be and still be made.

    Returns:
        The won node, or `NO_NODE`.
    """
    counts, nodes = tree.counts, min(nodes, len(tree.values))
    while counts[QUEUED] and counts[NODES] < nodes and counts[WINNER] == NO_NODE:
        priority = (tree.queue[0] >> (_NODE_BITS + _MOVE_BITS)) / _PRIORITY_STEPS
        if priority < tree.outlooks[counts[BEST]] - margin:
            break
        entry = _pop(tree)
        parent = MAX_NODES - 1 - (entry >> _MOVE_BITS & MAX_NODES - 1)
        move = entry & (1 << _MOVE_BITS) - 1
        state = tree.states[counts[NODES]]
        copy_state(tree.states[parent], state)
        play(state, move)
        _admit(tree, evaluator, parent, move)
    return int(counts[WINNER])


@kernel
def line_to(tree: Tree, node: int, line: Moves) -> int:
    """Write the search's moves from a root to `node`, as many as fit; return how many."""
    depth, at = 0, node
    while tree.parents[at] != NO_NODE:
        depth, at = depth + 1, int(tree.parents[at])
    for index in range(depth - 1, -1, -1):
        if index < len(line):
            line[index] = tree.moves[node]
        node = int(tree.parents[node])
    return min(depth, len(line))
