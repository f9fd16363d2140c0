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

from agents.evaluation.entrants import COUNTS, Entrant, PlayedGames
from agents.identity import rules_in_words
from agents.players.registry import BUILT_IN, FAIR_AGENTS, AgentSpec, without_budget
from agents.solving.maps import known_verdicts
from ft_gym._errors import InputError
from ft_gym._files import read_text
from ft_gym.formats.starts import Starts
from ft_gym.rules.deals import DEAL_SETS, parse_deal, parse_deals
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
    given_up: int | None = None
    cut_short: int | None = None
    note: str | None = None
    transfer: str | None = None


class _Group(BaseModel):
    config: str
    agents: list[str]
    seeds: list[int]


class _Point(BaseModel, extra="allow"):
    agent: str
    steps: int
    cpu_seconds: float
    win_rate: float


class _Report(BaseModel):
    format: int
    release: str
    summary: list[_Row] = Field(min_length=1)
    configs: list[_Group] = []
    curves: list[_Point] = []
    deals: list[int | str]
    starts: str | None = None
    home: dict[str, list[int]]
    lost: dict[str, list[int | str]] = {}
    learned_from: dict[str, list[int | str]] = {}


@dataclass(frozen=True)
class StoredEntrant(Entrant):
    """An agent whose result on each deal is known.

    Attributes:
        home: The cards home at the end of each deal.
        row: Its row in the evaluation that played them.
        source: Where that is stored.
        release: The release that played them.
        starts_digest: That of the starts, if the deals were their numbers.
        group: The config or method that it was one seed of, if any, and which `seed`.
        curve: Its run's learning curve, if it has one.
        lost: The deals that it proved lost, if it is a solver.
    """

    home: Mapping[int, int] = field(default_factory=dict, repr=False, compare=False)
    row: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    source: str = ""
    release: str = ""
    starts_digest: str | None = None
    group: str | None = None
    seed: int | None = None
    curve: Sequence[dict[str, Any]] = field(default=(), repr=False, compare=False)
    lost: frozenset[int] = field(default=frozenset(), repr=False)

    is_stored = True

    @property
    def is_ours(self) -> bool:
        """Whether it played as one of the package's agents, and so as a rival of the user's."""
        return self.gives_verdicts or without_budget(self.row["agent"]) in FAIR_AGENTS

    @property
    def trained(self) -> str | None:
        if self.spec.kind != SAVED:
            return super().trained
        untrained = self.gives_verdicts or without_budget(self.row["agent"]) in BUILT_IN
        return self.row.get("trained", None if untrained else self.fingerprint)

    def details(self, deals: int, wins: int, proved_lost: int) -> dict[str, Any]:
        """What its row said that the games themselves do not show, if all of them are used."""
        row, whole = self.row, deals == self.row["deals"]
        counts = {key: row[key] if whole or not row[key] else None for key in COUNTS}
        found = {"stored": True, "seed": row["seed"], **counts}
        if self.gives_verdicts:
            lost = row["lost"] if whole else proved_lost
            found |= {"budget": row["budget"], "lost": lost, "unknown": deals - wins - lost}
            found["stored_deals"] = min(row.get("stored_deals", 0), deals)
        return found

    def play(self, deals: Sequence[int], seed: int, wants_lines: bool) -> PlayedGames:
        """Give each deal's result, and its share of the time that the games once took."""
        if wants_lines:  # no moves are stored, so a shipped agent plays again for them
            return super().play(deals, seed, wants_lines)
        seconds = self.row["seconds"] * len(deals) / self.row["deals"]
        home, lost = [self.home[deal] for deal in deals], [d for d in deals if d in self.lost]
        return PlayedGames(home=home, lost=lost, lines=[], seconds=seconds)

    def is_agent(self, spec: AgentSpec) -> bool:
        """Whether these are the games of that agent, with its weights and its present code."""
        same = self.row["fingerprint"] in (spec.fingerprint, spec.fingerprint_for(self.rules))
        return same and _numbers(spec.version) <= _numbers(self.release)


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split(".") if part.isdecimal()]


