"""The options and arguments that subcommands share. Each is named after its parameter."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SOLVER_MEGABYTES = 256
DEALS_HELP = "test, test-10k, validation, numbers such as 1-100,250, or a file."

Json = Annotated[
    bool, Option("--json", help="Write JSON Lines, and nothing else, to standard output.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seed for any random choice.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Replace a value of the config.")
]

# The rules
Variant = Annotated[
    str | None,
    Option(
        help="forty-thieves (the default), josephine, streets, maria, limited, mini, "
        "or your own: ranks=8,columns=6,depth=4,build=suit.",
    ),
]
Capacity = Annotated[
    str | None, Option(help="single, linear, doubling or free; the variant's by default.")
]
AutoHome = Annotated[str | None, Option(help="off (the default), safe or aces-twos.")]

# A job
Workers = Annotated[int | None, Option(help="Tasks to run at once; by default one for each core.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT.")]
Journal = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Keep results in FILE as they arrive; the same command then resumes a stopped job.",
    ),
]

# One game of a file
GamesFile = Annotated[
    str, Argument(help="Games as JSON Lines, from evaluate --games; - is standard input.")
]
GameNumber = Annotated[int, Option("--game", help="Which game of the file, from 1.")]
GameDeal = Annotated[str | None, Option(help="Count only the games of this deal.")]

# The solver as an agent
SolverSeconds = Annotated[
    float | None, Option("--solver-seconds", "--seconds", help="The solver's time for each deal.")
]
SolverPositions = Annotated[
    int | None,
    Option(
        "--solver-positions",
        "--positions",
        help="The solver's positions for each deal: a budget that repeats exactly.",
    ),
]
SolverMemory = Annotated[int, Option(min=16, max=2**20, help="Megabytes for each worker's solver.")]
