"""Advice on a position from any fair agent, with nothing remembered between calls.

Start with `hint`, or with `chances` for the review of a played game. `Adviser` gives both from an
agent that is loaded once. Advice is made of facts, which `word` puts into sentences by `TEMPLATES`.

Inside, `agents.planner` rates the options, or `asking` gets a plan from an agent that does not
search. `reasons` and `details` find the facts, and `sentences` has their English.
"""

from agents.hints.advice import Alternative, Hint, HopedCard
from agents.hints.adviser import Adviser, chances, hint
from agents.hints.drops import Chances, Drop, Point
from agents.planner.progress import MAX_RECENT
from ft_gym.rules.facts import TEMPLATES
from ft_gym.rules.wording import word

__all__ = [
    "MAX_RECENT",
    "TEMPLATES",
    "Adviser",
    "Alternative",
    "Chances",
    "Drop",
    "Hint",
    "HopedCard",
    "Point",
    "chances",
    "hint",
    "word",
]
