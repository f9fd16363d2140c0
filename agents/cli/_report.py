"""`ft-gym report`: compares training runs, with the seeds of one config grouped."""

from pathlib import Path
from typing import Annotated

import typer

from agents._jobs.options import JournalOption, RayOption, WorkersOption
from agents.cli._common import AutoHomeOption, CapacityOption, JsonOption, SeedOption, VariantOption
from agents.cli._evaluate import DealsOption, RegretOption, named_agents


def command(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Run folders, and any other agents.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("report"),
    deals: DealsOption = "test",
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    seed: SeedOption = 0,
    regret: RegretOption = 0,
    workers: WorkersOption = None,
    ray: RayOption = None,
    journal: JournalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare runs on the same deals, with intervals over the seeds of each config."""
    from agents.reports.compare import EVERY_CORE, YARDSTICK, evaluate

    evaluate(
        named_agents([*runs, YARDSTICK]),
        deals,
        variant=variant,
        capacity=capacity,
        auto_home=auto_home,
        seed=seed,
        regret=regret,
        workers=EVERY_CORE if workers is None else workers,
        ray=ray,
        journal=journal,
        report=out,
        verbose=True,
        as_json=as_json,
    )
