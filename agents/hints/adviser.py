"""Gives an agent's hints, and its view of a played game."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agents._defaults import HINTS_AGENT
from agents.hints.advice import Hint
from agents.hints.answering import BEGIN, DONE, FINISH, GO_ON, answer_chances, answer_hint
from agents.hints.asking import ask_for_a_plan
from agents.hints.drops import Chances
from agents.hints.hinting import emit_hint, take_question
from agents.hints.ratings import Ratings, new_ratings
from agents.hints.workspace import workspace
from agents.planner.following import read_recent, since_progress
from agents.players.registry import (
    FAIR_AGENTS,
    AgentSpec,
    load_player,
    plays,
    resolve,
    whoever_plays,
)
from agents.players.searching import SearchingPlayer
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.facts import UNKNOWN, take
from ft_gym.rules.moves import NO_MOVE, Moves
from ft_gym.rules.notation import parse_move
from ft_gym.rules.positions import Position, read_position
from ft_gym.rules.state import State
from ft_gym.rules.variants import Rules
from ft_gym.rules.wording import ENGLISH, Wording

STAND_IN = "The planner has not learned this game, so lookahead gives the hints."
NO_CHANCES = "The agent states no chance of winning for this game."


def _as_played(game: Game) -> tuple[Rules, State, Moves]:
    return game.rules, game.start.state, np.array(list(map(parse_move, game.line)), np.int16)


class Adviser:
    """Gives one fair agent's hints. It loads the agent once, and threads may share it.

    Args:
        agent: Anything that `agents.load` takes or returns.

    Raises:
        InputError: If there is no such agent, or if it sees the order of the stock.
    """

    def __init__(self, agent: Any = HINTS_AGENT) -> None:
        self._spec = resolve(agent)
        if self._spec.sees_stock:
            raise InputError(f"{self.name} sees the stock, so it cannot give fair hints.")

    @property
    def name(self) -> str:
        """The agent's name."""
        return self._spec.name

    def plays(self, rules: Rules) -> bool:
        """Whether the agent was made for these rules, so that none has to stand in for it."""
        return plays(self._spec, rules)

    def answering(self, rules: Rules) -> AgentSpec:
        """The agent itself, or the one that stands in for it under these rules."""
        return whoever_plays(self._spec, rules)

    def searcher(self, rules: Rules) -> SearchingPlayer | None:
        """The player that answers under these rules, if there is one and it searches."""
        player = plays(spec := self.answering(rules), rules) and load_player(spec, rules)
        return player if isinstance(player, SearchingPlayer) else None

    def answer_hint(
        self, rules: Rules, state: State, recent: Moves, wording: Wording = ENGLISH
    ) -> dict[str, Any]:
        """A hint as JSON, for a checked position. Its stock is sorted in place."""
        spec, mine = self.answering(rules), workspace()
        if isinstance(player := load_player(spec, rules), SearchingPlayer):
            answer_hint(player.planner, mine, state, recent)
        elif take_question(mine.notes.output, mine.options.past, state, recent):
            ask_for_a_plan(mine, player, rules, state, recent)
            emit_hint(mine.notes, mine.options, state, recent, NO_MOVE, UNKNOWN)
        answer = take(mine.notes.output, wording, variant=rules.variant.name)
        return {**answer, "agent": spec.name, "note": spec.note and STAND_IN}

    def hint(
        self, position: Mapping[str, Any] | Game | Position, recent: Sequence[str] | None = None
    ) -> Hint:
        """Advise on a position or a game. See `hint` for the arguments."""
        if isinstance(position, Game):
            rules, state = position.rules, position.state
            recent = since_progress(position.line) if recent is None else recent
        else:
            read = position if isinstance(position, Position) else read_position(position)
            rules, state = read.rules, read.state.copy()
        moves = read_recent(() if recent is None else recent)
        return Hint.from_json(self.answer_hint(rules, state, moves))

    def answer_chances(
        self,
        rules: Rules,
        start: State,
        line: Moves,
        wording: Wording = ENGLISH,
        stop: Callable[[], bool] = bool,
        ratings: Ratings | None = None,
    ) -> dict[str, Any]:
        """A checked game's chances as JSON. The raw `ratings` are left in any that are given."""
        player = load_player(spec := self.answering(rules), rules)
        if not (isinstance(player, SearchingPlayer) and player.states_chances):
            return Chances(spec.name, note=NO_CHANCES).to_json()
        step, ratings = BEGIN, ratings or new_ratings(len(line))
        while answer_chances(player.planner, workspace(), ratings, start, line, step) != DONE:
            step = FINISH if stop() else GO_ON
        answer = take(workspace().notes.output, wording, variant=rules.variant.name)
        return {**answer, "agent": spec.name, "note": None}

    def chances(self, game: Game, *, stop: Callable[[], bool] = bool) -> Chances:
        """Rate a game as `chances` does. Once `stop` returns true, the rest is left out."""
        return Chances.from_json(self.answer_chances(*_as_played(game), stop=stop))

    def ratings(self, game: Game) -> Ratings | None:
        """The raw ratings behind `chances`, or `None` if the agent states none for this game."""
        ratings = new_ratings(len(game.line))
        return None if self.answer_chances(*_as_played(game), ratings=ratings)["note"] else ratings


_shipped_adviser = functools.lru_cache(maxsize=8)(Adviser)


def _adviser(agent: Any) -> Adviser:
    # A run folder may have trained on since the last call, so only shipped agents are kept.
    shipped = isinstance(agent, str) and agent.lower() in FAIR_AGENTS
    return _shipped_adviser(agent) if shipped else Adviser(agent)


def hint(
    position: Mapping[str, Any] | Game,
    agent: Any = HINTS_AGENT,
    recent: Sequence[str] | None = None,
) -> Hint:
    """Advise on a position or a game, without looking at the order of its stock.

    Args:
        position: A position as JSON holds it, which needs no stock, or a `Game`.
        agent: A fair agent: anything that `agents.load` takes or returns.
        recent: The caller's column-to-column moves since the last progress. With them, a caller
            that asks after every move is never led in a circle. A `Game` has its own.

    Returns:
        The hint. A finished game is an answer too.

    Raises:
        InputError: If the position or `recent` is impossible, or the agent cannot play the game.
    """
    return _adviser(agent).hint(position, recent)


def chances(game: Game, agent: Any = HINTS_AGENT) -> Chances:
    """The chance of winning over a game's moves so far, and whether each large drop was luck.

    Args:
        game: A game, played to its end or not.
        agent: A fair agent that states chances, which the planners do.

    Returns:
        The chances. If the agent states none for this game, there are no points, and a note.

    Raises:
        InputError: If the game began from an impossible position, or the agent cannot play it.
    """
    return _adviser(agent).chances(game)
