"""What a player is shown, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ft_gym.rules.state import State
from ft_gym.rules.variants import Rules

Lines = NDArray[np.int16]


@dataclass(frozen=True)
class Turns:
    """Games that wait for a move. No deal number is here, and each stock is sorted unless the
    player `sees_stock`, so a fair player has nothing to cheat with.
    """

    rules: Rules
    states: NDArray[np.int8]  # a state for each game, which the player may change
    trails: NDArray[np.uint64]  # for each game, the positions since its last progress
    seed: int


class Player(Protocol):
    """Chooses moves. A game's answer must not depend on the other games in the batch."""

    sees_stock: bool

    def choose(self, turns: Turns) -> Lines:
        """For each game a row of moves, padded with zeros, to be made in turn.

        Automatic moves may be spelled out or left out. An empty row gives the game up.
        """
        ...


class Plan(NamedTuple):
    """A line of moves for one turn, with its chance of winning if the player can tell."""

    moves: list[int]
    chance: float | None = None


class PlanningPlayer(Player, Protocol):
    """A player that can also show what it weighed. Hints from it have alternatives."""

    learned: bool  # whether its plans have chances

    def plans(self, rules: Rules, state: State, most: int) -> list[Plan]:
        """Its plans for one position, best first, of which up to `most` start differently.

        They depend on the position alone. A chance of exactly 0 or 1 is a proof.
        """
        ...

    def chance_of_draw(self, state: State) -> float:
        """A `learned` player's chance of winning by drawing at once, as its plans are rated."""
        ...


class PlayerError(Exception):
    """A user's agent failed in one `row` of turns. The message follows the words "the agent"."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row
