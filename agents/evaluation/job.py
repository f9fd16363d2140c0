"""Plays a contest on a pool of workers, in memory that barely grows with the number of deals."""

import contextlib
import functools
import hashlib
import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from agents._jobs.journal import open_journal, recorded_job
from agents._jobs.pool import Pool
from agents._jobs.progress import progress
from agents.evaluation.contest import Contest
from agents.evaluation.entrants import Entrant, PlayedGames
from agents.evaluation.games_file import GameWriter
from agents.evaluation.results import LINES_KEPT, AgentGames, Evaluation
from ft_gym._errors import InputError
from ft_gym.formats.records import game_record


class _Task(NamedTuple):
    entrant: int
    deals: list[int]
    wants_lines: bool


def _tasks(contest: Contest, all_lines: bool) -> Iterator[_Task]:
    """Batches that depend only on the contest, so that a job resumes on any number of workers."""
    for index, entrant in enumerate(contest.entrants):
        count = contest.share(entrant)
        size = entrant.batch_size(count)
        for start in range(0, count, size):
            deals = contest.deals[start : min(start + size, count)]
            yield _Task(index, deals, all_lines or start < LINES_KEPT)


def _play(entrants: Sequence[Entrant], seed: int, task: _Task) -> PlayedGames:
    return entrants[task.entrant].play(task.deals, seed, task.wants_lines)


def _fits(contest: Contest, tasks: list[_Task], index: int, played: Any) -> bool:
    """Whether a journal's value could be the result of the task with that index."""
    match played:
        case {"home": list(home), "lost": list(lost), "lines": list(lines), "seconds": seconds} if (
            0 <= index < len(tasks)
        ):
            _, deals, wants_lines = tasks[index]
            return (
                (len(home), len(lines)) == (len(deals), len(deals) if wants_lines else 0)
                and all(type(n) is int and 0 <= n <= contest.rules.variant.cards for n in home)
                and all(deal in deals for deal in lost)
                and all(isinstance(line, str) for line in lines)
                and isinstance(seconds, int | float)
                and 0 <= seconds < math.inf
                and played.get("forfeits", 0) in range(len(deals) + 1)
            )
    return False


def pickled_objects(contest: Contest) -> dict[str, bytes]:
    """Each agent that was passed as a Python object, by name, as a worker would get it.

    Raises:
        InputError: One cannot be pickled.
    """
    pickled = {}
    for entrant in contest.entrants:
        if (own := entrant.spec.own) and not own.importable:
            try:
                pickled[entrant.name] = cloudpickle.dumps(own.source)
            except Exception as error:
                raise InputError(f"The agent {entrant.name} cannot be pickled ({error}).") from None
    return pickled


def _journal_header(contest: Contest, all_lines: bool) -> dict[str, Any]:
    """An object's data counts too, so that a model which has trained on never gets old results."""
    header = contest.job() | {"keeps every game": all_lines}
    for name, pickled in pickled_objects(contest).items():
        header[f"object {name}"] = hashlib.sha256(pickled).hexdigest()[:16]
    return header


def journalled_agents(journal: Path | None) -> list[str]:
    """The names of the agents whose games a journal has begun, in the order of its tasks."""
    names = recorded_job(journal).get("agents")
    return names if isinstance(names, list) else []


def play_batches(
    contest: Contest,
    pool: Pool,
    journal: Path | None = None,
    *,
    all_lines: bool = False,
    verbose: bool = True,
) -> Generator[tuple[Entrant, list[int], PlayedGames], None, None]:
    """Yield each batch of games with its entrant and deals, entrant by entrant.

    Stored results come first. A journal's own agents come next, so that others can be added to it.

    Args:
        contest: Who plays what.
        pool: Where they play.
        journal: A file that keeps each batch, so that a stopped job resumes.
        all_lines: Whether every game's moves are wanted, and not only the first `LINES_KEPT`.
        verbose: Whether a terminal shows a progress bar.
    """
    for entrant in contest.entrants:
        if entrant.is_stored:
            deals = contest.deals[: contest.share(entrant)]
            yield entrant, deals, entrant.play(deals, contest.seed, False)
    begun = journalled_agents(journal)
    playing = [entrant for entrant in contest.entrants if not entrant.is_stored]
    playing.sort(key=lambda one: begun.index(one.name) if one.name in begun else len(begun))
    contest = replace(contest, entrants=playing)
    play = functools.partial(_play, contest.entrants, contest.seed)
    tasks = functools.partial(_tasks, contest, all_lines)
    header = _journal_header(contest, all_lines) if journal else {}
    fits = functools.partial(_fits, contest, list(tasks()) if journal else [])
    games = sum(map(contest.share, contest.entrants))
    with (
        open_journal(journal, header, fits, "agents") as record,
        progress(games, verbose) as advance,
    ):
        for task, played in zip(tasks(), pool.map(play, tasks(), journal=record), strict=True):
            entrant = contest.entrants[task.entrant]
            advance(entrant.name, len(task.deals))
            yield entrant, task.deals, played


def play_contest(
    contest: Contest,
    pool: Pool,
    evaluation: Evaluation,
    journal: Path | None,
    on_game: GameWriter | None,
    verbose: bool,
) -> None:
    """Play a contest, as `play_batches` does, into an empty evaluation.

    Each entrant joins `evaluation` as it finishes, so the caller still has those after Ctrl-C.
    `on_game` gets each game's record.
    """
    batches = play_batches(contest, pool, journal, all_lines=bool(on_game), verbose=verbose)
    games = None
    with contextlib.closing(batches):  # so that the journal is free again, whatever happens here
        for entrant, deals, played in batches:
            games = games or AgentGames(entrant)
            evaluation.record(games, deals, played)
            if on_game and not entrant.is_stored:
                for deal, home, line in zip(deals, played["home"], played["lines"], strict=True):
                    start = entrant.game(deal, contest.seed).start if entrant.starts else deal
                    on_game(game_record(entrant.rules, start, entrant.name, home, line.split()))
            if len(games.home) == contest.share(entrant):
                evaluation.finish(games)
                games = None
    names = [entrant.name for entrant in contest.entrants]
    evaluation.finished.sort(key=lambda games: names.index(games.name))
