"""A contest: who plays which deals, under which rules. `make_contest` checks what a user gave."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agents.evaluation.deal_sets import Deals, evaluation_deals
from agents.evaluation.entrants import Entrant
from agents.evaluation.rows import Asked, name_rows, read_agents
from agents.evaluation.solver_entrant import enter_solver
from agents.evaluation.stored import SAVED, baseline_for, checked_for
from agents.identity import deals_digest
from agents.players.registry import (
    BUILT_IN,
    SHIPPED_AGENTS,
    SOLVER,
    AgentSpec,
    load_player,
    plays,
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

MAX_SEED = 2**32 - 1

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


def _everyone(rules: Rules) -> list[Asked]:
    names = [*(name for name in BUILT_IN if name != SOLVER), *SHIPPED_AGENTS, SOLVER]
    return [one for one in read_agents(names) if plays(one.spec, rules)]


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
    asked = [] if agents is None else read_agents(agents)
    rules = _rules_for([one.spec for one in asked], variant, capacity, auto_home)
    source: object
    if found := load_starts(starts, rules):
        numbers, source = _distinct(found, note), starts
    else:
        numbers, source = evaluation_deals(deals, rules, note), deals

    def enter(one: Asked) -> Entrant:
        spec = whoever_plays(one.spec, rules)
        stands_in = one.name and spec is not one.spec
        spec = replace(
            spec, name=f"{one.name} ({spec.name})" if stands_in else one.name or spec.name
        )
        if one.saved:
            return replace(checked_for(one.saved, rules, numbers, found, seed), spec=spec)
        if spec.kind == SOLVER:
            limits = solver or SolverPlayer()
            return enter_solver(spec, rules, limits, numbers, solver_deals, use_map, found)
        if (
            not found
            and may_be_stored(spec.name)
            and (stored := baseline_for(spec, rules, numbers, seed))
        ):
            return stored
        spec = transferred(spec, rules)
        load_player(spec, rules)  # if it cannot play, that is better known now than in an hour
        return Entrant(spec, rules, None, found, forfeits, _seen(spec, rules, numbers, found))

    asked = asked or _everyone(rules)
    entrants, names = name_rows(list(map(enter, asked)), seed)
    groups: dict[tuple[str, str], list[str]] = {}
    for one, name in zip(asked, names, strict=True):
        if one.group:
            groups.setdefault(one.group, []).append(name)
    deal_set = os.fspath(source) if isinstance(source, str | os.PathLike) else "a list"
    methods = [(method, rows) for (method, _), rows in groups.items()]
    return Contest(entrants, rules, numbers, deal_set, seed, found, methods)
