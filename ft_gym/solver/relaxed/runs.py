"""Clauses that count the runs of their own that an arrangement needs.

A card that is out and not home needs a *base*: a card of the next rank up, out or an anchor, that
it can build on. A base takes one card. So at each rank, the cards beyond the number of bases each
start a run of their own, and the fewest runs is the sum of those shortfalls under the best choice
of foundations.

Arrays have an axis of *moments* last: one for each card's first move.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym.solver.relaxed.cnf import FALSE, TRUE, Cnf, Count, Literals, constants
from ft_gym.solver.relaxed.game import Integers, RelaxedGame

_SUITS = np.arange(4)[:, None]
_BASES = 4  # in alternating colours, two copies in each of two suits


class Moments(NamedTuple):
    """The table as each card makes its first move.

    Attributes:
        out: How many copies are out, as two arrays `[rank, suit, moment]`. Ranks run from 0 to one
            past the King, and there is no card at either end.
        bases: The same, counting anchors too.
        ranks: The rank of each moment's moving card.
        suits: Its suit.
        alone: Whether it moves alone, and so is in neither count and needs a place besides.
    """

    out: Count
    bases: Count
    ranks: Integers
    suits: Integers
    alone: NDArray[np.bool_]

    def near_mover(self, literals: Literals, step: int) -> Literals:
        """From `[rank, suit, moment]`, those of the card `step` ranks above each moving card."""
        return literals[self.ranks + step, self.suits, np.arange(len(self.ranks))]


class Runs(NamedTuple):
    """Two counts for each moment, whose sum is at least the runs needed."""

    for_the_mover: Count
    for_the_rest: Count


def runs_in_suit(cnf: Cnf, game: RelaxedGame, moments: Moments, most: int) -> Runs:
    """Count runs that build in suit, up to `most`.

    Think of a foundation as a run from the Ace up that needs no column, so that it makes good one
    shortfall, at the rank where it stands. The lower one does best to rise while both copies are
    out, as there is no shortfall before that. The higher one may as well stop at the first
    shortfall that is left, unless the moving card *claims* it, to go home on it. That claim is the
    only choice that the solver has to make.
    """
    (one_out, two_out), (one_base, two_bases) = moments.out, moments.bases
    highest, near = game.foundations[:, :1], moments.near_mover
    # If its twin tops the higher foundation already, the card may claim the twin's place.
    claims = cnf.new_variables(moments.alone & (moments.ranks >= highest[moments.suits, 0]))
    claims_in_suit = np.where(moments.suits == _SUITS, claims, FALSE)
    # Whether the lower foundation gets to each rank, and whether the higher is still unused there.
    lower, higher = np.full_like(one_out, TRUE), np.full_like(one_out, TRUE)
    first_short, second_short, passed_over = [], [], []
    for rank in range(1, game.ranks + 1):
        may_stop = np.where(rank < moments.ranks - 1, -claims_in_suit, TRUE)
        may_stop = np.where(rank < highest, FALSE, may_stop)
        lower[rank] = -cnf.implied_by([-lower[rank - 1]], [-two_out[rank]])
        second_lacks_base = [two_out[rank], -two_bases[rank + 1], -lower[rank]]
        higher[rank] = -cnf.implied_by(
            [-higher[rank - 1]],
            [-one_out[rank]],
            [may_stop, *second_lacks_base],
            [np.where(rank == moments.ranks, claims_in_suit, FALSE)],
        )
        if rank > 1:  # an Ace never lacks a foundation
            first_short.append([one_out[rank], -one_base[rank + 1], -higher[rank]])
            second_short.append([*second_lacks_base, -higher[rank - 1]])
            passed_over.append([*second_lacks_base, -may_stop])
    cnf.require(-claims, near(higher, -2))
    cnf.require(-claims, near(one_out, -1))
    # A rank that is short of bases has too few cards above it for the next rank to be short too,
    # in the same copy. So one literal serves two ranks.
    shortfalls = []
    for pair in (slice(start, start + 2) for start in range(0, len(first_short), 2)):
        shortfalls.append([cnf.implied_by(*first_short[pair])])
        shortfalls.append([cnf.implied_by(*second_short[pair], *passed_over[pair])])
    in_each_suit = cnf.sum(shortfalls, most)
    by_suit = [[literals[suit] for literals in in_each_suit] for suit in range(4)]
    not_home = [constants(moments.alone), -claims, -near(lower, -1)]
    needs_a_column = cnf.implied_by(
        [*not_home, -near(one_base, 1)], [*not_home, near(one_out, 0), -near(two_bases, 1)]
    )
    return Runs([needs_a_column], cnf.sum(by_suit, most))


def _chosen_foundations(cnf: Cnf, game: RelaxedGame, out: Count) -> Count:
    """How many copies of each card are home: any choice that the cards that are out allow."""
    ranks = np.arange(game.ranks + 2)[:, None, None]
    home = []
    for copy in range(2):
        already = np.broadcast_to(ranks <= game.foundations[:, copy, None], out[copy].shape)
        home.append(cnf.new_variables(~already & (out[copy] != FALSE), constants(already)))
        cnf.require(-home[copy][1:], out[copy][1:])
        cnf.require(-home[copy][1:], home[copy][:-1])
    cnf.require(-home[1], home[0])
    return home


def runs_in_colours(cnf: Cnf, game: RelaxedGame, moments: Moments, most: int) -> Runs:
    """Count runs that build in alternating colours, up to `most`.

    A card that goes home is lost as a base to two other suits, so no rule of thumb picks the best
    foundations. They are variables, for the solver to choose.
    """
    (one_out, two_out), (one_base, two_bases) = moments.out, moments.bases
    one_home, two_home = _chosen_foundations(cnf, game, moments.out)
    near = moments.near_mover
    not_home = [constants(moments.alone), -near(two_home, -1)]
    stays = cnf.implied_by([*not_home, -near(one_home, -1)], [*not_home, near(one_home, 0)])
    movers = (np.arange(game.ranks + 2)[:, None, None] == moments.ranks) & (moments.suits == _SUITS)
    to_place = [
        cnf.implied_by([one_out, -one_home], [two_out, -two_home]),
        cnf.implied_by([two_out, -one_home]),
    ]
    to_place = cnf.add(to_place, [np.where(movers, stays, FALSE)], 2)
    bases_missing = [
        cnf.implied_by([-two_bases], [one_home]),
        cnf.implied_by([-one_base], [one_home, -two_bases], [two_home]),
    ]

    def by_colour(count: Count) -> Count:
        """The black suits come first, and then the red."""
        return cnf.add([each[:, 0::2] for each in count], [each[:, 1::2] for each in count], _BASES)

    cards = [each[1:-1] for each in by_colour(to_place)]
    missing_above = [each[2:, ::-1] for each in by_colour(bases_missing)]
    short = cnf.add(cards, missing_above, 2 * _BASES)[_BASES:]
    shortfalls = [
        [each[rank, colour] for each in short] for rank in range(game.ranks) for colour in range(2)
    ]
    return Runs([], cnf.sum(shortfalls, most))
