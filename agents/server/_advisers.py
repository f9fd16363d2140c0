"""The agents that a server offers: the operator's, and the fair built-in ones by name."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from agents.hints import Adviser, Chances
from agents.players.registry import FAIR_AGENTS
from ft_gym import Game
from ft_gym._errors import InputError, unknown
from ft_gym.rules.variants import VARIANTS, Rules

_RULES_REMEMBERED = 128


class Advisers:
    """Reads every agent's weights at once. A network is built when its agent is first asked."""

    def __init__(self, agent: Any) -> None:
        self.own = Adviser(agent)
        self._named = {name: self.own if name == agent else Adviser(name) for name in FAIR_AGENTS}
        self.able_to_play = functools.lru_cache(_RULES_REMEMBERED)(self._able_to_play)

    def get(self, name: str | None) -> Adviser:
        """The agent that a request names. Only built-in names pass: never a path or a module."""
        if name is not None and name not in FAIR_AGENTS:
            raise unknown("agent", name, FAIR_AGENTS)
        return self.own if name is None else self._named[name]

    def _able_to_play(self, rules: Rules) -> list[str]:
        everyone = (*self._named.values(), self.own)
        return list(dict.fromkeys(adviser.name for adviser in everyone if adviser.plays(rules)))

    def chances(self, game: Game, stop: Callable[[], bool]) -> Chances:
        """A game's chances by the operator's agent if that states any, or else by the planner."""
        if self.own.plays(game.rules) and (found := self.own.chances(game, stop=stop)).points:
            return found
        return self._named["planner"].chances(game, stop=stop)

    def warm_up(self) -> None:
        """Load what the operator's agent needs for each variant, and the kernels of every hint."""
        for variant in VARIANTS:
            game = Game(1, variant)
            recent = [move for move in game.legal_moves() if move[0].isdigit() and "f" not in move]
            game.play_line(recent[:1])
            with contextlib.suppress(InputError):
                self.own.hint(game, recent[:1])
                self.own.hint(Game(2, variant, auto_home="aces-twos"))
        # Whole games meet every kind of reason, and the endgame.
        for game in (Game(14), Game(1, "mini"), Game(2, "mini")):
            while plan := self._named["planner"].hint(game).plan:
                game.play_line(plan)
        self._named["planner"].chances(game)
        self._named["planner"].winnable(0, game.rules)
        self._named["greedy"].hint(Game(1, "ranks=2,columns=3,depth=5"))
