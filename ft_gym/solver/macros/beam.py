"""One run of the beam of macro moves.

Between two draws the search goes in *rounds*. Each makes every macro move in the tables that the
round before it kept, and keeps the best results, fewer each time. Then the best of all the tables
that were kept draw a card. So a deep dig competes only with digs as deep until it is finished.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    MAX_MOVES,
    Moves,
    count_of,
    make_move,
    source_of,
    target_of,
)
from ft_gym.rules.state import State
from ft_gym.search.lines import spell_line
from ft_gym.search.prices import NO_PRICES, Prices
from ft_gym.solver.card_sets import ACES
from ft_gym.solver.macros.crowds import Crowds, join_crowds, new_crowds
from ft_gym.solver.macros.moves import LONGEST_MACRO, MOST_CHILDREN, expand
from ft_gym.solver.macros.tables import (
    MOVE_BITS,
    TABLE,
    Deal,
    Table,
    Tables,
    add_to_waste,
    first_table,
    make,
    table_hash,
    tidy,
)
from ft_gym.solver.macros.value import DRAWING, GOING_ON, STEPS, Network, rate

Values = NDArray[np.int32]
Indices = NDArray[np.int64]

# The first round keeps as many tables as the beam is wide. Each later one keeps a share of what the
# round before did, which is larger once the stock is empty, but never less than `_LEAST` of that.
_SHARE, _SHARE_AT_THE_END, _LEAST = 0.75, 0.9, 0.1
_KEPT_PER_WIDTH, _CHILDREN_PER_WIDTH = 6, 4
_TABLES_ON_THE_WAY = 64
_COUNT_AS_ONE = 4  # so many tables take about as long as a position of the other methods
_SLICE = 2048  # tables between two looks at the clock
_INDEX_BITS = 28
_STEP_BYTES = 12


class _Memory(NamedTuple):
    kept: Tables  # the tables of all the rounds since the last draw
    kept_values: Values
    children: Tables  # the results of one round
    values: Values
    seen: NDArray[np.uint64]  # hashes, each of which gives way to the next that lands on it
    crowds: Crowds
    prices: Prices
    on_the_way: Tables
    moves: Moves


class Round(NamedTuple):
    """How each table that one round kept was reached. Their *entries* count on from `first`."""

    first: int
    drawn: int
    origins: NDArray[np.int32]  # the entry of the table that each was made from; 0 for the start
    macros: NDArray[np.int64]


@inlined
def _price(deal: Deal, table: Table, prices: Prices) -> int:
    """As `prices.price_of`, for a table and in `STEPS`."""
    total, seen = np.float32(0), 0
    for index in range(table["waste_size"]):
        card = table["waste"][index]
        total += prices[card, seen >> card & 1]
        seen |= 1 << card
    for column in range(len(deal.columns)):
        total += prices[CARD_CODES + column, table["depths"][column]]
    return int(total * STEPS)


@inlined
def _value(
    deal: Deal, network: Network, memory: _Memory, table: Table, buried: np.uint64, drawn: int
) -> tuple[int, int]:
    cost = join_crowds(memory.crowds, table, buried)
    if len(memory.prices):
        cost += _price(deal, table, memory.prices)
    going_on, drawing = rate(deal, network, table, drawn)
    return going_on - cost, drawing - cost


@kernel
def _draw(deal: Deal, network: Network, memory: _Memory, first: int, stop: int, drawn: int) -> None:
    """Draw a card in some of the `children`, and put them in the same places of `kept`."""
    card = int(deal.stock[drawn - 1])
    for index in range(first, stop):
        memory.kept[index] = memory.children[index]
        table = memory.kept[index]
        add_to_waste(deal, table, card)
        table["macro"] = DRAW
        if table["lower"] >> card & 1:
            tidy(deal, table, memory.moves)
            table["macro"] = 0  # more than the waste's top card is new
        value = _value(deal, network, memory, table, table_hash(deal, table)[0], drawn)
        memory.kept_values[index] = value[DRAWING]


@kernel
def _grow(
    deal: Deal, network: Network, memory: _Memory, first: int, stop: int, drawn: int, made: int
) -> int:
    """Add what is new after the macro moves of some `kept` tables to the `made` children."""
    for index in range(first, stop):
        parent, room = memory.kept[index], memory.children[made:]
        if len(room) < MOST_CHILDREN:
            break
        just_drawn = parent["macro"] == DRAW
        for each in range(expand(deal, parent, just_drawn, memory.on_the_way, memory.moves, room)):
            child = room[each]
            tidy(deal, child, memory.moves)
            buried, key = table_hash(deal, child)
            key += np.uint64(drawn)
            slot = np.int64(key >> np.uint64(32)) & len(memory.seen) - 1
            if memory.seen[slot] != key:
                memory.seen[slot], child["origin"] = key, parent["origin"]
                value = _value(deal, network, memory, child, buried, drawn)
                memory.values[made, GOING_ON], memory.values[made, DRAWING] = value
                memory.children[made] = child
                made += 1
    return made


def bytes_needed(width: int, draws: int) -> int:
    """An upper bound on the memory of a beam that has `draws` cards to draw."""
    tables = (_KEPT_PER_WIDTH + _CHILDREN_PER_WIDTH) * width + MOST_CHILDREN + _TABLES_ON_THE_WAY
    # Beside each table are its values, its share of the hash tables, and its tickets for sorting.
    steps = _KEPT_PER_WIDTH * width * (draws + 4)
    return tables * (TABLE.itemsize + 64) + steps * _STEP_BYTES


class MacroBeam:
    """One beam search for a win, under rules that build in suit and force no 2 home.

    Args:
        start: The position to win.
        width: How many tables draw each card.
        network: Rates the tables.
        prices: A table of prices for each layer, from `steering.prices_along`.

    Attributes:
        line: After a win, its moves with the automatic ones spelled out.
        way: After a win, the round and the entry of each table on the way to it.
    """

    def __init__(
        self, start: State, width: int, network: Network, prices: Prices | None = None
    ) -> None:
        self.line: list[int] | None = None
        self.way: list[tuple[Round, int]] = []
        self._start, self._width, self._network, self._prices = start, width, network, prices
        self._deal, self._first = first_table(start)
        self._rounds: list[Round] = []
        self._drawn, self._entries, self._tables = 0, 1, 0
        kept, children = _KEPT_PER_WIDTH * width, _CHILDREN_PER_WIDTH * width + MOST_CHILDREN
        self._memory = _Memory(
            np.empty(kept, TABLE),
            np.zeros(kept, np.int32),
            np.empty(children, TABLE),
            np.empty((children, 2), np.int32),
            np.zeros(8 << width.bit_length(), np.uint64),
            new_crowds(width),
            NO_PRICES,
            np.empty(_TABLES_ON_THE_WAY, TABLE),
            np.empty(MAX_MOVES, np.int16),
        )

    @property
    def positions(self) -> int:
        """The work so far, in positions of the other beams, so that one budget fits them all."""
        return -(-self._tables // _COUNT_AS_ONE)

    def run(self) -> Iterator[None]:
        """Search, pausing after each small piece of work."""
        self._memory.kept[:1], size = self._first, 1
        tidy(self._deal, self._memory.kept[0], self._memory.moves)
        for drawn in range(len(self._deal.stock) + 1):
            self._drawn = drawn
            if self._prices is not None:
                self._memory = self._memory._replace(prices=self._prices[drawn])
            if drawn:
                size = yield from self._draw_in_the_best(size)
            size = yield from self._play_rounds(size)

    def _choose(self, tables: Tables, values: Values, count: int, purpose: int) -> Indices:
        """Where the best `count` tables are, best first. The fitting script listens in here."""
        tickets = -values.astype(np.int64) << _INDEX_BITS | np.arange(len(values))
        tickets.sort()
        return tickets[:count] & (1 << _INDEX_BITS) - 1

    def _draw_in_the_best(self, size: int) -> Generator[None, None, int]:
        memory = self._memory
        chosen = self._choose(memory.kept[:size], memory.kept_values[:size], self._width, DRAWING)
        memory.kept.take(chosen, out=memory.children[: len(chosen)], mode="clip")
        memory.crowds.counts.fill(0)
        for first in range(0, len(chosen), _SLICE):
            stop = min(first + _SLICE, len(chosen))
            _draw(self._deal, self._network, memory, first, stop, self._drawn)
            self._tables += stop - first
            yield
        return len(chosen)

    def _play_rounds(self, end: int) -> Generator[None, None, int]:
        """Play on from the first `end` of the kept tables, and return how many are kept by then."""
        deal, memory, start, share = self._deal, self._memory, 0, 1.0
        is_last, all_home = self._drawn == len(deal.stock), deal.seen[-1, 0] + ACES
        while start < end:
            if is_last and len(won := np.flatnonzero(memory.kept["lower"][:end] == all_home)):
                self._trace(int(memory.kept["origin"][won[0]]))
                break
            made = 0
            for first in range(start, end, _SLICE):
                stop, before = min(first + _SLICE, end), made
                made = _grow(deal, self._network, memory, first, stop, self._drawn, made)
                self._tables += made - before
                yield
            start = 0 if is_last else end  # with no card to draw, earlier rounds are of no use
            count = min(int(self._width * max(share, _LEAST)) + 1, len(memory.kept) - start)
            end = self._keep(made, count, start) if made else start
            share *= _SHARE_AT_THE_END if is_last else _SHARE
        return end

    def _keep(self, made: int, count: int, start: int) -> int:
        """Put the best `count` of the children into `kept` from `start`, and return their end."""
        memory = self._memory
        chosen = self._choose(
            memory.children[:made], memory.values[:made, GOING_ON], count, GOING_ON
        )
        end, first = start + len(chosen), self._entries
        kept = memory.children.take(chosen, out=memory.kept[start:end], mode="clip")
        memory.kept_values[start:end] = memory.values[chosen, DRAWING]
        self._rounds.append(Round(first, self._drawn, kept["origin"].copy(), kept["macro"].copy()))
        self._entries += len(kept)
        kept["origin"] = np.arange(first, self._entries)
        return end

    def _trace(self, entry: int) -> None:
        for each in reversed(self._rounds):
            if entry >= each.first:
                self.way.insert(0, (each, entry))
                entry = int(each.origins[entry - each.first])
        macros = [(each.drawn, int(each.macros[entry - each.first])) for each, entry in self.way]
        self.line = spell_line(self._start, moves_of(self._start, macros))


def moves_of(start: State, macros: list[tuple[int, int]]) -> Iterator[int]:
    """The moves, as `spell_line` takes them, of macro moves that each come after so many draws."""
    deal, (table,) = first_table(start)
    joins, draws = np.empty(MAX_MOVES, np.int16), 0
    yield from joins[: tidy(deal, table, joins)].tolist()
    for drawn, macro in [*macros, (len(deal.stock), 0)]:
        for card in deal.stock[draws:drawn].tolist():
            add_to_waste(deal, table, card)
            yield from [DRAW, *joins[: tidy(deal, table, joins)].tolist()]
        draws = drawn
        for place in reversed(range(LONGEST_MACRO)):
            if move := macro >> MOVE_BITS * place & (1 << MOVE_BITS) - 1:
                make(deal, table, move)
                one_by_one = [make_move(source_of(move), HOME, 1)] * count_of(move)
                yield from one_by_one if target_of(move) == HOME else [move]
        yield from joins[: tidy(deal, table, joins)].tolist()
