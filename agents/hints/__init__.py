"""Advice on a position from any fair agent, with nothing remembered between calls.

Start with `hint`, or with `chances` for the review of a played game. `Adviser` gives both from an
agent that is loaded once. Inside, `plans` asks the agent, `following` chooses among its plans so
that no caller is led in a circle, and `reasons` and `lessons` put them into words.
"""

from agents.hints.advice import Alternative, Hint, HopedCard
from agents.hints.adviser import Adviser, chances, hint
from agents.hints.circles import MAX_RECENT
from agents.hints.drops import Chances, Drop, Point

__all__ = [
    "MAX_RECENT",
    "Adviser",
    "Alternative",
    "Chances",
    "Drop",
    "Hint",
    "HopedCard",
    "Point",
    "chances",
    "hint",
]
