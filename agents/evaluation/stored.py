"""Rows whose games were played earlier: the shipped baselines, and the agents of a saved report."""

import functools
import gzip
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveInt

from agents.evaluation.entrants import Entrant, PlayedGames
from agents.players.registry import AgentSpec
from ft_gym._errors import InputError
from ft_gym._files import read_text
from ft_gym.rules.deals import DEAL_SETS, parse_deals
from ft_gym.rules.variants import Rules, make_rules

RESULTS_FORMAT = 1
BASELINES = Path(__file__).with_name("baselines")
"""The shipped agents' reports, cut down to what `read_report` reads, by `make results`."""
MAX_REPORT_BYTES = 256 << 20
SAVED = "saved"
"""The `kind` of an agent that is known only from a report."""


class _Row(BaseModel, extra="allow"):
    agent: str
    variant: str
    capacity: str
    auto_home: str
    seed: int
    deals: PositiveInt
    seconds: NonNegativeFloat = Field(allow_inf_nan=False)
    sees_stock: bool
    teacher: str | None
    fingerprint: str
    forfeits: int | None = 0


class _Group(BaseModel):
    config: str
    agents: list[str]


class _Report(BaseModel):
    format: int
    release: str
    summary: list[_Row] = Field(min_length=1)
    configs: list[_Group] = []
    deals: list[int | str]
    starts: str | None = None
    home: dict[str, list[int]]


@dataclass(frozen=True)
class StoredEntrant(Entrant):
    """An agent whose result on each deal is known.

    Attributes:
        home: The cards home at the end of each deal.
        row: Its row in the evaluation that played them.
        source: Where that is stored.
        release: The release that played them.
        starts_digest: That of the starts, if the deals were their numbers.
        group: The config or method that it was one seed of, if any.
    """

    home: Mapping[int, int] = field(default_factory=dict, repr=False, compare=False)
    row: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    source: str = ""
    release: str = ""
    starts_digest: str | None = None
    group: str | None = None

    is_stored = True

    def batch_size(self, deals: int) -> int:
        """All of them."""
        return deals

    def details(self, deals: int, wins: int, proved_lost: int) -> dict[str, Any]:
        """What its row said that the games themselves do not show, if all of them are used."""
        whole, forfeits = deals == self.row["deals"], self.row["forfeits"]
        found = {"stored": True, "forfeits": None if forfeits and not whole else forfeits}
        if "budget" in self.row:
            lost = self.row["lost"] if whole else 0
            found |= {"budget": self.row["budget"], "lost": lost, "unknown": deals - wins - lost}
        return found

    def play(self, deals: Sequence[int], seed: int, wants_lines: bool) -> PlayedGames:
        """Give each deal's result, and its share of the time that the games once took."""
        seconds = self.row["seconds"] * len(deals) / self.row["deals"]
        return PlayedGames(
            home=[self.home[deal] for deal in deals], lost=[], lines=[], seconds=seconds
        )

    def lines_of(self, deals: Sequence[int], seed: int) -> list[str]:
        """A shipped agent's moves, by playing again. Those of a saved report are not known."""
        return [] if self.spec.kind == SAVED else super().play(deals, seed, True)["lines"]

    def is_agent(self, spec: AgentSpec) -> bool:
        """Whether these are the games of that agent, with its weights and its present code."""
        return spec.fingerprint == self.fingerprint and _numbers(spec.version) <= _numbers(
            self.release
        )


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split(".") if part.isdecimal()]


def names_a_report(agent: object) -> bool:
    """Whether something in a list of agents is the path of a `report.json`."""
    return isinstance(agent, str | os.PathLike) and os.fspath(agent).lower().endswith(".json")


def _entrants(text: str | bytes, source: str) -> list[StoredEntrant]:
    try:
        if (report := _Report.model_validate_json(text)).format != RESULTS_FORMAT:
            raise ValueError
        deals, found = parse_deals(report.deals), []
        groups = {name: g.config for g in report.configs for name in g.agents if len(g.agents) > 1}
        for row in report.summary:
            rules, home = (
                make_rules(row.variant, row.capacity, row.auto_home),
                report.home[row.agent],
            )
            if len(home) != row.deals or not 0 <= min(home) <= max(home) <= rules.variant.cards:
                raise ValueError
            spec = AgentSpec(row.agent, SAVED, None, row.fingerprint, default_rules=rules)
            spec = replace(spec, sees_stock=row.sees_stock, teacher=row.teacher)
            found.append(
                StoredEntrant(
                    spec,
                    rules,
                    home=dict(zip(deals[: len(home)], home, strict=True)),
                    row=row.model_dump(),
                    source=source,
                    release=report.release,
                    starts_digest=report.starts,
                    group=groups.get(row.agent),
                )
            )
    except (KeyError, ValueError):
        raise InputError(
            f"{source} is damaged, or is no report.json that this release reads."
        ) from None
    return found


def read_report(path: str | os.PathLike[str]) -> list[StoredEntrant]:
    """The agents of a saved evaluation."""
    return _entrants(read_text(path, MAX_REPORT_BYTES), os.fspath(path))


def _in_words(rules: Rules) -> str:
    return f"{rules.variant.name} with capacity {rules.capacity} and auto_home {rules.auto_home}"


def checked_for(
    entrant: StoredEntrant, rules: Rules, deals: Sequence[int], starts_digest: str | None
) -> StoredEntrant:
    """An agent of a saved report, for an evaluation whose rules and deals it must have played."""
    which = f"{entrant.name} in {entrant.source}"
    if entrant.rules != rules:
        raise InputError(f"{which} played {_in_words(entrant.rules)}, not {_in_words(rules)}.")
    if entrant.starts_digest != starts_digest:
        raise InputError(f"{which} played from other starts than this evaluation's.")
    played = next((at for at, deal in enumerate(deals) if deal not in entrant.home), len(deals))
    if played < len(deals) and not (played and "budget" in entrant.row):  # a solver may stop short
        raise InputError(
            f"{which} did not play deal {deals[played]}; name the deals that it played."
        )
    return replace(entrant, max_deals=played)


@functools.cache
def baselines() -> list[StoredEntrant]:
    """The stored results of the shipped agents."""
    files = sorted(BASELINES.glob("*.json.gz"))
    return [
        one for file in files for one in _entrants(gzip.decompress(file.read_bytes()), str(file))
    ]


def baseline_for(spec: AgentSpec, rules: Rules, deals: Sequence[int], seed: int) -> Entrant | None:
    """The stored results of an agent, if they are of just these rules, weights and deals."""
    if spec.own or spec.kind == "run" or deals[0] not in DEAL_SETS["test-10k"]:
        return None
    for stored in baselines():
        fits = stored.is_agent(spec) and stored.rules == rules and stored.row["seed"] == seed
        if fits and all(deal in stored.home for deal in deals):
            return replace(stored, spec=spec)
    return None


def as_baseline(report: Mapping[str, Any]) -> bytes:
    """The file for `BASELINES` that holds the fair agents of a report."""
    rows = [row for row in report["summary"] if not row["sees_stock"]]
    kept = {key: report[key] for key in ("format", "release", "deals")} | {
        "summary": [{key: row[key] for key in _Row.model_fields} for row in rows],
        "home": {row["agent"]: report["home"][row["agent"]] for row in rows},
    }
    return gzip.compress(json.dumps(kept, separators=(",", ":")).encode(), mtime=0)
