"""Macro moves: a few moves in one suit, of which only the last makes progress.

*Progress* is to take a card from the waste, to uncover a buried card, or to end with more empty
columns. The moves before that *prepare* it: they take part of a run home, to its twin base or to an
empty column. Each move must use the column or the foundation that the one before it changed. That
leaves out a few ways to play, so a beam of these moves finds wins and proves nothing.
"""

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import NO_CARD, SUIT_STEP
from ft_gym.rules.moves import HOME, WASTE, Moves, count_of, make_move, source_of, target_of
from ft_gym.rules.state import suit_of
from ft_gym.solver.macros.tables import (
    MOVE_BITS,
    Deal,
    Table,
    Tables,
    column_with,
    longest_run,
    make,
    run_length,
    survey,
    waste_top,
)

LONGEST_MACRO = 3
"""The most moves in a macro move."""
MOST_CHILDREN = 256
"""The most macro moves that are listed for one table."""

_EVERY_SUIT = -1


@inlined
def _to_columns(
    deal: Deal, table: Table, source: int, count: int, head: int, moves: Moves, found: int
) -> int:
    """Add the moves of a run onto each column that ends in the card above its `head`."""
    for target in range(len(deal.columns)):
        moves[found] = make_move(source, target, count)
        found += table["tips"][target] == head + 1
    return found


@kernel
def _list_moves(
    deal: Deal, table: Table, cards: int, only_waste: bool, prepares: bool, moves: Moves
) -> int:
    """Write the moves of some `cards` that make progress, and if it `prepares`, those that may lead
    to some. A run goes to an empty column only if it has no base, since `tidy` would bring it back.
    """
    tips, _, empty = survey(deal, table)
    top, found = waste_top(table), 0
    space = column_with(table, NO_CARD) if empty else 0
    onto_a_card = longest_run(deal, empty)
    into_a_space = longest_run(deal, empty - 1) if empty else 0
    if top and cards >> top & 1:
        if tips >> top + 1 & 1:
            found = _to_columns(deal, table, WASTE, 1, top, moves, found)
        elif empty:
            moves[found] = make_move(WASTE, space, 1)
            found += 1
        moves[found] = make_move(WASTE, HOME, 1)
        found += table["higher"] >> top & 1
    # The cards that something could be built on, and those that could go home next.
    wanted, waiting = 2 << top, 1 << top
    if not only_waste:
        waiting |= tips
        for column in range(len(deal.columns)):
            wanted |= 2 << table["heads"][column]
    for source in range(len(deal.columns)):
        tip, head = int(table["tips"][source]), int(table["heads"][source])
        if tip == NO_CARD or not cards >> tip & 1:
            continue
        length, goes_home = head - tip + 1, table["higher"] >> tip & 1
        is_pinned, has_base = table["depths"][source] > 0, tips >> head + 1 & 1
        if not only_waste:
            moves[found] = make_move(source, HOME, length)
            found += goes_home
            if has_base and length <= onto_a_card:
                found = _to_columns(deal, table, source, length, head, moves, found)
            elif is_pinned and length <= into_a_space:
                moves[found] = make_move(source, space, length)
                found += 1
        can_leave = onto_a_card if has_base else into_a_space * is_pinned
        for count in range(1, length if prepares else 0):
            bared = tip + count
            frees_the_rest = not only_waste and length - count <= can_leave < length
            is_useful = wanted >> bared & 1 or frees_the_rest
            if goes_home and (is_useful or waiting >> bared & 1):
                moves[found] = make_move(source, HOME, count)
                found += 1
            if not (is_useful or table["higher"] >> bared & 1):
                continue
            if tips >> bared & 1 and count <= onto_a_card:
                found = _to_columns(deal, table, source, count, bared - 1, moves, found)
            elif count <= into_a_space:
                moves[found] = make_move(source, space, count)
                found += 1
    return found


@inlined
def _follows(move: int, last: int) -> bool:
    """Whether a move uses what the `last` one changed, and does not simply take it back."""
    if target_of(move) == source_of(last):
        return source_of(move) != target_of(last)
    return source_of(move) == source_of(last) or target_of(move) == target_of(last) == HOME


@outlined
def expand(
    deal: Deal, table: Table, only_waste: bool, work: Tables, moves: Moves, children: Tables
) -> int:
    """Write the table after each macro move, not yet tidied, and return how many they are.

    Args:
        deal: The table's deal.
        table: A tidy table.
        only_waste: Whether to seek only places for the waste's top card, as just after a draw.
        work: Room for the tables on the way. Their `origin` is the card that moved last.
        moves: Room for one table's moves.
        children: Room for `MOST_CHILDREN` tables.
    """
    work[0] = table
    work[0]["macro"], work[0]["origin"] = 0, waste_top(table)
    found, prepared, index = 0, 1, 0
    while index < prepared:
        parent, cards = work[index], _EVERY_SUIT
        if index or only_waste:
            cards = (1 << SUIT_STEP) - 1 << SUIT_STEP * suit_of(parent["origin"])
        last = parent["macro"] & (1 << MOVE_BITS) - 1
        prepares = parent["macro"] >> MOVE_BITS * (LONGEST_MACRO - 2) == 0
        for move in moves[: _list_moves(deal, parent, cards, only_waste, prepares, moves)]:
            if (last and not _follows(move, last)) or found == MOST_CHILDREN:
                continue
            children[found] = parent
            child, source = children[found], source_of(move)
            make(deal, child, move)
            child["macro"] = parent["macro"] << MOVE_BITS | move
            if source == WASTE or (
                count_of(move) == run_length(parent, source)
                and (parent["depths"][source] or survey(deal, child)[2] > survey(deal, table)[2])
            ):
                found += 1
            elif prepares and prepared < len(work):
                child["origin"] = parent["tips"][source]
                work[prepared] = child
                prepared += 1
        index += 1
    return found
