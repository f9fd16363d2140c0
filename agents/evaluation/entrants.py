"""Whoever takes a row in an evaluation. Players and the solver share one interface, `Entrant`."""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from agents.players.playing import play_deals
from agents.players.protocol import Player
from agents.players.registry import AgentSpec, load_player
from agents.runs.weights import checksum
from ft_gym.formats.starts import Starts, opening
from ft_gym.game import Game
from ft_gym.rules.deals import TRAINING_DEALS, deal_label
from ft_gym.rules.positions import Position
from ft_gym.rules.variants import Rules

# An entrant's deals are cut into about this many tasks, which keeps every worker busy to the end.
_TASKS = 16
_SMALLEST_BATCH, LARGEST_BATCH = 16, 250
_SMALLEST_FOR_ACT_BATCH = 100  # such an agent pays for each call more than for each game

COUNTS = ("forfeits", "given_up", "cut_short")
"""The keys of a row that count the games which ended in some way before they were over."""


class PlayedGames(TypedDict):
    """A batch of games, as a worker returns it and a journal holds it."""

    home: list[int]  # the cards home at the end of each game
    lost: list[int]  # the deals that were proved lost
    lines: list[str]  # each game's moves, joined by spaces, if they were wanted
    seconds: float
    forfeits: NotRequired[int]  # how many games were lost by an illegal move
    refused: NotRequired[list[dict[str, Any]]]  # for each of those, its deal, answer and moves
    given_up: NotRequired[int]
    cut_short: NotRequired[int]


@dataclass(frozen=True)
class Entrant:
    """An agent under the rules of one evaluation. This one plays each deal move by move.

    Attributes:
        spec: The agent.
        rules: The rules that it plays under.
        max_deals: If set, it plays only that many deals from the start of the set.
        starts: The positions that the deals are the numbers of, if they are not dealt.
        forfeits: Whether an illegal move only loses its game.
        seen: Those of the deals that it has learned from.
    """

    spec: AgentSpec
    rules: Rules
    max_deals: int | None = None
    starts: Starts | None = field(default=None, repr=False, compare=False)
    forfeits: bool = False
    seen: frozenset[int] = field(default=frozenset(), repr=False)

    is_stored = False  # whether all its results are at hand, with no need to play

    @property
    def gives_verdicts(self) -> bool:
        """Whether it is a solver, whose wins and proofs say which deals can be won."""
        return False

    @property
    def name(self) -> str:
        """The name of its row."""
        return self.spec.name

    @property
    def fingerprint(self) -> str:
        """Changes with anything about the agent that could change its games."""
        return self.spec.fingerprint_for(self.rules)

    @property
    def trained(self) -> str | None:
        """Tells one trained agent from another, at any budget. It is `None` if nothing was."""
        if weights := self.spec.weights_for(self.rules):
            return checksum(weights.arrays)[:16]
        return self.fingerprint if self.spec.own else None

    def batch_size(self, deals: int) -> int:
        """How many games one task holds, if it plays that many deals in all."""
        if self.spec.own and (wanted := self.spec.own.games_at_once):
            return wanted
        batched = self.spec.own and self.spec.own.batched
        smallest = _SMALLEST_FOR_ACT_BATCH if batched else _SMALLEST_BATCH
        return min(max(deals // _TASKS, smallest), LARGEST_BATCH)

    def details(self, deals: int, wins: int, proved_lost: int) -> dict[str, Any]:
        """The keys of its row that depend on its kind."""
        return {"stored": False}

    def game(self, deal: int, seed: int) -> Game:
        """A deal before its first move."""
        state = opening(self.rules, deal, self.starts, seed)
        return Game.starting_at(Position(self.rules, state, True, None if self.starts else deal))

    def lines_of(self, deals: Sequence[int], seed: int) -> list[str]:
        """Its moves on some deals, if they can be had."""
        return self.play(deals, seed, True)["lines"]

    def play(self, deals: Sequence[int], seed: int, wants_lines: bool) -> PlayedGames:
        """Play the deals. The time leaves out loading and compiling."""
        rules = self.rules
        player = load_player(self.spec, rules) if self.spec.own else _warmed_up(self.spec, rules)
        # Our players use one thread, whose CPU time does not grow on a busy machine.
        clock = time.perf_counter if self.spec.own else time.thread_time
        started = clock()
        outcomes = play_deals(player, rules, deals, seed, self.starts, self.forfeits)
        refused = [one for one in outcomes if one.refused is not None]
        return PlayedGames(
            home=[int(outcome.home) for outcome in outcomes],
            lost=[],
            seconds=clock() - started,
            lines=[" ".join(outcome.line) for outcome in outcomes if wants_lines],
            forfeits=len(refused),
            refused=[
                {"deal": deal_label(one.deal), "answer": one.refused, "moves": one.line}
                for one in refused
            ],
            given_up=sum(outcome.given_up for outcome in outcomes),
            cut_short=sum(outcome.cut_short for outcome in outcomes),
        )


@functools.lru_cache(maxsize=16)
def _warmed_up(spec: AgentSpec, rules: Rules) -> Player:
    player = load_player(spec, rules)
    play_deals(player, rules, TRAINING_DEALS[:1], forfeits=True)
    return player
