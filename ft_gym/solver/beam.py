"""One run of the beam: search between two draws, keep the best positions, draw, and repeat.

All positions of a layer have the same stock, so their values compare fairly. The beam finds wins
and proves nothing. It keeps its place in its memory, so that it can be run a slice at a time.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.moves import DRAW, NO_MOVE, Moves, apply_move
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.lines import MOVE_ROOM, spell_move
from ft_gym.search.prices import NO_PRICES, Prices
from ft_gym.search.tree import (
    NO_NODE,
    NODE_BYTES,
    NODES,
    QUEUED,
    Tree,
    add_root,
    clear,
    grow,
    new_tree,
)
from ft_gym.solver.seen import Table, power_above
from ft_gym.solver.selection import NODE_BITS, Crowds, issue_tickets, node_of, spread
from ft_gym.solver.sorting import Tickets, sort_tickets, sorting_room

LONGEST_WIN = 1 << 14
"""The room for the line of a beam's win."""
FREE_OF_CHARGE = NO_PRICES[None]
"""In place of a table of prices for each layer."""
FAILED, WON = -1, -2
"""The last two phases of a beam."""

_PLANTING, _GROWING, _RANKING, _SPREADING, _DRAWING = range(5)
_PROGRESS = np.dtype(
    [
        ("phase", np.int64),
        ("cursor", np.int64),  # how far that phase has come
        ("layer", np.int64),  # how many cards have been drawn
        ("survivors", np.int64),
        ("positions", np.int64),  # how many have been made in all
        ("length", np.int64),  # of the winning line
    ]
)
_SLICE = 1024  # positions between two looks at the clock
_TRAIL_PER_SURVIVOR = 3  # moves kept for each survivor of each layer; about 1 is usual
_ANY_MARGIN = 1e9
_TRAIL_ENTRY_BYTES, _ORIGIN_BYTES = 6, 4
_SELECTION_BYTES = 44  # for each node: its ticket twice, its entry, and two slots of `Crowds`


class BeamShape(NamedTuple):
    """How one beam searches.

    Attributes:
        width: How many positions go on from each layer.
        nodes: The most positions made in each layer.
        guided: Whether the guide network rates them, in place of the heuristic.
        seed: Varies the choice among positions that are rated nearly alike.
        endgame: The most positions made in the last layer, if that is more than `nodes`.
    """

    width: int
    nodes: int
    guided: bool = False
    seed: int = 0
    endgame: int = 0

    @property
    def most_nodes(self) -> int:
        """The positions in the largest layer."""
        return max(self.nodes, self.endgame)

    def bytes_needed(self, draws: int) -> int:
        """An upper bound on the memory of a beam that has `draws` cards to draw."""
        trail = _TRAIL_ENTRY_BYTES * _trail_size(self, draws)
        survivors = self.width * (STATE_SIZE + _ORIGIN_BYTES)
        return self.most_nodes * (NODE_BYTES + _SELECTION_BYTES) + survivors + trail


def _trail_size(shape: BeamShape, draws: int) -> int:
    return _TRAIL_PER_SURVIVOR * shape.width * draws + 2 * shape.nodes


class _Trail(NamedTuple):
    """The moves that lead to each survivor, as a tree whose entry 0 is the start."""

    parents: NDArray[np.int32]
    moves: NDArray[np.int16]
    size: NDArray[np.int64]
    entries: NDArray[np.int32]  # for each node of the layer, its entry, or `NO_NODE`
    survivors: State
    origins: NDArray[np.int32]  # each survivor's entry


class BeamMemory(NamedTuple):
    """All that a beam knows. It serves for any beam up to the shape that it was made for."""

    progress: NDArray[np.void]
    tree: Tree
    trail: _Trail
    tickets: Tickets
    room: Tickets
    crowd_keys: Table
    crowd_sizes: NDArray[np.int32]
    line: Moves


