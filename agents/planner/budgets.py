"""How much a planner searches, and what the budget after its name means."""

import math
from typing import NamedTuple, Self

from ft_gym.rules.variants import Variant

_SHORT_STOCK = 32


class SearchBudget(NamedTuple):
    """A budget in positions, so that moves repeat on any machine under any load.

    Attributes:
        positions: The positions that one search of a turn rates, unless it is stretched.
        margin: How far below the best position, in log odds, another is still rated.
        endgame: The most positions for a search once nothing is hidden.
        solver: The most positions for the solver, which is asked then too.
        candidates: The most positions that race to be aimed at.
        reply: The positions for the search after each card that could come.
        draws: How many draws each of the race's rollouts looks past.
        laps: The most rollouts for a candidate, for each card of the stock.
        patience: How far behind, as a chance of winning after one rollout, a candidate may fall
            before it is dropped. The gap that is allowed narrows as more are played.
        waits: Whether to draw without the moves that can wait; see `waiting`.
        stretch: How many times `positions` a search may take while it keeps finding better ones.
        rollouts_wait: Whether the rollouts wait too, which is truer and takes twice as long.
        worth: If above 0, a move waits only if that gains this much chance; see `coaching`.
    """

    positions: int
    margin: float
    endgame: int
    solver: int = 2000
    candidates: int = 1
    reply: int = 1
    draws: int = 1
    laps: int = 1
    patience: float = math.inf
    waits: bool = False
    stretch: int = 1
    rollouts_wait: bool = False
    worth: float = 0.0

    def fitted_to(self, variant: Variant) -> Self:
        """Half the `draws` for a short game, or for alternating colours, which branch more."""
        is_halved = variant.stock <= _SHORT_STOCK or variant.build != "suit"
        return self._replace(draws=math.ceil(self.draws / 2)) if is_halved else self


MAX_POSITIONS = 1_000_000
"""The most that one search may ever take."""

_SMALL = SearchBudget(50, 4.0, 400, 1000, 2, 4, 1, 1, 0.03, True, 7)
PRESETS = {
    "fast": SearchBudget(600, 4.0, 9000, 8000, 14, 14, 4, 1, 0.05, True, 7),
    "strong": SearchBudget(6000, 4.0, 20_000, 50_000, 14, 24, 9, 3, 0.11, True, 7, True),
}
COACH = "coach"
_COACH_WORTH = 0.002
_LOOKAHEAD_POSITIONS = {"fast": 1000, "strong": 8000}


def _with_positions(positions: int) -> SearchBudget:
    """Each number grows geometrically from one known budget to the next, and stays beyond them."""
    fast, strong = PRESETS.values()
    low, high = (_SMALL, fast) if positions <= fast.positions else (fast, strong)
    share = math.log(positions / low.positions) / math.log(high.positions / low.positions)
    share = min(max(share, 0), 1)
    between = {}
    for name, first, last in zip(SearchBudget._fields, low, high, strict=True):
        value = first ** (1 - share) * last**share
        between[name] = round(value, 6) if isinstance(first, float) else type(first)(round(value))
    stretch = min(fast.stretch, MAX_POSITIONS // positions)
    return SearchBudget(**between)._replace(positions=positions, stretch=stretch)


def planner_budget(budget: str | None) -> SearchBudget:
    """The budget of `planner@budget`. After the word `COACH`, it is that of `coach@budget`."""
    if budget and budget.startswith(COACH):
        return planner_budget(budget.removeprefix(COACH))._replace(worth=_COACH_WORTH)
    return (
        _with_positions(int(budget)) if budget and budget.isdigit() else PRESETS[budget or "fast"]
    )


def lookahead_budget(budget: str | None) -> SearchBudget:
    """The budget of `lookahead@budget`, which neither waits nor looks past the draw."""
    positions = (
        int(budget) if budget and budget.isdigit() else _LOOKAHEAD_POSITIONS[budget or "fast"]
    )
    # A larger budget is wasted unless the search may also stray further from its best position.
    margin = 2.0 * max(positions / _LOOKAHEAD_POSITIONS["fast"], 1) ** 0.25
    return SearchBudget(positions, margin, max(positions, 2000))
