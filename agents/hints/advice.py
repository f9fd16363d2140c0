"""What a hint holds, and how plans are worded into one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agents.hints.circles import after
from agents.hints.effects import effects_of
from agents.hints.lessons import held_back, hope, hoped_for
from agents.hints.reasons import steps, summary, taking_back
from agents.players.protocol import Plan
from ft_gym.rules.cards import card_name
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import DRAW, is_progress
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import STOCK_SIZE, State

DECIMALS = 4  # of a stated chance

_LOST = "The game is lost: no way of playing on wins."


@dataclass(frozen=True)
class Alternative:
    """Another way to begin, with the best plan found for it. Its fields are those of a `Hint`."""

    move: str
    plan: list[str]
    reason: str
    win_probability: float | None
    steps: list[str] = field(default_factory=list)
    takes_back: bool = False


@dataclass(frozen=True)
class HopedCard:
    """An unseen card that could be played at once, and the chance that it is drawn next."""

    card: str
    probability: float


@dataclass(frozen=True)
class Hint:
    """Advice on one position. Read its fields by name, or as keys: `advice["move"]`.

    Attributes:
        status: `playing`, `won` or `stuck`.
        reason: A few sentences: what the plan does, why a tempting move waits, what to hope for.
        agent: The agent that answered.
        move: The next move, while the game is being played.
        plan: A line that starts with `move` and ends in progress.
        win_probability: The chance of winning by this plan, if the agent is calibrated.
        alternatives: Plans with other first moves, best first. None is rated above the hint.
        note: Anything unusual, such as another agent standing in.
        steps: A sentence for each move of `plan`.
        takes_back: Whether `move` returns to a position that the caller has just been in.
        lost: Whether the game is proved lost, though moves may remain.
        held_back: The tempting move that the plan leaves out, if `reason` names one.
        hoped_for: The cards that could go home or onto a card if the plan's draw turns them up.
    """

    status: str
    reason: str
    agent: str
    move: str | None = None
    plan: list[str] = field(default_factory=list)
    win_probability: float | None = None
    alternatives: list[Alternative] = field(default_factory=list)
    note: str | None = None
    steps: list[str] = field(default_factory=list)
    takes_back: bool = False
    lost: bool = False
    held_back: str | None = None
    hoped_for: list[HopedCard] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """The hint as `ft-gym hint --json` writes it."""
        return _as_json(self)

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]


def _as_json(part: Hint | Alternative | HopedCard) -> dict[str, Any]:
    """What `dataclasses.asdict` gives, which would take as long as the rest of a quick hint."""
    fields = dict(vars(part))
    for key, value in fields.items():
        if isinstance(value, list):
            fields[key] = [item if isinstance(item, str) else _as_json(item) for item in value]
    return fields


def _moves_taken_back(state: State, move: int, earlier: Sequence[State]) -> int:
    """How many moves ago the caller was in the position that `move` leads to, or 0."""
    if not earlier or is_progress(move):
        return 0
    key = position_hash(after(state, move))
    return next((n for n, one in enumerate(reversed(earlier), 1) if position_hash(one) == key), 0)


def word_plan(state: State, plan: Plan, earlier: Sequence[State] = ()) -> Alternative:
    """A plan in notation and in words. `earlier` holds the caller's recent positions."""
    (effects, end), draws = effects_of(state, plan.moves), plan.moves[-1] == DRAW
    sentences = steps(effects, draws)
    if back := _moves_taken_back(state, plan.moves[0], earlier):
        sentences[0] = taking_back(effects[0], back)
        rest = summary(after(state, plan.moves[0]), end, effects[1:], draws)
        reason = f"{sentences[0]} Then {rest[0].lower()}{rest[1:]}"
    else:
        reason = summary(state, end, effects, draws)
    names = [move_name(move) for move in plan.moves]
    chance = None if plan.chance is None else round(plan.chance, DECIMALS)
    return Alternative(names[0], names, reason, chance, sentences, takes_back=back > 0)


def word_hint(
    state: State, plans: Sequence[Plan], earlier: Sequence[State], lost: bool
) -> dict[str, Any]:
    """The fields of the hint that recommends the first of `plans`."""
    best, *others = (word_plan(state, plan, earlier) for plan in plans)
    fields = {**vars(best), "alternatives": others, "lost": lost}
    if lost:
        return fields | {"reason": f"{_LOST} {best.reason}"}
    (effects, end), sentences = effects_of(state, plans[0].moves), [best.reason]
    rivals = {plan.moves[0]: plan.chance for plan in plans}
    if tempting := held_back(state, effects, plans[0].chance, rivals):
        fields["held_back"] = move_name(tempting.move)
        sentences.append(tempting.reason)
    if plans[0].moves[-1] == DRAW:
        cards = hoped_for(end)
        fields["hoped_for"] = [
            HopedCard(card_name(card), round(copies / int(end[STOCK_SIZE]), DECIMALS))
            for card, copies in cards.items()
        ]
        sentences.append(hope(end, cards))
    return fields | {"reason": " ".join(sentences)}
