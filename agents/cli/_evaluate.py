"""`ft-gym evaluate`: plays agents on the same deals, and compares them."""

from pathlib import Path
from typing import Annotated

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
        help="The solver's positions for each deal: it repeats exactly, and is the default.",
    ),
]
SolverMemoryOption = Annotated[
    int,
    typer.Option("--solver-memory", min=16, max=2**20, help="Megabytes for each worker's solver."),
]
SOLVER_MEGABYTES = 256


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help="Names (random, greedy, lookahead, ppo, dqn, planner, solver), run folders, or "
            "module:attribute. By default, all of those names that play the variant.",
        ),
    ] = None,
    deals: DealsOption = "test",
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    seed: SeedOption = 0,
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
    from agents._jobs.pool import Pool
    from agents.evaluation.entrants import Solver
    from agents.reports.compare import Outputs, compare, make_contest

    solver = Solver(solver_seconds, solver_positions, solver_memory << 20, solver_deals)
    contest = make_contest(agents or [], deals, variant, capacity, auto_home, seed, solver)
    with Pool(workers, ray) as pool:
        compare(contest, pool, Outputs(as_json, report, games, journal))
