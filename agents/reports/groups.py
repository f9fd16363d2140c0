"""Trained agents grouped by config, so that luck with a seed is not taken for a better recipe."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from agents._jobs.journal import digest
from agents.evaluation.results import Row
from agents.evaluation.statistics import difference_over_seeds, interval_over_seeds
from agents.runs.config import Config, seed_suffix

_LONGEST_VALUE = 200  # in a label; a longer one, such as a list of deals, is shown by its hash


@dataclass(frozen=True)
class Trained:
    """A trained agent: its row in the evaluation, its config, and its curve on `validation`."""

    summary: Row
    config: Config
    curve: list[Row]
    budget: str | None = None


@dataclass(frozen=True)
class Group:
    """The seeds of one method: by default, runs whose configs differ only in their seed.

    Attributes:
        label: Its name.
        seeds: A row for each seed. One that was trained twice is one piece of evidence.
        runs: Those of its agents that have a config and a curve.
    """

    label: str
    seeds: dict[int, Row]
    runs: list[Trained]

    @property
    def rates(self) -> list[float]:
        """The win rate of each seed."""
        return [row["win_rate"] for row in self.seeds.values()]

    def summary(self) -> Row:
        """The config's row, as `--json` prints it."""
        rows = list(self.seeds.values())
        return {
            "config": self.label,
            "seeds": list(self.seeds),
            "agents": [row["agent"] for row in rows],
            "deals": rows[0]["deals"],
            "wins": [row["wins"] for row in rows],
            "win_rate": fmean(self.rates),
            "interval": interval_over_seeds(self.rates),
            "mean_home": fmean(row["mean_home"] for row in rows),
            "sees_stock": any(row["sees_stock"] for row in rows),
            "teacher": next((row["teacher"] for row in rows if row["teacher"]), None),
        }


def _recipe(run: Trained) -> dict[str, Any]:
    """What makes one run's agent differ from another's, but for its seed."""
    values = {key: value for key, value in run.config.recipe().items() if key != "seed"}
    if run.curve and run.curve[-1]["steps"] < run.config.steps:
        values["stopped_at"] = run.curve[-1]["steps"]
    if run.budget:
        values["budget"] = run.budget
    return values


def group_runs(runs: Sequence[Trained]) -> list[Group]:
    """Groups named for their config, and for how they differ from the first of that name."""
    members: dict[str, list[Trained]] = {}
    for run in runs:
        members.setdefault(json.dumps(_recipe(run), sort_keys=True), []).append(run)
    groups, first_named = [], dict[str, dict[str, Any]]()
    for group in members.values():
        config, recipe = group[0].config, _recipe(group[0])
        name = config.name.removesuffix(seed_suffix(config.seed))
        base = first_named.setdefault(name, recipe)
        changes = [
            f"{key}={_spelled(recipe.get(key))}"
            for key in recipe | base
            if recipe.get(key) != base.get(key)
        ]
        seeds = {run.config.seed: run.summary for run in group}
        groups.append(Group(" ".join([name, *changes]), seeds, group))
    return groups


def _spelled(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= _LONGEST_VALUE else digest([text]).rpartition(" ")[2]


def group_pairs(groups: Sequence[Group]) -> list[Row]:
    """Each later config against each earlier one, where both have several seeds."""
    return [
        {"first": later.label, "second": earlier.label, **difference._asdict()}
        for earlier, later in itertools.combinations(groups, 2)
        if (difference := difference_over_seeds(later.rates, earlier.rates))
    ]
