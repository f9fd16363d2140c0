"""`ft-gym bench serve`."""

from typing import Annotated, Any

import typer

from agents.cli._common import CapacityOption, JsonOption, VariantOption, console, print_json
from ft_gym.rules.variants import make_rules


def _cpu(milliseconds: float | None) -> str:
    return "" if milliseconds is None else f" ({milliseconds:.1f} ms of the server's CPU time)"


def _sentences(row: dict[str, Any]) -> str:
    if row["kind"] == "stop":
        return (
            f"SIGTERM while {row['clients']} clients ask for hints, slow positions and a solve\n"
            f"  Stopped in {row['seconds']:.1f} s, with {row['server_errors']} answers of 5xx and "
            f"{row['tracebacks']} tracebacks. The solve was answered with {row['solve_status']}."
        )
    hints = (
        f"{row['hints']:,} hints, {row['errors']} errors; median {row['median_ms']:.1f} ms, "
        f"95% within {row['p95_ms']:.1f} ms, 99% within {row['p99_ms']:.1f} ms."
    )
    if row["kind"] == "one-client":
        return f"One client, {row['games']} whole games\n  {hints}"
    if row["kind"] == "load":
        memory = " ".join("?" if size is None else f"{size:.0f}" for size in row["memory_mb"])
        return (
            f"{row['clients']} clients for {row['seconds']:.0f} s: "
            f"{row['hints_per_second']:,.0f} hints a second"
            f"{_cpu(row['cpu_ms_per_hint'])}\n  {hints}\n"
            f"  The server's memory as it went, in MB: {memory}"
        )
    if row["kind"] == "stress":
        return (
            f"One client while {row['silent_clients']} are silent, {row['slow_clients']} ask about "
            f"a slow position and {row['leaving_clients']} do so and hang up\n  {hints}\n"
            f"  Without them: median {row['usual_median_ms']:.1f} ms, "
            f"95% within {row['usual_p95_ms']:.1f} ms.\n"
            f"  The slow position took {row['slow_ms']:.0f} ms alone{_cpu(row['slow_cpu_ms'])}.\n"
            "  /healthz answered in "
            f"{row['health_ms']:.0f} ms, and the server logged {row['logged_bytes']} bytes."
        )
    speed = f", 95% within {row['refusal_p95_ms']:.1f} ms" if row["refused"] else ""
    return (
        f"One client while {row['solve_clients']} ask for solves\n  {hints}\n"
        f"  {row['solved']} solves answered; {row['refused']} refused with Retry-After{speed}."
    )


def command(
    agent: Annotated[str, typer.Option(help="The agent that the server runs.")] = "planner",
    games: Annotated[
        int, typer.Option(min=1, max=2000, help="Test deals to play out, for their positions.")
    ] = 20,
    clients: Annotated[int, typer.Option(min=1, max=200, help="Clients under load.")] = 32,
    seconds: Annotated[float, typer.Option(min=0.1, max=3600, help="The load's length.")] = 60,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start a server on loopback, and measure its hints: alone, under load and under stress."""
    from agents._bench.serve import measure
    from ft_gym import Game

    rules = make_rules(variant, capacity)
    played = [Game(deal, rules.variant, capacity=rules.capacity) for deal in range(1, games + 1)]
    for row in measure(agent, played, clients, seconds):
        if as_json:
            print_json({"agent": agent, **row})
        else:
            console().print(_sentences(row), soft_wrap=True)
