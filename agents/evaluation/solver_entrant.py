"""The exact solver's row in an evaluation: stored verdicts from the map, or a search."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agents.evaluation.entrants import LARGEST_BATCH, Entrant, PlayedGames
from agents.identity import digest
from agents.players.registry import AgentSpec
from agents.players.solving import SolverPlayer
from agents.solving.map_checking import line_wins
from agents.solving.maps import Entry, stored_map
from ft_gym._errors import InputError
from ft_gym.formats.starts import Starts
from ft_gym.rules.variants import Rules


@dataclass(frozen=True)
class SolverEntrant(Entrant):
    """The exact solver, which also reports the deals that it proves lost.

    Attributes:
        solver: The limits of its search.
        stored: The map's entries for those of its deals that it need not search.
    """

    solver: SolverPlayer = SolverPlayer()  # noqa: RUF009 (it is frozen)
    stored: Mapping[int, Entry] = field(default_factory=dict, repr=False, compare=False)

    @property
    def gives_verdicts(self) -> bool:
        return True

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


def enter_solver(
    spec: AgentSpec,
    rules: Rules,
    solver: SolverPlayer,
    deals: Sequence[int],
    max_deals: int | None,
    use_map: bool,
    starts: Starts | None,
) -> SolverEntrant:
    """The solver's entrant for the first `max_deals` of `deals`.

    Where it uses the map, its games are under the map's house rules, which give the same verdicts.
    """
    entrant = SolverEntrant(spec, rules, max_deals, starts, solver=solver)
    if use_map and not starts and (verdict_map := stored_map(rules)):
        wanted = set(itertools.islice(deals, max_deals))
        if stored := {entry.deal: entry for entry in verdict_map.entries if entry.deal in wanted}:
            return replace(entrant, rules=verdict_map.rules, stored=stored)
    return entrant


def mapped_prefix(rules: Rules, deals: Sequence[int]) -> int:
    """How many deals at the start of `deals` have stored verdicts."""
    verdict_map = stored_map(rules)
    mapped = {entry.deal for entry in verdict_map.entries} if verdict_map else set()
    return sum(1 for _ in itertools.takewhile(mapped.__contains__, deals))