def _proved_lost(report: _Report, row: _Row, rules: Rules, home: dict[int, int]) -> list[int]:
    """Reports from before 0.3.0 only count a solver's losses. Most of those can still be told."""
    if row.agent in report.lost or "budget" not in (told := row.model_dump()):
        return list(map(parse_deal, report.lost.get(row.agent, ())))
    mapped = known_verdicts(rules) if told.get("stored_deals") else {}
    unwon = (deal for deal, cards in home.items() if cards < rules.variant.cards)
    return [deal for deal in unwon if not told["unknown"] or mapped.get(deal) == "lost"]


def _entrant(report: _Report, row: _Row, deals: list[int], source: str) -> StoredEntrant:
    rules, cards = make_rules(row.variant, row.capacity, row.auto_home), report.home[row.agent]
    if len(cards) != row.deals or not 0 <= min(cards) <= max(cards) <= rules.variant.cards:
        raise ValueError
    home = dict(zip(deals[: len(cards)], cards, strict=True))
    facts = row.model_dump(include={"fingerprint", "sees_stock", "teacher", "note", "transfer"})
    group = next((one for one in report.configs if row.agent in one.agents), None)
    return StoredEntrant(
        AgentSpec(row.agent, SAVED, default_rules=rules, **facts),
        rules,
        seen=frozenset(map(parse_deal, report.learned_from.get(row.agent, ()))),
        gives_verdicts="budget" in row.model_dump(),
        home=home,
        row=row.model_dump(),
        source=source,
        release=report.release,
        starts_digest=report.starts,
        group=group.config if group else None,
        seed=group.seeds[group.agents.index(row.agent)] if group else None,
        curve=[point.model_dump() for point in report.curves if point.agent == row.agent],
        lost=frozenset(_proved_lost(report, row, rules, home)),
    )


def _entrants(text: str | bytes, source: str) -> list[StoredEntrant]:
    try:
        if (report := _Report.model_validate_json(text)).format != RESULTS_FORMAT:
            raise ValueError
        deals = parse_deals(report.deals)
        return [_entrant(report, row, deals, source) for row in report.summary]
    except (LookupError, ValueError):
        raise InputError(
            f"{source} is damaged, or is no report.json that this release reads."
        ) from None


def read_report(path: str | os.PathLike[str]) -> list[StoredEntrant]:
    """The agents of a saved evaluation."""
    return _entrants(read_text(path, MAX_REPORT_BYTES), os.fspath(path))


def _in_words(rules: Rules) -> str:
    return f"{rules_in_words(rules)} and auto_home {rules.auto_home}"


def checked_for(
    entrant: StoredEntrant, rules: Rules, deals: Sequence[int], starts: Starts | None, seed: int
) -> StoredEntrant:
    """An agent of a saved report, for an evaluation whose very games it must have played."""
    which = f"{entrant.name} in {entrant.source}"
    if entrant.rules != rules:
        raise InputError(f"{which} played {_in_words(entrant.rules)}, not {_in_words(rules)}.")
    if entrant.starts_digest != (starts and starts.digest):
        raise InputError(f"{which} played from other starts than this evaluation's.")
    if starts and not starts.known.all() and entrant.row["seed"] != seed:
        raise InputError(
            f"{which} played under seed {entrant.row['seed']}, not {seed}, and the seed shuffles "
            "the stocks of these starts."
        )
    played = next((at for at, deal in enumerate(deals) if deal not in entrant.home), len(deals))
    if played < len(deals) and not (played and entrant.gives_verdicts):  # a solver may stop short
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
        "summary": [{key: row.get(key) for key in _Row.model_fields} for row in rows],
        "home": {row["agent"]: report["home"][row["agent"]] for row in rows},
    }
    return gzip.compress(json.dumps(kept, separators=(",", ":")).encode(), mtime=0)
