"""Whoever takes a row in an evaluation. Players and the solver share one interface, `Entrant`."""

import functools
import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NotRequired, Self, TypedDict

from agents.identity import digest
from agents.players.playing import play_deals
from agents.players.protocol import Player
from agents.players.registry import AgentSpec, load_player
from agents.players.solving import SolverPlayer
from agents.runs.weights import checksum
from agents.solving.map_checking import line_wins
from agents.solving.maps import Entry, stored_map
from ft_gym._errors import InputError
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
        gives_verdicts: Whether it is a solver, whose wins and proofs say which deals can be won.
    """

    spec: AgentSpec
    rules: Rules
    max_deals: int | None = None
    starts: Starts | None = field(default=None, repr=False, compare=False)
    forfeits: bool = False
    seen: frozenset[int] = field(default=frozenset(), repr=False)
    gives_verdicts: bool = False

    is_stored = False  # whether all its results are at hand, with no need to play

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

    def replayed(self, deal: int, seed: int, line: str) -> Game:
        """A deal after the moves that it made. If its results are stored, it makes them again."""
        game = self.game(deal, seed)
        moves = self.play([deal], seed, True)["lines"][0] if self.is_stored else line
        game.play_line(moves, from_start=True)
        return game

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


@dataclass(frozen=True)
class SolverEntrant(Entrant):
    """The exact solver, which also reports the deals that it proves lost.

    Attributes:
        solver: The limits of its search.
        stored: The map's entries for those of its deals that it need not search.
    """

    gives_verdicts: bool = True
    solver: SolverPlayer = SolverPlayer()  # noqa: RUF009 (it is frozen)
    stored: Mapping[int, Entry] = field(default_factory=dict, repr=False, compare=False)

    def using_map(self, deals: Sequence[int]) -> Self:
        """This entrant with the map's entries, under its house rules, which change no verdict."""
        if verdict_map := stored_map(self.rules):
            wanted = set(deals[: self.max_deals])
            if stored := {one.deal: one for one in verdict_map.entries if one.deal in wanted}:
                return replace(self, rules=verdict_map.rules, stored=stored)
        return self

    @property
    def fingerprint(self) -> str:
        """Its limits and its stored verdicts, in words."""
        megabytes = self.solver.memory >> 20
        stored = f", stored {len(self.stored)} with hash {digest(self.stored.values())}"
        limits = f"{self.solver.budget}, {megabytes} MB, {self.max_deals or 'all'} deals"
        return limits + stored * bool(self.stored)

    def batch_size(self, deals: int) -> int:
        """One if it searches, as a single deal can take the whole budget."""
        return LARGEST_BATCH if len(self.stored) == deals else 1

    def details(self, deals: int, wins: int, proved_lost: int) -> dict[str, Any]:
        """How many deals it proved lost, left unknown and took from the map, and its budget."""
        stored = len(self.stored) == deals
        return {
            "stored": stored,
            "stored_deals": len(self.stored),
            "lost": proved_lost,
            "unknown": deals - wins - proved_lost,
            "budget": "the map" if stored else self.solver.budget,
        }

    def play(self, deals: Sequence[int], seed: int, wants_lines: bool) -> PlayedGames:
        """Give each deal's verdict. A win counts only once its line has been replayed."""
        rules, played = self.rules, PlayedGames(home=[], lost=[], lines=[], seconds=0.0)
        for deal in deals:
            game = self.game(deal, seed)
            if entry := self.stored.get(deal):
                verdict, line = entry.verdict, entry.moves
                if verdict == "won" and not line_wins(game, line):
                    raise InputError(
                        f"The map of {rules.variant.name} is damaged: its line for deal {deal} "
                        "does not win. Install ft-gym again."
                    )
            else:
                solution = self.solver.solve(game)
                game.play_line(solution.moves)
                verdict, line = solution.verdict, " ".join(game.line)
                played["seconds"] += solution.seconds
            played["home"].append(rules.variant.cards if verdict == "won" else game.home)
            if wants_lines:
                played["lines"].append(line)
            if verdict == "lost":
                played["lost"].append(deal)
        return played


def mapped_prefix(rules: Rules, deals: Sequence[int]) -> int:
    """How many deals at the start of `deals` have stored verdicts."""
    verdict_map = stored_map(rules)
    mapped = {entry.deal for entry in verdict_map.entries} if verdict_map else set()
    return sum(1 for _ in itertools.takewhile(mapped.__contains__, deals))
