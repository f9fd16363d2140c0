"""A contest: who plays which deals, under which rules. `make_contest` checks what a user gave."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agents._jobs.journal import digest
from agents.evaluation.deal_sets import Deals, evaluation_deals
from agents.evaluation.entrants import Entrant, enter
from agents.evaluation.solver_entrant import enter_solver
from agents.players.registry import (
    BUILT_IN,
    SHIPPED_AGENTS,
    SOLVER,
    AgentSpec,
    plays,
    resolve,
    whoever_plays,
)
from agents.players.solving import SolverPlayer
from ft_gym._errors import InputError
from ft_gym.formats.deal_files import Note
from ft_gym.mdp.checks import read_count
from ft_gym.rules.variants import Rules, Variant, make_rules

MAX_ENTRANTS = 100
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Contest:
    """Who plays what. `deal_set` is the deals' name, as it was typed."""

    entrants: Sequence[Entrant]
    rules: Rules
    deals: list[int]
    deal_set: str
    seed: int = 0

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
        }


def each_once(names: Iterable[str]) -> list[str]:
    """Agents' names from a command line, without repeats."""
    return list(dict.fromkeys(SOLVER if name.strip().lower() == SOLVER else name for name in names))


def _resolved(agents: Any) -> list[tuple[str, AgentSpec]]:
    """Each agent's spec, after the name that the user chose for its row, which may be empty."""
    if isinstance(agents, Mapping):
        named = [(str(name), agent) for name, agent in agents.items()]
    elif isinstance(agents, str | os.PathLike) or callable(agents) or hasattr(agents, "act_batch"):
        named = [("", agents)]
    else:
        named = [("", agent) for agent in (agents if isinstance(agents, Iterable) else [agents])]
    if not 1 <= len(named) <= MAX_ENTRANTS:
        raise InputError(f"From 1 to {MAX_ENTRANTS} agents can be compared, not {len(named)}.")
    return [(name, resolve(agent, allow_solver=True)) for name, agent in named]


def _rows(named: Iterable[tuple[str, AgentSpec]], rules: Rules) -> list[AgentSpec]:
    """Whoever plays each row, under a name that says so. Equal names get numbers."""
    specs: dict[str, AgentSpec] = {}
    for chosen, asked in named:
        spec, number = whoever_plays(asked, rules), 1
        name = unique = f"{chosen} ({spec.name})" if chosen and spec.note else chosen or spec.name
        while unique in specs:
            unique = f"{name} #{(number := number + 1)}"
        specs[unique] = replace(spec, name=unique)
    return list(specs.values())


def _everyone(rules: Rules) -> list[AgentSpec]:
    names = [*(name for name in BUILT_IN if name != SOLVER), *SHIPPED_AGENTS, SOLVER]
    return [spec for _, spec in _resolved(names) if plays(spec, rules)]


def _rules_for(
    specs: Iterable[AgentSpec],
    variant: str | Variant | None,
    capacity: str | None,
    auto_home: str | None,
) -> Rules:
    """The rules that a user gave, and where none were given those that the runs were trained on."""
    trained = [spec.default_rules for spec in specs if spec.default_rules]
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
) -> Contest:
    """Check what a user asked for. The arguments are those of `agents.evaluate`, but for three.

    Args:
        solver: The solver's limits, if it is among the agents.
        note: Gets any remark on the set of deals. By default that goes to standard error.
        use_map: Whether the solver answers from the map on the deals that it covers.

    Raises:
        InputError: Anything is wrong that can be known before play begins.
    """
    seed = read_count(seed, "The seed", 0, MAX_SEED)
    named = [] if agents is None else _resolved(agents)
    rules = _rules_for([spec for _, spec in named], variant, capacity, auto_home)
    numbers = evaluation_deals(deals, rules, note)
    entrants = [
        enter_solver(spec, rules, solver or SolverPlayer(), numbers, solver_deals, use_map)
        if spec.kind == SOLVER
        else enter(spec, rules)
        for spec in _rows(named, rules) or _everyone(rules)
    ]
    deal_set = os.fspath(deals) if isinstance(deals, str | os.PathLike) else "a list"
    return Contest(entrants, rules, numbers, deal_set, seed)
