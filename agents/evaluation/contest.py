"""A contest: who plays which deals, under which rules. `make_contest` checks what a user gave."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from agents._jobs.journal import digest
from agents.evaluation.deal_sets import Deals, evaluation_deals
from agents.evaluation.entrants import Entrant
from agents.evaluation.solver_entrant import enter_solver
from agents.evaluation.stored import (
    SAVED,
    StoredEntrant,
    baseline_for,
    checked_for,
    names_a_report,
    read_report,
)
from agents.players.registry import (
    BUILT_IN,
    SHIPPED_AGENTS,
    SOLVER,
    AgentSpec,
    load_player,
    plays,
    resolve,
    whoever_plays,
)
from agents.players.solving import SolverPlayer
from ft_gym._errors import InputError, choose
from ft_gym.formats.deal_files import Note
from ft_gym.formats.starts import Source, Starts, load_starts
from ft_gym.mdp.checks import read_count
from ft_gym.rules.variants import Rules, Variant, make_rules

MAX_ENTRANTS = 100
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Contest:
    """Who plays what. `deal_set` is the deals' name, as it was typed.

    With `starts`, the deals are their numbers from 1. `groups` has, for each method that the user
    named, the rows that are its seeds.
    """

    entrants: Sequence[Entrant]
    rules: Rules
    deals: list[int]
    deal_set: str
    seed: int = 0
    starts: Starts | None = None
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def share(self, entrant: Entrant) -> int:
        """How many of the deals an entrant plays."""
        return min(entrant.max_deals or len(self.deals), len(self.deals))

    def job(self) -> dict[str, Any]:
        """All that the results depend on, as a journal's header and a dataset record it."""
        return {
            "command": "evaluate",
            "agents": [entrant.name for entrant in self.entrants],
            **{f"agent {entrant.name}": entrant.fingerprint for entrant in self.entrants},
            **{f"version of {one.name}": one.spec.version for one in self.entrants},
            "variant": self.rules.variant.name,
            "capacity": self.rules.capacity,
            "auto_home": self.rules.auto_home,
            "deals": digest(self.deals),
            "seed": self.seed,
            **({"starts": self.starts.digest} if self.starts else {}),
            **({"on_illegal": "forfeit"} if any(one.forfeits for one in self.entrants) else {}),
        }


def each_once(names: Iterable[str]) -> list[str]:
    """Agents' names from a command line, without repeats."""
    return list(dict.fromkeys(SOLVER if name.strip().lower() == SOLVER else name for name in names))


class _Asked(NamedTuple):
    """An agent that the user asked for, with the name chosen for its row and its method, if any."""

    spec: AgentSpec
    name: str = ""
    group: str | None = None
    saved: StoredEntrant | None = None


def _asked_for(agent: Any, name: str = "") -> list[_Asked]:
    """One agent, those of a report, or under a `name` a list that is the seeds of one method."""
    if names_a_report(agent):
        prefix = f"{name} " * bool(name)
        return [_Asked(one.spec, prefix + one.name, one.group, one) for one in read_report(agent)]
    if name and isinstance(agent, list | tuple):
        seeds = [one for each in agent for one in _asked_for(each)]
        return [one._replace(name=f"{name} {n}", group=name) for n, one in enumerate(seeds)]
    return [_Asked(resolve(agent, allow_solver=True), name)]


def _resolved(agents: Any) -> list[_Asked]:
    if isinstance(agents, Mapping):
        named = [(str(name), agent) for name, agent in agents.items()]
    elif isinstance(agents, str | os.PathLike) or callable(agents) or hasattr(agents, "act_batch"):
        named = [("", agents)]
    else:
        named = [("", agent) for agent in (agents if isinstance(agents, Iterable) else [agents])]
    asked = [one for name, agent in named[: MAX_ENTRANTS + 1] for one in _asked_for(agent, name)]
    if not 1 <= len(asked) <= MAX_ENTRANTS:
        count = max(len(asked), len(named))
        raise InputError(f"From 1 to {MAX_ENTRANTS} agents can be compared, not {count}.")
    return asked


def _repeats(saved: StoredEntrant, name: str, others: Iterable[_Asked]) -> bool:
    """Whether an agent of a report is also among `others`. Another of the same name is refused."""
    for other in others:
        if (other.name or other.spec.name) == name:
            if not (saved.is_agent(other.spec) or other.spec.kind == SOLVER):
                raise InputError(
                    f"{name} in {saved.source} had other weights or code than the {name} beside "
                    "it; give the report a name of its own, as in before=report.json or in a dict."
                )
            return True
    return False