def new_beam_memory(shape: BeamShape, draws: int) -> BeamMemory:
    """The memory of a beam that has `draws` cards to draw."""
    nodes, size = shape.most_nodes, _trail_size(shape, draws)
    trail = _Trail(
        np.empty(size, np.int32),
        np.empty(size, np.int16),
        np.empty(1, np.int64),
        np.empty(nodes, np.int32),
        np.empty((shape.width, STATE_SIZE), np.int8),
        np.empty(shape.width, np.int32),
    )
    return BeamMemory(
        np.zeros(1, _PROGRESS),
        new_tree(nodes),
        trail,
        np.empty(nodes, np.int64),
        sorting_room(nodes),
        np.empty(2 * nodes, np.uint64),
        np.empty(2 * nodes, np.int32),
        np.empty(LONGEST_WIN, np.int16),
    )


@kernel
def begin_beam(memory: BeamMemory, start: State) -> None:
    """Make a beam ready to search from `start`."""
    progress, trail = memory.progress[0], memory.trail
    progress["phase"], progress["survivors"] = _PLANTING, 1
    progress["cursor"] = progress["layer"] = progress["positions"] = 0
    copy_state(start, trail.survivors[0])
    trail.origins[0], trail.size[0] = 0, 1


@kernel
def _record(tree: Tree, trail: _Trail, node: int) -> int:
    """Add the moves to `node` to the trail, and then a draw. Returns its entry, room allowing."""
    missing, known = 1, node
    while trail.entries[known] == NO_NODE:
        missing, known = missing + 1, int(tree.parents[known])
    first = int(trail.size[0])
    last = first + missing - 1
    if last >= len(trail.moves):
        return NO_NODE
    trail.size[0] += missing
    trail.parents[last], trail.moves[last] = last - 1, DRAW
    for entry in range(last - 1, first - 1, -1):
        trail.parents[entry], trail.moves[entry] = entry - 1, tree.moves[node]
        trail.entries[node] = entry
        node = int(tree.parents[node])
    trail.parents[first] = trail.entries[known]
    return last


@kernel
def _write_win(tree: Tree, trail: _Trail, node: int, start: State, line: Moves) -> int:
    """Spell out the moves to a won node, and return their number, or 0 if they are too many."""
    first = len(line)  # the search's own moves wait in the far half of the line
    while tree.parents[node] != NO_NODE and first > len(line) // 2:
        first -= 1
        line[first], node = tree.moves[node], int(tree.parents[node])
    entry = int(trail.entries[node])
    while entry > 0 and first > len(line) // 2:
        first -= 1
        line[first], entry = trail.moves[entry], int(trail.parents[entry])
    state, spelled = trail.survivors[0], line[:first]
    copy_state(start, state)
    length = spell_move(state, NO_MOVE, spelled, 0)
    for move in line[first:]:
        if entry or length + MOVE_ROOM > first:
            return 0
        length = spell_move(state, move, spelled, length)
    return length


@inlined
def _fitted(tree: Tree, nodes: int, prices: Prices) -> Tree:
    """A tree that searches just as a new one for so many nodes would, under these prices."""
    states, values, parents, moves, slots, seen, queue, counts, options, hopes, crowds, kinds, _ = (
        tree
    )
    seen = seen[: 2 * power_above(nodes)]
    return Tree(
        states, values, parents, moves, slots, seen, queue, counts, options, hopes, crowds, kinds,
        prices,
    )  # fmt: skip


@inlined
def _move_on(progress: Any, stop: int, end: int, phase: int) -> None:
    """Note that a phase has come to `stop`. At its `end`, go to the next `phase`."""
    progress["cursor"] = stop
    if stop == end:
        progress["phase"], progress["cursor"] = phase, 0


