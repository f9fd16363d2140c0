"""Whoever can take a row in an evaluation: any player, or the solver."""

import functools
import hashlib
import os
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypedDict

from agents.players.playing import play_deals
from agents.players.protocol import Player
from agents.players.registry import AgentSpec, load_player, resolve, stand_in_note
from agents.runs.weights import unpack_weights
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.variants import Rules, make_rules
from ft_gym.solver.budget import check_limits
from ft_gym.solver.solve import solve

MAX_ENTRANTS = 100
SOLVER_POSITIONS = 1_000_000
SOLVER_MEMORY = 256 << 20


@dataclass(frozen=True)
class Solver:
    """The exact solver with its budget for each deal. It plays only the first `deals`, if set."""

    seconds: float | None = None
    positions: int | None = None
    memory: int = SOLVER_MEMORY
    deals: int | None = None

    name: ClassVar[str] = "solver"
    sees_stock: ClassVar[bool] = True
    teacher: ClassVar[None] = None
    folder: ClassVar[None] = None

    def __post_init__(self) -> None:
        if self.seconds is None and self.positions is None:
            object.__setattr__(self, "positions", SOLVER_POSITIONS)
        check_limits(self.seconds, self.positions, self.memory)

    @property
    def budget(self) -> str:
        """The budget in words."""
        seconds = self.seconds and f"{self.seconds:g} s"
        positions = self.positions and f"{self.positions:,} positions"
        return " or ".join(limit for limit in (seconds, positions) if limit)

    @property
    def fingerprint(self) -> str:
        return f"{self.budget}, {self.memory >> 20} MB, {self.deals or 'all'} deals"


Entrant = AgentSpec | Solver


class Played(TypedDict):
    """A batch of games, as a journal holds it."""

    home: list[int]
    lost: list[int]  # the deals that the solver proved lost
    lines: list[str]  # each game's moves, joined by spaces, if they were wanted
    seconds: float


def resolve_entrants(names: Iterable[str], solver: Solver) -> list[Entrant]:
    """The agents that a user named, each once."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) > MAX_ENTRANTS:
        raise InputError(f"At most {MAX_ENTRANTS} agents can be compared, not {len(distinct)}.")
    entrants = [
        solver if name.strip().lower() == Solver.name else resolve(name) for name in distinct
    ]
    return list({entrant.name: entrant for entrant in entrants}.values())


def rules_for(
    entrants: Iterable[Entrant], variant: str | None, capacity: str | None, auto_home: str | None
) -> Rules:
    """The rules that a user gave, and where none were given those that the runs were trained on."""
    trained = [
        unpack_weights(entrant.weights[0], entrant.name).label.rules
        for entrant in entrants
        if isinstance(entrant, AgentSpec) and entrant.kind == "run"
    ]
    if variant is None and trained:
        if len({rules.variant for rules in trained}) > 1:
            names = " and ".join(sorted({rules.variant.name for rules in trained}))
            raise InputError(f"The runs were trained on different variants, {names}.")
        variant = trained[0].variant.name
    if capacity is None and len({rules.capacity for rules in trained}) == 1:
        capacity = trained[0].capacity
    return make_rules(variant, capacity, auto_home)


def check_fit(entrants: Iterable[Entrant], rules: Rules) -> None:
    """Raise `InputError` now, not an hour into a job, if an agent cannot play under `rules`."""
    for entrant in entrants:
        if isinstance(entrant, AgentSpec):
            load_player(entrant, rules)


def caveat(entrant: Entrant, rules: Rules) -> str | None:
    """What a reader must know if another player takes this agent's place."""
    return stand_in_note(entrant, rules) if isinstance(entrant, AgentSpec) else None


def fingerprint(entrant: Entrant) -> str:
    """Changes with an agent's weights and budget, and with the module of a user's own."""
    if isinstance(entrant, AgentSpec) and entrant.kind == "custom":
        module = sys.modules.get(entrant.name.partition(":")[0])
        if (source := getattr(module, "__file__", None)) and os.path.isfile(source):
            return hashlib.sha256(Path(source).read_bytes()).hexdigest()[:16]
    return entrant.fingerprint


@functools.lru_cache(maxsize=16)
def _warmed_up(spec: AgentSpec, rules: Rules) -> Player:
    """Ours first play a game off the clock, so that their time leaves out compiling."""
    player = load_player(spec, rules)
    if spec.kind != "custom":
        play_deals(player, rules, TRAINING_DEALS[:1], 0)
    return player


def play(
    entrant: Entrant, rules: Rules, deals: Sequence[int], seed: int, wants_lines: bool
) -> Played:
    """Play the deals. The solver makes no move on a deal that it does not win."""
    if isinstance(entrant, Solver):
        return _solve(entrant, rules, deals, wants_lines)
    player = _warmed_up(entrant, rules)
    started = time.perf_counter()
    outcomes = play_deals(player, rules, deals, seed)
    return Played(
        home=[int(outcome.home) for outcome in outcomes],
        lost=[],
        seconds=time.perf_counter() - started,
        lines=[" ".join(outcome.line) for outcome in outcomes if wants_lines],
    )


def _solve(solver: Solver, rules: Rules, deals: Sequence[int], wants_lines: bool) -> Played:
    home, lost, lines, seconds = [], [], [], 0.0
    for deal in deals:
        game = Game(deal, rules.variant, capacity=rules.capacity, auto_home=rules.auto_home)
        solution = solve(
            game, seconds=solver.seconds, positions=solver.positions, memory=solver.memory
        )
        game.play_line(solution.moves)
        home.append(game.home)
        lines += [" ".join(game.line)] * wants_lines
        lost += [deal] * (solution.verdict == "lost")
        seconds += solution.seconds
    return Played(home=home, lost=lost, lines=lines, seconds=seconds)
