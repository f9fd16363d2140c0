"""A user's own agent: any callable that takes a `Turn` and returns a move or an action."""

import contextlib
import functools
import importlib
import operator
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.players.protocol import Lines, PlayerError, Turns
from agents.players.simple import noise
from ft_gym._errors import InputError, choose, quote
from ft_gym.game import Game
from ft_gym.mdp.actions import action_count, move_of
from ft_gym.mdp.masks import MASKS, fill_mask, list_useful_moves
from ft_gym.mdp.observations import OBSERVATIONS, observation_space, observe_all
from ft_gym.mdp.places import new_notes
from ft_gym.rules.moves import MAX_MOVES, NO_MOVE
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.positions import Position

_space = functools.cache(observation_space)


class Turn:
    """What an agent is shown when it is to move: never the deal number, and the stock's order only
    if the agent has `sees_stock = True`.
    """

    def __init__(self, turns: Turns, row: int, open_stock: bool) -> None:
        self._rules, self._seed, self._open_stock = turns.rules, turns.seed, open_stock
        self._state, self._trail = turns.states[row].copy(), turns.trails[row].copy()

    @functools.cached_property
    def game(self) -> Game:
        """A copy of the game to look at and to try moves on."""
        return Game.starting_at(Position(self._rules, self._state, self._open_stock, None))

    @functools.cached_property
    def moves(self) -> list[str]:
        """The useful moves: an agent that keeps to them never goes round in circles."""
        moves = np.empty(MAX_MOVES, np.int16)
        count = list_useful_moves(self._state, self._trail, moves)
        return sorted(map(move_name, moves[:count].tolist()))

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Randomness that depends only on `--seed` and the position."""
        return np.random.default_rng(noise(self._state, self._seed))

    def observation(self, kind: str = "state") -> NDArray[np.uint8]:
        """The observation that the environment would give: `state` or `features`."""
        features = choose("observation", kind, OBSERVATIONS) != "state"
        out = np.empty(
            (1, *_space(self._rules.variant, features, self._open_stock).shape), np.uint8
        )
        observe_all(self._state[None], features, self._open_stock, new_notes(), out)
        return out[0]

    def mask(self, kind: str = "useful") -> NDArray[np.bool_]:
        """The action mask that the environment would give: `useful` or `legal`."""
        useful = choose("mask", kind, MASKS) != "legal"
        mask = np.empty(action_count(self._rules.variant), np.int8)
        fill_mask(self._state, self._trail, useful, np.empty(MAX_MOVES, np.int16), mask)
        return mask.astype(bool)


def _describe(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's code that it passed."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename.startswith(os.getcwd())] or frames
    real = [frame for frame in own if not frame.filename.startswith("<")]
    place = f" ({os.path.basename(real[-1].filename)}, line {real[-1].lineno})" if real else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


def import_agent(name: str) -> Callable[[Turn], Any]:
    """The callable that `module:attribute` names; a class is first called with no arguments."""
    module, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        with contextlib.redirect_stdout(sys.stderr):
            agent = operator.attrgetter(attribute)(importlib.import_module(module))
            agent = agent() if isinstance(agent, type) else agent
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load the agent {name}: {_describe(error)}.") from error
    if not callable(agent):
        raise InputError(f"The agent {name} must be callable with a Turn, not {quote(agent)}.")
    return agent


class CustomPlayer:
    """Asks a user's agent about each game in turn, as long as that has a useful move."""

    def __init__(self, name: str) -> None:
        self._agent = import_agent(name)
        self.sees_stock = bool(getattr(self._agent, "sees_stock", False))

    def choose(self, turns: Turns) -> Lines:
        lines = np.zeros((len(turns.states), 1), np.int16)
        for row in range(len(lines)):
            turn = Turn(turns, row, self.sees_stock)
            if turn.moves:
                lines[row] = self._ask(turn, row)
        return lines

    def _ask(self, turn: Turn, row: int) -> int:
        try:
            answer = self._agent(turn)
        except (Exception, SystemExit) as error:
            raise PlayerError(row, f"raised {_describe(error)}.") from error
        if answer is None:
            return NO_MOVE
        try:
            return parse_move(answer) if isinstance(answer, str) else _move_for(turn, answer)
        except InputError as error:
            raise PlayerError(row, f"answered {quote(answer)}: {error}") from None


def _move_for(turn: Turn, answer: Any) -> int:
    try:
        action = operator.index(answer)
    except TypeError:
        raise InputError("an answer is a move, an action's number, or None to give up.") from None
    count = action_count(turn._rules.variant)
    if not 0 <= action < count:
        raise InputError(f"actions run from 0 to {count - 1}.")
    if (move := move_of(turn._state, action)) == NO_MOVE:
        raise InputError("that action moves a run into an empty column, and there is none.")
    return move
