"""The subcommands that compare agents on the same deals: `evaluate` and `report`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from agents.cli import _options as option

_Deals = Annotated[
    str,
    Option(
        help="test, test-10k, test-winnable, validation, numbers such as 1-100,250, or a file.",
    ),
]
_Regret = Annotated[
    int, Option(metavar="N", help="Have the planner rate the first N games of each agent.")
]
_ONLY_HERE = ("agents", "runs", "out", "trust")  # other parameters go to `evaluate` by name


def _compare(words: list[str], context: typer.Context, **more: Any) -> None:
    """Call `agents.evaluate` on the agents that were typed, with the command's options."""
    from agents.evaluation.contest import each_once
    from agents.reports import compare

    named: list[Any] = []
    for word in each_once(words):
        name, _, members = word.partition("=")
        if not members or os.path.exists(word):
            named.append(word)
        else:
            named.append({name: members.split(",") if "," in members else members})
    options = {key: value for key, value in context.params.items() if key not in _ONLY_HERE}
    if options["workers"] is None:
        options["workers"] = compare.EVERY_CORE
    compare.evaluate(named or None, **options, **more, verbose=True)


def evaluate(
    context: typer.Context,
    agents: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT]...",
            help="Names (random, greedy, lookahead, ppo, dqn, taught, planner, solver), run "
            "folders, module:attribute, or a saved report.json. METHOD=AGENT,AGENT groups seeds. "
            "By default, all of those names that play the variant.",
        ),
    ] = None,
    deals: _Deals = "test",
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    auto_home: option.AutoHome = None,
    seed: option.Seed = 0,
    starts: Annotated[
        str | None, Option(metavar="FILE", help="Start from these positions, in JSON Lines.")
    ] = None,
    on_illegal: Annotated[
        str, Option(help="raise, or forfeit: an illegal move then only loses its game.")
    ] = "raise",
    fresh: Annotated[
        bool, Option("--fresh", help="Play our own agents even where results are stored.")
    ] = False,
    regret: _Regret = 0,
    games: Annotated[
        Path | None, Option(metavar="FILE", help="Write each game to FILE, as JSON Lines.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="DIR", help="Write an HTML page, CSV and JSON in DIR.")
    ] = None,
    solver_seconds: option.SolverSeconds = None,
    solver_positions: option.SolverPositions = None,
    solver_memory: option.SolverMemory = option.SOLVER_MEGABYTES,
    solver_deals: Annotated[
        int | None, Option(min=1, metavar="N", help="Give the solver only the first N deals.")
    ] = None,
    workers: option.Workers = None,
    ray: option.Ray = None,
    journal: option.Journal = None,
    as_json: option.Json = False,
) -> None:
    """Play agents on the same deals, and compare them."""
    _compare(agents or [], context)


def report(
    context: typer.Context,
    runs: Annotated[
        list[str], Argument(metavar="RUN...", help="Run folders, and any other agents.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path("report"),
    deals: _Deals = "test",
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    auto_home: option.AutoHome = None,
    seed: option.Seed = 0,
    regret: _Regret = 0,
    workers: option.Workers = None,
    ray: option.Ray = None,
    journal: option.Journal = None,
    as_json: option.Json = False,
) -> None:
    """Compare runs on the same deals, with intervals over the seeds of each config."""
    from agents.reports.compare import YARDSTICK

    _compare([*runs, YARDSTICK], context, report=out)
