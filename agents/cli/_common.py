"""The options and the output that the subcommands share."""

import json
from typing import Annotated, Any

import typer
from rich.console import Console

VariantOption = Annotated[
    str | None,
    typer.Option(
        "--variant",
        help="forty-thieves (the default), josephine, streets, maria, limited, mini, "
        "or your own: ranks=8,columns=6,depth=4,build=suit.",
    ),
]
CapacityOption = Annotated[
    str | None,
    typer.Option("--capacity", help="single, linear, doubling or free; the variant's by default."),
]
AutoHomeOption = Annotated[
    str | None, typer.Option("--auto-home", help="off (the default), safe or aces-twos.")
]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**32 - 1, help="Seed for any random choice.")
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Write JSON Lines, and nothing else, to standard output.")
]


def console(*, stderr: bool = False) -> Console:
    """A console that shows text as it is: users' names are never read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(value: Any) -> None:
    """Write one JSON line to standard output."""
    print(json.dumps(value), flush=True)
