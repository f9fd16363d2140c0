"""Demands that make a relaxed win more likely to be playable. A loss under them proves nothing.

The relaxed game moves a run for nothing, while the real one needs a spare column for a run of two
cards, and two for a run of three or four. That matters when a card makes its first move and a run
has to get off it or onto it, or onto the card that it uncovers. The real game can sometimes wait
for the room, so the demands are not always needed, and each has a literal that switches it on.
"""

import numpy as np

from ft_gym.rules.cards import NO_CARD, SUIT_STEP
from ft_gym.solver.relaxed.cnf import FALSE, TRUE, Cnf, Literals
from ft_gym.solver.relaxed.formula import Formula
from ft_gym.solver.relaxed.game import Integers
from ft_gym.solver.relaxed.runs import Moments

MOST_SPARE = 2
"""The most spare columns that are demanded."""


def _could_be_home(cnf: Cnf, out: Literals) -> Literals:
    """From `[rank, suit, moment]`, literals that are true only if all is out from the Ace up."""
    home = np.full_like(out, TRUE)
    for rank in range(1, len(out) - 1):
        home[rank] = -cnf.implied_by([-home[rank - 1]], [-out[rank]])
    return home


def _run_waits_for(
    moments: Moments, home: list[Literals], cards: Integers, length: int
) -> list[list[Literals]]:
    """The cases in which a run of `length` has no base but each moment's one of `cards`."""
    suits, ranks = np.divmod(cards, SUIT_STEP)

    def below(literals: Literals, step: int) -> Literals:
        found = literals[np.maximum(ranks - step, 0), suits, np.arange(len(cards))]
        return np.where(ranks > step, found, FALSE)

    one, two = ([below(out, step) for step in range(1, length + 1)] for out in moments.out)
    no_base, no_second_base = (-below(bases, 0) for bases in moments.bases)
    one_stays, both_stay = (-below(each, length) for each in reversed(home))
    return [
        [*one, no_base, both_stay],
        [*two, no_second_base, both_stay],
        [*two, no_base, one_stays],
    ]


def demand_room(cnf: Cnf, formula: Formula) -> Literals:
    """Add the demands, and return the literals to assume for them, `[MOST_SPARE, moments]`.

    Row k asks for k + 1 spare columns where a run needs them. In alternating colours a run has too
    many bases to tell, so it asks at every moment.
    """
    game, movers = formula.game, formula.movers
    home = [_could_be_home(cnf, out) for out in formula.moments.out]
    covers_a_card = (movers < game.starts[-1]) & ~np.isin(movers + 1, game.starts)
    beneath = np.where(covers_a_card, np.roll(game.cards, -1)[movers], NO_CARD)
    switches = cnf.new_variables(np.ones((MOST_SPARE, len(movers)), np.bool_))
    for spare, switch in enumerate([] if game.runs_move_freely else switches, 1):
        if game.in_suit:
            cases = _run_waits_for(formula.moments, home, game.cards[movers], spare + 1)
            cases += _run_waits_for(formula.moments, home, beneath, spare + 1)
            switch = cnf.implied_by(*([switch, *case] for case in cases))
        cnf.require_at_most(formula.runs, formula.taken, len(game.starts) - 1 - spare, switch)
    return switches
