"""`ft-gym bench solver`."""

from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from agents._jobs.options import JournalOption
from agents.cli._common import (
    CapacityOption,
    JsonOption,
    VariantOption,
    check_output,
    console,
    print_json,
)
from agents.cli._limits import DEALS_HELP
from ft_gym._files import write_atomically
from ft_gym.rules.variants import make_rules


def command(
    deals: Annotated[str, typer.Option(metavar="SET", help=DEALS_HELP)] = "1-200",
    seconds: Annotated[float, typer.Option(help="The most time for each deal.")] = 0.5,
    stock: Annotated[
        int | None, typer.Option(help="Let lookahead play until so many cards are left to draw.")
    ] = None,
    lost_by: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="With --stock: take the games that this agent loses."),
    ] = None,
    picture: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Draw the curve as SVG.")
    ] = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    journal: JournalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how many deals the solver decides against time, on one core."""
    from agents._bench.solver import measure, plot
    from agents._jobs.progress import progress
    from ft_gym.formats.files import load_deals

    if picture is not None:
        check_output(picture, ".svg")
    rules, numbers = make_rules(variant, capacity), load_deals(deals)
    with progress(len(numbers)) as advance:
        curve = measure(
            rules, numbers, seconds, stock=stock, lost_by=lost_by, journal=journal, advance=advance
        )
    if picture is not None:
        write_atomically(picture, plot(curve))
    if as_json:
        for row in curve.rows():
            print_json({"kind": "solver", "variant": rules.variant.name, **row})
        return
    table = Table(
        title=f"{len(curve.outcomes):,} deals of {rules.variant.name}", box=box.SIMPLE_HEAD
    )
    for heading in ("seconds", "won", "lost", "unknown", "decided", "mean seconds"):
        table.add_column(heading, justify="right")
    for row in curve.rows():
        counts = (f"{row[verdict]:,}" for verdict in ("won", "lost", "unknown"))
        decided = 1 - row["unknown"] / row["deals"]
        table.add_row(
            f"{row['seconds']:g}", *counts, f"{decided:.1%}", f"{row['mean_seconds']:.4f}"
        )
    console().print(table)
