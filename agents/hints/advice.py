"""What a hint holds."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from ft_gym.rules.facts import Fact


@dataclass(frozen=True)
class Alternative:
    """Another way to begin, with the best plan found for it. Its fields are those of a `Hint`."""

    move: str
    plan: list[str]
    reason: str
    win_probability: float | None
    steps: list[str] = field(default_factory=list)
    takes_back: bool = False
    facts: list[Fact] = field(default_factory=list)
    step_facts: list[Fact] = field(default_factory=list)
    details: str = ""
    detail_facts: list[Fact] = field(default_factory=list)
    chosen: list[bool] = field(default_factory=list)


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
        reason: One line for the player: the next move, and what it gains.
        agent: The agent that answered.
        move: The next move, while the game is being played.
        plan: A line that starts with `move` and ends in progress.
        win_probability: The chance of winning by this plan, if the agent is calibrated.
        alternatives: Plans with other first moves, best first. None is rated above the hint.
        note: Anything unusual, such as another agent standing in.
        steps: Such a line for each move of `plan`.
        takes_back: Whether `move` returns to a position that the caller has just been in.
        lost: Whether the game is proved lost, though moves may remain.
        held_back: The tempting move that `details` warns against, as it is rated lower.
        hoped_for: The cards that could go home or onto a card if the plan's draw turns them up.
        can_wait: The moves that the plan puts off until after its draw, in order.
        facts: What `reason` says, as data: each has a `code` and the fields of its template.
        step_facts: The same for `steps`.
        details: What else there is to say, if anything, for a "Why?" button.
        detail_facts: What `details` says, as data.
        chosen: For each move of `plan`, false if it is automatic.
        waits_for: The cards to come that make waiting better than the moves of `can_wait`, most
            telling first. Only an agent that works them out names any.
    """

    status: Literal["playing", "won", "stuck"]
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
    can_wait: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    step_facts: list[Fact] = field(default_factory=list)
    details: str = ""
    detail_facts: list[Fact] = field(default_factory=list)
    chosen: list[bool] = field(default_factory=list)
    waits_for: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, hint: dict[str, Any]) -> Self:
        """The inverse of `to_json`."""
        nested: dict[str, Any] = {
            "alternatives": [Alternative(**other) for other in hint["alternatives"]],
            "hoped_for": [HopedCard(**card) for card in hint["hoped_for"]],
        }
        return cls(**hint | nested)

    def to_json(self) -> dict[str, Any]:
        """The hint as `ft-gym hint --json` writes it."""
        return json.loads(json.dumps(self, default=vars))  # `asdict` takes ten times as long

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]
