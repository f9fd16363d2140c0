"""From the name of an agent to a player."""

import functools
import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from agents.players.custom import CustomPlayer
from agents.players.planning import SearchBudget
from agents.players.protocol import Player
from agents.players.searching import SearchingPlayer
from agents.players.simple import GreedyPlayer, RandomPlayer
from agents.runs.folder import BEST, INFO, SHIPPED, Run
from agents.runs.weights import Label, Weights, read_bytes, unpack_weights
from ft_gym._errors import InputError, unknown
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import make_evaluator

FAIR_AGENTS = ("random", "greedy", "lookahead", "ppo", "dqn", "planner", "planner-strong")
MAX_POSITIONS = 1_000_000

LOOKAHEAD = SearchBudget(positions=1000, margin=2.0, endgame=2000)
PRESETS = {
    "fast": SearchBudget(positions=1000, margin=3.0, endgame=2000, candidates=2, reply=16),
    "strong": SearchBudget(
        positions=8000, margin=3.0, endgame=10_000, candidates=6, reply=60, draws=2
    ),
}
_SOLVER_SHARE = 5  # the solver's positions, for each of the endgame's

# A shipped agent has a folder for each variant that it was trained on.
_SHIPPED = {"ppo": ["ppo"], "dqn": ["dqn"], "planner": ["planner", "planner-mini"]}
_WITH_BUDGET = re.compile(r"(.+?)(?:@(fast|strong|\d{1,9}))?", re.IGNORECASE | re.DOTALL)
_IMPORTABLE = re.compile(r"[\w.]+:[\w.]+")


@dataclass(frozen=True)
class AgentSpec:
    """All that a worker needs to make a player, with no shared disk."""

    name: str  # as it was typed
    kind: str  # a built-in name, `run` or `custom`
    budget: str | None = None  # for an agent that searches: a preset, or positions for a turn
    weights: tuple[bytes, ...] = field(default=(), repr=False)
    folder: Path | None = None
    variant: str | None = None  # what it was trained on
    sees_stock: bool = False
    teacher: str | None = None

    @property
    def fingerprint(self) -> str:
        """Changes when the agent's weights or budget do."""
        return hashlib.sha256(
            repr((self.kind, self.budget)).encode() + b"".join(self.weights)
        ).hexdigest()[:16]


def _trained(name: str, kind: str, budget: str | None, files: list[Path]) -> AgentSpec:
    blobs = tuple(map(read_bytes, files))
    label = unpack_weights(blobs[0], files[0]).label
    if budget and label.algorithm != "planner":
        raise InputError(f"{name} has a budget, but a {label.algorithm} agent does not search.")
    folder = files[0].parent if (files[0].parent / INFO).is_file() else None
    return AgentSpec(
        name, kind, budget, blobs, folder, label.variant, label.stock == "open", label.teacher
    )


def without_budget(name: str) -> str:
    """An agent's name as it would be at its usual budget."""
    match = _WITH_BUDGET.fullmatch(name)
    return re.sub(r"^planner-(fast|strong)$", "planner", match[1]) if match else name


def resolve(name: str) -> AgentSpec:
    """Read an agent's name. `@` and a preset or a number of positions set a search's budget."""
    match = _WITH_BUDGET.fullmatch(name)
    base, budget = (name, None) if not match or os.path.exists(name) else match.groups()
    kind, budget = base.strip().lower(), budget and budget.lower()
    if kind in ("planner-fast", "planner-strong"):
        kind, budget = "planner", budget or kind.removeprefix("planner-")
    if budget and budget.isdigit() and not 1 <= int(budget) <= MAX_POSITIONS:
        raise InputError(f"The budget of {name} must be 1 to {MAX_POSITIONS:,} positions.")
    if kind in _SHIPPED:
        return _trained(name, kind, budget, [SHIPPED / folder / BEST for folder in _SHIPPED[kind]])
    if kind == "lookahead" or (kind in ("random", "greedy") and not budget):
        return AgentSpec(name, kind, budget)
    if kind == "solver":
        raise InputError("The solver sees the stock, so it cannot stand in for a fair agent.")
    if os.path.isfile(base):
        return _trained(name, "run", budget, [Path(base)])
    if os.path.isdir(base) or "/" in base or os.sep in base:
        return _trained(name, "run", budget, [Run.open(Path(base)).best_weights()])
    if _IMPORTABLE.fullmatch(name):
        return AgentSpec(name, "custom", sees_stock=CustomPlayer(name).sees_stock)
    raise unknown("agent", name, [*FAIR_AGENTS, "solver", "a run folder", "module:attribute"])


def _effort(budget: str | None, usual: SearchBudget) -> SearchBudget:
    if budget is None or not budget.isdigit():
        return PRESETS[budget] if budget else usual
    # A larger budget is wasted unless the search may also stray further from its best position.
    margin = usual.margin * max(int(budget) / usual.positions, 1) ** 0.25
    return SearchBudget(int(budget), margin, max(int(budget), usual.endgame))


def _made_for(label: Label, rules: Rules) -> bool:
    """Capacities other than `free` reach the same positions, so they share weights."""
    trained = label.rules
    free = (trained.capacity == "free", rules.capacity == "free")
    return trained.variant == rules.variant and free[0] == free[1]


def weights_player(weights: Weights, source: str, budget: str | None = None) -> Player:
    if weights.label.algorithm == "planner":
        effort = _effort(budget, PRESETS["fast"])
        evaluator = make_evaluator(weights.label.rules.variant, weights.arrays)
        if evaluator.open_stock != (weights.label.stock == "open"):
            raise InputError(f"The weights of {source} do not match their label.")
        return SearchingPlayer(evaluator, effort, _SOLVER_SHARE * effort.endgame)
    from agents.players.network import NetworkPlayer  # only these players need torch

    return NetworkPlayer(weights, source)


def _weights_for(spec: AgentSpec, rules: Rules) -> Weights | None:
    every = (unpack_weights(blob, spec.name) for blob in spec.weights)
    return next((weights for weights in every if _made_for(weights.label, rules)), None)


def _environment(rules: Rules) -> str:
    return f"{rules.variant.name} with capacity {rules.capacity}"


@functools.lru_cache(maxsize=64)
def stand_in_note(spec: AgentSpec, rules: Rules) -> str | None:
    """What to tell the user if `lookahead` plays in this agent's place."""
    if spec.kind == "planner" and _weights_for(spec, rules) is None:
        return f"The planner has no weights for {_environment(rules)}, so lookahead plays."
    return None


@functools.lru_cache(maxsize=16)
def load_player(spec: AgentSpec, rules: Rules) -> Player:
    """The agent's player for these rules, or an `InputError` if it was not made for them."""
    if spec.kind == "custom":
        return CustomPlayer(spec.name)
    if spec.kind in ("random", "greedy"):
        return RandomPlayer() if spec.kind == "random" else GreedyPlayer()
    if weights := _weights_for(spec, rules):
        return weights_player(weights, spec.name, spec.budget)
    if spec.kind in ("lookahead", "planner"):
        effort = _effort(spec.budget, LOOKAHEAD)._replace(candidates=1)
        return SearchingPlayer(make_evaluator(rules.variant), effort)
    trained = unpack_weights(spec.weights[0], spec.name).label.rules
    raise InputError(
        f"{spec.name} was made for {_environment(trained)}, not {_environment(rules)}."
    )