@outlined
def _search_layer(
    memory: BeamMemory, shape: BeamShape, evaluator: Evaluator, prices: Prices, start: State
) -> None:
    progress, trail = memory.progress[0], memory.trail
    most, is_last = max(shape.nodes, shape.endgame), progress["layer"] == start[STOCK_SIZE]
    tree = _fitted(memory.tree, most, prices[min(progress["layer"], len(prices) - 1)])
    if progress["phase"] == _PLANTING and not progress["cursor"]:
        clear(tree)
    before = int(tree.counts[NODES])
    if progress["phase"] == _PLANTING:
        stop = min(progress["cursor"] + _SLICE, progress["survivors"])
        for survivor in range(progress["cursor"], stop):
            root = add_root(tree, evaluator, trail.survivors[survivor])
            if root != NO_NODE:
                trail.entries[root] = trail.origins[survivor]
        _move_on(progress, stop, progress["survivors"], _GROWING)
    else:
        nodes = most if is_last else shape.nodes
        winner = grow(tree, evaluator, min(before + _SLICE, nodes), _ANY_MARGIN)
        trail.entries[before : tree.counts[NODES]] = NO_NODE
        if winner != NO_NODE:
            progress["length"] = _write_win(tree, trail, winner, start, memory.line)
            progress["phase"] = WON if progress["length"] else FAILED
        elif tree.counts[NODES] == nodes or not tree.counts[QUEUED]:
            progress["phase"] = FAILED if is_last else _RANKING
    progress["positions"] += tree.counts[NODES] - before


@outlined
def _choose_survivors(memory: BeamMemory, shape: BeamShape) -> None:
    progress, tree, trail = memory.progress[0], memory.tree, memory.trail
    tickets, first = memory.tickets[: tree.counts[NODES]], int(progress["cursor"])
    if progress["phase"] == _RANKING:
        issue_tickets(tree.values, tickets)
        sort_tickets(tickets, NODE_BITS, memory.room)
        memory.crowd_keys[: 2 * len(tickets)] = 0
        progress["phase"] = _SPREADING if len(tickets) > shape.width else _DRAWING
        progress["survivors"] = 0
    elif progress["phase"] == _SPREADING:
        stop, keys = min(first + _SLICE, len(tickets)), memory.crowd_keys[: 2 * len(tickets)]
        crowds = Crowds(keys, memory.crowd_sizes, np.uint64(shape.seed))
        spread(tree.states, crowds, tickets[first:stop])
        _move_on(progress, stop, len(tickets), _DRAWING)
        if stop == len(tickets):
            sort_tickets(tickets, NODE_BITS, memory.room)
    else:
        chosen = min(shape.width, len(tickets))
        stop = min(first + _SLICE, chosen)
        for ticket in tickets[first:stop]:
            entry, kept = _record(tree, trail, node_of(ticket)), progress["survivors"]
            if entry != NO_NODE:
                copy_state(tree.states[node_of(ticket)], trail.survivors[kept])
                apply_move(trail.survivors[kept], DRAW)
                trail.origins[kept], progress["survivors"] = entry, kept + 1
        progress["layer"] += stop == chosen
        _move_on(progress, stop, chosen, _PLANTING if progress["survivors"] else FAILED)


@outlined
def advance_beam(
    memory: BeamMemory, shape: BeamShape, evaluator: Evaluator, prices: Prices, start: State
) -> int:
    """Do one slice of the work of a beam that has begun and not ended, and return its phase."""
    progress = memory.progress[0]
    if progress["phase"] <= _GROWING:
        _search_layer(memory, shape, evaluator, prices, start)
    else:
        _choose_survivors(memory, shape)
    return int(progress["phase"])


class Beam:
    """One beam search for a win.

    Args:
        start: The position to win.
        shape: How widely to search.
        evaluator: Rates the positions.
        prices: A table of prices for each layer, from `steering.prices_along`.

    Attributes:
        positions: How many positions have been made.
        line: After a win, its moves with the automatic ones spelled out.
    """

    def __init__(
        self, start: State, shape: BeamShape, evaluator: Evaluator, prices: Prices = FREE_OF_CHARGE
    ) -> None:
        self.positions = 0
        self.line: list[int] | None = None
        self._memory = new_beam_memory(shape, int(start[STOCK_SIZE]))
        self._arguments = shape, evaluator, prices, start
        begin_beam(self._memory, start)

    def run(self) -> Iterator[None]:
        """Search, pausing after each small piece of work."""
        progress = self._memory.progress[0]
        while progress["phase"] not in (WON, FAILED):
            if advance_beam(self._memory, *self._arguments) == WON:
                self.line = self._memory.line[: progress["length"]].tolist()
            self.positions = int(progress["positions"])
            yield
