"""Everything that a report says, gathered once for the terminal, the page and the files."""

from dataclasses import dataclass, field
from typing import Self

from agents.evaluation.results import Evaluation, Row
from agents.reports.groups import Group, make_groups, member_of


@dataclass(frozen=True)
class Report:
    """An evaluation with its rows worked out.

    Attributes:
        evaluation: The games.
        summaries: A row for each agent, in ranked order.
        groups: The trained agents, grouped by config, and the methods that the user named.
        regrets: The regret of each agent whose games were rated.
    """

    evaluation: Evaluation
    summaries: list[Row]
    groups: list[Group]
    regrets: dict[str, Row] = field(default_factory=dict)

    @classmethod
    def of(cls, evaluation: Evaluation, regrets: dict[str, Row] | None = None) -> Self:
        """Add to an evaluation what the run folders of its trained agents hold."""
        rows = {games.name: evaluation.summary(games) for games in evaluation.ranked()}
        members = {one.name: member_of(one.entrant, rows[one.name]) for one in evaluation.finished}
        groups = make_groups(members, evaluation.groups)
        return cls(evaluation, list(rows.values()), groups, regrets or {})

    def in_given_order(self) -> list[Row]:
        """The agents' rows, in the order that the agents were named."""
        rows = {row["agent"]: row for row in self.summaries}
        return [rows[games.name] for games in self.evaluation.finished]

    @property
    def has_seeds(self) -> bool:
        """Whether any config was trained with more than one seed."""
        return any(len(group.seeds) > 1 for group in self.groups)

    @property
    def setting(self) -> str:
        """The rules and the deals, in a line."""
        evaluation, rules = self.evaluation, self.evaluation.rules
        count = len(evaluation.deals)
        auto_home = "" if rules.auto_home == "off" else f", auto_home {rules.auto_home}"
        named = evaluation.deal_set if len(evaluation.deal_set) <= 60 else "a list"
        unit = ("start" if evaluation.starts else "deal") + "s" * (count != 1)
        return (
            f"{rules.variant.name}, capacity {rules.capacity}{auto_home}; "
            f"{count:,} {unit} ({named}); seed {evaluation.seed}"
        )
