"""What a user's own agent is shown: a `Turn` for one game, or a `TurnBatch` for many."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from agents.players.protocol import Turns
from agents.players.simple import noise
from ft_gym._errors import choose
from ft_gym._jit import kernel
from ft_gym.game import Game
from ft_gym.mdp.actions import action_count
from ft_gym.mdp.masks import MASKS, Mask, Trail, fill_mask, list_useful_moves
from ft_gym.mdp.observations import OBSERVATIONS, observation_space, observe_all
from ft_gym.mdp.places import new_notes
from ft_gym.rules.moves import MAX_MOVES, Moves
from ft_gym.rules.notation import move_name
from ft_gym.rules.positions import Position
from ft_gym.rules.state import State

_space = functools.cache(observation_space)


@kernel
def _fill_masks(states: State, trails: Trail, useful: bool, moves: Moves, masks: Mask) -> None:
    for game in range(len(states)):
        fill_mask(states[game], trails[game], useful, moves, masks[game])


class Turn:
    """One game in which an agent is to move.

    It never holds the deal number, and it holds the stock's order only if the agent has
    `sees_stock = True`.
    """

    def __init__(self, batch: "TurnBatch", row: int) -> None:
        self._batch, self._row = batch, row

    @functools.cached_property
    def game(self) -> Game:
        """A copy of the game to look at and to try moves on."""
        games = self._batch.games
        state = games.states[self._row].copy()
        return Game.starting_at(Position(games.rules, state, self._batch.sees_stock, None))

    @functools.cached_property
    def moves(self) -> list[str]:
        """The useful moves: an agent that keeps to them never goes round in circles."""
        games, moves = self._batch.games, np.empty(MAX_MOVES, np.int16)
        count = list_useful_moves(games.states[self._row], games.trails[self._row], moves)
        return sorted(map(move_name, moves[:count].tolist()))

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Randomness that depends only on the evaluation's seed and on the position."""
        games = self._batch.games
        return np.random.default_rng(noise(games.states[self._row], games.seed))

    def observation(self, kind: Any = "state") -> NDArray[Any]:
        """The observation that the environment would give.

        Args:
            kind: `state`, `features`, or a function of your own, as the environment takes it.
        """
        return self._batch._observed(kind)[self._row].copy()

    def mask(self, kind: str = "useful") -> NDArray[np.bool_]:
        """The action mask that the environment would give, of shape `[actions]`.

        Args:
            kind: `useful` or `legal`.
        """
        return self._batch._masked(kind)[self._row].copy()


class TurnBatch(Sequence[Turn]):
    """The turns of many games, which an agent with `act_batch` answers at once.

    It is a sequence of `Turn`. Each kind of observation and mask is computed once for the whole
    batch, whether the batch or one of its turns is asked for it.

    Attributes:
        sees_stock: Whether the positions hold the true order of their stocks.
    """

    def __init__(self, games: Turns, sees_stock: bool) -> None:
        self.games, self.sees_stock = games, sees_stock
        self._observations: dict[Any, NDArray[Any]] = {}
        self._masks: dict[str, NDArray[np.bool_]] = {}

    def __len__(self) -> int:
        return len(self.games.states)

    def __iter__(self) -> Iterator[Turn]:
        return (Turn(self, row) for row in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Turn: ...
    @overload
    def __getitem__(self, index: slice) -> list[Turn]: ...
    def __getitem__(self, index: int | slice) -> Turn | list[Turn]:
        rows = range(len(self))[index]
        return Turn(self, rows) if isinstance(rows, int) else [Turn(self, row) for row in rows]

    def observations(self, kind: Any = "state") -> NDArray[Any]:
        """Each turn's `observation(kind)`, of shape `[len(self), ...]`."""
        return self._observed(kind).copy()

    def masks(self, kind: str = "useful") -> NDArray[np.bool_]:
        """Each turn's `mask(kind)`, of shape `[len(self), actions]`."""
        return self._masked(kind).copy()

    def _observed(self, kind: Any) -> NDArray[Any]:
        if kind not in self._observations:
            features = choose("observation", kind, OBSERVATIONS) != "state"
            shape = _space(self.games.rules.variant, features, self.sees_stock).shape
            out = np.empty((len(self), *shape), np.uint8)
            observe_all(self.games.states, features, self.sees_stock, new_notes(), out)
            self._observations[kind] = out
        return self._observations[kind]

    def _masked(self, kind: str) -> NDArray[np.bool_]:
        if kind not in self._masks:
            games, useful = self.games, choose("mask", kind, MASKS) != "legal"
            masks = np.empty((len(self), action_count(games.rules.variant)), np.int8)
            _fill_masks(games.states, games.trails, useful, np.empty(MAX_MOVES, np.int16), masks)
            self._masks[kind] = masks.view(np.bool_)
        return self._masks[kind]


def gather(turns: Sequence[Turn]) -> TurnBatch:
    """One batch of some turns, which must be of games under the same rules."""
    if isinstance(turns, TurnBatch):
        return turns
    first = turns[0]._batch
    states = np.array([turn._batch.games.states[turn._row] for turn in turns])
    trails = np.array([turn._batch.games.trails[turn._row] for turn in turns])
    return TurnBatch(Turns(first.games.rules, states, trails, first.games.seed), first.sees_stock)
