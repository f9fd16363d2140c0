"""What a player is shown, and what it answers."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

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
    ids: NDArray[np.int64] | None = None  # for each game, a number that tells it from all others
    # If given, an answer that is no move counts as an illegal one, and is noted here by game id.
    refused: dict[int, str] | None = None

    def only(self, rows: NDArray[np.intp]) -> Self:
        """The turns of some of the games."""
        ids = None if self.ids is None else self.ids[rows]
        return replace(self, states=self.states[rows], trails=self.trails[rows], ids=ids)


def new_ids(count: int) -> NDArray[np.int64]:
    """Ids for some games. They are random, as any pattern in them would hint at the deals."""
    return np.random.default_rng().integers(2**62, size=count)


class Player(Protocol):
    """Chooses moves. A game's answer must not depend on the other games in the batch."""

    sees_stock: bool

    def choose(self, turns: Turns) -> Lines:
        """For each game a row of moves, padded with zeros, to be made in turn.

        Automatic moves may be spelled out or left out. An empty row gives the game up.
        """
        ...


class PlayerError(Exception):
    """A user's agent failed in one `row` of turns. The message follows the words "the agent"."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row
