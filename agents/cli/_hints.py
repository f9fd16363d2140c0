"""The subcommands that give hints: `hint` and `serve`."""

from typing import Annotated

from typer import Argument, Option

import agents
from agents._defaults import HINTS_AGENT
from agents._printing import console, print_result
from agents.cli import _options as option


def _describe(advice: "agents.Hint") -> list[str]:
    from ft_gym.rules.wording import percent

    lines = [advice.note] if advice.note else []
    if advice.status != "playing":
        return [*lines, f"{advice.status.capitalize()}. {advice.reason}"]
    lines += [f"Move:  {advice.move}", f"Plan:  {' '.join(advice.plan)}", f"Hint:  {advice.reason}"]
    if advice.details:
        lines.append(f"Why:   {advice.details}")
    if advice.can_wait:
        lines.append(f"Later: {' '.join(advice.can_wait)}")
    if advice.win_probability is not None:
        lines.append(f"Chance of winning: {percent(advice.win_probability)}")
    for other in advice.alternatives:
        chance = "" if other.win_probability is None else f" ({percent(other.win_probability)})"
        lines.append(f"Or:    {other.move}{chance}  {other.reason}")
    return lines


def hint(
    file: Annotated[str, Argument(help="A position, as JSON or text; - reads standard input.")],
    agent: Annotated[str, Option(help="Any agent that does not see the stock.")] = HINTS_AGENT,
    recent: Annotated[
        str, Option(help="Your column-to-column moves since the last progress: 3-7,4-2x2.")
    ] = "",
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    auto_home: option.AutoHome = None,
    as_json: option.Json = False,
) -> None:
    """Advise on a position, without looking at the order of the stock."""
    from ft_gym.formats.files import load_position

    game = load_position(file, variant=variant, capacity=capacity, auto_home=auto_home)

    from agents.hints import Adviser

    # The position as it was written: a plan spells out any automatic moves still to be made.
    advice = Adviser(agent).hint(game.start, recent)
    print_result(as_json, advice.to_json(), "\n".join(_describe(advice)))


def serve(
    host: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 admits other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    agent: Annotated[
        str, Option(help="Who gives hints: a name, a run folder or module:attribute.")
    ] = HINTS_AGENT,
    allow_origin: Annotated[
        list[str] | None,
        Option(help="A site whose pages may call the API; repeatable. None by default."),
    ] = None,
    solvers: Annotated[
        int, Option(help="Solves and reviews that run at once, each on a core.")
    ] = 1,
    max_seconds: Annotated[
        float, Option(help="The most that one solve or review may take.")
    ] = 10.0,
    table: Annotated[bool, Option(help="Serve the page to play on, beside the API.")] = True,
    log_requests: Annotated[
        bool, Option("--log-requests", help="Write each request to standard error.")
    ] = False,
    as_json: option.Json = False,
) -> None:
    """Serve a table to play on, and the hint API behind it."""
    from agents.server import Settings, create_app
    from agents.server._listening import listen, make_server, url_of

    settings = Settings(agent, tuple(allow_origin or ()), solvers, max_seconds, table)
    with listen(host, port) as listener:
        console(stderr=True).print(f"Warming up {agent} and the solver...")
        app, url = create_app(settings), url_of(listener)
        play = f"Play at {url}/\n" if table else ""
        greeting = f"{play}API docs at {url}/docs\nCtrl-C stops the server."
        print_result(as_json, {"url": url, "agent": agent}, greeting)
        make_server(app, log_requests=log_requests).run([listener])
