"""A whole comparison, from agents' names to the printed table and the written report."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agents._folders import prepare_folder
from agents._jobs.pool import Pool
from agents.evaluation.deal_sets import evaluation_deals
from agents.evaluation.entrants import (
    Entrant,
    Solver,
    caveat,
    check_fit,
    resolve_entrants,
    rules_for,
)
from agents.evaluation.evaluate import Contest, evaluate, new_evaluation
from agents.evaluation.games_file import games_file
from agents.players.registry import resolve
from agents.reports.files import write_report
from agents.reports.report import Report
from agents.reports.terminal import print_report
from ft_gym._errors import InputError
from ft_gym.rules.variants import Rules, make_rules

YARDSTICK = "lookahead"  # it learns nothing, and is in every comparison that we choose
REPORT_FOLDER = "report"

_BASELINES = ("random", "greedy", YARDSTICK)
_SHIPPED = ("ppo", "dqn", "planner")
_DEFAULT_SOLVER = Solver()


@dataclass(frozen=True)
class Outputs:
    """Where a comparison goes, besides its table."""

    as_json: bool = False
    report: Path | None = None
    games: Path | None = None
    journal: Path | None = None


def _suits(shipped: Entrant, rules: Rules) -> bool:
    try:
        check_fit([shipped], rules)
    except InputError:
        return False
    return caveat(shipped, rules) is None


def _everyone(rules: Rules, solver: Solver) -> list[Entrant]:
    shipped = [entrant for entrant in map(resolve, _SHIPPED) if _suits(entrant, rules)]
    return [*map(resolve, _BASELINES), *shipped, solver]


def make_contest(
    agents: Sequence[str],
    deals: str,
    variant: str | None = None,
    capacity: str | None = None,
    auto_home: str | None = None,
    seed: int = 0,
    solver: Solver = _DEFAULT_SOLVER,
) -> Contest:
    """Check what a user typed. With no agents named, all of ours that suit the variant play."""
    if agents:
        entrants = resolve_entrants(agents, solver)
        rules = rules_for(entrants, variant, capacity, auto_home)
    else:
        rules = make_rules(variant, capacity, auto_home)
        entrants = _everyone(rules, solver)
    contest = Contest(entrants, rules, evaluation_deals(deals, rules), deals, seed)
    check_fit(entrants, rules)
    return contest


def _check_outputs(contest: Contest, outputs: Outputs) -> None:
    games = outputs.games and os.path.realpath(outputs.games)
    for other, what in ((outputs.journal, "--journal"), (contest.deal_set, "--deals")):
        if other and games == os.path.realpath(other):
            raise InputError(f"--games and {what} name the same file, {other}.")
    if outputs.report is not None:
        prepare_folder(outputs.report)


def compare(contest: Contest, pool: Pool, outputs: Outputs) -> None:
    """Play, print and write. Ctrl-C prints the agents that had finished."""
    _check_outputs(contest, outputs)
    evaluation = new_evaluation(contest)
    try:
        with games_file(outputs.games) as on_game:
            evaluate(contest, pool, journal=outputs.journal, on_game=on_game, into=evaluation)
    except KeyboardInterrupt:
        pool.close()
        if evaluation.results:
            rows = [evaluation.summary(result) for result in evaluation.ranked()]
            print_report(Report(evaluation, rows, []), outputs.as_json, differences=False)
        advice = "the same command resumes" if outputs.journal else "--journal lets a job resume"
        print(f"Stopped; {advice}.", file=sys.stderr)
        raise
    report = Report.of(evaluation)
    print_report(report, outputs.as_json)
    if outputs.report is not None:
        print(f"Report: {write_report(report, outputs.report)}", file=sys.stderr)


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
) -> None:
    """Compare a finished run with `agents` and the solver, and report into the run's folder.

    The solver plays the first `solver_deals` deals: none for 0, and all for `None`. The runs of
    `other_seeds` join the one comparison, and each gets a copy of its report.
    """
    names = [*map(str, [folder, *other_seeds]), *agents, YARDSTICK, Solver.name]
    names = [name for name in names if name != Solver.name or solver_deals != 0]
    entrants = resolve_entrants(names, Solver(solver_seconds, deals=solver_deals))
    contest = Contest(entrants, rules, evaluation_deals(deals, rules), deals)
    with Pool(workers) as pool:
        compare(contest, pool, Outputs(as_json, folder / REPORT_FOLDER))
    for other in other_seeds:
        shutil.copytree(folder / REPORT_FOLDER, other / REPORT_FOLDER, dirs_exist_ok=True)
