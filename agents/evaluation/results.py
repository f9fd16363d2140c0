"""What each agent did on each deal, and the figures drawn from that."""

import itertools
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents._errors import RunError
from agents.evaluation.contest import Contest
from agents.evaluation.entrants import COUNTS, Entrant, PlayedGames
from agents.evaluation.statistics import (
    holm,
    paired_difference,
    wilson_interval,
    winnable_bounds,
)
from agents.evaluation.stored import RESULTS_FORMAT
from agents.solving.maps import known_verdicts

LINES_KEPT = 2000  # a report's replays come from this many deals at the start of the set

Row = dict[str, Any]


@dataclass
class AgentGames:
    """One entrant's games, in the order of the deals.

    Attributes:
        home: The cards home at the end of each game.
        lines: The moves of the first `LINES_KEPT` games.
        lost: The deals that it proved lost.
        seconds: Its time, summed over workers.
        counts: The `COUNTS` of its games. One that an old journal did not keep is `None`.
        refused: The deal, the answer and the moves of each game that it forfeited.
    """

    entrant: Entrant
    home: bytearray = field(default_factory=bytearray)
    lines: list[str] = field(default_factory=list)
    lost: set[int] = field(default_factory=set)
    seconds: float = 0.0
    counts: Row = field(default_factory=lambda: dict.fromkeys(COUNTS, 0))
    refused: list[Row] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The name of the entrant's row."""
        return self.entrant.name


class Evaluation:
    """The games of the entrants that have finished a contest, and its deals' known verdicts."""

    def __init__(self, contest: Contest) -> None:
        self.contest, self.rules, self.deals = contest, contest.rules, contest.deals
        self.verdicts = {} if contest.starts else dict(known_verdicts(contest.rules))
        self.finished: list[AgentGames] = []

    def record(self, games: AgentGames, deals: list[int], played: PlayedGames) -> None:
        """Add a batch to an entrant's games. One that contradicts a verdict raises `RunError`."""
        games.home.extend(played["home"])
        games.lines += played["lines"][: max(LINES_KEPT - len(games.lines), 0)]
        games.lost.update(played["lost"])
        games.seconds += played["seconds"]
        games.refused += played.get("refused", [])
        for key, count in games.counts.items():
            more: Any = played.get(key, 0 if key == "forfeits" else None)
            games.counts[key] = None if None in (count, more) else count + more
        for deal, home in zip(deals, played["home"], strict=True):
            won, known = home == self.rules.variant.cards, self.verdicts.get(deal)
            if won and known == "lost":
                raise _contradiction(f"{games.name} won deal {deal}, which is marked lost")
            if deal in games.lost and known == "won":
                raise _contradiction(f"the solver proved deal {deal} lost, which is marked won")
            # The map has the last word, so that a share of `test` never depends on who else played.
            if games.entrant.gives_verdicts and (won or deal in games.lost):
                self.verdicts.setdefault(deal, "won" if won else "lost")

    def finish(self, games: AgentGames) -> None:
        """Accept an entrant's whole games, and hold all proofs so far against all wins so far."""
        self.finished.append(games)
        if lost := set().union(*(one.lost for one in self.finished)):
            for one in self.finished:
                for deal, won in zip(self.deals, self.won(one), strict=False):
                    if won and deal in lost:
                        raise _contradiction(f"{one.name} won deal {deal}, which was proved lost")

    def won(self, games: AgentGames) -> NDArray[np.bool_]:
        """Whether the entrant won, for each deal that it played."""
        return np.array(games.home, np.uint8) == self.rules.variant.cards

    def ranked(self) -> list[AgentGames]:
        """The fair agents and then those that see the stock, each from the weakest up."""

        def standing(games: AgentGames) -> tuple[bool, float, float]:
            return games.entrant.spec.sees_stock, self.won(games).mean(), fmean(games.home)

        return sorted(self.finished, key=standing)

    def summary(self, games: AgentGames) -> Row:
        """An entrant's row, as `--json` prints it."""
        won, entrant = self.won(games), games.entrant
        wins, deals = int(won.sum()), len(won)
        return {
            "format": RESULTS_FORMAT,
            "agent": games.name,
            "variant": self.rules.variant.name,
            "capacity": self.rules.capacity,
            "auto_home": self.rules.auto_home,
            "seed": self.contest.seed,
            "deals": deals,
            "wins": wins,
            "win_rate": wins / deals,
            "interval": list(wilson_interval(wins, deals)),
            "mean_home": fmean(games.home),
            "seconds": round(games.seconds, 3),
            **games.counts,
            "sees_stock": entrant.spec.sees_stock,
            "teacher": entrant.spec.teacher,
            "fingerprint": entrant.fingerprint,
            "trained": entrant.trained,
            "learned_from": len(entrant.seen.intersection(self.deals[:deals])),
            "transfer": entrant.spec.transfer,
            "note": entrant.spec.note,
            **self._share_of_winnable(won),
            **entrant.details(deals, wins, len(games.lost)),
        }

    def _share_of_winnable(self, won: NDArray[np.bool_]) -> Row:
        verdicts = [self.verdicts.get(deal) for deal in itertools.islice(self.deals, len(won))]
        winnable = np.array([verdict == "won" for verdict in verdicts])
        known, wins = int(winnable.sum()), int(won[winnable].sum())
        undecided = len(won) - known - verdicts.count("lost")
        bounds = winnable_bounds(known, wins, undecided, int(won.sum()) - wins)
        return {
            "winnable": known,
            "winnable_wins": wins,
            "winnable_share": wins / known if known else None,
            "winnable_interval": list(wilson_interval(wins, known)) if known else None,
            "winnable_bounds": bounds and list(bounds),
            "undecided": undecided,
            "unmapped": verdicts.count(None),
        }

    def forfeits(self) -> list[Row]:
        """The `agent`, `deal`, refused `answer` and `moves` of each game that was forfeited."""
        return [{"agent": games.name, **row} for games in self.finished for row in games.refused]

    def pairs(self) -> list[Row]:
        """Each two agents on the deals that both played, the higher ranked first."""
        rows = [self._pair(*pair) for pair in itertools.combinations(self.ranked()[::-1], 2)]
        adjusted = holm([row["p_value"] for row in rows])
        return [row | {"p_holm": p_holm} for row, p_holm in zip(rows, adjusted, strict=True)]

    def neighbours(self) -> list[Row]:
        """The pairs of agents that are next to each other in the ranking."""
        return [self._pair(*pair) for pair in itertools.pairwise(self.ranked()[::-1])]

    def _pair(self, first: AgentGames, second: AgentGames) -> Row:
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


def _contradiction(what: str) -> RunError:
    return RunError(
        f"IMPOSSIBLE RESULT: {what}. The rules, the solver or its map has a bug, and no figure "
        "from this evaluation can be trusted; please report this command."
    )
