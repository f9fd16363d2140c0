"""A user's own agent: a callable that answers a `Turn`, or an object with `act_batch(turns)`."""

import contextlib
import functools
import operator
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents._errors import OwnCodeError
from agents.identity import code_digest
from agents.players.protocol import Lines, PlayerError, Turns
from agents.players.turns import TurnBatch
from agents.runs.parts import find
from ft_gym._errors import InputError, quote
from ft_gym._jit import kernel
from ft_gym.mdp.actions import action_count, move_of
from ft_gym.mdp.checks import read_count
from ft_gym.rules.moves import NO_MOVE, Moves, make_move
from ft_gym.rules.notation import parse_move
from ft_gym.rules.state import State

MAX_GAMES_AT_ONCE = 1000

_NO_ACTION = -1
_NEVER_LEGAL = make_move(0, 0, 15)  # stands for an answer that is no move
_ASYNC = "is async, and nothing awaits it; give it a plain act_batch(turns) that calls asyncio.run."


def _describe(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's code that it passed."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename.startswith(os.getcwd())] or frames
    real = [frame for frame in own if not frame.filename.startswith("<")]
    place = f" ({os.path.basename(real[-1].filename)}, line {real[-1].lineno})" if real else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


class OwnAgent:
    """Where a user's agent comes from. A worker gets only that, and makes the agent again.

    Args:
        source: `module:attribute`, or the agent itself. A class is called once in each process,
            with no arguments.
        make: Makes the agent, if `source` is only its name.

    Attributes:
        sees_stock: Whether the agent asked to be shown the order of the stock when it was loaded.
            It is not asked again, so it cannot be listed as fair and then look.
    """

    def __init__(self, source: Any, make: Callable[[], Any] | None = None) -> None:
        self._make = make
        in_main = isinstance(source, str) and source.startswith("__main__:")
        # A worker's main module is another one, so that agent has to travel as an object.
        self.source = find(source, "agent") if in_main else source
        self.importable = isinstance(self.source, str)
        self.name = source if isinstance(source, str) else _name_of(source)
        self.sees_stock = bool(getattr(self.agent, "sees_stock", False))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "agent"}

    @functools.cached_property
    def agent(self) -> Any:
        """The callable, or the object with `act_batch`."""
        agent = find(self.source, "agent") if self.importable else self.source
        try:
            with contextlib.redirect_stdout(sys.stderr):
                agent = (self._make or agent)() if self._make or isinstance(agent, type) else agent
        except (Exception, SystemExit) as error:
            message = f"Cannot load the agent {self.name}: {_describe(error)}."
            raise OwnCodeError(message, error) from error
        if not callable(getattr(agent, "act_batch", agent)):
            raise InputError(
                f"The agent {self.name} must be callable with a Turn, or have act_batch(turns), "
                f"not {quote(agent)}."
            )
        return agent

    @property
    def batched(self) -> bool:
        """Whether the agent answers many turns at once."""
        return hasattr(self.agent, "act_batch")

    @property
    def games_at_once(self) -> int | None:
        """How many games the agent asks to be given side by side, if it does."""
        wanted = getattr(self.agent, "games_at_once", None)
        return None if wanted is None else read_count(wanted, "games_at_once", 1, MAX_GAMES_AT_ONCE)

    @property
    def digest(self) -> str:
        """The digest of all the code and data that the agent reaches."""
        return code_digest(find(self.source, "agent") if self.importable else self.source)


def _name_of(agent: Any) -> str:
    name = getattr(agent, "name", None)
    agent = agent.func if isinstance(agent, functools.partial) else agent
    return name if isinstance(name, str) else getattr(agent, "__name__", type(agent).__name__)


@kernel
def moves_of(states: State, actions: NDArray[np.int64], moves: Moves) -> None:
    """Write the move of each game that has an action, which must be in range."""
    for game in range(len(states)):
        if actions[game] != _NO_ACTION:
            moves[game] = move_of(states[game], int(actions[game]))


class CustomPlayer:
    """Asks a user's agent about each game that still has a useful move."""

    def __init__(self, own: OwnAgent) -> None:
        self._agent, self._batched, self.sees_stock = own.agent, own.batched, own.sees_stock

    def choose(self, turns: Turns) -> Lines:
        """One move for each game. A wrong answer or an exception raises `PlayerError`."""
        playable, batch = turns, TurnBatch(turns, self.sees_stock)
        rows = np.flatnonzero(batch.masks().any(1))
        if len(rows) < len(batch):
            playable = turns.only(rows)
            batch = TurnBatch(playable, self.sees_stock)
        lines = np.zeros((len(turns.states), 1), np.int16)
        if len(rows):
            try:
                lines[rows, 0] = _read_answers(self._answers(batch), playable)
            except PlayerError as error:
                raise PlayerError(int(rows[error.row]), str(error)) from error.__cause__
        return lines

    def _answers(self, batch: TurnBatch) -> list[Any]:
        if not self._batched:
            return [_call(self._agent, turn, row) for row, turn in enumerate(batch)]
        where = f" in act_batch, given {len(batch):,} turns that begin with this one"
        answers = _call(self._agent.act_batch, batch, 0, where)
        answers = answers.tolist() if hasattr(answers, "tolist") else answers  # arrays and tensors
        if not isinstance(answers, list | tuple) or len(answers) != len(batch):
            got = f"{len(answers):,} answers" if isinstance(answers, list) else quote(answers)
            raise PlayerError(0, f"returned {got}{where}; it must return a list of one for each.")
        return list(answers)


def _call(function: Callable[[Any], Any], shown: Any, row: int, where: str = "") -> Any:
    try:
        answer = function(shown)
    except (Exception, SystemExit) as error:
        raise PlayerError(row, f"raised {_describe(error)}{where}.") from error
    for one in answer if isinstance(answer, list | tuple) else [answer]:
        if hasattr(one, "__await__"):
            getattr(one, "close", bool)()  # or Python warns that it was never awaited
            raise PlayerError(row, _ASYNC)
    return answer


def _read_answers(answers: list[Any], games: Turns) -> Moves:
    """The move that each answer means: a move's name, an action's number, or `None` for none."""
    count = action_count(games.rules.variant)
    moves, actions = [NO_MOVE] * len(answers), [_NO_ACTION] * len(answers)
    faults = {}
    for row, answer in enumerate(answers):
        try:
            if isinstance(answer, str):
                moves[row] = parse_move(answer)
            elif answer is not None:
                actions[row] = _action(answer, count)
        except InputError as error:
            faults[row] = str(error)
    found, numbers = np.array(moves, np.int16), np.array(actions, np.int64)
    moves_of(games.states, numbers, found)
    for row in np.flatnonzero((numbers != _NO_ACTION) & (found == NO_MOVE)).tolist():
        faults[row] = "that action moves a run into an empty column, and there is none."
    for row, fault in faults.items():
        if games.refused is None or games.ids is None:
            raise PlayerError(row, f"answered {quote(answers[row])}: {fault}")
        found[row], games.refused[int(games.ids[row])] = _NEVER_LEGAL, str(answers[row])
    return found


def _action(answer: Any, count: int) -> int:
    try:
        action = operator.index(answer)
    except TypeError:
        raise InputError("an answer is a move, an action's number, or None to give up.") from None
    if not 0 <= action < count:
        raise InputError(f"actions run from 0 to {count - 1}.")
    return action
