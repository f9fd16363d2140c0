"""Positions and ways of playing that several test modules share."""

import numpy as np

from tests.slow_rules import RANKS, SUITS

# Few ranks and many columns, so that random play reaches empty columns, long runs and wins.
ROOMY = "ranks=5,columns=6,depth=2,build=suit"
ROOMY_ALTERNATING = "ranks=6,columns=7,depth=2,build=alternating"
LARGEST = "ranks=13,columns=13,depth=7,build=alternating"
SMALLEST = "ranks=2,columns=2,depth=1,build=suit"
CAPACITIES = ("single", "linear", "doubling", "free")
AUTO_HOMES = ("off", "safe", "aces-twos")
# Ways in which people's editors save a text.
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
    "padded": lambda text: ("\n\n" + text.replace("\n", "  \n\n") + "\n").encode(),
}


def table(*columns, waste="", home="", **keys):
    """A full-size position from its first columns; the others are empty, and the stock unknown."""
    piles = [column.split() for column in columns] + [[] for _ in range(10 - len(columns))]
    return {"columns": piles, "waste": waste.split(), "foundations": home.split(), **keys}


def nearly_won(cards_left=1):
    """A `mini` position that `0-f` wins, when played `cards_left` times."""
    column = [RANKS[5 - depth] + "D" for depth in range(cards_left)]
    tops = [*("6" + suit for suit in (SUITS * 2)[:-1]), RANKS[5 - cards_left] + "D"]
    return {"variant": "mini", "columns": [column, [], [], []], "foundations": tops, "stock": []}


# A `mini` position in which the only move is to draw the last card, after which there is none.
LAST_DRAW = {
    "variant": "mini",
    "columns": [["5C", "6S"], ["5S", "6C"], ["5H", "6D"], ["5D", "5D", "6H"]],
    "foundations": ["6C", "4C", "6S", "4S", "6H", "4H", "4D", "4D"],
    "stock": ["6D"],
}


def random_actions(masks, generator):
    """An allowed action for each row of masks, or 0 where there is none."""
    return np.argmax(masks * (1 + generator.random(np.shape(masks))), axis=-1)
