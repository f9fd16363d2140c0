"""The rules again, on lists of card names, sharing no code with the package.

Written from docs/rules.md for clarity alone, as the yardstick for the kernels.
"""

import copy
import random
from itertools import pairwise

RANKS = "A23456789TJQK"
SUITS = "CSHD"
# ranks, columns, depth, build, default capacity
VARIANTS = {
    "forty-thieves": (13, 10, 4, "suit", "doubling"),
    "josephine": (13, 10, 4, "suit", "free"),
    "streets": (13, 10, 4, "alternating", "doubling"),
    "maria": (13, 9, 4, "alternating", "doubling"),
    "limited": (13, 12, 3, "suit", "doubling"),
    "mini": (6, 4, 4, "suit", "doubling"),
}


def shape_of(variant):
    if variant in VARIANTS:
        return VARIANTS[variant]
    row = dict(part.split("=") for part in variant.split(","))
    return int(row["ranks"]), int(row["columns"]), int(row["depth"]), row["build"], "doubling"


def rank(card):
    return RANKS.index(card[0]) + 1


def is_red(card):
    return card[1] in "HD"


def shuffled(number, ranks):
    cards = [RANKS[index] + suit for suit in SUITS * 2 for index in range(ranks)]
    seed, twister = number, random.Random(number)
    for last in range(len(cards) - 1, 0, -1):
        if number < 32000:
            seed = (seed * 214013 + 2531011) % 2**32
            other = ((seed >> 16) & 0x7FFF) % (last + 1)
        else:
            other = int(twister.random() * (last + 1))
        cards[last], cards[other] = cards[other], cards[last]
    return cards[::-1]


class SlowGame:
    def __init__(self, deal, variant="forty-thieves", capacity=None, auto_home="off"):
        self.ranks, width, depth, self.build, usual = shape_of(variant)
        self.capacity, self.auto_home = capacity or usual, auto_home
        cards = shuffled(deal, self.ranks)
        self.columns = [cards[column : width * depth : width] for column in range(width)]
        self.stock, self.waste = cards[width * depth :], []
        self.piles = {suit: [0, 0] for suit in SUITS}
        self.line = []
        self._settle()

    @property
    def home(self):
        return sum(map(sum, self.piles.values()))

    @property
    def won(self):
        return self.home == 8 * self.ranks

    def cards(self):
        """The piles of the position, as its JSON has them."""
        tops = [
            RANKS[height - 1] + suit
            for suit in SUITS
            for height in sorted(self.piles[suit], reverse=True)
            if height
        ]
        piles = {"columns": self.columns, "waste": self.waste, "stock": self.stock}
        return copy.deepcopy(piles) | {"foundations": tops}

    def _sources(self):
        piles = [("w", self.waste), *((str(at), pile) for at, pile in enumerate(self.columns))]
        return [(name, pile) for name, pile in piles if pile]

    def _fits(self, card, base):
        if rank(base) != rank(card) + 1:
            return False
        return card[1] == base[1] if self.build == "suit" else is_red(card) != is_red(base)

    def _can_go_home(self, card):
        return rank(card) - 1 in self.piles[card[1]]

    def _longest(self, target):
        spare = sum(not pile for at, pile in enumerate(self.columns) if at != target)
        return {"single": 1, "linear": spare + 1, "doubling": 2**spare, "free": 99}[self.capacity]

    def legal_moves(self):
        moves = ["d"] if self.stock else []
        for name, pile in self._sources():
            if self._can_go_home(pile[-1]):
                moves.append(f"{name}-f")
            for count in range(1, 2 if name == "w" else len(pile) + 1):
                run = pile[-count:]
                if not all(self._fits(card, base) for base, card in pairwise(run)):
                    break
                for target, column in enumerate(self.columns):
                    fits = not column or self._fits(run[0], column[-1])
                    if fits and column is not pile and count <= self._longest(target):
                        moves.append(f"{name}-{target}" + (f"x{count}" if count > 1 else ""))
        return sorted(moves)

    def masked_moves(self):
        """The legal moves, less runs into any empty column but the leftmost."""
        others = [str(at) for at, column in enumerate(self.columns) if not column][1:]
        return [
            move
            for move in self.legal_moves()
            if not ("x" in move and move.split("-")[1].split("x")[0] in others)
        ]

    def _goes_by_itself(self, card):
        if self.auto_home == "off" or not self._can_go_home(card):
            return False
        if self.auto_home == "aces-twos":
            return rank(card) <= 2
        suits = [card[1]]
        if self.build == "alternating":
            suits += "CS" if is_red(card) else "HD"
        return all(min(self.piles[suit]) >= rank(card) - 1 for suit in suits)

    def _settle(self):
        while ready := [name for name, pile in self._sources() if self._goes_by_itself(pile[-1])]:
            self._move(f"{ready[0]}-f")

    def _move(self, move):
        self.line.append(move)
        if move == "d":
            self.waste.append(self.stock.pop(0))
            return
        source, rest = move.split("-")
        target, _, count = rest.partition("x")
        pile = self.waste if source == "w" else self.columns[int(source)]
        run = [pile.pop() for _ in range(int(count or 1))][::-1]
        if target == "f":
            heights = self.piles[run[0][1]]
            heights[heights.index(rank(run[0]) - 1)] += 1
        else:
            self.columns[int(target)] += run

    def play(self, move):
        assert move in self.legal_moves(), move
        self._move(move)
        self._settle()
