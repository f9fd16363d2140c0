"""What the commands, their reports and their progress bars print with."""

import json
from typing import Any

from rich.console import Console


def console(**options: Any) -> Console:
    """A console that shows text as it is: users' names are never read as markup."""
    return Console(markup=False, highlight=False, emoji=False, **options)


def print_json(row: Any) -> None:
    """Write one JSON line to standard output."""
    print(json.dumps(row), flush=True)


def print_result(as_json: bool, row: Any, text: str) -> None:
    """Write a result as `row` under `--json`, and otherwise as `text`."""
    print(json.dumps(row) if as_json else text, flush=True)
