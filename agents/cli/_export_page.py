"""`ft-gym export-page`."""

from pathlib import Path
from typing import Annotated

import typer

from agents._defaults import HINTS_AGENT
from agents.cli._export_js import AgentOption, VariantsOption


def command(
    folder: Annotated[Path, typer.Argument(help="Where to write the site.")],
    agent: AgentOption = HINTS_AGENT,
    variant: VariantsOption = None,
) -> None:
    """Write the table as a static site, which needs no server and works offline."""
    from agents.web.exporting import export_page

    export_page(folder, agent, variant or ())
    print(f"Wrote the site. Copy {folder} to any static host, or try it with:")
    print(f"  python -m http.server --bind 127.0.0.1 --directory {folder}")
