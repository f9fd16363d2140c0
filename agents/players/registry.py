"""From whatever names an agent to a player.

`resolve` reads a name, a path or an object into an `AgentSpec`, which can be sent to a worker.
`load_player` makes that spec's player for some rules.

The agents that have no weights are those in `BUILT_IN`. The shipped ones are the run folders in
`agents/_shipped`: a folder `NAME` is the agent of that name, and each folder `NAME-...` gives it
weights for one more variant.
"""

import functools
import operator
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agents.identity import digest, reached, rules_in_words
from agents.planner.budgets import COACH, MAX_POSITIONS, lookahead_budget, planner_budget
from agents.players.custom import CustomPlayer, OwnAgent
from agents.players.protocol import Player
from agents.players.searching import SearchingPlayer
from agents.players.simple import SimplePlayer
from agents.players.solving import SolverPlayer
from agents.runs.folder import BEST, INFO, SHIPPED, Run, read_weights
from agents.runs.weights import Experience, Label, Weights, read_bytes
from ft_gym._errors import InputError, quote, unknown
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import make_evaluator

SOLVER = "solver"

_WITH_BUDGET = re.compile(r"(.+?)(?:@(fast|strong|coach|\d{1,9}))?", re.IGNORECASE | re.DOTALL)
_IMPORTABLE = re.compile(r"[\w.]+:[\w.]+")


BUILT_IN: dict[str, Callable[[Rules, str | None], Player]] = {
    "random": lambda rules, budget: SimplePlayer(greedy=False),
    "greedy": lambda rules, budget: SimplePlayer(greedy=True),
    "lookahead": lambda rules, budget: SearchingPlayer(
        make_evaluator(rules.variant), lookahead_budget(budget)
    ),
    SOLVER: lambda rules, budget: SolverPlayer(),
}
STRONG_PLANNER = "planner-strong"  # `planner@strong`
_STAND_IN = "lookahead"  # for the planner, under rules that it has no weights for
# The release in which a kind of agent last changed its games, where that is not the first. A
# journal records it, so that a resumed evaluation never mixes two versions of one agent.
_FIRST_RELEASE = "0.1.0"
_CHANGED_IN = dict.fromkeys((SOLVER, "lookahead", "planner", "search run"), "0.3.0")
_LISTED_FIRST = ("ppo", "dqn", "planner")


def find_shipped(root: Path) -> dict[str, list[Path]]:
    """The weights files of each agent whose run folders are in `root`."""
    found: dict[str, list[Path]] = {name: [] for name in _LISTED_FIRST}
    for file in sorted(root.glob(f"*/{BEST}"), key=lambda file: file.parent.name):
        found.setdefault(file.parent.name.partition("-")[0], []).append(file)
    return {name: files for name, files in found.items() if files}


SHIPPED_AGENTS = find_shipped(SHIPPED)
FAIR_AGENTS = (
    *(name for name in BUILT_IN if name != SOLVER),
    *SHIPPED_AGENTS,
    STRONG_PLANNER,
    COACH,
)


@dataclass(frozen=True)
class AgentSpec:
    """All that a worker needs to make an agent's player, with no shared disk.

    Attributes:
        name: The name that tables show.
        kind: A built-in or shipped agent's name, `run` or `custom`.
        budget: For an agent that searches, a preset or the most positions for a turn.
        fingerprint: A hash of its budget, all its weights, and the user's code that it reaches.
        fingerprints: The same for each set of weights alone.
        weights: Its weights, one set for each variant that it was trained on.
        folders: For each set of weights, the run folder that it came from, if any.
        own: A user's own agent.
        default_rules: The rules to play under if the user names none.
        note: If it stands in for another agent or is a transfer, a sentence that says so.
        transfer: The variant that it learned, if it is to play another.
    """

    name: str
    kind: str
    budget: str | None = None
    fingerprint: str = ""
    fingerprints: tuple[str, ...] = ()
    weights: tuple[Weights, ...] = field(default=(), repr=False, compare=False)
    folders: tuple[Path | None, ...] = ()
    own: OwnAgent | None = None
    sees_stock: bool = False
    teacher: str | None = None
    default_rules: Rules | None = None
    note: str | None = None
    transfer: str | None = None

    @property
    def version(self) -> str:
        """The release in which our code last changed the games that this agent plays."""
        if self.own:  # it may call any fair agent of ours
            return max(_CHANGED_IN.get(kind, _FIRST_RELEASE) for kind in FAIR_AGENTS)
        kind = f"{self.weights[0].label.player} run" if self.kind == "run" else self.kind
        return _CHANGED_IN.get(kind, _FIRST_RELEASE)

    @property
    def has_users_code(self) -> bool:
        """Whether any of the code that chooses its moves is the user's."""
        return "-" in self.fingerprint

    def weights_for(self, rules: Rules) -> Weights | None:
        """The weights that were made for these rules, if it has any."""
        return next((one for one in self.weights if _made_for(one.label, rules)), None)

    def fingerprint_for(self, rules: Rules) -> str:
        """The fingerprint of just what plays under these rules."""
        pairs = zip(self.weights, self.fingerprints, strict=True)
        return next((text for one, text in pairs if _made_for(one.label, rules)), self.fingerprint)

    def experience(self, rules: Rules) -> Experience | None:
        """What the weights that play these rules have learned from, even inside a user's agent."""
        if self.own:
            return functools.reduce(operator.or_, reached(self.own.agent, Experience), Experience())
        return weights.label.learned_from if (weights := self.weights_for(rules)) else None

    def folder_for(self, rules: Rules) -> Path | None:
        """The run folder of `weights_for(rules)`."""
        pairs = zip(self.weights, self.folders, strict=True)
        return next((folder for one, folder in pairs if _made_for(one.label, rules)), None)