def _rows(asked: Sequence[_Asked], rules: Rules) -> list[_Asked]:
    """Whoever plays each row, under a name that says so. Equal names get numbers."""
    rows: dict[str, _Asked] = {}
    for place, one in enumerate(asked):
        others = [*asked[:place], *(later for later in asked[place:] if not later.saved)]
        if one.saved and _repeats(one.saved, one.name, others):
            continue
        spec, number = whoever_plays(one.spec, rules), 1
        name = unique = (
            f"{one.name} ({spec.name})" if one.name and spec.note else one.name or spec.name
        )
        while unique in rows:
            unique = f"{name} #{(number := number + 1)}"
        rows[unique] = one._replace(spec=replace(spec, name=unique))
    return list(rows.values())


def _everyone(rules: Rules) -> list[_Asked]:
    names = [*(name for name in BUILT_IN if name != SOLVER), *SHIPPED_AGENTS, SOLVER]
    return [one for one in _resolved(names) if plays(one.spec, rules)]


def _rules_for(
    specs: Sequence[AgentSpec],
    variant: str | Variant | None,
    capacity: str | None,
    auto_home: str | None,
) -> Rules:
    """The rules that a user gave, and where none were given those that the runs were trained on."""
    trained = [spec.default_rules for spec in specs if spec.default_rules]
    saved = [spec.default_rules for spec in specs if spec.default_rules and spec.kind == SAVED]
    auto_home = saved[0].auto_home if saved and auto_home is None else auto_home
    if variant is None and trained:
        if len({rules.variant for rules in trained}) > 1:
            names = " and ".join(sorted({rules.variant.name for rules in trained}))
            raise InputError(f"The runs were trained on different variants, {names}.")
        variant = trained[0].variant
    if capacity is None and len({rules.capacity for rules in trained}) == 1:
        capacity = trained[0].capacity
    return make_rules(variant, capacity, auto_home)


def make_contest(
    agents: Any,
    deals: Deals,
    variant: str | Variant | None = None,
    capacity: str | None = None,
    auto_home: str | None = None,
    seed: int = 0,
    solver: SolverPlayer | None = None,
    solver_deals: int | None = None,
    note: Note | None = None,
    use_map: bool = False,
    *,
    starts: Source | None = None,
    on_illegal: str = "raise",
    may_be_stored: Callable[[str], bool] = lambda name: False,
) -> Contest:
    """Check what a user asked for. The arguments are those of `agents.evaluate`, but for four.

    Args:
        solver: The solver's limits, if it is among the agents.
        note: Gets any remark on the set of deals. By default that goes to standard error.
        use_map: Whether the solver answers from the map on the deals that it covers.
        may_be_stored: Whether the row of some name may come from the shipped baselines.

    Raises:
        InputError: Anything is wrong that can be known before play begins.
    """
    seed = read_count(seed, "The seed", 0, MAX_SEED)
    forfeits = choose("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
    asked = [] if agents is None else _resolved(agents)
    rules = _rules_for([one.spec for one in asked], variant, capacity, auto_home)
    source: object
    if found := load_starts(starts, rules):
        numbers, source = list(range(1, len(found.known) + 1)), starts
    else:
        numbers, source = evaluation_deals(deals, rules, note), deals

    def enter(spec: AgentSpec, saved: StoredEntrant | None) -> Entrant:
        if saved:
            return replace(checked_for(saved, rules, numbers, found and found.digest), spec=spec)
        if spec.kind == SOLVER:
            limits = solver or SolverPlayer()
            return enter_solver(spec, rules, limits, numbers, solver_deals, use_map, found)
        if (
            not found
            and may_be_stored(spec.name)
            and (stored := baseline_for(spec, rules, numbers, seed))
        ):
            return stored
        load_player(spec, rules)  # if it cannot play, that is better known now than in an hour
        return Entrant(spec, rules, None, found, forfeits)

    rows, groups = _rows(asked, rules) or _everyone(rules), dict[str, list[str]]()
    for row in rows:
        if row.group:
            groups.setdefault(row.group, []).append(row.spec.name)
    deal_set = os.fspath(source) if isinstance(source, str | os.PathLike) else "a list"
    entrants = [enter(row.spec, row.saved) for row in rows]
    return Contest(entrants, rules, numbers, deal_set, seed, found, groups)
