"""The options and the output that the subcommands share."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from ft_gym._errors import InputError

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


def check_output(path: Path, *suffixes: str) -> None:
    """Refuse a file that could not be written, before the work that would fill it.

    With `suffixes`, the name must end in one, so that a slip never replaces another kind of file.
    """
    if suffixes and not path.name.lower().endswith(suffixes):
        raise InputError(f"Give a file name that ends in {' or '.join(suffixes)}, not {path}.")
    if os.path.isdir(path):
        raise InputError(f"Cannot write {path}, which is a folder.")
    if not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {path.parent} is read-only.")


def console(*, stderr: bool = False) -> Console:
    """A console that shows text as it is: users' names are never read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(value: Any) -> None:
    """Write one JSON line to standard output."""
    print(json.dumps(value), flush=True)