def _made_for(label: Label, rules: Rules) -> bool:
    """Capacities other than `free` reach the same positions, so they share weights.

    A variant's default capacity makes no difference: `josephine` is `forty-thieves` under `free`.
    """
    trained = label.rules
    both_free_or_neither = (trained.capacity == "free") == (rules.capacity == "free")
    return trained.variant.shape == rules.variant.shape and both_free_or_neither


def _fingerprint(kind: str, budget: str | None, *files: bytes, code: Sequence[str] = ()) -> str:
    """A dash and a second hash follow if some of the code is the user's."""
    return digest([repr((kind, budget)).encode(), *files]) + f"-{digest(code)}" * bool(code)


def _trained(name: str, kind: str, budget: str | None, files: dict[Path, Weights]) -> AgentSpec:
    weights, contents = tuple(files.values()), list(map(read_bytes, files))
    label, code = weights[0].label, weights[0].label.code_digests()
    if budget and (label.player != "search" or label.agent):
        raise InputError(f"{name} has a budget, but a {label.algorithm} agent does not search.")
    return AgentSpec(
        name,
        kind,
        budget,
        _fingerprint(kind, budget, *contents, code=code),
        tuple(_fingerprint(kind, budget, one, code=code) for one in contents),
        weights,
        tuple(file.parent if (file.parent / INFO).is_file() else None for file in files),
        sees_stock=label.agent[2] if label.agent else label.stock == "open",
        teacher=label.teacher,
        default_rules=label.rules if kind == "run" else None,
    )


def names_a_report(agent: object) -> bool:
    """Whether something in a list of agents is the path of a `report.json`."""
    return isinstance(agent, str | os.PathLike) and os.fspath(agent).lower().endswith(".json")


def _stored(name: str, path: Path, budget: str | None, observation: Any) -> AgentSpec:
    if names_a_report(path) and os.path.isfile(path):
        raise InputError(f"{path} is no agent: a report holds only results, for `ft-gym evaluate`.")
    run = None if os.path.isfile(path) else Run.open(path)
    file = run.best_weights() if run else path
    label, arrays = read_weights(file, observation)
    if run:
        label = label.played_by(run.config.agent)
    if label.learned_from is None and (file.parent / INFO).is_file():
        learned = (run or Run.open(file.parent)).experience_by_configs()
        label = label.model_copy(update={"learned_from": learned})
    return _trained(name, "run", budget, {file: Weights(label, arrays)})


def _own(source: Any) -> AgentSpec:
    own = OwnAgent(source)
    fingerprint = _fingerprint("custom", None, code=[own.digest])
    return AgentSpec(own.name, "custom", None, fingerprint, own=own, sees_stock=own.sees_stock)


def _named(name: str, observation: Any) -> AgentSpec:
    match = _WITH_BUDGET.fullmatch(name)
    base, budget = (name, None) if not match or os.path.exists(name) else match.groups()
    kind, budget = base.strip().lower(), budget and budget.lower()
    if kind == STRONG_PLANNER:
        kind, budget = "planner", budget or "strong"
    if kind == COACH:
        kind, budget = "planner", COACH + (budget or "").removeprefix(COACH)
    positions = (budget or "").removeprefix(COACH)
    if positions.isdigit() and not 1 <= int(positions) <= MAX_POSITIONS:
        raise InputError(f"The budget of {name} must be 1 to {MAX_POSITIONS:,} positions.")
    if kind in SHIPPED_AGENTS:
        files = {file: read_weights(file) for file in SHIPPED_AGENTS[kind]}
        return _trained(name, kind, budget, files)
    if kind in BUILT_IN:
        if budget and not (kind == "lookahead" and positions):
            raise InputError(f"{name} has a budget, but {kind} takes none after its name.")
        shown = kind if kind == SOLVER else name
        return AgentSpec(shown, kind, budget, _fingerprint(kind, budget), sees_stock=kind == SOLVER)
    if os.path.exists(base) or "/" in base or os.sep in base:
        return _stored(name, Path(base), budget, observation)
    if _IMPORTABLE.fullmatch(name):
        return _own(name)
    raise unknown("agent", name, [*FAIR_AGENTS, SOLVER, "a run folder", "module:attribute"])


