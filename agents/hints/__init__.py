"""Advice on a position, from any fair agent, with nothing remembered between calls."""

from agents.hints.adviser import Adviser, Alternative, Hint, hint
from agents.hints.circles import MAX_RECENT

__all__ = ["MAX_RECENT", "Adviser", "Alternative", "Hint", "hint"]
