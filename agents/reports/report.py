"""Everything that a report says, gathered once for the terminal, the page and the files."""

from dataclasses import dataclass
from typing import Self

from agents.evaluation.results import Evaluation, Row
from agents.reports.groups import Group, Trained, group_runs
from agents.runs.folder import Run


@dataclass(frozen=True)
class Report:
    evaluation: Evaluation
    summaries: list[Row]  # in ranked order
    groups: list[Group]

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        """Add to an evaluation what the run folders of its trained agents hold."""
        rows = {result.name: evaluation.summary(result) for result in evaluation.ranked()}
        trained = []
        for result in evaluation.results:
            if result.entrant.folder is not None:
                run = Run.open(result.entrant.folder)
                budget = getattr(result.entrant, "budget", None)
                trained.append(Trained(rows[result.name], run.config, run.curve, budget))
        return cls(evaluation, list(rows.values()), group_runs(trained))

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
        return (
            f"{rules.variant.name}, capacity {rules.capacity}{auto_home}; "
            f"{count:,} deal{'s' * (count != 1)} ({named}); seed {evaluation.seed}"
        )
