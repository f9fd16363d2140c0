"""A contest: who plays which deals, under which rules. `make_contest` checks what a user gave."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from agents.evaluation.deal_sets import Deals, evaluation_deals
from agents.evaluation.entrants import Entrant, SolverEntrant
from agents.evaluation.stored import SAVED, StoredEntrant, baseline_for, checked_for, read_report
from agents.identity import deals_digest
from agents.players.registry import (
    BUILT_IN,
    SHIPPED_AGENTS,
    SOLVER,
    AgentSpec,
    load_player,
    names_a_report,
    plays,
    resolve,
    transferred,
    whoever_plays,
)
from agents.players.solving import SolverPlayer
from agents.runs.held_out import seen_deals, seen_starts, start_key
from ft_gym._errors import InputError, choose
from ft_gym.formats.deal_files import Note
from ft_gym.formats.starts import Source, Starts, load_starts
from ft_gym.mdp.checks import read_count
from ft_gym.rules.variants import Rules, Variant, make_rules

MAX_ENTRANTS = 100
MAX_SEED = 2**32 - 1
_EVERYONE = (*(name for name in BUILT_IN if name != SOLVER), *SHIPPED_AGENTS, SOLVER)

Methods = Sequence[tuple[str, Sequence[str]]]  # the name of each, and those of its rows


@dataclass(frozen=True)
class Contest:
    """Who plays what. `deal_set` is the deals' name, as it was typed.

    With `starts`, the deals are their numbers from 1. `groups` are the methods that the user or a
    saved report named.
    """

    entrants: Sequence[Entrant]
    rules: Rules
    deals: list[int]
    deal_set: str
    seed: int = 0
    starts: Starts | None = None
    groups: Methods = ()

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
            "deals": deals_digest(self.deals),
            "seed": self.seed,
            **({"starts": self.starts.digest} if self.starts else {}),
            **({"on_illegal": "forfeit"} if any(one.forfeits for one in self.entrants) else {}),
        }


def each_once(names: Iterable[str]) -> list[str]:
    """Agents' names from a command line, without repeats."""
    return list(dict.fromkeys(SOLVER if name.strip().lower() == SOLVER else name for name in names))


class _Asked(NamedTuple):
    """An agent that the user asked for, with the name chosen for its row.

    Its `group` is its method's name with the report that gave it, as two may give the same one.
    """

    spec: AgentSpec
    name: str = ""
    group: tuple[str, str] | None = None
    saved: StoredEntrant | None = None


def _seeds(method: str, agents: Iterable[Any]) -> list[_Asked]:
    """The seeds of a method. Our agents in a report were its rivals, and stay so."""
    seeds, rivals = [], []
    for asked in map(_asked_for, agents):
        rivals += [one for one in asked if one.saved and one.saved.is_ours]
        seeds += (mine := [one for one in asked if not (one.saved and one.saved.is_ours)])
        if len(groups := sorted({one.group for one in mine if one.group})) > 1:
            names = " and ".join(name for name, _ in groups)
            raise InputError(f"{groups[0][1]} mixes {names}, so it cannot be seeds of {method}.")
    seeds = [one._replace(name=f"{method} {n}", group=(method, "")) for n, one in enumerate(seeds)]
    return seeds + rivals


def _asked_for(agent: Any, name: str = "") -> list[_Asked]:
    """One agent, those of a report, a list or a dict, or under a `name` the seeds of one method."""
    if names_a_report(agent):
        prefix = f"{name} " * bool(name)
        return [
            _Asked(one.spec, prefix + one.name, (prefix + one.group, one.source), one)
            if one.group
            else _Asked(one.spec, prefix + one.name, saved=one)
            for one in read_report(agent)
        ]
    is_one = isinstance(agent, str) or callable(getattr(agent, "act_batch", agent))
    if is_one or not isinstance(agent, Iterable):
        return [_Asked(resolve(agent, allow_solver=True), name)]
    named = agent.items() if isinstance(agent, Mapping) else (("", one) for one in agent)
    if len(some := list(itertools.islice(named, MAX_ENTRANTS + 1))) > MAX_ENTRANTS:
        raise InputError(f"From 1 to {MAX_ENTRANTS} agents can be compared, and no more.")
    if name:
        return _seeds(name, (one for _, one in some))
    return [asked for key, one in some for asked in _asked_for(one, str(key))]


