"""`ft-gym serve`."""

from typing import Annotated

import typer

from agents._defaults import HINTS_AGENT
from agents.cli._common import JsonOption, console, print_json


def command(
    host: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 admits other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    agent: Annotated[
        str, typer.Option(help="Who gives hints: a name, a run folder or module:attribute.")
    ] = HINTS_AGENT,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(help="A site whose pages may call the API; repeatable. None by default."),
    ] = None,
    solvers: Annotated[
        int, typer.Option(help="Solves and reviews that run at once, each on a core.")
    ] = 1,
    max_seconds: Annotated[
        float, typer.Option(help="The most that one solve or review may take.")
    ] = 10.0,
    table: Annotated[bool, typer.Option(help="Serve the page to play on, beside the API.")] = True,
    log_requests: Annotated[
        bool, typer.Option("--log-requests", help="Write each request to standard error.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Serve a table to play on, and the hint API behind it."""
    from agents.server import Settings, create_app
    from agents.server._listening import listen, make_server, url_of

    settings = Settings(agent, tuple(allow_origin or ()), solvers, max_seconds, table)
    with listen(host, port) as listener:
        console(stderr=True).print(f"Warming up {agent} and the solver...")
        app, url = create_app(settings), url_of(listener)
        if as_json:
            print_json({"url": url, "agent": agent})
        else:
            play = f"Play at {url}/\n" if table else ""
            console().print(f"{play}API docs at {url}/docs\nCtrl-C stops the server.")
        make_server(app, log_requests=log_requests).run([listener])
