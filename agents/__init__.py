"""Players for Forty Thieves, their training and evaluation, and hints.

Names load on first use, so that the command line starts quickly.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.hints import Alternative, Hint, hint
    from agents.players.custom import Turn

__all__ = ["Alternative", "Hint", "Turn", "hint"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'agents' has no attribute {name!r}")
    home = "agents.players.custom" if name == "Turn" else "agents.hints"
    return getattr(_import_module(home), name)
