"""A hint: the move, the plan that it starts, why, the alternatives and the chance of winning."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from agents.hints.circles import (
    MAX_DETOUR_POSITIONS,
    SearchLimitError,
    revisits,
    rewind,
    way_to_progress,
)
from agents.hints.plans import Plan, finished, plans_of
from agents.hints.reasons import reason
from agents.players.protocol import Player
from agents.players.registry import FAIR_AGENTS, load_player, resolve, stand_in_note
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import automatic_move
from ft_gym.rules.notation import move_name
from ft_gym.rules.positions import read_position
from ft_gym.rules.state import State, hide_stock, is_won
from ft_gym.rules.variants import Rules

_MOST_ALTERNATIVES = 3


@dataclass(frozen=True)
class Alternative:
    """Another way to begin, with the best plan found for it."""

    move: str
    plan: list[str]
    reason: str
    win_probability: float | None


@dataclass(frozen=True)
class Hint:
    """Advice on one position. Read its fields by name, or as keys: `advice["move"]`."""

    status: str  # playing, won or stuck
    reason: str
    agent: str  # the one that answered
    move: str | None = None
    plan: list[str] = field(default_factory=list)  # starts with `move` and ends in progress
    win_probability: float | None = None  # None unless the agent is calibrated
    alternatives: list[Alternative] = field(default_factory=list)
    note: str | None = None

    def to_json(self) -> dict[str, Any]:
        """The hint as `ft-gym hint --json` writes it."""
        return asdict(self)

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]


def _worded(state: State, plan: Plan) -> dict[str, Any]:
    names = [move_name(move) for move in plan.moves]
    odds = None if plan.chance is None else round(plan.chance, 4)
    return {
        "move": names[0],
        "plan": names,
        "reason": reason(state, plan.moves),
        "win_probability": odds,
    }


def _plans(
    player: Player, rules: Rules, state: State, recent: list[int], earlier: list[State]
) -> list[Plan]:
    """Plans from `state` that lead back to no `earlier` position, unless only those make progress.

    Planning is a pure function of the position, so a caller who has followed a plan so far is given
    the rest of it, found again from where it began. Any other plan avoids what has been visited;
    its own remainder then always offers a way on, so the caller is never led back.
    """
    if automatic_move(state):  # the position's own rules have moves to make first
        return [Plan(finished(state, []))]
    visited = [int(position_hash(position)) for position in earlier]
    plans = plans_of(player, rules, state, visited)
    odds = plans[0].chance
    if recent and not automatic_move(earlier[0]):
        begun = plans_of(player, rules, earlier[0])[0]
        if begun.moves[: len(recent)] == recent:
            plans.insert(0, Plan(begun.moves[len(recent) :], begun.chance))
    plans = [plan for plan in plans if plan.moves and not revisits(state, plan.moves, visited)]
    if not plans and (line := way_to_progress(state, visited) or way_to_progress(state, ())):
        return [Plan(finished(state, line), odds if odds == 0 else None)]
    return plans


class Adviser:
    """Gives one fair agent's hints. Threads may share it."""

    def __init__(self, agent: str = "planner") -> None:
        self._spec = resolve(agent)
        if self._spec.sees_stock:
            raise InputError(f"{agent} sees the stock, so it cannot give fair hints.")

    def hint(self, position: Mapping[str, Any], recent: Sequence[str] = ()) -> Hint:
        rules, state, _, _ = read_position(position)
        hide_stock(state)
        moves, earlier = rewind(state, recent)
        player, note = load_player(self._spec, rules), stand_in_note(self._spec, rules)
        answer = functools.partial(Hint, agent="lookahead" if note else self._spec.name, note=note)
        calibrated = getattr(player, "learned", False)
        if is_won(state):
            return answer("won", "Every card is home.", win_probability=1.0 if calibrated else None)
        try:
            plans = _plans(player, rules, state, moves, earlier)
        except SearchLimitError:
            return answer("stuck", f"No progress was found in {MAX_DETOUR_POSITIONS:,} positions.")
        if not plans:
            why = (
                "The game is lost: the stock is empty, and no card can go home or leave the waste."
            )
            return answer("stuck", why, win_probability=0.0 if calibrated else None)
        by_opening: dict[int, Plan] = {}
        for plan in plans:
            by_opening.setdefault(plan.moves[0], plan)
        best, *others = (
            _worded(state, plan) for plan in list(by_opening.values())[: 1 + _MOST_ALTERNATIVES]
        )
        return answer("playing", **best, alternatives=[Alternative(**other) for other in others])


_built_in = functools.lru_cache(maxsize=8)(Adviser)


def hint(
    position: Mapping[str, Any] | Game, agent: str = "planner", recent: Sequence[str] = ()
) -> Hint:
    """Advise on a position or a game, without looking at the order of its stock.

    `recent` lists the caller's column-to-column moves since the last progress.
    """
    # A run folder may have trained on since the last call, so only shipped agents are kept.
    adviser = _built_in(agent) if agent.lower() in FAIR_AGENTS else Adviser(agent)
    return adviser.hint(position.position() if isinstance(position, Game) else position, recent)
