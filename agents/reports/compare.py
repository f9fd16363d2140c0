"""`evaluate`: a whole comparison, from agents to their rows, tables and report."""

import os
import shutil
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Literal

from agents._folders import prepare_folder
from agents._jobs.pool import Pool
from agents.evaluation.contest import Contest, each_once, make_contest, whole_number
from agents.evaluation.deal_sets import Deals
from agents.evaluation.games_file import games_file
from agents.evaluation.job import pickled_objects, play_contest
from agents.evaluation.results import Evaluation
from agents.players.registry import SOLVER
from agents.players.solving import SolverPlayer
from agents.reports.files import write_report
from agents.reports.report import Report
from agents.reports.results import Results
from agents.reports.terminal import print_report
from ft_gym._errors import InputError
from ft_gym.rules.variants import Rules, Variant

YARDSTICK = "lookahead"  # it learns nothing, and is in every comparison that we choose
REPORT_FOLDER = "report"
EVERY_CORE: Final = "all"

_MAX_SOLVER_MEGABYTES = 2**20

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Outputs:
    """Where a comparison goes. The fields are the arguments of `evaluate` with those names."""

    as_json: bool = False
    report: Path | None = None
    games: Path | None = None
    journal: Path | None = None
    verbose: bool = True


def evaluate(
    agents: Any = None,
    deals: Deals = "test",
    *,
    variant: str | Variant | None = None,
    capacity: str | None = None,
    auto_home: str | None = None,
    seed: int = 0,
    workers: int | Literal["all"] | None = None,
    ray: str | None = None,
    journal: FilePath | None = None,
    games: FilePath | None = None,
    report: FilePath | None = None,
    solver_seconds: float | None = None,
    solver_positions: int | None = None,
    solver_memory: int = 256,
    solver_deals: int | None = None,
    verbose: bool = False,
    as_json: bool = False,
) -> Results:
    """Play agents on the same deals, checking every move, and compare them.

    >>> evaluate(["random", "greedy"], deals="1-20", variant="mini")["greedy"].deals
    20

    Args:
        agents: One agent, a list of them, or a dict from the names for their rows to agents. Each
            is anything that `load` takes, or what it returns. By default, all of ours that play
            the variant, and the solver.
        deals: A set's name, ranges such as `1-100,250`, a file, or a collection of numbers.
        variant: By default the one that the runs were trained on, and otherwise Forty Thieves.
        capacity: By default the one that the runs were trained with, and otherwise the variant's.
        auto_home: `off`, which is the default, `safe` or `aces-twos`.
        seed: The seed of any random choice that an agent makes.
        workers: How many processes play. By default this one does, and `all` starts one for each
            core. They need no `__main__` guard, and each gets its own copy of your agents. If one
            cannot be pickled, all play in this process, with a warning.
        ray: The address of a Ray cluster to play on. `workers` then caps the tasks that run at
            once.
        journal: A file that keeps results as they arrive, so that the same call resumes.
        games: A file to write every game to, as JSON Lines.
        report: A folder to write the HTML report in.
        solver_seconds: The solver's time for each deal.
        solver_positions: The solver's positions for each deal, a budget that repeats exactly.
        solver_memory: The megabytes for each worker's solver.
        solver_deals: Gives the solver only that many deals from the start of the set.
        verbose: Whether to show progress and print the tables, as the command does.
        as_json: With `verbose`, print JSON Lines in place of tables.

    Returns:
        A row for each agent, in the order given.

    Raises:
        InputError: An argument cannot be used, or an agent of your own raised an exception or
            made an illegal move. The message then names the deal and the move.
    """
    megabytes = whole_number("solver_memory", solver_memory, 1, _MAX_SOLVER_MEGABYTES)
    solver = SolverPlayer(solver_seconds, solver_positions, megabytes << 20)
    if solver_deals is not None:
        solver_deals = whole_number("solver_deals", solver_deals, 1, sys.maxsize)
    note = None if verbose else warnings.warn
    contest = make_contest(
        agents, deals, variant, capacity, auto_home, seed, solver, solver_deals, note
    )
    report, games, journal = (None if at is None else Path(at) for at in (report, games, journal))
    if workers is None and ray is None:
        workers = 1
    if ray or workers != 1:
        try:
            pickled_objects(contest)
        except InputError as error:
            if ray:
                raise
            warnings.warn(f"{error} All agents play in this process instead.", stacklevel=2)
            workers = 1
    with Pool(None if workers == EVERY_CORE else workers, ray) as pool:
        return compare(contest, pool, Outputs(as_json, report, games, journal, verbose))


def _check_outputs(contest: Contest, outputs: Outputs) -> None:
    games = outputs.games and os.path.realpath(outputs.games)
    for other, what in ((outputs.journal, "--journal"), (contest.deal_set, "--deals")):
        if other and games == os.path.realpath(other):
            raise InputError(f"--games and {what} name the same file, {other}.")
    if outputs.report is not None:
        prepare_folder(outputs.report)


def compare(contest: Contest, pool: Pool, outputs: Outputs) -> Results:
    """Play a contest on a pool, then print and write. Ctrl-C prints the agents that finished."""
    _check_outputs(contest, outputs)
    evaluation, journal, verbose = Evaluation.of(contest), outputs.journal, outputs.verbose
    try:
        with games_file(outputs.games) as on_game:
            play_contest(
                contest, pool, journal=journal, on_game=on_game, into=evaluation, verbose=verbose
            )
    except KeyboardInterrupt:
        pool.close()
        if verbose:
            _print_stopped(evaluation, outputs)
        raise
    report = Report.of(evaluation)
    if verbose:
        print_report(report, outputs.as_json)
    if outputs.report is not None:
        page = write_report(report, outputs.report)
        if verbose:
            print(f"Report: {page}", file=sys.stderr)
    return Results(report)


def _print_stopped(evaluation: Evaluation, outputs: Outputs) -> None:
    if evaluation.finished:
        rows = [evaluation.summary(games) for games in evaluation.ranked()]
        print_report(Report(evaluation, rows, []), outputs.as_json, differences=False)
    advice = "the same command resumes" if outputs.journal else "--journal lets a job resume"
    print(f"Stopped; {advice}.", file=sys.stderr)


def compare_run(
    folder: Path,
    agents: Sequence[str],
    rules: Rules,
    deals: str,
    solver_deals: int | None,
    solver_seconds: float | None,
    workers: int | None,
    as_json: bool,
    other_seeds: Sequence[Path] = (),
    *,
    verbose: bool = True,
) -> Results:
    """Compare a finished run with `agents`, `lookahead` and the solver, and report in its folder.

    The solver plays the first `solver_deals` deals: none for 0, and all for `None`. The runs of
    `other_seeds` join the one comparison, and each gets a copy of its report. The other arguments
    are those of `evaluate`.
    """
    others = each_once([*agents, YARDSTICK, SOLVER])
    results = evaluate(
        [folder, *other_seeds, *(name for name in others if name != SOLVER or solver_deals != 0)],
        deals,
        variant=rules.variant,
        capacity=rules.capacity,
        auto_home=rules.auto_home,
        workers=EVERY_CORE if workers is None else workers,
        report=folder / REPORT_FOLDER,
        solver_seconds=solver_seconds,
        solver_deals=solver_deals or None,
        verbose=verbose,
        as_json=as_json,
    )
    for other in other_seeds:
        shutil.copytree(folder / REPORT_FOLDER, other / REPORT_FOLDER, dirs_exist_ok=True)
    return results
