"""`ft-gym bench network`."""

from typing import Annotated

import typer

from agents.cli._common import JsonOption, print_json


def command(
    positions: Annotated[int, typer.Option(min=1, max=8192, help="Positions in a batch.")] = 1024,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Times to repeat each.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Measure the move network's passes on one core, compiled and in plain torch."""
    from agents._bench.networks import time_passes

    for row in time_passes(positions, rounds):
        if as_json:
            print_json(row)
        else:
            print(
                f"{row['pass']}, {positions:,} positions: {row['compiled_ms']:.1f} ms compiled, "
                f"{row['plain_ms']:.1f} ms in plain torch"
            )
