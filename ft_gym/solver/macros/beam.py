"""One run of the beam of macro moves.

Between two draws the search goes in *rounds*. Each makes every macro move in the tables that the
round before it kept, and keeps the best results, fewer each time. Then the best of all the tables
that were kept draw a card. So a deep dig competes only with digs as deep until it is finished.

The beam keeps its place in its memory, so that it can be run a slice at a time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.moves import DRAW, MAX_MOVES, Moves
from ft_gym.rules.state import STOCK_SIZE, State
from ft_gym.search.macros import GAINS, MOST_CHILDREN, ONLY_WASTE, TABLES_ON_THE_WAY, expand
from ft_gym.search.tables import (
    TABLE,
    Table,
    Tables,
    draw,
    going_home,
    is_cleared,
    new_tables,
    set_table,
    table_hash,
    tidy,
    waste_top,
)
from ft_gym.solver.macros.crowds import Crowds, join_crowds, new_crowds
from ft_gym.solver.macros.prices import FREE_OF_CHARGE, Prices, price_of
from ft_gym.solver.macros.value import DRAWING, GOING_ON, STEPS, MacroNetwork, look_ahead, rate
from ft_gym.solver.macros.ways import STEP_BYTES, Ways, new_ways, spell_way
from ft_gym.solver.seen import power_above
from ft_gym.solver.sorting import SortKeys, sort_keys, sorting_room

Values = NDArray[np.int32]

GROWING, KEEPING, CHOOSING, DRAWING_CARDS, FAILED, WON = range(6)
"""The phases of a beam."""
INDEX_BITS = 28
"""The low bits of a sort key, which say where its table is."""

_PROGRESS = np.dtype(
    [
        ("phase", np.int64),
        ("width", np.int64),  # how many tables draw each card
        ("drawn", np.int64),
        ("round", np.int64),  # since the last draw
        ("start", np.int64),  # the kept tables that this round plays on from
        ("end", np.int64),
        ("cursor", np.int64),  # how far among them the phase has come
        ("made", np.int64),  # the children of this round
        ("entries", np.int64),  # of the ways
        ("tables", np.int64),  # how many have been made in all
        ("length", np.int64),  # of the winning line
    ]
)
# The first round keeps as many tables as the beam is wide. Each later one keeps a share of what the
# round before did, which is larger once the stock is empty, but never less than `_LEAST` of that.
_SHARE, _SHARE_AT_THE_END, _LEAST = 0.75, 0.9, 0.1
_KEPT_PER_WIDTH, _CHILDREN_PER_WIDTH, _HASHES_PER_WIDTH = 6, 4, 8
_COUNT_AS_ONE = 4  # so many tables take about as long as a position of the other methods
_SLICE = 2048  # tables between two looks at the clock


class MacroMemory(NamedTuple):
    """All that a beam knows. It serves for any beam up to the width that it was made for."""

    progress: NDArray[np.void]
    kept: Tables  # the tables of all the rounds since the last draw
    kept_values: Values
    children: Tables  # the results of one round
    values: Values
    seen: NDArray[np.uint64]  # hashes, each of which gives way to the next that lands on it
    crowds: Crowds
    order: SortKeys
    room: SortKeys
    on_the_way: Tables
    moves: Moves
    ways: Ways


def _steps(width: int, draws: int) -> int:
    return _KEPT_PER_WIDTH * width * (draws + 4)


def bytes_needed(width: int, draws: int) -> int:
    """An upper bound on the memory of a beam that has `draws` cards to draw."""
    tables = (_KEPT_PER_WIDTH + _CHILDREN_PER_WIDTH) * width + MOST_CHILDREN + TABLES_ON_THE_WAY
    # Beside each table are its values, its share of the hash tables, and its sort keys for sorting.
    return tables * (TABLE.itemsize + 64) + _steps(width, draws) * STEP_BYTES


def new_macro_memory(width: int, draws: int) -> MacroMemory:
    """The memory of a beam that has `draws` cards to draw."""
    kept, children = _KEPT_PER_WIDTH * width, _CHILDREN_PER_WIDTH * width + MOST_CHILDREN
    hashes = _HASHES_PER_WIDTH * power_above(width)
    return MacroMemory(
        np.zeros(1, _PROGRESS),
        new_tables(kept),
        np.zeros(kept, np.int32),
        new_tables(children),
        np.zeros((children, 2), np.int32),
        np.zeros(hashes, np.uint64),
        new_crowds(hashes),
        np.zeros(max(kept, children), np.int64),
        sorting_room(max(kept, children)),
        new_tables(TABLES_ON_THE_WAY),
        np.zeros(MAX_MOVES, np.int16),
        new_ways(_steps(width, draws)),
    )


@inlined
def _hashes(memory: MacroMemory) -> int:
    """How much of each hash table the beam uses."""
    return _HASHES_PER_WIDTH * power_above(memory.progress[0]["width"])


@inlined
def _begin_rounds(memory: MacroMemory, tables: int) -> None:
    progress = memory.progress[0]
    progress["phase"], progress["end"] = GROWING, tables
    progress["round"] = progress["start"] = progress["cursor"] = progress["made"] = 0


@outlined
def begin_macro_beam(memory: MacroMemory, network: MacroNetwork, start: State, width: int) -> None:
    """Make a beam ready to search from `start`."""
    progress = memory.progress[0]
    progress["width"], progress["entries"] = width, 1
    progress["drawn"] = progress["tables"] = memory.kept_values[0] = 0
    memory.seen[: _hashes(memory)] = 0
    memory.crowds.counts[: _hashes(memory)] = 0
    look_ahead(network, start)
    set_table(start, memory.kept[0])
    tidy(start, memory.kept[0], memory.moves)
    _begin_rounds(memory, 1)


class _Judge(NamedTuple):
    """What the value of a table depends on, besides itself."""

    network: MacroNetwork
    crowds: Crowds
    prices: Prices


@inlined
def _value(start: State, judge: _Judge, table: Table, buried: np.uint64) -> tuple[int, int]:
    cost = join_crowds(judge.crowds, table, buried)
    if len(judge.prices):
        cost += int(STEPS * price_of(judge.prices, start, table))
    going_on, drawing = rate(judge.network, start, table)
    return going_on - cost, drawing - cost


@outlined
def _grow(start: State, judge: _Judge, memory: MacroMemory) -> None:
    """Add what is new after the macro moves of some kept tables to the round's children."""
    progress, last_slot = memory.progress[0], _hashes(memory) - 1
    children = memory.children[: _CHILDREN_PER_WIDTH * progress["width"] + MOST_CHILDREN]
    made, stop = int(progress["made"]), min(progress["cursor"] + _SLICE, progress["end"])
    for index in range(progress["cursor"], stop):
        parent, room = memory.kept[index], children[made:]
        if len(room) < MOST_CHILDREN:
            break
        sought = ONLY_WASTE if parent["macro"] == DRAW else GAINS
        for each in range(expand(start, parent, sought, memory.on_the_way, memory.moves, room)):
            child = room[each]
            tidy(start, child, memory.moves)
            buried, key = table_hash(start, child)
            slot = np.int64(key >> np.uint64(32)) & last_slot
            if memory.seen[slot] != key:
                memory.seen[slot], child["origin"] = key, parent["origin"]
                value = _value(start, judge, child, buried)
                memory.values[made, GOING_ON], memory.values[made, DRAWING] = value
                children[made] = child
                made += 1
    progress["tables"] += made - progress["made"]
    progress["made"], progress["cursor"] = made, stop
    progress["phase"] = GROWING if stop < progress["end"] else KEEPING


