"""Which macro moves can wait until the next card has been seen.

A draw covers the waste and changes nothing else. So a move that frees no card of the waste can be
made just as well after the draw, and by then the new card may show a better one. The search still
values a plan by where all its moves lead, and the next turn finds those that waited again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.nn.simd import lowest_bit, places_of
from ft_gym.rules.card_sets import count_bits
from ft_gym.rules.moves import HOME, NO_MOVE, WASTE, count_of, make_move, source_of, target_of
from ft_gym.rules.state import State
from ft_gym.search.macros import LONGEST_MACRO, move_in
from ft_gym.search.tables import (
    MOVE_BITS,
    Table,
    Tables,
    empty_places,
    longest_run,
    make,
    new_tables,
    run_length,
    table_hash,
    tidy,
    waste_top,
    write_position,
)
from ft_gym.search.tree import Tree

DRAWING, _NOW, _ORIGINAL = range(3)
"""`Route.tables[DRAWING]` is the table that the player draws from."""

_LONGEST_ROUTE = 512  # more macro moves than a game has cards to move, uncover and send home


class Route(NamedTuple):
    """The way to a node of a tree, in the order in which it is to be played.

    Attributes:
        nodes: The nodes whose macro moves make it up.
        macros: Those macro moves, with the columns that they use in this order.
        tables: Working memory.
    """

    nodes: NDArray[np.int32]
    macros: NDArray[np.int64]
    tables: Tables


def new_route() -> Route:
    """Room for any route."""
    nodes, macros = np.zeros(_LONGEST_ROUTE, np.int32), np.zeros(_LONGEST_ROUTE, np.int64)
    return Route(nodes, macros, new_tables(3))


@outlined
def find_route(tree: Tree, node: int, route: Route) -> int:
    """Write the route to a node in the order that the search found, and return its length."""
    length, above = 0, node
    while above:
        length, above = length + 1, tree.tables[above]["origin"]
    for index in range(length - 1, -1, -1):
        if index < _LONGEST_ROUTE:
            route.nodes[index], route.macros[index] = node, tree.tables[node]["macro"]
        node = tree.tables[node]["origin"]
    return min(length, _LONGEST_ROUTE)


@inlined
def _column_like(table: Table, original: Table, column: int, cards: int) -> int:
    """A column that ends as this one of `original` does, in a run of so many cards; or -1."""
    places = places_of(table["tips"], original["tips"][column])
    while places:
        other = column if places >> column & 1 else lowest_bit(places)
        if run_length(table, other) >= cards:
            return other
        places ^= 1 << other
    return -1


@kernel
def _same_move(start: State, original: Table, move: int, table: Table) -> int:
    """The move that does in `table` what this one does in `original`, or `NO_MOVE`."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if source == WASTE:
        source, tip = WASTE if waste_top(table) == waste_top(original) else -1, waste_top(original)
    else:
        source, tip = _column_like(table, original, source, count), original["tips"][source]
    if target == HOME:
        ready = table["higher"] if count > 1 else table["higher"] | table["lower"]
        fits = ready >> tip & 1 > 0
    else:
        spare = count_bits(empty_places(table)) - (original["tips"][target] == 0)
        target = _column_like(table, original, target, 0)
        fits = target >= 0 and count <= longest_run(start, spare)
    return make_move(source, target, count) if fits and source >= 0 else NO_MOVE


@outlined
def leads_there(tree: Tree, aim: int, route: Route, early: int, length: int) -> bool:
    """Whether a route, as it is now ordered, leads to its aim with the waste done after `early`.

    If so, its `macros` and its table to draw from have been brought up to date.
    """
    tables, start = route.tables, tree.start
    tables[_NOW] = tables[DRAWING] = tree.tables[0]
    for index in range(length):
        step, macro = tree.tables[route.nodes[index]], 0
        tables[_ORIGINAL] = tree.tables[step["origin"]]
        for ago in range(LONGEST_MACRO - 1, -1, -1):
            move = move_in(step["macro"], ago)
            if move:
                same = _same_move(start, tables[_ORIGINAL], move, tables[_NOW])
                if not same:
                    return False
                make(start, tables[_ORIGINAL], move)
                make(start, tables[_NOW], same)
                macro = macro << MOVE_BITS | same
        tidy(start, tables[_NOW], tree.moves)
        route.macros[index] = macro
        if index < early:
            tables[DRAWING] = tables[_NOW]
    dug_as_far = tables[DRAWING]["waste_size"] == tree.tables[aim]["waste_size"]
    return dug_as_far and table_hash(start, tables[_NOW]) == table_hash(start, tree.tables[aim])


@inlined
def shift(route: Route, source: int, target: int) -> None:
    """Take the step at one place of a route, and put it in at another."""
    nodes, step = route.nodes, 1 if target > source else -1
    for index in range(source, target, step):
        nodes[index], nodes[index + step] = nodes[index + step], nodes[index]


@outlined
def put_off(tree: Tree, aim: int, route: Route, length: int) -> int:
    """Reorder the route that `find_route` has written, so that what can wait comes last.

    A step can wait if the later ones dig as far into the waste without it, and it then still leads
    to the aim. Returns how many cannot wait.
    """
    early = length if tree.tables[aim]["waste_size"] < tree.tables[0]["waste_size"] else 0
    for index in range(early - 1, -1, -1):
        if source_of(tree.tables[route.nodes[index]]["macro"]) != WASTE:
            shift(route, index, early - 1)
            if leads_there(tree, aim, route, early - 1, length):
                early -= 1
            else:
                shift(route, early - 1, index)
    leads_there(tree, aim, route, early, length)
    return early


@outlined
def write_drawing_position(tree: Tree, aim: int, route: Route, state: State) -> None:
    """Write the position that a player draws from, if it aims at a node and waits."""
    put_off(tree, aim, route, find_route(tree, aim, route))
    write_position(tree.start, route.tables[DRAWING], state)
