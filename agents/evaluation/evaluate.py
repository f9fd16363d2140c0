"""Has agents play the same deals on a pool of workers, in memory that barely grows with them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import ft_gym
from agents._errors import RunError
from agents._jobs.journal import digest, open_journal
from agents._jobs.pool import Pool
from agents._jobs.progress import progress
from agents.evaluation.entrants import Entrant, Played, Solver, fingerprint, play
from agents.evaluation.results import Evaluation, Result
from ft_gym.formats.records import game_record
from ft_gym.rules.variants import Rules
from ft_gym.solver.maps import known_verdicts

LINES_KEPT = 2000  # a report's replays come from this many deals at the start of the set

_BATCHES, _SMALLEST_BATCH, _LARGEST_BATCH = 16, 16, 250


class _Task(NamedTuple):
    entrant: int
    deals: list[int]
    wants_lines: bool


@dataclass(frozen=True)
class Contest:
    """Who plays what. `deal_set` is the deals' name, as it was typed."""

    entrants: Sequence[Entrant]
    rules: Rules
    deals: list[int]
    deal_set: str
    seed: int = 0

    def share(self, entrant: Entrant) -> int:
        """How many of the deals an agent plays."""
        limit = entrant.deals if isinstance(entrant, Solver) else None
        return min(limit or len(self.deals), len(self.deals))

    def job(self) -> dict[str, Any]:
        """All that the results depend on."""
        return {
            "command": "evaluate",
            "release": ft_gym.__version__,
            "agents": [entrant.name for entrant in self.entrants],
            **{f"agent {entrant.name}": fingerprint(entrant) for entrant in self.entrants},
            "variant": self.rules.variant.name,
            "capacity": self.rules.capacity,
            "auto_home": self.rules.auto_home,
            "deals": digest(self.deals),
            "seed": self.seed,
        }


def _tasks(contest: Contest, all_lines: bool) -> Iterator[_Task]:
    """Batches that depend only on the contest, so that a job resumes on any number of workers."""
    for index, entrant in enumerate(contest.entrants):
        count = contest.share(entrant)
        size = min(max(count // _BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH)
        size = 1 if isinstance(entrant, Solver) else size
        for start in range(0, count, size):
            deals = contest.deals[start : min(start + size, count)]
            yield _Task(index, deals, all_lines or start < LINES_KEPT)


def _play(entrants: Sequence[Entrant], rules: Rules, seed: int, task: _Task) -> Played:
    return play(entrants[task.entrant], rules, task.deals, seed, task.wants_lines)


def play_contest(
    contest: Contest, pool: Pool, journal: Path | None = None, *, all_lines: bool = False
) -> Iterator[tuple[Entrant, list[int], Played]]:
    """Each batch of games with its agent and deals: agent after agent, in the deals' order."""
    function = functools.partial(_play, contest.entrants, contest.rules, contest.seed)
    games = sum(map(contest.share, contest.entrants))
    job = contest.job() | {"keeps every game": all_lines}
    with open_journal(journal, job) as record, progress(games) as advance:
        tasks = functools.partial(_tasks, contest, all_lines)
        for task, played in zip(tasks(), pool.map(function, tasks(), journal=record), strict=True):
            entrant = contest.entrants[task.entrant]
            advance(entrant.name, len(task.deals))
            yield entrant, task.deals, played


def new_evaluation(contest: Contest) -> Evaluation:
    """An evaluation with no results yet."""
    verdicts = dict(known_verdicts(contest.rules))
    return Evaluation(contest.rules, contest.deals, contest.deal_set, contest.seed, verdicts)


def evaluate(
    contest: Contest,
    pool: Pool,
    *,
    journal: Path | None = None,
    on_game: Callable[[dict[str, Any]], object] | None = None,
    into: Evaluation | None = None,
) -> Evaluation:
    """Play the contest. `on_game` gets each game's record.

    Each agent's result joins `into` as it finishes, so a caller has those after Ctrl-C.
    """
    evaluation = into or new_evaluation(contest)
    result = None
    for entrant, deals, played in play_contest(contest, pool, journal, all_lines=bool(on_game)):
        result = result or Result(entrant)
        _add(evaluation, result, deals, played)
        if on_game:
            for deal, home, line in zip(deals, played["home"], played["lines"], strict=True):
                on_game(game_record(contest.rules, deal, entrant.name, home, line.split()))
        if len(result.home) == contest.share(entrant):
            evaluation.results.append(result)
            _check_proofs(evaluation)
            result = None
    return evaluation


def _add(evaluation: Evaluation, result: Result, deals: list[int], played: Played) -> None:
    result.home.extend(played["home"])
    result.lines += played["lines"][: max(LINES_KEPT - len(result.lines), 0)]
    result.lost.update(played["lost"])
    result.seconds += played["seconds"]
    for deal, home in zip(deals, played["home"], strict=True):
        won, known = home == evaluation.rules.variant.cards, evaluation.verdicts.get(deal)
        if won and known == "lost":
            raise _contradiction(f"{result.name} won deal {deal}, which is marked lost")
        if deal in result.lost and known == "won":
            raise _contradiction(f"the solver proved deal {deal} lost, which is marked won")
        # The map has the last word, so that a share of `test` never depends on who else played.
        if isinstance(result.entrant, Solver) and (won or deal in result.lost):
            evaluation.verdicts.setdefault(deal, "won" if won else "lost")


def _check_proofs(evaluation: Evaluation) -> None:
    """Hold the solver's proofs against every agent, whichever of them played first."""
    if lost := set().union(*(result.lost for result in evaluation.results)):
        for result in evaluation.results:
            for deal, won in zip(evaluation.deals, evaluation.won(result), strict=False):
                if won and deal in lost:
                    raise _contradiction(f"{result.name} won deal {deal}, which was proved lost")


def _contradiction(what: str) -> RunError:
    return RunError(
        f"IMPOSSIBLE RESULT: {what}. The rules, the solver or its map has a bug, and no figure "
        "from this evaluation can be trusted; please report this command."
    )
