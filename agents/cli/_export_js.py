"""`ft-gym export-js`."""

from pathlib import Path
from typing import Annotated

import typer

AgentOption = Annotated[str, typer.Option(help="planner on any budget, or a planner's run.")]


def command(
    folder: Annotated[Path, typer.Argument(help="Where to write the package.")],
    agent: AgentOption = "planner",
) -> None:
    """Write the rules, the hints and a solver as an npm package, for browsers and Node."""
    from agents.web.exporting import export_js

    export_js(folder, agent)
    print(f"Wrote the package ft-gym-engine. In your project, run: npm install {folder.resolve()}")
