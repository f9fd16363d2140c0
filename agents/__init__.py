"""Agents for Forty Thieves: load them, train them, evaluate them, and ask them for hints.

Start with `load`, `train` and `evaluate`. `Turn` is what an agent of your own is shown, and
`Learner` is the base of an algorithm of your own.

Names and submodules load on first use, so that the command line starts quickly.
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents._jobs.loopback import LoopbackCluster as LoopbackCluster
    from agents.algorithms import Learner as Learner
    from agents.hints import Alternative as Alternative
    from agents.hints import Hint as Hint
    from agents.hints import hint as hint
    from agents.planner.candidates import Candidates as Candidates
    from agents.players.agent import Agent as Agent
    from agents.players.agent import load as load
    from agents.players.turns import Turn as Turn
    from agents.players.turns import TurnBatch as TurnBatch
    from agents.reports.compare import evaluate as evaluate
    from agents.reports.results import Result as Result
    from agents.reports.results import Results as Results
    from agents.runs import Run as Run
    from agents.training import train as train
    from ft_gym.solver.review import review as review


_NAMES_BY_MODULE = {
    "agents._jobs.loopback": ["LoopbackCluster"],
    "agents.algorithms": ["Learner"],
    "agents.hints": ["Alternative", "Hint", "hint"],
    "agents.planner.candidates": ["Candidates"],
    "agents.players.agent": ["Agent", "load"],
    "agents.players.turns": ["Turn", "TurnBatch"],
    "agents.reports.compare": ["evaluate"],
    "agents.reports.results": ["Result", "Results"],
    "agents.runs": ["Run"],
    "agents.training": ["train"],
    "ft_gym.solver.review": ["review"],
}
__all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(_import_module(module), name)
    if name.isidentifier() and not name.startswith("_") and _find_spec(f"agents.{name}"):
        return _import_module(f"agents.{name}")
    raise AttributeError(f"module 'agents' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