@inlined
def _rank(memory: MacroMemory, values: Values, count: int) -> int:
    """Sort some tables into `order`, best first, and return how many up to `count` there are."""
    for index in range(len(values)):
        memory.order[index] = -np.int64(values[index]) << INDEX_BITS | index
    sort_keys(memory.order[: len(values)], INDEX_BITS, memory.room)
    return min(count, len(values))


@outlined
def _keep(start: State, memory: MacroMemory) -> None:
    """End a round by keeping the best of its children."""
    progress, ways = memory.progress[0], memory.ways
    is_last, width = progress["drawn"] == start[STOCK_SIZE], progress["width"]
    first = 0 if is_last else progress["end"]  # with no card to draw, earlier rounds are of no use
    share = max((_SHARE_AT_THE_END if is_last else _SHARE) ** progress["round"], _LEAST)
    room = min(_KEPT_PER_WIDTH * width - first, len(ways.macros) - progress["entries"])
    values = memory.values[: progress["made"], GOING_ON]
    end = first + _rank(memory, values, min(int(width * share) + 1, room))
    for index in range(first, end):
        child, entry = memory.order[index - first] & (1 << INDEX_BITS) - 1, progress["entries"]
        memory.kept[index] = memory.children[child]
        table, memory.kept_values[index] = memory.kept[index], memory.values[child, DRAWING]
        ways.origins[entry], ways.macros[entry] = table["origin"], table["macro"]
        ways.draws[entry] = progress["drawn"]
        table["origin"], progress["entries"] = entry, entry + 1
    progress["start"] = progress["cursor"] = first
    progress["end"], progress["made"] = end, 0
    progress["round"] += 1
    progress["phase"] = GROWING if first < end else FAILED if is_last else CHOOSING


