"""A position that makes the search for progress work as long as it may."""

import itertools
from collections import Counter

from ft_gym.rules.cards import RANKS, SUITS

_SLOW_COLUMNS = (
    "2C 9D 8C",
    "2C 9C 8D 7C 6H",
    "2S JC TH 9C 8H 7S",
    "2S QD JS TH 9S",
    "2H TS 9D",
    "2H TD 9S 8D",
    "2D QS JD TC 9H 8C",
    "2D TC 9H 8S 7H",
    "KS QD JC",
    "KH QC JD TS",
)


def slow_position(columns=_SLOW_COLUMNS):
    """A Streets endgame with every other card in the waste, under the Kings.

    The default's runs can be shifted in more ways than a request may search, with no progress.
    """
    piles = [column.split() for column in columns]
    cards = Counter(rank + suit for rank in RANKS for suit in 2 * SUITS)
    waste = list((cards - Counter(itertools.chain(*piles))).elements())
    return {"variant": "streets", "columns": piles, "waste": waste, "stock": []}
