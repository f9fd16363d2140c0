"""What a user's own agent is shown: a `Turn` for one game, or a `TurnBatch` for many."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from agents.players.protocol import Turns
from agents.players.simple import noise
from ft_gym.drawing.text import draw_text
from ft_gym.functional import States, make_observation, mask
from ft_gym.game import Game
from ft_gym.mdp.masks import list_useful_moves
from ft_gym.rules.cards import RANKS, card_name
from ft_gym.rules.moves import DRAW, HOME, MAX_MOVES, count_of, moved_card, target_of
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.positions import Position
from ft_gym.rules.state import State, column_top, stock_cards

_observer = functools.lru_cache(maxsize=16)(make_observation)

_BUILDS = {"suit": "in suit", "alternating": "in alternating colours (C and S are black)"}
_CAPACITIES = {
    "single": "Only one card moves at a time.",
    "linear": "A run may move as one if it has at most one card more than there are empty columns. "
    "The column that it moves into does not count.",
    "doubling": "A run may move as one if it has at most 2^N cards, with N empty columns. "
    "The column that it moves into does not count.",
    "free": "Any run may move as one.",
}
_AUTO_HOMES = {
    "off": "",
    "safe": " Cards that can no longer be of use go home by themselves.",
    "aces-twos": " Aces and 2s go home by themselves.",
}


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
        games, row = self._batch._games, self._row
        start = Position(games.rules, games.states[row].copy(), self._batch.sees_stock, None)
        return Game.starting_at(start, games.trails[row].copy())

    @functools.cached_property
    def moves(self) -> list[str]:
        """The useful moves: an agent that keeps to them never goes round in circles."""
        games, moves = self._batch._games, np.empty(MAX_MOVES, np.int16)
        count = list_useful_moves(games.states[self._row], games.trails[self._row], moves)
        return sorted(map(move_name, moves[:count].tolist()))

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Randomness that depends only on the evaluation's seed and on the position."""
        games = self._batch._games
        return np.random.default_rng(noise(games.states[self._row], games.seed))

    @property
    def game_id(self) -> int | None:
        """A number that is the same in all the turns of one game, and differs between games.

        It says nothing of the deal. It is `None` for a hint, which is about one position.
        """
        ids = self._batch._games.ids
        return None if ids is None else int(ids[self._row])

    def text(self) -> str:
        """The rules, the position and the useful moves in plain words, as for a language model."""
        return _describe(self.game, self.moves)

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
        states: The positions, for `ft_gym.functional`. With `resample`, a search can start here.
        sees_stock: Whether the positions hold the true order of their stocks.
    """

    def __init__(self, games: Turns, sees_stock: bool) -> None:
        self._games, self.sees_stock = games, sees_stock
        self.states = States.unchecked(games.rules, games.states, games.trails, sees_stock)
        self._observations: dict[Any, NDArray[Any]] = {}
        self._masks: dict[str, NDArray[np.bool_]] = {}

    def __len__(self) -> int:
        return len(self._games.states)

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
            stock = "open" if self.sees_stock else "hidden"
            observer = _observer(kind, self._games.rules.variant, stock)
            self._observations[kind] = observer.unchecked(self._games.states)
        return self._observations[kind]

    def _masked(self, kind: str) -> NDArray[np.bool_]:
        if kind not in self._masks:
            self._masks[kind] = mask(self.states, kind)
        return self._masks[kind]


def gather(turns: Sequence[Turn]) -> tuple[Turns, bool]:
    """Some turns of one evaluation as a player takes them, and whether they show their stocks."""
    if isinstance(turns, TurnBatch):
        return turns._games, turns.sees_stock
    states = np.array([turn._batch._games.states[turn._row] for turn in turns])
    trails = np.array([turn._batch._games.trails[turn._row] for turn in turns])
    first = turns[0]._batch
    ids = None if first._games.ids is None else np.array([turn.game_id for turn in turns])
    return replace(first._games, states=states, trails=trails, ids=ids), first.sees_stock


def _what_it_does(state: State, name: str) -> str:
    if (move := parse_move(name)) == DRAW:
        return "draw a card"
    cards, above = card_name(moved_card(state, move)), count_of(move) - 1
    cards += f" and {above} on it" if above else ""
    if target_of(move) == HOME:
        return f"{cards} goes home"
    base = column_top(state, target_of(move))
    return f"{cards} onto {card_name(base)}" if base else f"{cards} into an empty column"


def _describe(game: Game, moves: Sequence[str]) -> str:
    """The rules, the table and some moves. The stock's order shows only if the game knows it."""
    variant, state = game.variant, game.state
    stock = "In drawing order" if game.stock_known else "In an unknown order"
    ranks = " ".join(RANKS[: variant.ranks])
    unseen = " ".join(map(card_name, stock_cards(state))) or "nothing"
    return "\n".join(
        [
            f"This is solitaire with two decks of the ranks {ranks} in the suits C S H D. You win "
            "by sending every card home, to eight foundations that each build up in one suit from "
            f"the Ace. Columns build down {_BUILDS[variant.build]}, and any card may fill an empty "
            "column. You may play the last card of a column or of the waste. "
            f"{_CAPACITIES[game.capacity]} A draw turns one card from the stock onto the "
            f"waste, and the stock is gone through only once.{_AUTO_HOMES[game.auto_home]}",
            "",
            "The columns run down the page, under their numbers.",
            draw_text(state),
            f"{stock}, the stock holds: {unseen}",
            "",
            "Answer with one of these moves:",
            *(f"{move}: {_what_it_does(state, move)}" for move in moves),
        ]
    )
