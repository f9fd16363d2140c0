"""Gives an agent's hints, and its view of a played game."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agents.hints.advice import Hint
from agents.hints.asking import ask_for_a_plan
from agents.hints.desk import desk
from agents.hints.drops import Chances, say_chances
from agents.hints.hinting import advise, check_stock, say_hint, take_question
from agents.hints.ratings import Ratings, begin_rating, new_ratings, rate_next
from agents.hints.winnable import MOST_DEALS_TRIED, NONE_FOUND, say_if_winnable
from agents.planner.following import read_recent, since_progress
from agents.players.registry import FAIR_AGENTS, load_player, plays, resolve, whoever_plays
from agents.players.searching import SearchingPlayer
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.dealing import dealt
from ft_gym.rules.deals import LAST_DEAL, deal_label
from ft_gym.rules.facts import UNKNOWN, Sheet, take
from ft_gym.rules.moves import NO_MOVE, Moves
from ft_gym.rules.notation import parse_move
from ft_gym.rules.positions import Position, read_position
from ft_gym.rules.state import empty_state
from ft_gym.rules.variants import Rules
from ft_gym.rules.wording import ENGLISH

STAND_IN = "The planner has not learned this game, so lookahead gives the hints."
NO_CHANCES = "The agent states no chance of winning for this game."


def _complaint(sheet: Sheet, rules: Rules) -> InputError:
    return InputError(ENGLISH.fill(take(sheet, variant=rules.variant.name)))


def _coded_line(game: Game) -> Moves:
    return np.array([parse_move(move) for move in game.line], np.int16)


class Adviser:
    """Gives one fair agent's hints. It loads the agent once, and threads may share it.

    Args:
        agent: Anything that `agents.load` takes or returns.

    Raises:
        InputError: If there is no such agent, or if it sees the order of the stock.
    """

    def __init__(self, agent: Any = "planner") -> None:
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
        moves, mine = read_recent(() if recent is None else recent), desk()
        notes, options = mine.notes, mine.options
        if not take_question(notes.sheet, options.past, state, moves):
            raise _complaint(notes.sheet, rules)
        spec = whoever_plays(self._spec, rules)
        if isinstance(player := load_player(spec, rules), SearchingPlayer):
            advise(player.planner, notes, options, state, moves)
        else:
            ask_for_a_plan(mine, player, rules, state, moves)
            say_hint(notes, options, state, moves, NO_MOVE, UNKNOWN)
        return Hint.from_sheet(take(notes.sheet), spec.name, spec.note and STAND_IN)

    def ratings(self, game: Game, stop: Callable[[], bool] = lambda: False) -> Ratings | None:
        """The raw ratings behind `chances`, or `None` if the agent states none for this game."""
        if not check_stock(sheet := desk().notes.sheet, game.start.state):
            raise _complaint(sheet, game.rules)
        player = load_player(whoever_plays(self._spec, game.rules), game.rules)
        if not (isinstance(player, SearchingPlayer) and player.states_chances):
            return None
        line = _coded_line(game)
        begin_rating(ratings := new_ratings(len(line)), game.start.state)
        while not stop() and rate_next(player.planner, ratings, line):
            pass
        return ratings

    def chances(self, game: Game, *, stop: Callable[[], bool] = lambda: False) -> Chances:
        """Rate a game as `chances` does. Once `stop` returns true, the rest is left out."""
        if (ratings := self.ratings(game, stop)) is None:
            return Chances(whoever_plays(self._spec, game.rules).name, note=NO_CHANCES)
        say_chances(notes := desk().notes, ratings, game.start.state, _coded_line(game))
        return Chances.from_sheet(take(notes.sheet), self.name)

    def winnable(self, after: int, rules: Rules) -> dict[str, Any]:
        """The next deal that this agent wins, as `/v1/winnable` gives it. The agent must search."""
        spec, mine = whoever_plays(self._spec, rules), desk()
        if not isinstance(player := load_player(spec, rules), SearchingPlayer):
            raise InputError(f"{self.name} does not search, so it cannot grade deals.")
        for deal in (number % LAST_DEAL + 1 for number in range(after, after + MOST_DEALS_TRIED)):
            state = dealt(empty_state(rules), deal)
            if say_if_winnable(player.planner, mine.notes, mine.options.plans[0], state):
                return {"deal": deal_label(deal), **take(mine.notes.sheet), "agent": spec.name}
        raise InputError(NONE_FOUND)


_shipped_adviser = functools.lru_cache(maxsize=8)(Adviser)


def _adviser(agent: Any) -> Adviser:
    # A run folder may have trained on since the last call, so only shipped agents are kept.
    shipped = isinstance(agent, str) and agent.lower() in FAIR_AGENTS
    return _shipped_adviser(agent) if shipped else Adviser(agent)


def hint(
    position: Mapping[str, Any] | Game, agent: Any = "planner", recent: Sequence[str] | None = None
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


def chances(game: Game, agent: Any = "planner") -> Chances:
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
