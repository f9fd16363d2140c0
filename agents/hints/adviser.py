"""Gives an agent's hints, and its view of a played game."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agents.hints.advice import Hint, word_hint
from agents.hints.circles import rewind
from agents.hints.drops import Chances, RatedGame
from agents.hints.following import Follower
from agents.hints.plans import MAX_ALTERNATIVES, as_plan, states_chances
from agents.hints.positions import check_stock, proved_lost
from agents.hints.progress import MAX_SEARCH_POSITIONS, way_to_progress
from agents.players.protocol import Plan
from agents.players.registry import FAIR_AGENTS, load_player, plays, resolve, whoever_plays
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.moves import automatic_move
from ft_gym.rules.positions import Position, read_position
from ft_gym.rules.state import hide_stock, is_won
from ft_gym.rules.variants import Rules

_STAND_IN = "The planner has not learned this game, so lookahead gives the hints."
_NO_CHANCES = "The agent states no chance of winning for this game."
_NO_PROGRESS = "The game is lost: the stock is empty, and no card can go home or leave the waste."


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
        self, position: Mapping[str, Any] | Game | Position, recent: Sequence[str] = ()
    ) -> Hint:
        """Advise on a position or a game. See `hint` for the arguments."""
        if isinstance(position, Game):
            rules, state = position.rules, position.state
        else:
            read = position if isinstance(position, Position) else read_position(position)
            rules, state = read.rules, read.state.copy()
        check_stock(rules, state)
        hide_stock(state)
        moves, earlier = rewind(state, recent)
        spec = whoever_plays(self._spec, rules)
        player = load_player(spec, rules)
        calibrated = states_chances(player)
        answer = functools.partial(Hint, agent=spec.name, note=spec.note and _STAND_IN)
        if is_won(state):
            return answer("won", "Every card is home.", win_probability=1.0 if calibrated else None)
        if automatic_move(state):  # the position's own rules have moves to make first
            plans = [Plan(as_plan(state, []))]
        elif (way := way_to_progress(state)) == []:
            chance = 0.0 if calibrated else None
            return answer("stuck", _NO_PROGRESS, win_probability=chance, lost=True)
        else:
            follower = Follower(player, rules)
            follower.retrace(moves, earlier)
            plans = follower.plans(state, way)[: 1 + MAX_ALTERNATIVES]
        if not plans:
            return answer("stuck", f"No progress was found in {MAX_SEARCH_POSITIONS:,} positions.")
        lost = plans[0].chance == 0 if calibrated else proved_lost(rules, state)
        return answer("playing", **word_hint(state, plans, earlier, lost))

    def chances(self, game: Game, *, stop: Callable[[], bool] = lambda: False) -> Chances:
        """Rate a game as `chances` does. Once `stop` returns true, the rest is left out."""
        check_stock(game.rules, game.start.state)
        spec = whoever_plays(self._spec, game.rules)
        player = load_player(spec, game.rules)
        if not states_chances(player):
            return Chances(spec.name, note=_NO_CHANCES)
        return RatedGame(player, game, stop).chances(self.name)


_shipped_adviser = functools.lru_cache(maxsize=8)(Adviser)


def _adviser(agent: Any) -> Adviser:
    # A run folder may have trained on since the last call, so only shipped agents are kept.
    shipped = isinstance(agent, str) and agent.lower() in FAIR_AGENTS
    return _shipped_adviser(agent) if shipped else Adviser(agent)


def hint(
    position: Mapping[str, Any] | Game, agent: Any = "planner", recent: Sequence[str] = ()
) -> Hint:
    """Advise on a position or a game, without looking at the order of its stock.

    Args:
        position: A position as JSON holds it, which needs no stock, or a `Game`.
        agent: A fair agent: anything that `agents.load` takes or returns.
        recent: The caller's column-to-column moves since the last progress. With them, a caller
            that asks after every move is never led in a circle.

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
