"""What each agent did on each deal, and the figures drawn from that."""

import itertools
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.evaluation.entrants import Entrant, Solver, caveat, fingerprint
from agents.evaluation.statistics import holm, paired_difference, wilson_interval
from ft_gym.rules.variants import Rules

RESULTS_FORMAT = 1

Row = dict[str, Any]


@dataclass
class Result:
    """One agent's games, in the order of the deals: a byte for each, and the first few lines."""

    entrant: Entrant
    home: bytearray = field(default_factory=bytearray)
    lines: list[str] = field(default_factory=list)
    lost: set[int] = field(default_factory=set)
    seconds: float = 0.0

    @property
    def name(self) -> str:
        return self.entrant.name


@dataclass
class Evaluation:
    """The results of the agents that have finished, and the verdicts known for their deals."""

    rules: Rules
    deals: list[int]
    deal_set: str
    seed: int
    verdicts: dict[int, str]
    results: list[Result] = field(default_factory=list)

    def won(self, result: Result) -> NDArray[np.bool_]:
        """Whether the agent won, for each deal that it played."""
        return np.array(result.home, np.uint8) == self.rules.variant.cards

    def ranked(self) -> list[Result]:
        """The fair agents and then those that see the stock, each from the weakest up."""
        return sorted(
            self.results,
            key=lambda result: (
                result.entrant.sees_stock,
                self.won(result).mean(),
                fmean(result.home),
            ),
        )

    def summary(self, result: Result) -> Row:
        """An agent's row, as `--json` prints it."""
        won, entrant = self.won(result), result.entrant
        wins, deals = int(won.sum()), len(won)
        row = {
            "format": RESULTS_FORMAT,
            "agent": result.name,
            "variant": self.rules.variant.name,
            "capacity": self.rules.capacity,
            "auto_home": self.rules.auto_home,
            "seed": self.seed,
            "deals": deals,
            "wins": wins,
            "win_rate": wins / deals,
            "interval": list(wilson_interval(wins, deals)),
            "mean_home": fmean(result.home),
            "seconds": round(result.seconds, 3),
            "sees_stock": entrant.sees_stock,
            "teacher": entrant.teacher,
            "fingerprint": fingerprint(entrant),
            "note": caveat(entrant, self.rules),
            **self._share_of_winnable(won),
        }
        if isinstance(entrant, Solver):
            lost = len(result.lost)
            row |= {"lost": lost, "unknown": deals - wins - lost, "budget": entrant.budget}
        return row

    def _share_of_winnable(self, won: NDArray[np.bool_]) -> Row:
        verdicts = [self.verdicts.get(deal) for deal in itertools.islice(self.deals, len(won))]
        winnable = np.array([verdict == "won" for verdict in verdicts])
        known, wins = int(winnable.sum()), int(won[winnable].sum())
        return {
            "winnable": known,
            "winnable_wins": wins,
            "winnable_share": wins / known if known else None,
            "winnable_interval": list(wilson_interval(wins, known)) if known else None,
            "undecided": len(won) - known - verdicts.count("lost"),
        }

    def pairs(self) -> list[Row]:
        """Each two agents on the deals that both played, the higher ranked first."""
        rows = [self._pair(*pair) for pair in itertools.combinations(self.ranked()[::-1], 2)]
        adjusted = holm([row["p_value"] for row in rows])
        return [row | {"p_holm": p_holm} for row, p_holm in zip(rows, adjusted, strict=True)]

    def neighbours(self) -> list[Row]:
        """The pairs of agents that are next to each other in the ranking."""
        names = [result.name for result in self.ranked()[::-1]]
        adjacent = set(itertools.pairwise(names))
        return [row for row in self.pairs() if (row["first"], row["second"]) in adjacent]

    def _pair(self, first: Result, second: Result) -> Row:
        deals = min(len(first.home), len(second.home))
        outcomes = 2 * self.won(first)[:deals] + self.won(second)[:deals]
        neither, only_second, only_first, both = np.bincount(outcomes, minlength=4).tolist()
        difference = paired_difference(both, only_first, only_second, neither)
        return {
            "first": first.name,
            "second": second.name,
            "deals": deals,
            "both": both,
            "only_first": only_first,
            "only_second": only_second,
            **difference._asdict(),
        }
