"""`ft-gym evaluate`: plays agents on the same deals, and compares them."""

import os
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from agents._jobs.options import JournalOption, RayOption, WorkersOption
from agents.cli._common import AutoHomeOption, CapacityOption, JsonOption, SeedOption, VariantOption

DealsOption = Annotated[
    str,
    typer.Option(
        "--deals",
        help="test, test-10k, test-winnable, validation, numbers such as 1-100,250, or a file.",
    ),
]
SolverSecondsOption = Annotated[
    float | None,
    typer.Option("--solver-seconds", "--seconds", help="The solver's time for each deal."),
]
SolverPositionsOption = Annotated[
    int | None,
    typer.Option(
        "--solver-positions",
        "--positions",
        help="The solver's positions for each deal: a budget that repeats exactly.",
    ),
]
SolverMemoryOption = Annotated[
    int,
    typer.Option("--solver-memory", min=16, max=2**20, help="Megabytes for each worker's solver."),
]
RegretOption = Annotated[
    int, typer.Option(metavar="N", help="Have the planner rate the first N games of each agent.")
]
SOLVER_MEGABYTES = 256


def named_agents(words: list[str]) -> Any:
    """Agents from a command line, as `evaluate` takes them."""
    from agents.evaluation.rows import each_once

    named: list[Any] = []
    for word in each_once(words):
        name, _, members = word.partition("=")
        if not members or os.path.exists(word):
            named.append(word)
        else:
            named.append({name: members.split(",") if "," in members else members})
    return named


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help="Names (random, greedy, lookahead, ppo, dqn, taught, planner, solver), run "
            "folders, module:attribute, or a saved report.json. METHOD=AGENT,AGENT groups seeds. "
            "By default, all of those names that play the variant.",
        ),
    ] = None,
    deals: DealsOption = "test",
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    seed: SeedOption = 0,
    starts: Annotated[
        str | None, typer.Option(metavar="FILE", help="Start from these positions, in JSON Lines.")
    ] = None,
    on_illegal: Annotated[
        str, typer.Option(help="raise, or forfeit: an illegal move then only loses its game.")
    ] = "raise",
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Play our own agents even where results are stored.")
    ] = False,
    regret: RegretOption = 0,
    games: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each game to FILE, as JSON Lines.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write an HTML page, CSV and JSON in DIR.")
    ] = None,
    solver_seconds: SolverSecondsOption = None,
    solver_positions: SolverPositionsOption = None,
    solver_memory: SolverMemoryOption = SOLVER_MEGABYTES,
    solver_deals: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Give the solver only the first N deals.")
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    journal: JournalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play agents on the same deals, and compare them."""
    from agents.reports.compare import EVERY_CORE, evaluate

    evaluate(
        named_agents(agents) if agents else None,
        deals,
        variant=variant,
        capacity=capacity,
        auto_home=auto_home,
        seed=seed,
        starts=starts,
        on_illegal=cast(Any, on_illegal),
        fresh=fresh,
        regret=regret,
        workers=EVERY_CORE if workers is None else workers,
        ray=ray,
        journal=journal,
        games=games,
        report=report,
        solver_seconds=solver_seconds,
        solver_positions=solver_positions,
        solver_memory=solver_memory,
        solver_deals=solver_deals,
        verbose=True,
        as_json=as_json,
    )
