"""Holds a real win against the formula, which it must satisfy if the formula is sound."""

from collections.abc import Iterable

import numpy as np
from pysat.solvers import Minisat22

from ft_gym.rules.moves import DRAW, WASTE, apply_move, source_of
from ft_gym.rules.state import State, height, rank_of
from ft_gym.solver.relaxed.cnf import Cnf
from ft_gym.solver.relaxed.formula import require_bounds, write_formula
from ft_gym.solver.relaxed.game import Integers, RelaxedGame, relax
from ft_gym.solver.relaxed.search import RelaxedSearch

_BOUNDS_MEMORY = 16 << 20
_BOUNDS_POSITIONS = 20_000


def first_moves(game: RelaxedGame, start: State, line: Iterable[int]) -> Integers:
    """The cards' indices in the order in which a winning line first moves them.

    An Ace counts as leaving the waste at once, as it does in the relaxed game.
    """
    state, order, drawn = start.copy(), [], game.drawn
    waste = list(range(game.starts[-1], drawn))
    anchors = game.starts[:-1].tolist()
    for move in line:
        if waste and waste[-1] == drawn - 1 and rank_of(game.cards[drawn - 1]) == 1:
            order.append(drawn - 1)
        apply_move(state, move)
        if move == DRAW:
            waste.append(drawn)
            drawn += 1
        elif (source := source_of(move)) == WASTE:
            order.append(waste.pop())
        else:
            uncovered = max(game.starts[source + 1] - height(state, source), anchors[source])
            order += range(anchors[source], uncovered)
            anchors[source] = uncovered
    return np.array(list(dict.fromkeys(order)), np.int64)


def satisfies_formula(start: State, line: Iterable[int]) -> bool:
    """Whether a winning line's order of first moves satisfies the formula and some of its bounds.

    Args:
        start: The position that the line starts from.
        line: Legal moves that win, with the automatic ones spelled out.
    """
    game = relax(start)
    formula, search = write_formula(game), RelaxedSearch(game, _BOUNDS_MEMORY)
    search.advance(_BOUNDS_POSITIONS)
    bounds = Cnf(formula.cnf.variables)
    if search.bounds:
        require_bounds(bounds, formula, search.bounds)
    order = formula.literals_of(first_moves(game, start, line))
    # Most clauses are settled by the order alone, and need not be handed to the solver one by one.
    is_true = np.zeros(2 * bounds.variables + 1, np.bool_)  # negative literals count from the end
    is_true[order] = True
    with Minisat22([[literal] for literal in order]) as sat:
        for block in (*formula.cnf.blocks(), *bounds.blocks()):
            sat.append_formula(block[~is_true[block].any(1)].tolist())
        return search.verdict != "lost" and bool(sat.solve())
