"""`ft-gym export`: writes an agent's games, or the solver's, as a Minari dataset."""

from typing import Annotated

import typer

from agents._extras import require_extra
from agents._jobs.options import JournalOption, RayOption, WorkersOption
from agents.cli._common import CapacityOption, JsonOption, SeedOption, VariantOption, print_json
from agents.cli._evaluate import (
    SOLVER_MEGABYTES,
    SolverMemoryOption,
    SolverPositionsOption,
    SolverSecondsOption,
)
from ft_gym._errors import InputError
from ft_gym.rules.deals import MAX_DEALS, TRAINING_DEALS

_DEFAULT_COUNT = 1000


def command(
    agent: Annotated[str, typer.Argument(help="Any agent that `evaluate` takes, or solver.")],
    dataset: Annotated[str, typer.Argument(help="A Minari id, such as ft-gym/planner-v0.")],
    count: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_DEALS, help="Training deals to play; 1,000 by default."),
    ] = None,
    deals: Annotated[
        str | None, typer.Option(help="Play these instead: a set's name, numbers, or a file.")
    ] = None,
    wins_only: Annotated[bool, typer.Option("--wins-only", help="Leave out lost games.")] = False,
    holds_test_deals: Annotated[
        bool, typer.Option("--holds-test-deals", help="Allow test deals, and mark the dataset.")
    ] = False,
    observation: Annotated[str, typer.Option(help="state or features.")] = "state",
    reward: Annotated[str, typer.Option(help="cards, win or shaped.")] = "cards",
    stock: Annotated[str, typer.Option(help="hidden, or open to record its order.")] = "hidden",
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    seed: SeedOption = 0,
    solver_seconds: SolverSecondsOption = None,
    solver_positions: SolverPositionsOption = None,
    solver_memory: SolverMemoryOption = SOLVER_MEGABYTES,
    workers: WorkersOption = None,
    ray: RayOption = None,
    journal: JournalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write an agent's games as a Minari dataset with action masks, for offline RL."""
    require_extra("minari", "ft-gym export")
    from agents._jobs.pool import Pool
    from agents.datasets import Contents, export_dataset
    from agents.evaluation.contest import make_contest
    from agents.players.solving import SolverPlayer

    if deals is None:
        deals = f"{TRAINING_DEALS[0]}-{TRAINING_DEALS[(count or _DEFAULT_COUNT) - 1]}"
    elif count is not None:
        raise InputError("Give --count or --deals, not both.")
    solver = SolverPlayer(solver_seconds, solver_positions, solver_memory << 20)
    contest = make_contest([agent], deals, variant, capacity, None, seed, solver)
    with Pool(workers, ray) as pool:
        contents = Contents(observation, reward, stock, wins_only, holds_test_deals)
        written = export_dataset(dataset, contest, contents, pool, journal)
    if as_json:
        print_json(written)
    else:
        print(
            f"Wrote {written['episodes']:,} episodes ({written['wins']:,} won, "
            f"{written['steps']:,} steps) to {written['folder']}."
        )
