"""`ft-gym export-js`."""

from pathlib import Path
from typing import Annotated

import typer

from agents._defaults import HINTS_AGENT

AgentOption = Annotated[str, typer.Option(help="A shipped planner on any budget, or a run of one.")]
VariantsOption = Annotated[
    list[str] | None, typer.Option(help="Leave the other variants' weights out; repeatable.")
]


def command(
    folder: Annotated[Path, typer.Argument(help="Where to write the package.")],
    agent: AgentOption = HINTS_AGENT,
    variant: VariantsOption = None,
) -> None:
    """Write the rules, the hints and a solver as an npm package, for browsers and Node."""
    from agents.web.exporting import export_js

    export_js(folder, agent, variant or ())
    print(f"Wrote the package ft-gym-engine. In your project, run: npm install {folder.resolve()}")
