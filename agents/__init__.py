"""Agents for Forty Thieves: load them, train them, evaluate them, and ask them for hints.

Start with `load`, `train` and `evaluate`. `Turn` is what an agent of your own is shown, and
`Learner` is the base of an algorithm of your own.

Names and submodules load on first use, so that the command line starts quickly.
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents._jobs.loopback import LoopbackCluster
    from agents.algorithms import Learner
    from agents.hints import Alternative, Hint, hint
    from agents.planner.candidates import Candidates
    from agents.players.agent import Agent, load
    from agents.players.turns import Turn, TurnBatch
    from agents.reports.compare import evaluate
    from agents.reports.results import Result, Results
    from agents.runs import Run
    from agents.training import train
    from ft_gym.solver.review import review

__all__ = [
    "Agent",
    "Alternative",
    "Candidates",
    "Hint",
    "Learner",
    "LoopbackCluster",
    "Result",
    "Results",
    "Run",
    "Turn",
    "TurnBatch",
    "evaluate",
    "hint",
    "load",
    "review",
    "train",
]

_HOMES = {
    "Agent": "players.agent",
    "Alternative": "hints",
    "Candidates": "planner.candidates",
    "Hint": "hints",
    "Learner": "algorithms",
    "LoopbackCluster": "_jobs.loopback",
    "Result": "reports.results",
    "Results": "reports.results",
    "Run": "runs",
    "Turn": "players.turns",
    "TurnBatch": "players.turns",
    "evaluate": "reports.compare",
    "hint": "hints",
    "load": "players.agent",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name == "review":
        return _import_module("ft_gym.solver.review").review
    if name in _HOMES:
        return getattr(_import_module(f"agents.{_HOMES[name]}"), name)
    if name.isidentifier() and not name.startswith("_") and _find_spec(f"agents.{name}"):
        return _import_module(f"agents.{name}")
    raise AttributeError(f"module 'agents' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
