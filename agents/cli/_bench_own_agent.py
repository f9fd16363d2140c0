"""`ft-gym bench own-agent`: what it costs to play through the interface for users' own agents."""

from typing import Annotated

import typer
from rich import box
from rich.table import Table

from agents.cli._common import JsonOption, console, print_json


def command(
    agent: Annotated[str, typer.Argument(help="An agent with a move network.")] = "ppo",
    deals: Annotated[int, typer.Option(min=1, max=100_000, help="Games in each round.")] = 500,
    rounds: Annotated[int, typer.Option(min=1, max=100, help="The best round counts.")] = 3,
    unbatched: Annotated[
        bool, typer.Option("--unbatched", help="Also call it one turn at a time, which is slow.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Time own agents that wrap one of ours against that agent itself, and compare their games."""
    from agents._bench.own_agent import measure_wrappers

    table = Table("way", "auto_home", box=box.SIMPLE_HEAD)
    for heading in ("CPU seconds", "x built in", "games"):
        table.add_column(heading, justify="right")
    for timing in measure_wrappers(agent, deals, rounds, unbatched):
        if as_json:
            print_json({"kind": "own-agent", **timing._asdict()})
        figures = f"{timing.cpu_seconds:.2f}", f"{timing.ratio:.2f}"
        table.add_row(
            timing.way, timing.auto_home, *figures, "same" if timing.same_games else "DIFFER"
        )
    if not as_json:
        console().print(table)