def _repeats(saved: StoredEntrant, other: Entrant, seed: int) -> bool:
    """Whether an agent of a report has the very games of the other row of its name."""
    same = saved.fingerprint == other.fingerprint
    same_agent = same if other.spec.kind == SAVED else saved.is_agent(other.spec)
    if not (same_agent or saved.gives_verdicts):  # a solver with another budget gets its own row
        raise InputError(
            f"{saved.name} in {saved.source} had other weights or code than the other of that "
            "name; give the report a name of its own, as in before=report.json or in a dict."
        )
    if isinstance(other, StoredEntrant):
        shared = saved.home.keys() & other.home.keys()
        return same and all(saved.home[deal] == other.home[deal] for deal in shared)
    return same and saved.row["seed"] == seed and not other.spec.has_users_code


def _name_rows(entrants: Sequence[Entrant], seed: int) -> tuple[list[Entrant], list[str]]:
    """The rows, and the name of each entrant's row. Equal names get numbers.

    An agent of a report that only repeats another row shares that row.
    """
    rows: dict[str, Entrant] = {}
    names = []
    for place, one in enumerate(entrants):
        name, number = one.name, 1
        if isinstance(one, StoredEntrant) and one.spec.kind == SAVED:
            live = (later for later in entrants[place:] if later.spec.kind != SAVED)
            other = rows.get(name) or next((later for later in live if later.name == name), None)
            if other and _repeats(one, other, seed):
                names.append(name)
                continue
        while name in rows:
            name = f"{one.name} #{(number := number + 1)}"
        rows[name] = replace(one, spec=replace(one.spec, name=name))
        names.append(name)
    return list(rows.values()), names


def _distinct(starts: Starts, note: Note | None) -> list[int]:
    """The starts' numbers, less those that repeat a position, in any order of its columns."""
    firsts: dict[bytes, int] = {}
    for number, state in enumerate(starts.states, 1):
        firsts.setdefault(start_key(state), number)
    if repeats := len(starts.states) - len(firsts):
        text = f"Left out {repeats:,} duplicate starts; each position counts once."
        note(text) if note else print(text, file=sys.stderr)
    return list(firsts.values())


def _seen(spec: AgentSpec, rules: Rules, deals: list[int], starts: Starts | None) -> frozenset[int]:
    if not (learned := spec.experience(rules)):
        return frozenset()
    if starts:
        return frozenset(seen_starts(learned, starts, rules.variant))
    return frozenset(seen_deals(learned, deals, rules.variant))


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
    solver: SolverPlayer = SolverPlayer(),  # noqa: B008 (it is frozen)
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
    asked = [] if agents is None else _asked_for(agents)
    if agents is not None and not 1 <= len(asked) <= MAX_ENTRANTS:
        raise InputError(f"From 1 to {MAX_ENTRANTS} agents can be compared, not {len(asked)}.")
    rules = _rules_for([one.spec for one in asked], variant, capacity, auto_home)
    found = load_starts(starts, rules)
    numbers = _distinct(found, note) if found else evaluation_deals(deals, rules, note)

    def enter(one: _Asked) -> Entrant:
        spec = whoever_plays(one.spec, rules)
        stands_in = one.name and spec is not one.spec
        name = f"{one.name} ({spec.name})" if stands_in else one.name or spec.name
        spec = replace(spec, name=name)
        if one.saved:
            return replace(checked_for(one.saved, rules, numbers, found, seed), spec=spec)
        if spec.kind == SOLVER:
            entrant = SolverEntrant(spec, rules, solver_deals, found, solver=solver)
            return entrant.using_map(numbers) if use_map and not found else entrant
        reuses = not found and may_be_stored(spec.name)
        if reuses and (stored := baseline_for(spec, rules, numbers, seed)):
            return stored
        spec = transferred(spec, rules)
        load_player(spec, rules)  # if it cannot play, that is better known now than in an hour
        return Entrant(spec, rules, None, found, forfeits, _seen(spec, rules, numbers, found))

    asked = asked or [one for one in _asked_for(_EVERYONE) if plays(one.spec, rules)]
    entrants, names = _name_rows(list(map(enter, asked)), seed)
    groups: dict[tuple[str, str], list[str]] = {}
    for one, name in zip(asked, names, strict=True):
        if one.group:
            groups.setdefault(one.group, []).append(name)
    source = starts if found else deals
    deal_set = os.fspath(source) if isinstance(source, str | os.PathLike) else "a list"
    methods = [(method, rows) for (method, _), rows in groups.items()]
    return Contest(entrants, rules, numbers, deal_set, seed, found, methods)
