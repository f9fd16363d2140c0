"""Macro moves: a few moves, of which only the last gains something.

To *gain* is to take a card from the waste, to uncover a buried card, or to end with more empty
columns; in alternating colours, to send a card home is a gain too. The moves before that *prepare*
it: they take part of a run home, to another base or to an empty column. Each move must use the
column or the foundation that the one before it changed. That leaves out a few ways to play, so a
search of these moves finds wins and proves nothing.
"""

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.nn.simd import lowest_bit, set_of
from ft_gym.rules.card_sets import EVERY_CARD, ONE_SUIT, count_bits
from ft_gym.rules.cards import SUIT_STEP
from ft_gym.rules.moves import HOME, WASTE, Moves, count_of, make_move, source_of, target_of
from ft_gym.rules.state import COLUMNS, State, suit_of
from ft_gym.search.tables import (
    MOVE_BITS,
    Table,
    Tables,
    bases_of,
    empty_places,
    in_suit,
    longest_run,
    make,
    places_for,
    run_card,
    run_length,
    tips_of,
    waste_top,
)

LONGEST_MACRO = 3
"""The most moves in a macro move."""
MOST_CHILDREN = 256
"""The most macro moves that are listed for one table."""
TABLES_ON_THE_WAY = 64
"""The working memory of `expand`."""
ONLY_WASTE, GAINS, EARLY_SPLITS, ANY_MOVE = range(4)
"""What `expand` seeks, each with the ones before: a place for the waste's top card, any gain, a run
split while there is room, so that it can follow that card into a space, and single moves."""


@inlined
def move_in(macro: int, ago: int) -> int:
    """One move of a macro move, counted back from its last; `NO_MOVE` if it is not that long."""
    return macro >> MOVE_BITS * ago & (1 << MOVE_BITS) - 1


@inlined
def first_move(macro: int) -> int:
    """The move that a macro move begins with."""
    while macro >> MOVE_BITS:
        macro >>= MOVE_BITS
    return macro


@inlined
def _add(source: int, targets: int, count: int, moves: Moves, found: int) -> int:
    """Add a move to each pile that has a bit in `targets`, and return how many moves there are."""
    while targets:
        moves[found] = make_move(source, lowest_bit(targets), count)
        targets, found = targets & targets - 1, found + 1
    return found


@kernel
def _list_moves(
    start: State, table: Table, cards: int, sought: int, prepares: bool, moves: Moves
) -> int:
    """Write the moves of some `cards` that gain, and if it `prepares`, those that may lead to one.

    A run goes to an empty column only if it has no base, since `tidy` would bring it back.
    """
    top, found, empty = waste_top(table), 0, empty_places(table)
    only_waste = sought == ONLY_WASTE
    space, ready = empty & -empty, table["higher"] | table["lower"]
    onto_a_card = longest_run(start, count_bits(empty))
    into_a_space = longest_run(start, count_bits(empty) - 1) if empty else 0
    if cards >> top & 1:
        targets = (places_for(start, table, top) or space) | (ready >> top & 1) << HOME
        found = _add(WASTE, targets, 1, moves, found)
    # The cards that want a base, and those that could go home next.
    wanting = waiting = 1 << top
    if not only_waste:
        wanting, waiting = wanting | set_of(table["heads"], -1), waiting | tips_of(table)
    wanted = bases_of(start, wanting & EVERY_CARD)
    for source in range(start[COLUMNS]):
        tip = int(table["tips"][source])
        if not cards >> tip & 1:
            continue
        length, is_pinned = run_length(table, source), table["depths"][source] > 0
        home, bases = (ready >> tip & 1) << HOME, places_for(start, table, table["heads"][source])
        if not only_waste:
            found = _add(source, home, length if in_suit(start) else 1, moves, found)
            if bases and length <= onto_a_card:
                found = _add(source, bases, length, moves, found)
            elif is_pinned and length <= into_a_space:
                found = _add(source, space, length, moves, found)
        can_leave, head = onto_a_card if bases else into_a_space * is_pinned, tip
        fits_top = bases_of(start, 1 << int(table["heads"][source])) >> top & 1
        splits = sought >= EARLY_SPLITS and fits_top and not is_pinned and 0 < into_a_space < length
        for count in range(1, length if prepares else 0):
            bared = run_card(start, table, source, count)
            frees_the_rest = not only_waste and length - count <= can_leave < length
            is_useful = wanted >> bared & 1 or frees_the_rest or sought == ANY_MOVE
            if in_suit(start) and (is_useful or waiting >> bared & 1):
                found = _add(source, home, count, moves, found)
            if is_useful or splits or ready >> bared & 1:
                targets = places_for(start, table, head) * (count <= onto_a_card)
                found = _add(
                    source, targets or space * (count <= into_a_space), count, moves, found
                )
            head = bared
    return found


@inlined
def _follows(move: int, last: int) -> bool:
    """Whether a move uses what the `last` one changed, and does not simply take it back."""
    if target_of(move) == source_of(last):
        return source_of(move) != target_of(last)
    return source_of(move) == source_of(last) or target_of(move) == target_of(last) == HOME


@inlined
def _gains(start: State, before: Table, move: int, after: Table, empty: int) -> bool:
    source = source_of(move)
    if source == WASTE or (target_of(move) == HOME and not in_suit(start)):
        return True
    clears = before["depths"][source] > 0 or count_bits(empty_places(after)) > empty
    return clears and count_of(move) == run_length(before, source)


@outlined
def expand(
    start: State, table: Table, sought: int, work: Tables, moves: Moves, children: Tables
) -> int:
    """Write the table after each macro move, not yet tidied, and return how many they are.

    Args:
        start: The start of the search.
        table: A tidy table.
        sought: Usually `GAINS`; `ONLY_WASTE` just after a draw; the others in an ending.
        work: Room for `TABLES_ON_THE_WAY`. Their `origin` is the card that moved last.
        moves: Room for one table's moves.
        children: Room for `MOST_CHILDREN` tables.
    """
    work[0] = table
    work[0]["macro"], work[0]["origin"] = 0, waste_top(table)
    found, prepared, index, empty = 0, 1, 0, count_bits(empty_places(table))
    while index < prepared:
        parent, cards = work[index], EVERY_CARD
        if in_suit(start) and (index or sought == ONLY_WASTE):
            cards = ONE_SUIT << SUIT_STEP * suit_of(parent["origin"])
        last = move_in(parent["macro"], 0)
        prepares = not move_in(parent["macro"], LONGEST_MACRO - 2)
        has_split = sought >= EARLY_SPLITS and count_bits(empty_places(parent)) < empty
        for move in moves[: _list_moves(start, parent, cards, sought, prepares, moves)]:
            follows = not last or _follows(move, last) or (has_split and source_of(move) == WASTE)
            if not follows or found == MOST_CHILDREN:
                continue
            children[found] = parent
            child = children[found]
            make(start, child, move)
            child["macro"] = parent["macro"] << MOVE_BITS | move
            gains = _gains(start, parent, move, child, empty)
            found += gains or (sought == ANY_MOVE and not last)
            if not gains and prepares and prepared < len(work):
                child["origin"] = parent["tips"][source_of(move)]
                work[prepared] = child
                prepared += 1
        index += 1
    return found
