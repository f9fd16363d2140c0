"""The relaxed game as a formula, which can be satisfied exactly when that game can be won.

There is a variable for each pair of cards, which says which of the two moves first. One group of
clauses makes these a possible order. Another asks, for each card, that the cards out before it
have an arrangement: `runs.py` counts the free columns that this takes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym.rules.cards import SUIT_STEP
from ft_gym.solver.relaxed.cnf import FALSE, TRUE, Cnf, Count, Literals, constants
from ft_gym.solver.relaxed.game import NO_INDEX, Integers, RelaxedGame
from ft_gym.solver.relaxed.runs import Moments, runs_in_colours, runs_in_suit
from ft_gym.solver.relaxed.search import Bounds


class Formula(NamedTuple):
    """A relaxed game's clauses, and the literals in them that have a meaning for others.

    Attributes:
        cnf: The clauses.
        game: The relaxed game.
        before: `[cards, cards]`. `before[y, x]` says that y is out when x makes its first move.
        movers: The index of the card that moves at each moment. Aces need no moment.
        moments: What is out, and what can be built on, at each.
        runs: For each moment, the runs of their own that the cards that are out need.
        taken: For each moment, the columns that are not free or that the moving card needs.
    """

    cnf: Cnf
    game: RelaxedGame
    before: Literals
    movers: Integers
    moments: Moments
    runs: Count
    taken: Count

    def literals_of(self, order: Integers) -> list[int]:
        """The literals that say that the cards, by index, first move in this `order`."""
        places, own = np.argsort(order), _has_own_moment(self.game)
        return self.before[(places[:, None] < places) & own[:, None] & own].tolist()

    def order_in(self, model: NDArray[np.bool_]) -> Integers:
        """The cards' indices in the order of their first moves, given each variable's value."""
        goes_before = model[np.abs(self.before)] == (self.before > 0)
        # A card that follows the one above it at once has no column of its own in `before`.
        places, above = goes_before[_has_own_moment(self.game)].sum(0), _cards_above(self.game)
        for card in np.flatnonzero(~_has_own_moment(self.game)):
            places[card] = -1 if above[card] == NO_INDEX else places[above[card]]
        return np.argsort(places, kind="stable")


def _in_talon(game: RelaxedGame) -> NDArray[np.bool_]:
    return np.arange(len(game.cards)) >= game.starts[-1]


def _is_ace(game: RelaxedGame) -> NDArray[np.bool_]:
    return game.cards % SUIT_STEP == 1


def _cards_above(game: RelaxedGame) -> Integers:
    """For each card, the one that lies on it in its column, or `NO_INDEX`."""
    indices = np.arange(len(game.cards))
    return np.where(np.isin(indices, game.starts) | _in_talon(game), NO_INDEX, indices - 1)


def _has_own_moment(game: RelaxedGame) -> NDArray[np.bool_]:
    """False for the cards that are out as soon as the card above them is."""
    follows = _is_ace(game) | (game.in_sequence & game.runs_move_freely)
    return _in_talon(game) | ~follows


def _order_variables(cnf: Cnf, game: RelaxedGame) -> Literals:
    """`Formula.before`, with a constant for each pair whose order is never in doubt."""
    indices, talon, own = np.arange(len(game.cards)), _in_talon(game), _has_own_moment(game)
    first, second = indices[:, None], indices[None, :]
    pile = np.searchsorted(game.starts, indices, side="right")
    same_column = (pile[first] == pile[second]) & ~talon[first]
    both_in_waste = talon[first] & (second < game.drawn)
    ace_goes_at_once = (_is_ace(game) & talon)[first] & (first >= game.drawn - 1)
    in_doubt = ~(same_column | both_in_waste | ace_goes_at_once) & own[first] & own[second]
    upper = np.triu(cnf.new_variables(in_doubt & (first < second), constants(~both_in_waste)), 1)
    before = upper - upper.T
    before[indices, indices] = FALSE
    above = _cards_above(game)
    for card in np.flatnonzero(~own):
        before[card] = TRUE if above[card] == NO_INDEX else before[above[card]]
    return before


def _require_an_order(cnf: Cnf, game: RelaxedGame, before: Literals) -> None:
    """No three cards go round in a circle, and the waste is a stack."""
    cards, talon = np.flatnonzero(_has_own_moment(game)), _in_talon(game)
    rising = (cards[:, None, None] < cards[:, None]) & (cards[:, None] < cards)
    i, j, k = (cards[axis] for axis in np.nonzero(rising))
    cnf.require(before[i, j], before[j, k], -before[i, k])
    # For three cards of the talon, the clauses of the stack rule out the other circle.
    i, j, k = (axis[~talon[i]] for axis in (i, j, k))
    cnf.require(-before[i, j], -before[j, k], before[i, k])
    # A card that leaves before a later one has left before that one is drawn, and so the next.
    i, j = np.nonzero(np.triu(talon[:, None] & talon[:-1], 1))
    cnf.require(-before[i, j], before[i, j + 1])


def _by_rank_and_suit(game: RelaxedGame, literals: Literals) -> Literals:
    """Turn `[cards, moments]` into `[copy, rank, suit, moment]`, with the cards at home true."""
    ranks = np.arange(game.ranks + 2)[:, None]
    at_home = (ranks >= 1) & (ranks <= game.foundations.T[:, None, :])
    table = np.repeat(constants(at_home)[..., None], literals.shape[1], -1)
    table[game.copies, game.cards % SUIT_STEP, game.cards // SUIT_STEP] = literals
    return table


def _moments(cnf: Cnf, game: RelaxedGame, before: Literals, movers: Integers) -> Moments:
    """What is out, and what can be built on, as each of the `movers` makes its first move."""
    out, above, moments = before[:, movers], _cards_above(game), np.arange(len(movers))
    uncovered = np.where(above[:, None] == NO_INDEX, TRUE, out[above])
    in_view = np.where(_in_talon(game)[:, None], out, uncovered)
    # A card that may carry a run is simply one more card that is out.
    alone = _in_talon(game)[movers] | (not game.runs_move_freely)
    out[movers, moments] = in_view[movers, moments] = constants(~alone)
    out, in_view = _by_rank_and_suit(game, out), _by_rank_and_suit(game, in_view)
    out_count = [cnf.either(*out), cnf.both(*out)]
    base_count = [literals.copy() for literals in out_count]
    differs = (out != in_view).any(0)
    base_count[0][differs] = cnf.either(*in_view[:, differs])
    base_count[1][differs] = cnf.both(*in_view[:, differs])
    suits, ranks = np.divmod(game.cards[movers], SUIT_STEP)
    return Moments(out_count, base_count, ranks, suits, alone)


def write_formula(game: RelaxedGame) -> Formula:
    """The formula of a relaxed game. That of a full deal has about 400,000 clauses."""
    cnf, columns = Cnf(), len(game.starts) - 1
    before = _order_variables(cnf, game)
    _require_an_order(cnf, game, before)
    movers = np.flatnonzero(_has_own_moment(game) & ~_is_ace(game))
    count_runs = runs_in_suit if game.in_suit else runs_in_colours
    moments = _moments(cnf, game, before, movers)
    runs = count_runs(cnf, game, moments, columns + 1)
    deepest = game.starts[1:][np.diff(game.starts) > 0] - 1
    not_free = [[-before[card, movers]] for card in deepest]
    taken = cnf.add(cnf.sum(not_free, columns + 1), runs.for_the_mover, columns + 1)
    cnf.require_at_most(runs.for_the_rest, taken, columns)
    return Formula(cnf, game, before, movers, moments, runs.for_the_rest, taken)


def require_bounds(cnf: Cnf, formula: Formula, bounds: Bounds) -> None:
    """Add what the direct search has proved. It follows from the formula, but not quickly."""
    game, before, soonest = formula.game, formula.before, bounds.soonest.astype(np.int64)
    cards, talon = np.flatnonzero(_has_own_moment(game)), _in_talon(game)
    indices, alone = np.arange(len(game.cards)), soonest.diagonal()
    draws = indices[: bounds.horizon + 1]
    # `early[y, j]`: y is out before card j is drawn. The order implies a time for each draw: the
    # last moment. So a column's card is early if it goes before a card of the talon that is.
    early = np.where(talon[:, None] & (indices[:, None] < draws), before[:, draws], FALSE)
    early = cnf.new_variables(~talon[:, None] & (alone[:, None] <= draws), early)
    in_columns = cards[~talon[cards]]
    i, j = np.nonzero(talon[:, None] & (alone[:, None] <= draws) & (early != FALSE))
    cnf.require(-before[in_columns][:, i], -early[i, j], early[in_columns][:, j])

    x, y = (cards[axis] for axis in np.triu_indices(len(cards)))
    informative = (x == y) | (soonest[x, y] > np.maximum(alone[x], alone[y]))
    x, y = x[informative], y[informative]
    cnf.require(-early[x, soonest[x, y] - 1], -early[y, soonest[x, y] - 1])
