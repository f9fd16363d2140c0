"""Plays a contest on a pool of workers, in memory that barely grows with the number of deals."""

import contextlib
import functools
import json
import math
import operator
import os
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from agents._folders import exclusive, prepare_folder
from agents._jobs.journal import Journal, recorded_job
from agents._jobs.pool import Pool
from agents._jobs.progress import progress
from agents._upgrades import kept_fingerprints
from agents.evaluation.contest import Contest
from agents.evaluation.entrants import COUNTS, Entrant, PlayedGames
from agents.evaluation.results import LINES_KEPT, AgentGames, Evaluation
from ft_gym._errors import InputError
from ft_gym._files import move_into_place, naming
from ft_gym._outputs import Kind, claim
from ft_gym.formats.records import game_record
from ft_gym.rules.deals import deal_label

GAMES = Kind("a file of games", rb'\A\{"format": \d+, "variant": .*, "agent": .*, "won": ')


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
                and all(played.get(key, 0) in range(len(deals) + 1) for key in COUNTS)
                and isinstance(refused := played.get("refused", []), list)
                and all(isinstance(one, dict) and {"deal", "answer"} <= {*one} for one in refused)
            )
    return False


def unpicklable(contest: Contest) -> str | None:
    """A sentence that says so, if an agent that was passed as an object cannot reach a worker."""
    for entrant in contest.entrants:
        if (own := entrant.spec.own) and not own.importable:
            try:
                cloudpickle.dumps(own.source)
            except Exception as error:
                return f"The agent {entrant.name} cannot be pickled ({error})."
    return None


def _replays(play: Callable[[_Task], PlayedGames], kept: tuple[_Task, PlayedGames]) -> bool | None:
    """Whether an agent still plays the games that were kept, or `None` if it never repeats."""
    (task, recorded), games = kept, operator.itemgetter("home", "lines")
    if (again := games(play(task))) == games(recorded):
        return True
    return False if again == games(play(task)) else None


def _check_kept(
    contest: Contest, tasks: list[_Task], record: Journal, pool: Pool, header: dict[str, Any]
) -> Iterator[str]:
    """Say which games a journal gives back, and refuse those that the user's agent no longer plays.

    A fingerprint misses a file whose name is worked out as the agent plays, so a batch is replayed.
    """
    replays = functools.partial(_replays, functools.partial(_play, contest.entrants, contest.seed))
    for place, entrant in enumerate(contest.entrants):
        kept = [at for at, task in enumerate(tasks) if task.entrant == place and at in record]
        same: bool | None = True
        if kept and entrant.spec.has_users_code:
            (same,) = pool.map(replays, [(tasks[kept[0]], record.read(kept[0]))])
        if same is False or (not same and header[f"agent {entrant.name}"] != entrant.fingerprint):
            raise InputError(
                f"{record.path} holds the results of a different job: {entrant.name} no longer "
                "plays the games that it kept. Name another file."
            )
        if games := sum(len(tasks[at].deals) for at in kept):
            doubt = " It plays at random, so only its fingerprint was checked." * (not same)
            yield f"Reused {games:,} games of {entrant.name} from {record.path}.{doubt}"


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
    header = contest.job() | {"keeps every game": all_lines} if journal else {}
    header |= kept_fingerprints(recorded_job(journal), header)
    fits = functools.partial(_fits, contest, list(tasks()) if journal else [])
    games = sum(map(contest.share, contest.entrants))
    with (
        Journal(journal, header, fits, "agents") if journal else contextlib.nullcontext() as record,
        progress(games, verbose) as advance,
    ):
        for line in _check_kept(contest, list(tasks()), record, pool, header) if record else ():
            if verbose:
                print(line, file=sys.stderr)
        for task, played in zip(tasks(), pool.map(play, tasks(), journal=record), strict=True):
            entrant = contest.entrants[task.entrant]
            advance(entrant.name, len(task.deals))
            yield entrant, task.deals, played


def play_contest(
    evaluation: Evaluation, pool: Pool, journal: Path | None, file: Path | None, verbose: bool
) -> None:
    """Play an empty evaluation's contest, as `play_batches` does, and write its games to `file`.

    Each entrant joins `evaluation` as it finishes, so the caller still has those after Ctrl-C.
    """
    contest, games = evaluation.contest, None
    batches = play_batches(contest, pool, journal, all_lines=bool(file), verbose=verbose)
    output = games_file(file) if file else contextlib.nullcontext()
    # Closing the batches frees the journal, whatever happens here.
    with output as write, contextlib.closing(batches):
        for entrant, deals, played in batches:
            games = games or AgentGames(entrant)
            evaluation.record(games, deals, played)
            if write and not entrant.is_stored:
                refused = {one["deal"]: one["answer"] for one in played.get("refused", ())}
                for deal, home, line in zip(deals, played["home"], played["lines"], strict=True):
                    start = entrant.game(deal, contest.seed).start if entrant.starts else deal
                    game = game_record(entrant.rules, start, entrant.name, home, line.split())
                    answer = refused.get(deal_label(deal))
                    write(game if answer is None else game | {"refused": answer})
            if len(games.home) == contest.share(entrant):
                evaluation.finish(games)
                games = None
    names = [entrant.name for entrant in contest.entrants]
    evaluation.finished.sort(key=lambda games: names.index(games.name))


@contextlib.contextmanager
def games_file(path: Path) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Give the function that writes one game's record to `path`.

    It replaces an older file only when it is whole. A stopped job leaves `PATH.partial`.

    Raises:
        InputError: The file holds something else, cannot be written, or is another job's.
    """
    is_stream = path.is_fifo() or path.is_char_device()
    target = Path(os.path.realpath(path))
    draft = path if is_stream else target.with_name(f"{target.name}.partial")
    with contextlib.ExitStack() as lock:
        if not is_stream:
            prepare_folder(path.parent)
            claim(path, GAMES)
            lock.enter_context(exclusive(path))
            claim(draft, GAMES)
        try:
            file = draft.open("w", encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None

        def write(game: dict[str, Any]) -> None:
            with naming(path):
                file.write(json.dumps(game) + "\n")

        try:
            yield write
        except BaseException:
            with contextlib.suppress(OSError):  # the first failure is the one to report
                file.close()
            if not is_stream and draft.stat().st_size == 0:
                draft.unlink()
            raise
        with naming(path):
            file.close()
            if not is_stream:
                claim(path, GAMES)
                move_into_place(draft, target)
