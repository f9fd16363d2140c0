"""From the agents, lists and saved reports that a user names to the rows of an evaluation."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from agents.evaluation.entrants import Entrant
from agents.evaluation.stored import SAVED, StoredEntrant, names_a_report, read_report
from agents.players.registry import SOLVER, AgentSpec, resolve
from ft_gym._errors import InputError

MAX_ENTRANTS = 100


def each_once(names: Iterable[str]) -> list[str]:
    """Agents' names from a command line, without repeats."""
    return list(dict.fromkeys(SOLVER if name.strip().lower() == SOLVER else name for name in names))


class Asked(NamedTuple):
    """An agent that the user asked for, with the name chosen for its row.

    Its `group` is its method's name with the report that gave it, as two may give the same one.
    """

    spec: AgentSpec
    name: str = ""
    group: tuple[str, str] | None = None
    saved: StoredEntrant | None = None


def _seeds(method: str, agents: Iterable[Any]) -> list[Asked]:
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


def _asked_for(agent: Any, name: str = "") -> list[Asked]:
    """One agent, those of a report, a list or a dict, or under a `name` the seeds of one method."""
    if names_a_report(agent):
        prefix = f"{name} " * bool(name)
        return [
            Asked(one.spec, prefix + one.name, (prefix + one.group, one.source), one)
            if one.group
            else Asked(one.spec, prefix + one.name, saved=one)
            for one in read_report(agent)
        ]
    is_one = isinstance(agent, str) or callable(getattr(agent, "act_batch", agent))
    if is_one or not isinstance(agent, Iterable):
        return [Asked(resolve(agent, allow_solver=True), name)]
    named = agent.items() if isinstance(agent, Mapping) else (("", one) for one in agent)
    if len(some := list(itertools.islice(named, MAX_ENTRANTS + 1))) > MAX_ENTRANTS:
        raise InputError(f"From 1 to {MAX_ENTRANTS} agents can be compared, and no more.")
    if name:
        return _seeds(name, (one for _, one in some))
    return [asked for key, one in some for asked in _asked_for(one, str(key))]


def read_agents(agents: Any) -> list[Asked]:
    """Each agent in the argument `agents` of `evaluate`."""
    if not 1 <= len(asked := _asked_for(agents)) <= MAX_ENTRANTS:
        raise InputError(f"From 1 to {MAX_ENTRANTS} agents can be compared, not {len(asked)}.")
    return asked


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


def name_rows(entrants: Sequence[Entrant], seed: int) -> tuple[list[Entrant], list[str]]:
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
