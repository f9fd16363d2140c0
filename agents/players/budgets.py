"""What the budget after an agent's name means: `fast`, `strong` or a number of positions."""

from agents.players.planning import SearchBudget

LOOKAHEAD = SearchBudget(positions=1000, margin=2.0, endgame=2000)
_FAST = SearchBudget(positions=1000, margin=3.0, endgame=2000)
_STRONG = SearchBudget(positions=8000, margin=3.0, endgame=10_000)
_WAITING = _FAST._replace(
    waits=True, hints_by_value=True, one_of_a_kind=True, candidates=14, close_call=0.35
)
PRESETS = {
    "fast": _WAITING._replace(positions=2500, margin=4.0, reply=16, patience=0.06, hint_reply=8),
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
}
# A larger budget is wasted unless the search may also stray further from its best position, so
# the margin grows with this power of the budget.
_MARGIN_GROWTH = 0.25


def _with_positions(positions: int, usual: SearchBudget) -> SearchBudget:
    margin = usual.margin * max(positions / usual.positions, 1) ** _MARGIN_GROWTH
    return SearchBudget(positions, margin, max(positions, usual.endgame))


def planner_budget(budget: str | None) -> SearchBudget:
    """A planner's budget."""
    if budget and budget.isdigit():
        return _with_positions(int(budget), _FAST)
    return PRESETS[budget or "fast"]


def lookahead_budget(budget: str | None) -> SearchBudget:
    """The budget of `lookahead`, which never looks past the draw."""
    if budget and budget.isdigit():
        return _with_positions(int(budget), LOOKAHEAD)
    return {None: LOOKAHEAD, "fast": _FAST, "strong": _STRONG}[budget]
