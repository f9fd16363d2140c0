"""What the budget after an agent's name means: `fast`, `strong` or a number of positions.

A weights file names the version of the presets that it plays with, so that it keeps playing the
same games. Better presets need a new version beside the old ones.
"""

from agents.players.planning import SearchBudget
from agents.runs.weights import SearchVersion

LOOKAHEAD = SearchBudget(positions=1000, margin=2.0, endgame=2000)
_FAST = SearchBudget(positions=1000, margin=3.0, endgame=2000)
_STRONG = SearchBudget(positions=8000, margin=3.0, endgame=10_000)
_WAITING = _FAST._replace(
    waits=True, hints_by_value=True, one_of_a_kind=True, candidates=14, close_call=0.35
)
PRESETS: dict[SearchVersion, dict[str, SearchBudget]] = {
    "search-1": {
        "fast": _FAST._replace(candidates=2, reply=16, hint_reply=4),
        "strong": _STRONG._replace(candidates=6, reply=60, draws=2, hint_reply=15),
    },
    "search-2": {
        "fast": _FAST._replace(
            positions=2000,
            candidates=6,
            reply=8,
            close_call=0.18,
            one_of_a_kind=True,
            patience=0.04,
            hint_reply=8,
        ),
        "strong": _STRONG._replace(
            candidates=8,
            reply=30,
            draws=3,
            samples=4,
            close_call=0.25,
            one_of_a_kind=True,
            patience=0.1,
            hint_reply=15,
        ),
    },
    "search-3": {
        "fast": _WAITING._replace(
            positions=2500, margin=4.0, reply=16, patience=0.06, hint_reply=8
        ),
        "strong": _WAITING._replace(
            positions=20_000,
            margin=5.0,
            endgame=10_000,
            reply=100,
            draws=5,
            samples=2,
            patience=0.1,
            hint_reply=15,
        ),
    },
}
# A larger budget is wasted unless the search may also stray further from its best position, so
# the margin grows with this power of the budget.
_MARGIN_GROWTH = 0.25


def _with_positions(positions: int, usual: SearchBudget) -> SearchBudget:
    margin = usual.margin * max(positions / usual.positions, 1) ** _MARGIN_GROWTH
    return SearchBudget(positions, margin, max(positions, usual.endgame))


def planner_budget(budget: str | None, version: SearchVersion) -> SearchBudget:
    """A planner's budget. A number means the same in every version."""
    if budget and budget.isdigit():
        return _with_positions(int(budget), _FAST)
    return PRESETS[version][budget or "fast"]


def lookahead_budget(budget: str | None) -> SearchBudget:
    """The budget of `lookahead`, which never looks past the draw."""
    if budget and budget.isdigit():
        return _with_positions(int(budget), LOOKAHEAD)
    return {None: LOOKAHEAD, "fast": _FAST, "strong": _STRONG}[budget]
