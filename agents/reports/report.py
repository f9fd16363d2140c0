"""All that a report says, gathered once for the terminal, the page and the files.

Trained agents are grouped by method, so that luck with a seed is not taken for a better recipe.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Self

from agents.evaluation.contest import Methods
from agents.evaluation.entrants import Entrant
from agents.evaluation.results import Evaluation, Row
from agents.evaluation.statistics import difference_over_seeds, interval_over_seeds
from agents.evaluation.stored import SAVED, StoredEntrant
from agents.identity import differences, digest
from agents.runs.config import seed_suffix
from agents.runs.folder import Run

_LONGEST_VALUE = 200  # in a label; a longer one, such as a list of deals, is shown by its hash


@dataclass(frozen=True)
class Member:
    """An agent's row, with what is known of its training.

    Attributes:
        curve: Its results on `validation` as it trained.
        config: The name of its run's config, if its folder is here.
        ingredients: All but the seed that makes one run's agent differ from another's.
    """

    row: Row
    seed: int | None = None
    curve: Sequence[Row] = ()
    config: str | None = None
    ingredients: dict[str, Any] = field(default_factory=dict)


def _member_of(entrant: Entrant, row: Row) -> Member:
    """Add to a row what the agent's run folder or saved report holds."""
    spec = entrant.spec
    if isinstance(entrant, StoredEntrant) and spec.kind == SAVED:
        return Member(row, entrant.seed, entrant.curve)
    if not (folder := spec.folder_for(entrant.rules)):
        return Member(row)
    run = Run.open(folder)
    config, curve, ingredients = run.config, run.curve, run.ingredients
    if curve and curve[-1]["steps"] < config.steps:
        ingredients["stopped_at"] = curve[-1]["steps"]
    is_bare = config.agent.agent_class and not spec.weights[0].label.agent
    ingredients["budget"] = "the bare network" if is_bare else spec.budget
    seed = ingredients.pop("seed")
    return Member(row, seed, curve, config.name.removesuffix(seed_suffix(seed)), ingredients)


@dataclass(frozen=True)
class Group:
    """The distinct trained agents of one method, by their seeds."""

    label: str
    seeds: dict[int, Member]

    @property
    def rates(self) -> list[float]:
        """The win rate of each seed."""
        return [one.row["win_rate"] for one in self.seeds.values()]

    def summary(self) -> Row:
        """The config's row, as `--json` prints it."""
        rows = [one.row for one in self.seeds.values()]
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
            "learned_from": max(row["learned_from"] for row in rows),
            **{
                key: next(filter(None, (row[key] for row in rows)), None)
                for key in ("teacher", "transfer")
            },
        }


def _by_seed(members: Sequence[Member]) -> dict[int, Member]:
    """The same weights are one piece of evidence, and so is one recipe under one seed."""
    kept: list[Member] = []
    for one in members:
        if one.row["trained"] and not any(
            one.row["trained"] == other.row["trained"]
            or (one.config and (one.seed, one.ingredients) == (other.seed, other.ingredients))
            for other in kept
        ):
            kept.append(one)
    seeds = {one.seed: one for one in kept if one.seed is not None}
    return seeds if len(seeds) == len(kept) else dict(enumerate(kept))


def _split(runs: Sequence[Member], only: str = "") -> Iterator[tuple[list[str], list[Member]]]:
    """Sets of runs that agree in the ingredients whose keys start with `only`.

    Each comes with the ways in which it differs from the first of the runs with its name.
    """

    def apart(one: Member, other: Member) -> list[str]:
        keys = differences(one.ingredients, other.ingredients)
        return [key for key in keys if key.startswith(only)]

    for run in runs:
        if (alike := [other for other in runs if not apart(run, other)])[0] is run:
            keys = apart(next(one for one in runs if only or one.config == run.config), run)
            # A part with another name has other code too, which need not be said.
            keys = [key for key in keys if key.partition(" of ")[2] not in keys]
            yield [f"{key}={_spelled(run.ingredients.get(key))}" for key in keys], alike


def _spelled(value: object) -> str:
    text = (value if isinstance(value, str) else json.dumps(value)).partition(" in Python")[0]
    return text if len(text) <= _LONGEST_VALUE else digest([text])


def _make_groups(members: dict[str, Member], named: Methods) -> list[Group]:
    """The methods that were named, and then the other runs, grouped by their ingredients.

    Even a named method is split where its runs' code differs, which no name or config shows.
    """
    methods, loose = [], {name: one for name, one in members.items() if one.config}
    for method, names in named:
        given = [members[name] for name in names]
        parts = _split(given, "code of") if all(one.config for one in given) else [([], given)]
        methods += [(" ".join([method, *changes]), alike) for changes, alike in parts]
        loose = {name: one for name, one in loose.items() if name not in names}
    for changes, alike in _split(list(loose.values())):
        methods.append((" ".join([str(alike[0].config), *changes]), alike))
    groups: dict[str, Group] = {}
    for label, given in methods:
        labels = itertools.chain([label], (f"{label} #{number}" for number in itertools.count(2)))
        seeds = _by_seed(given)
        if seeds and not any(seeds == other.seeds for other in groups.values()):
            label = next(one for one in labels if one not in groups)
            groups[label] = Group(label, seeds)
    return list(groups.values())


def group_pairs(groups: Sequence[Group]) -> list[Row]:
    """Each later config against each earlier one, where both have several seeds."""
    return [
        {"first": later.label, "second": earlier.label, **difference._asdict()}
        for earlier, later in itertools.combinations(groups, 2)
        if (difference := difference_over_seeds(later.rates, earlier.rates))
    ]


@dataclass(frozen=True)
class Report:
    """An evaluation with its rows worked out.

    Attributes:
        evaluation: The games.
        summaries: A row for each agent, in ranked order.
        groups: The trained agents, grouped by config, and the methods that the user named.
        regrets: The regret of each agent whose games were rated.
        uncounted: The rows that were named as seeds of a method, but are untrained or repeats.
    """

    evaluation: Evaluation
    summaries: list[Row]
    groups: Sequence[Group] = ()
    regrets: dict[str, Row] = field(default_factory=dict)
    uncounted: Sequence[str] = ()

    @classmethod
    def of(cls, evaluation: Evaluation, regrets: dict[str, Row]) -> Self:
        """Add to an evaluation what the run folders of its trained agents hold."""
        rows = {games.name: evaluation.summary(games) for games in evaluation.ranked()}
        members = {one.name: _member_of(one.entrant, rows[one.name]) for one in evaluation.finished}
        groups = _make_groups(members, evaluation.contest.groups)
        counted = {one.row["agent"] for group in groups for one in group.seeds.values()}
        named = dict.fromkeys(name for _, names in evaluation.contest.groups for name in names)
        uncounted = [name for name in named if name not in counted]
        return cls(evaluation, list(rows.values()), groups, regrets, uncounted)

    def in_given_order(self) -> list[Row]:
        """The agents' rows, in the order that the agents were named."""
        rows = {row["agent"]: row for row in self.summaries}
        return [rows[games.name] for games in self.evaluation.finished]

    @property
    def has_seeds(self) -> bool:
        """Whether any config was trained with more than one seed."""
        return any(len(group.seeds) > 1 for group in self.groups)