@outlined
def _choose(memory: MacroMemory) -> None:
    """Put the best of all the kept tables among the children, to draw a card."""
    progress = memory.progress[0]
    count = _rank(memory, memory.kept_values[: progress["end"]], progress["width"])
    for index in range(count):
        memory.children[index] = memory.kept[memory.order[index] & (1 << INDEX_BITS) - 1]
    memory.crowds.counts[: _hashes(memory)] = 0
    progress["phase"], progress["cursor"], progress["end"] = DRAWING_CARDS, 0, count
    progress["drawn"] += 1


@outlined
def _draw(start: State, judge: _Judge, memory: MacroMemory) -> None:
    """Draw a card in some of the children, and put them in the same places of the kept tables."""
    progress = memory.progress[0]
    stop = min(progress["cursor"] + _SLICE, progress["end"])
    for index in range(progress["cursor"], stop):
        memory.kept[index] = memory.children[index]
        table = memory.kept[index]
        draw(start, table)
        table["macro"] = DRAW
        if going_home(start, table, 1 << waste_top(table)):
            tidy(start, table, memory.moves)
            table["macro"] = 0  # more than the waste's top card is new
        buried, _ = table_hash(start, table)
        memory.kept_values[index] = _value(start, judge, table, buried)[DRAWING]
    progress["tables"] += stop - progress["cursor"]
    progress["cursor"] = stop
    if stop == progress["end"]:
        _begin_rounds(memory, stop)


@kernel
def _look_for_a_win(memory: MacroMemory, start: State) -> None:
    progress = memory.progress[0]
    for table in memory.kept[: progress["end"]]:
        if is_cleared(start, table):
            entry = table["origin"]
            progress["length"] = spell_way(memory.ways, entry, start, memory.on_the_way[0])
            progress["phase"] = WON if progress["length"] else FAILED
            return


@outlined
def advance_macro_beam(
    memory: MacroMemory, network: MacroNetwork, prices: Prices, start: State
) -> int:
    """Do one slice of the work of a beam that has begun and not ended, and return its phase."""
    progress = memory.progress[0]
    crowds = Crowds(memory.crowds.counts[: _hashes(memory)], memory.crowds.costs)
    drawn = int(progress["drawn"])
    judge = _Judge(network, crowds, prices[min(drawn, len(prices) - 1)])
    if progress["phase"] == GROWING and drawn == start[STOCK_SIZE] and not progress["cursor"]:
        _look_for_a_win(memory, start)
    if progress["phase"] == GROWING:
        _grow(start, judge, memory)
    elif progress["phase"] == KEEPING:
        _keep(start, memory)
    elif progress["phase"] == CHOOSING:
        _choose(memory)
    elif progress["phase"] == DRAWING_CARDS:
        _draw(start, judge, memory)
    return int(progress["phase"])


@inlined
def as_positions(tables: int) -> int:
    """The work of making tables, in positions of the other methods, so that one budget fits all."""
    return -(-tables // _COUNT_AS_ONE)


class MacroBeam:
    """One beam search for a win.

    Args:
        start: The position to win.
        width: How many tables draw each card.
        network: Rates the tables.
        prices: A table of prices for each layer, from `prices_along`, or one for all.

    Attributes:
        memory: All that the beam knows.
        positions: The work so far.
        line: After a win, its moves with the automatic ones spelled out.
    """

    def __init__(
        self, start: State, width: int, network: MacroNetwork, prices: Prices = FREE_OF_CHARGE
    ) -> None:
        self.positions = 0
        self.line: list[int] | None = None
        self.memory = new_macro_memory(width, int(start[STOCK_SIZE]))
        self._arguments = network, prices, start
        begin_macro_beam(self.memory, network, start, width)

    def run(self) -> Iterator[None]:
        """Search, pausing after each small piece of work."""
        progress = self.memory.progress[0]
        while progress["phase"] not in (WON, FAILED):
            if advance_macro_beam(self.memory, *self._arguments) == WON:
                self.line = self.memory.ways.line[: progress["length"]].tolist()
            self.positions = as_positions(int(progress["tables"]))
            yield
