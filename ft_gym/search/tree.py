"""Best-first search of the macro moves between two draws, in which nothing is hidden.

Make a tree with `new_tree`, and call `search_turn`. Each node is a tidy table. It waits in the
queue at a priority made from its parent's and a rough score, and is rated only when it comes up.

The evaluator's value alone would be a poor guide. It says what a position is worth if a card is
drawn now, which is little halfway through digging out the waste. So the search is drawn toward a
short waste and empty columns, and pushed away from the kinds of position that it has rated most.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, outlined
from ft_gym.rules.card_sets import count_bits
from ft_gym.rules.hashing import mix
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    MAX_MOVES,
    NO_MOVE,
    WASTE,
    Moves,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, TALON_SLOTS, State, copy_state
from ft_gym.search.evaluator import Evaluator, recall
from ft_gym.search.macros import GAINS, MOST_CHILDREN, TABLES_ON_THE_WAY, expand, first_move
from ft_gym.search.tables import (
    Table,
    Tables,
    buried_count,
    buried_of,
    draw,
    empty_places,
    home_count,
    is_cleared,
    new_tables,
    set_table,
    table_hash,
    tidy,
    waste_top,
    write_position,
)

NO_NODE = -1
Queue = NDArray[np.int64]
"""How many nodes are queued, and then a binary heap of them with the highest priority first."""

NODE = np.dtype(
    [
        ("value", np.float32),  # by the evaluator, in log odds; `NOT_RATED` until the node comes up
        ("rough", np.float32),
        ("slot", np.int32),  # where its hash is in `seen`
        ("kind", np.int32),  # a hash of the size of its waste and of which cards are buried
    ]
)
NOT_RATED = np.float32(-1e9)
_COUNTS = np.dtype(
    [
        ("nodes", np.int64),
        ("rated", np.int64),
        ("best", np.int64),  # the node of the highest value, or one that has won
        ("odds", np.float64),  # of winning from there, in log odds, if a network has rated it
    ]
)

_NODES_FOR_EACH_RATED = 6
_NODE_BITS, _PRIORITY_STEPS = 24, 1024  # a queue entry is its priority, and its node counted down
_LAST_NODE = (1 << _NODE_BITS) - 1
_KINDS, _WASTE_SIZES = 1 << 12, TALON_SLOTS + 1
_LOG2 = np.log2(1 + np.arange(1024, dtype=np.float32))

# The rough score, in log odds: a card in the waste, a buried card, and an empty column, of which
# the first few count for more.
_WASTE_CARD, _BURIED_CARD, _EMPTY_COLUMN = -0.24, -0.16, 0.25
_FIRST_EMPTY_COLUMN, _FIRST_EMPTY_COLUMNS = 0.45, 3
_HOME_CARD = 0.05  # is added to it in an ending
# A rated node's *outlook* is its value with this share of its rough score. A child adds a share of
# its rough gain to that. Both are drawn further toward a short waste.
_ROUGH_SHARE, _GAIN_SHARE, _DIGGING = 0.4, 0.7, 0.04
# The cost to children of each doubling of the rated nodes with one size of waste, or of one kind.
_SAME_WASTE, _SAME_KIND = 0.07, 0.06
# A turn's share of its budget is this many times p (1 - p), for a chance p of winning, so any
# chance from 15% to 85% gets it all.
_STAKES_SCALE, _LEAST_STAKES = 8, 0.1
_PERSISTENCE = 2  # further positions, for each that it took to find the best one
_FEWEST_POSITIONS = 2
_LOWEST_LOG_ODDS = -50.0  # keeps the exponential finite


class Tree(NamedTuple):
    """The tables found so far, a node each, and those still to rate.

    Attributes:
        start: The position that was searched. Node 0 is its table, tidied.
        tables: Each node's table. Its `origin` is its parent, and its `macro` the way from there.
        nodes: Each one's `NODE`.
        counts: One record of `nodes`, `rated`, `best` and `odds`.
        seen: A hash table of the tables.
        queue: The nodes still to rate.
        crowds: How many rated nodes are of each kind, and then have each size of waste.
        work: Working memory for `expand`.
        moves: The same.
        position: Room for the position that is being rated.
    """

    start: State
    tables: Tables
    nodes: NDArray[np.void]
    counts: NDArray[np.void]
    seen: NDArray[np.uint64]
    queue: Queue
    crowds: NDArray[np.int32]
    work: Tables
    moves: Moves
    position: State


def new_tree(positions: int) -> Tree:
    """An empty tree with room to rate about so many positions."""
    nodes = min(_NODES_FOR_EACH_RATED * positions + 2 * MOST_CHILDREN, _LAST_NODE)
    return Tree(
        np.zeros(STATE_SIZE, np.int8),
        new_tables(nodes),
        np.zeros(nodes, NODE),
        np.zeros(1, _COUNTS),
        np.zeros(2 << nodes.bit_length(), np.uint64),
        np.zeros(1 + nodes, np.int64),
        np.zeros(_KINDS + _WASTE_SIZES, np.int32),
        new_tables(TABLES_ON_THE_WAY),
        np.zeros(MAX_MOVES, np.int16),
        np.zeros(STATE_SIZE, np.int8),
    )


@inlined
def sigmoid(log_odds: float) -> float:
    """The probability that has these log odds."""
    return 1.0 / (1.0 + math.exp(-max(log_odds, _LOWEST_LOG_ODDS)))


@inlined
def stakes(odds: float) -> float:
    """The share of a budget that a game deserves: little if it is as good as decided."""
    chance = sigmoid(odds)
    return min(max(_STAKES_SCALE * chance * (1 - chance), _LEAST_STAKES), 1.0)


@inlined
def push(queue: Queue, node: int, priority: float) -> None:
    """Queue a node. Of equal priorities, the older node comes first."""
    index = queue[0] = queue[0] + 1
    entry = int(priority * _PRIORITY_STEPS) << _NODE_BITS | _LAST_NODE - node
    while index > 1 and queue[index >> 1] < entry:
        queue[index] = queue[index >> 1]
        index >>= 1
    queue[index] = entry


@inlined
def pop(queue: Queue) -> tuple[int, float]:
    """Take the first node out of the queue, and return it with its priority."""
    size = queue[0] = queue[0] - 1
    top, last, index = int(queue[1]), queue[size + 1], 1
    while 2 * index <= size:
        child = 2 * index + int(queue[2 * index + 1] > queue[2 * index])
        if queue[child] <= last:
            break
        queue[index] = queue[child]
        index = child
    queue[index] = last
    return _LAST_NODE - (top & _LAST_NODE), (top >> _NODE_BITS) / _PRIORITY_STEPS


@inlined
def queue_rated(tree: Tree, gap: float) -> None:
    """Once a search is over, queue its best node and then the others within `gap` of it."""
    best, tree.queue[0] = tree.counts[0]["best"], 0
    for node in range(tree.counts[0]["nodes"]):
        behind = tree.nodes[best]["value"] - tree.nodes[node]["value"]
        if tree.nodes[node]["value"] != NOT_RATED and behind < gap:
            push(tree.queue, node, 1.0 if node == best else -behind)


@inlined
def _undug(table: Table) -> int:
    """The size of the waste, for which a draw makes no difference."""
    return int(table["waste_size"]) - int(table["drawn"])


@inlined
def _rough(table: Table) -> float:
    empty = count_bits(empty_places(table))
    room = _EMPTY_COLUMN * empty + _FIRST_EMPTY_COLUMN * min(empty, _FIRST_EMPTY_COLUMNS)
    return room + _WASTE_CARD * _undug(table) + _BURIED_CARD * buried_count(table)


@inlined
def _admit(tree: Tree, place: int, parent: int) -> int:
    """Tidy a table beyond the nodes, and make it the next node unless it has been seen."""
    table, node = tree.tables[place], tree.counts[0]["nodes"]
    tidy(tree.start, table, tree.moves)
    buried, key = table_hash(tree.start, table)
    last = np.uint64(len(tree.seen) - 1)
    slot, key = key >> np.uint64(32) & last, max(key, np.uint64(1))
    while tree.seen[slot]:
        if tree.seen[slot] == key:
            return NO_NODE
        slot = slot + np.uint64(1) & last
    tree.seen[slot], table["origin"], tree.counts[0]["nodes"] = key, parent, node + 1
    if place != node:
        tree.tables[node] = table
    record, kind = tree.nodes[node], mix(buried + np.uint64(table["waste_size"]))
    record["value"], record["rough"], record["slot"] = NOT_RATED, _rough(table), slot
    record["kind"] = kind >> np.uint64(40)
    return node


@outlined
def _plant(tree: Tree, state: State) -> None:
    """Empty a tree, in a time that depends on its nodes and not on its room, and queue a root."""
    counts = tree.counts[0]
    for record in tree.nodes[: counts["nodes"]]:
        tree.seen[record["slot"]] = tree.crowds[record["kind"] & _KINDS - 1] = 0
    tree.crowds[_KINDS:] = 0
    counts["nodes"] = tree.queue[0] = counts["rated"] = counts["best"] = counts["odds"] = 0
    copy_state(state, tree.start)
    set_table(tree.start, tree.tables[0])
    push(tree.queue, _admit(tree, 0, NO_NODE), 0.0)


@inlined
def _crowding(tree: Tree, node: int) -> float:
    """Count a node among those like it, and return what that costs its children."""
    kind, size = tree.nodes[node]["kind"] & _KINDS - 1, _KINDS + tree.tables[node]["waste_size"]
    cost = _SAME_KIND * _LOG2[min(tree.crowds[kind], len(_LOG2) - 1)]
    cost += _SAME_WASTE * _LOG2[min(tree.crowds[size], len(_LOG2) - 1)]
    tree.crowds[kind] += 1
    tree.crowds[size] += 1
    return cost


@inlined
def _needless_move(tree: Tree, table: Table) -> int:
    """The move home of a card that has just been laid on a column, if it is still on top there.

    The card could have gone home directly, and a sibling of this table has done that.
    """
    last = table["macro"]
    source, target = source_of(last), target_of(last)
    if count_of(last) != 1 or target >= WASTE:
        return NO_MOVE
    parent = tree.tables[table["origin"]]
    card = waste_top(parent) if source == WASTE else parent["tips"][source]
    as_ready = parent["higher"] == table["higher"] and parent["lower"] == table["lower"]
    return make_move(target, HOME, 0) if as_ready and table["tips"][target] == card else NO_MOVE


@outlined
def _queue_children(tree: Tree, node: int, outlook: float, may_draw: bool, sought: int) -> None:
    table, first = tree.tables[node], tree.counts[0]["nodes"]
    last = first + expand(tree.start, table, sought, tree.work, tree.moves, tree.tables[first:])
    if may_draw and table["drawn"] < tree.start[STOCK_SIZE]:
        tree.tables[last] = table
        draw(tree.start, tree.tables[last])
        tree.tables[last]["macro"], last = DRAW, last + 1
    needless = _needless_move(tree, table)
    for place in range(first, last):
        move = first_move(tree.tables[place]["macro"])
        if needless and make_move(source_of(move), target_of(move), 0) == needless:
            continue
        child = _admit(tree, place, node)
        if child != NO_NODE:
            gain = tree.nodes[child]["rough"] - tree.nodes[node]["rough"]
            priority = outlook + _GAIN_SHARE * gain - _DIGGING * _undug(tree.tables[child])
            push(tree.queue, child, priority)


@inlined
def _can_go_on(tree: Tree, allowed: int) -> bool:
    counts = tree.counts[0]
    has_room = counts["nodes"] + MOST_CHILDREN < len(tree.tables)
    return tree.queue[0] > 0 and counts["rated"] < allowed and has_room


@outlined
def search_turn(
    tree: Tree, evaluator: Evaluator, state: State, positions: int, stretch: int, margin: float
) -> int:
    """Search the moves before the next draw, and return the best node.

    Args:
        tree: Is emptied first.
        evaluator: Rates the positions. Only one that sees the stock reads its order.
        state: Where to start.
        positions: How many to rate, in a game that is open.
        stretch: How many times as many it may rate, while it keeps finding better ones.
        margin: How far below the best node's outlook, in log odds, a node may be and still come up.
    """
    _plant(tree, state)
    counts, allowed, best, floor = tree.counts[0], 1, -np.inf, -np.inf
    while _can_go_on(tree, allowed):
        node, priority = pop(tree.queue)
        if priority < floor:
            break
        table, record = tree.tables[node], tree.nodes[node]
        write_position(tree.start, table, tree.position)
        value, odds = recall(evaluator, tree.position, buried_of(table), best)
        outlook = value + _ROUGH_SHARE * (record["rough"] - value)
        record["value"], counts["rated"] = value, counts["rated"] + 1
        if value > best:
            counts["best"], counts["odds"], best = node, odds, value
            floor = outlook - _DIGGING * _undug(table) - margin
            deserved = int(positions * stakes(odds)) + _PERSISTENCE * counts["rated"]
            allowed = min(deserved + _FEWEST_POSITIONS, stretch * positions)
        if counts["rated"] < allowed:
            _queue_children(tree, node, outlook - _crowding(tree, node), False, GAINS)
    return int(counts["best"])


@outlined
def search_ending(tree: Tree, state: State, positions: int, sought: int = GAINS) -> int:
    """Search for a win by the rough score alone, drawing whatever is left in its stored order.

    Returns:
        A node that has won, or else the best one with no card left to draw, if there is any.
    """
    _plant(tree, state)
    counts, best = tree.counts[0], -np.inf
    while _can_go_on(tree, positions):
        node, _ = pop(tree.queue)
        table, rough = tree.tables[node], tree.nodes[node]["rough"]
        tree.nodes[node]["value"], counts["rated"] = rough, counts["rated"] + 1
        if is_cleared(tree.start, table):
            counts["best"] = node
            break
        if rough > best and table["drawn"] == state[STOCK_SIZE]:
            counts["best"], best = node, rough
        # With no cost for crowding, a win is nearly always found again further along its line.
        _queue_children(tree, node, rough + _HOME_CARD * home_count(table), True, sought)
    return int(counts["best"])
