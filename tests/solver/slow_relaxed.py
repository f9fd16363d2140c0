"""The relaxed game's test of one first move, by trying every choice of foundations."""

import itertools
from collections import Counter

RED = 32


def _foundation_choices(out, suit, ranks, start):
    for high, low in itertools.product(range(start[0], ranks + 1), range(start[1], ranks + 1)):
        home = Counter(16 * suit + rank for top in (high, low) for rank in range(1, top + 1))
        if low <= high and home <= out:
            yield (high, low), home


def _kind(card, in_suit):
    """Cards of one kind have the same bases."""
    return card if in_suit else card & RED | card & 15


def _runs(suits, choice, out, anchors, mover, in_suit):
    table = Counter({card: count for card, count in out.items() if card >> 4 in suits})
    for _, home in choice:
        table -= home
    to_place = Counter(_kind(card, in_suit) for card in table.elements())
    bases = Counter(_kind(card, in_suit) for card in (table + anchors).elements())
    if mover and mover >> 4 in suits and (mover & 15) - 1 not in choice[suits.index(mover >> 4)][0]:
        to_place[_kind(mover, in_suit)] += 1
    other = 0 if in_suit else RED
    return sum(max(count - bases[kind + 1 ^ other], 0) for kind, count in to_place.items())


def fewest_runs(out, anchors, mover, ranks, foundations, in_suit):
    """The runs of their own for the cards `out`, and for a `mover` that goes alone, if any."""
    total = 0
    for suits in [[0], [1], [2], [3]] if in_suit else [[0, 1, 2, 3]]:
        choices = (_foundation_choices(out, suit, ranks, foundations[suit]) for suit in suits)
        total += min(
            _runs(suits, choice, out, anchors, mover, in_suit)
            for choice in itertools.product(*choices)
        )
    return total
