"""`evaluate`: a whole comparison, from agents to their rows, tables and report."""

import itertools
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final, Literal

from agents._jobs.pool import Pool
from agents.evaluation.contest import Contest, each_once, make_contest
from agents.evaluation.deal_sets import Deals, evaluation_deals
from agents.evaluation.entrants import mapped_prefix
from agents.evaluation.job import journalled_agents, play_contest, unpicklable
from agents.evaluation.results import LINES_KEPT, Evaluation
from agents.players.registry import SOLVER
from agents.players.solving import SolverPlayer
from agents.reports.files import claim_report, write_report
from agents.reports.regret import check_judge, regrets
from agents.reports.report import Report
from agents.reports.results import Results
from agents.reports.terminal import print_headline, print_report, print_stopped
from agents.runs.folder import Run
from ft_gym._errors import InputError
from ft_gym._files import FilePath
from ft_gym.formats.starts import Source
from ft_gym.mdp.checks import read_count
from ft_gym.rules.variants import Variant

YARDSTICK = "lookahead"  # it learns nothing, and is in every comparison that we choose
REPORT_FOLDER = "report"
EVERY_CORE: Final = "all"

_MAX_SOLVER_MEGABYTES = 2**20
# What the solver gets after a run, where no map has its verdicts and the config sets no budget.
_BRIEF_SOLVER_DEALS, _BRIEF_SOLVER_SECONDS = 200, 0.5


