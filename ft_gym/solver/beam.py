"""One run of the beam: search between two draws, keep the best positions, draw, and repeat.

All positions of a layer have the same stock, so their values compare fairly. The beam finds wins
and proves nothing.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.lines import spell_line
from ft_gym.search.prices import Prices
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
from ft_gym.solver import selection
from ft_gym.solver.selection import Crowds, Tickets, node_of

_SLICE = 1024  # positions between two looks at the clock
_TRAIL_PER_SURVIVOR = 3  # moves kept for each survivor of each layer; about 1 is usual
_ANY_MARGIN = 1e9
_TRAIL_ENTRY_BYTES, _ORIGIN_BYTES = 6, 4
_SELECTION_BYTES = (
    36  # for each node: its ticket, its entry in the trail, and two slots of `Crowds`
)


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


@kernel
def _plant(tree: Tree, evaluator: Evaluator, trail: _Trail, first: int, stop: int) -> None:
    for survivor in range(first, stop):
        root = add_root(tree, evaluator, trail.survivors[survivor])
        if root != NO_NODE:
            trail.entries[root] = trail.origins[survivor]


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
def _carry_over(tree: Tree, trail: _Trail, tickets: Tickets, kept: int) -> int:
    """Draw a card in each chosen position, and add it to the `kept` survivors."""
    for ticket in tickets:
        entry = _record(tree, trail, node_of(ticket))
        if entry != NO_NODE:
            copy_state(tree.states[node_of(ticket)], trail.survivors[kept])
            apply_move(trail.survivors[kept], DRAW)
            trail.origins[kept] = entry
            kept += 1
    return kept


def _slices(tickets: Tickets) -> Iterator[Tickets]:
    return (tickets[first : first + _SLICE] for first in range(0, len(tickets), _SLICE))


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
        self, start: State, shape: BeamShape, evaluator: Evaluator, prices: Prices | None = None
    ) -> None:
        self._prices = prices
        self.positions = 0
        self.line: list[int] | None = None
        self._start, self._shape, self._evaluator = start, shape, evaluator
        self._tree = new_tree(shape.most_nodes)
        size = _trail_size(shape, int(start[STOCK_SIZE]))
        self._trail = _Trail(
            np.empty(size, np.int32),
            np.empty(size, np.int16),
            np.ones(1, np.int64),
            np.empty(shape.most_nodes, np.int32),
            np.empty((shape.width, STATE_SIZE), np.int8),
            np.zeros(shape.width, np.int32),
        )
        self._trail.survivors[0] = start

    def run(self) -> Iterator[None]:
        """Search, pausing after each small piece of work."""
        survivors = 1
        for draws_left in range(int(self._start[STOCK_SIZE]), -1, -1):
            if self._prices is not None:
                self._tree = self._tree._replace(prices=self._prices[-1 - draws_left])
            nodes = self._shape.nodes if draws_left else self._shape.most_nodes
            winner = yield from self._search_layer(survivors, nodes)
            if winner != NO_NODE:
                self.line = spell_line(self._start, self._moves_to(winner))
                return
            survivors = (yield from self._choose()) if draws_left else 0
            if not survivors:
                return

    def _search_layer(self, survivors: int, nodes: int) -> Generator[None, None, int]:
        tree, before = self._tree, self.positions
        clear(tree)
        for first in range(0, survivors, _SLICE):
            if first:
                yield
            _plant(tree, self._evaluator, self._trail, first, min(first + _SLICE, survivors))
        roots = size = int(tree.counts[NODES])
        while True:
            winner = grow(tree, self._evaluator, min(size + _SLICE, nodes), _ANY_MARGIN)
            size = int(tree.counts[NODES])
            self.positions = before + size
            yield
            if winner != NO_NODE or size == nodes or not tree.counts[QUEUED]:
                self._trail.entries[roots:size] = NO_NODE
                return winner

    def _choose(self) -> Generator[None, None, int]:
        tree, shape = self._tree, self._shape
        tickets = np.empty(tree.counts[NODES], np.int64)
        selection.issue_tickets(tree.values, tickets)
        tickets.sort()
        if len(tickets) > shape.width:
            yield from self._rank(tickets)
        kept = 0
        for part in _slices(tickets[: shape.width]):
            kept = _carry_over(tree, self._trail, part, kept)
            yield
        return kept

    def _rank(self, tickets: Tickets) -> Iterator[None]:
        slots, stream = 2 * len(tickets), np.uint64(self._shape.seed)
        crowds = Crowds(np.zeros(slots, np.uint64), np.empty(slots, np.int32), stream)
        for part in _slices(tickets):
            selection.spread(self._tree.states, crowds, part)
            yield
        tickets.sort()

    def _moves_to(self, node: int) -> list[int]:
        tree, trail, moves = self._tree, self._trail, []
        while tree.parents[node] != NO_NODE:
            moves.append(int(tree.moves[node]))
            node = int(tree.parents[node])
        entry = int(trail.entries[node])
        while entry:
            moves.append(int(trail.moves[entry]))
            entry = int(trail.parents[entry])
        return moves[::-1]
