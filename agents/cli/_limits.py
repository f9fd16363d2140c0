"""The options that limit the solver."""

from typing import Annotated

import typer

DEFAULT_MEMORY = "2GB"

SecondsOption = Annotated[
    float | None,
    typer.Option("--seconds", help="Time for each deal or game; 10 if there is no other budget."),
]
PositionsOption = Annotated[
    int | None,
    typer.Option("--positions", help="Positions for each deal or game: a budget that repeats."),
]
MemoryOption = Annotated[
    str,
    typer.Option(
        "--memory", metavar="SIZE", help="Memory in all; on a Ray cluster, for each worker."
    ),
]
WithoutOption = Annotated[
    list[str] | None,
    typer.Option(
        "--without",
        metavar="NAME",
        help="Do without a method, such as prover, or a pruning rule, such as dead-ends.",
    ),
]
DEALS_HELP = "test, test-10k, validation, numbers such as 1-100,250, or a file."
