"""The agents that a server offers: the operator's, and the fair built-in ones by name."""

import contextlib
import threading

from agents.hints import Adviser
from agents.players.registry import FAIR_AGENTS
from ft_gym import Game
from ft_gym._errors import InputError, unknown
from ft_gym.rules.variants import VARIANTS


class Advisers:
    """Loads the operator's agent at once, and each other on first use."""

    def __init__(self, agent: str) -> None:
        self._own = Adviser(agent)
        self._named = {agent: self._own}
        self._loading = threading.Lock()

    def get(self, name: str | None) -> Adviser:
        """The agent that a request names. Only built-in names pass: never a path or a module."""
        if name is None:
            return self._own
        if name not in FAIR_AGENTS:
            raise unknown("agent", name, FAIR_AGENTS)
        if name not in self._named:
            with self._loading:
                if name not in self._named:
                    self._named[name] = Adviser(name)
        return self._named[name]

    def warm_up(self) -> None:
        """Have the operator's agent advise on every variant that it accepts."""
        begun = Game(1)
        recent = begun.play(begun.legal_moves()[0])
        with contextlib.suppress(InputError):
            self._own.hint(begun.position(stock=False), recent)
        for variant in VARIANTS:
            with contextlib.suppress(InputError):
                self._own.hint(Game(2, variant, auto_home="aces-twos").position(stock=False))