def resolve(agent: Any, *, allow_solver: bool = False, observation: Any = None) -> AgentSpec:
    """Read and check whatever stands for an agent.

    Args:
        agent: A name as the command line takes it, a path, a `Run`, a loaded `Agent`, or a user's
            own function, object or class.
        allow_solver: Whether the solver may be named.
        observation: For a weights file outside its run folder, the user's observation function.

    Raises:
        InputError: There is no such agent, or its files cannot be used.
    """
    if isinstance(agent, str):
        spec = _named(agent, observation)
    elif isinstance(agent, os.PathLike):  # a `Run` is one
        spec = _stored(os.fspath(agent), Path(agent), None, observation)
    elif isinstance(loaded := getattr(agent, "spec", agent), AgentSpec):
        spec = loaded
    elif callable(getattr(agent, "act_batch", agent)):
        spec = _own(agent)
    else:
        raise InputError(
            "An agent is a name, a run, a function of a Turn or an object with act_batch(turns), "
            f"not {quote(agent)}."
        )
    if observation is not None and spec.kind != "run":
        raise InputError(f"{spec.name} is no run or weights file, so it takes no observation.")
    if spec.kind == SOLVER and not allow_solver:
        raise InputError("The solver sees the stock, so it cannot stand in for a fair agent.")
    return spec


def without_budget(name: str) -> str:
    """An agent's name as it would be at its usual budget."""
    base = match[1] if (match := _WITH_BUDGET.fullmatch(name)) else name
    return "planner" if base == STRONG_PLANNER else base


def weights_player(weights: Weights, source: str, budget: str | None = None) -> Player:
    """The player that plays with some weights.

    Args:
        weights: A move network's, or a value network's for a search.
        source: What to call the weights in an error.
        budget: For a search, a preset or the most positions for a turn.
    """
    if weights.label.player == "search" and not weights.label.agent:
        evaluator = make_evaluator(weights.label.rules.variant, weights.arrays)
        if evaluator.open_stock != (weights.label.stock == "open"):
            raise InputError(f"The weights of {source} do not match their label.")
        allowed = planner_budget(budget).fitted_to(weights.label.rules.variant)
        return SearchingPlayer(evaluator, allowed, weights.label.calibration_for(allowed.worth > 0))
    from agents.players.network import NetworkPlayer, TrainedAgentPlayer  # these need torch

    player = TrainedAgentPlayer if weights.label.agent else NetworkPlayer
    return player(weights, source)


def plays(spec: AgentSpec, rules: Rules) -> bool:
    """Whether the agent itself can play under these rules."""
    return not spec.weights or spec.weights_for(rules) is not None


def whoever_plays(spec: AgentSpec, rules: Rules) -> AgentSpec:
    """The agent itself, or its stand-in under these rules, which goes by its own name."""
    if spec.kind != "planner" or plays(spec, rules):
        return spec
    budget = (spec.budget or "").removeprefix(COACH)
    stand_in = _named(f"{_STAND_IN}@{budget}" if budget else _STAND_IN, None)
    note = f"The planner has no weights for {rules_in_words(rules)}, so {_STAND_IN} plays."
    return replace(stand_in, note=note, default_rules=spec.default_rules)


def transferred(spec: AgentSpec, rules: Rules) -> AgentSpec:
    """A trained agent as it would play these rules, marked if it did not learn them."""
    if plays(spec, rules):
        return spec
    label, arrays = spec.weights[0]
    capacity = rules.capacity if "free" in (label.capacity, rules.capacity) else label.capacity
    learned = rules_in_words(label.rules)
    changes = {"variant": rules.variant.name, "capacity": capacity}
    return replace(
        spec,
        weights=(Weights(label.model_copy(update=changes), arrays), *spec.weights[1:]),
        note=f"{spec.name} learned {learned}, so its figures are for a transfer.",
        transfer=label.variant,
    )


def load_player(spec: AgentSpec, rules: Rules) -> Player:
    """The agent's player for these rules. Ours are kept, so asking again costs nothing.

    Raises:
        InputError: The agent was made for other rules.
    """
    return CustomPlayer(spec.own) if spec.own else _our_player(spec, rules)


@functools.lru_cache(maxsize=16)
def _our_player(spec: AgentSpec, rules: Rules) -> Player:
    if weights := spec.weights_for(rules):
        return weights_player(weights, spec.name, spec.budget)
    if spec.kind in BUILT_IN:
        return BUILT_IN[spec.kind](rules, spec.budget)
    if spec.kind == "planner":
        raise InputError(
            f"The planner has no weights for {rules_in_words(rules)}; use {_STAND_IN}."
        )
    trained = " or ".join(rules_in_words(weights.label.rules) for weights in spec.weights)
    raise InputError(f"{spec.name} was made for {trained}, not {rules_in_words(rules)}.")