def evaluate(
    agents: Any = None,
    deals: Deals = "test",
    *,
    variant: str | Variant | None = None,
    capacity: str | None = None,
    auto_home: str | None = None,
    seed: int = 0,
    starts: Source | None = None,
    on_illegal: Literal["raise", "forfeit"] = "raise",
    fresh: bool = False,
    regret: int = 0,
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
            is anything that `load` takes, or what it returns. The path of a `report.json` enters
            that evaluation's agents as they were. In a dict, a list is the seeds of one method,
            of which only distinct trained agents count.
            By default, all of ours that play the variant, and the solver.
        deals: A set's name, ranges such as `1-100,250`, a file, or a collection of numbers.
        variant: By default the one that the runs were trained on, and otherwise Forty Thieves.
            A network that learned another plays it as a `transfer`.
        capacity: By default the one that the runs were trained with, and otherwise the variant's.
        auto_home: `off`, which is the default, `safe` or `aces-twos`.
        seed: The seed of any random choice that an agent makes.
        starts: In place of `deals`, a list or a JSON Lines file of positions to start from.
        on_illegal: With `forfeit`, an illegal move, or an answer that is no move, loses that game
            and counts among the row's `forfeits`.
        fresh: Whether to play our own agents even where their results are stored.
        regret: How many of each fair agent's games the planner is to rate, up to 2,000.
        workers: How many processes play. By default this one does, and `all` starts one for each
            core. They need no `__main__` guard, and each gets its own copy of your agents. If one
            cannot be pickled, all play in this process, with a warning.
        ray: The address of a Ray cluster to play on. `workers` then caps the tasks that run at
            once.
        journal: A file that keeps results as they arrive, so that the same call resumes.
        games: A file to write every game to, as JSON Lines.
        report: A folder to write the HTML report in.
        solver_seconds: The solver's time for each deal. With neither this nor `solver_positions`,
            the solver gives the map's stored verdicts, and searches only the deals off the map.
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
    megabytes = read_count(solver_memory, "solver_memory", 1, _MAX_SOLVER_MEGABYTES)
    solver = SolverPlayer(solver_seconds, solver_positions, megabytes << 20)
    if solver_deals is not None:
        solver_deals = read_count(solver_deals, "solver_deals", 1, sys.maxsize)
    note = None if verbose else warnings.warn
    use_map = solver_seconds is None and solver_positions is None
    report, games, journal = (None if at is None else Path(at) for at in (report, games, journal))
    begun = journalled_agents(journal)
    contest = make_contest(
        *(agents, deals, variant, capacity, auto_home, seed, solver, solver_deals, note, use_map),
        starts=starts,
        on_illegal=on_illegal,
        may_be_stored=lambda name: not (fresh or games or name in begun),
    )
    if regret := read_count(regret, "regret", 0, LINES_KEPT):
        check_judge(contest.rules)
    if workers is None and ray is None:
        workers = 1
    if (ray or workers != 1) and (fault := unpicklable(contest)):
        if ray:
            raise InputError(fault)
        warnings.warn(f"{fault} All agents play in this process instead.", stacklevel=2)
        workers = 1
    reports = [report] if report else []
    with Pool(None if workers == EVERY_CORE else workers, ray) as pool:
        return compare(contest, pool, reports, verbose, as_json, games, journal, regret)


def compare(
    contest: Contest,
    pool: Pool,
    reports: Sequence[Path],
    verbose: bool,
    as_json: bool,
    games: Path | None = None,
    journal: Path | None = None,
    regret: int = 0,
    headline: Sequence[str] = (),
) -> Results:
    """Play a contest on a pool, then write and print. Ctrl-C prints the agents that finished.

    Each folder in `reports` gets the report. On the agents in `headline`, one sentence and a short
    table are printed in place of all. The other arguments are those of `evaluate`.
    """
    # The games and the journal check what their own files hold, as they open them.
    deals_file = contest.deal_set if os.path.isfile(contest.deal_set) else None
    named = {"--deals": deals_file, "--journal": journal, "--games": games}
    paths = {option: os.path.realpath(path) for option, path in named.items() if path}
    for first, second in itertools.combinations(paths, 2):
        if paths[first] == paths[second]:
            raise InputError(f"{second} and {first} name the same file, {named[first]}.")
    for folder in reports:
        claim_report(folder, list(paths.values()))

    evaluation = Evaluation(contest)
    try:
        play_contest(evaluation, pool, journal, games, verbose)
    except KeyboardInterrupt:
        pool.close()
        if verbose:
            print_stopped(evaluation, as_json, resumes=bool(journal))
        raise
    report = Report.of(evaluation, regrets(evaluation, regret, pool))
    try:  # the files come first, as a reader such as `head` may end this process when it prints
        pages = [write_report(report, folder) for folder in reports]
    finally:
        if verbose and headline and not as_json:
            print_headline(report, headline)
        elif verbose:
            print_report(report, as_json)
    if verbose and pages:
        print(f"Report: {pages[0]}", file=sys.stderr)
    return Results(report)


def compare_runs(runs: Sequence[Run], workers: int | None, verbose: bool, as_json: bool) -> Results:
    """Play runs of one config against its `[compare]`, and report into each run's folder.

    The solver plays the first `solver_deals` deals, and none for 0. Without `solver_seconds` it
    gives the map's verdicts, or searches briefly if the map has few of the deals.
    """
    settings, rules = runs[0].config.compare, runs[0].config.env.rules
    solver_deals, solver_seconds = settings.solver_deals, settings.solver_seconds
    others = each_once([*settings.agents, YARDSTICK, SOLVER])
    if solver_deals == 0:
        others.remove(SOLVER)
    numbers = evaluation_deals(settings.deals, rules, note=lambda _: None)[: solver_deals or None]
    mapped = mapped_prefix(rules, numbers)
    if use_map := solver_seconds is None and mapped >= min(len(numbers), _BRIEF_SOLVER_DEALS):
        solver_deals = mapped
    elif solver_seconds is None:
        solver_deals, solver_seconds = solver_deals or _BRIEF_SOLVER_DEALS, _BRIEF_SOLVER_SECONDS
    contest = make_contest(
        [*runs, *others],
        settings.deals,
        rules.variant,
        rules.capacity,
        rules.auto_home,
        solver=SolverPlayer(solver_seconds),
        solver_deals=solver_deals or None,
        note=None if verbose else warnings.warn,
        use_map=use_map,
        may_be_stored=lambda name: True,
    )
    reports, names = [run.folder / REPORT_FOLDER for run in runs], list(map(os.fspath, runs))
    with Pool(workers) as pool:
        return compare(contest, pool, reports, verbose, as_json, headline=names)
