"""`ft-gym bench hints`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from agents._errors import RunError
from agents.cli._common import (
    AutoHomeOption,
    CapacityOption,
    JsonOption,
    VariantOption,
    check_output,
    print_json,
)


def _in_words(row: dict[str, Any]) -> str:
    low, high = row["interval"]
    text = (
        f"{row['agent']}, asked {row['asked']}: won {row['wins']} of {row['deals']} "
        f"({low:.1%} to {high:.1%}) with no circle; {row['hints']:,} hints, half within "
        f"{row['median_ms']:.1f} ms and 95% within {row['p95_ms']:.1f} ms "
        f"({row['median_cpu_ms']:.1f} and {row['p95_cpu_ms']:.1f} ms of CPU time)"
    )
    if "groups" in row:
        text += (
            f"; chances off by {100 * row['calibration_error']:.1f} points; "
            f"{row['below_an_alternative']} rated below an alternative"
        )
    if row["strays"]:
        text += f"; of {row['strays']:,} strays, {row['strays_taken_back']:,} taken back"
    if row["strays"] and "groups" in row:
        text += f" and {row['strays_underrated']} rated 5 points below a fresh hint"
    return text


def command(
    agents: Annotated[
        list[str] | None, typer.Argument(help="Fair agents; planner if none.")
    ] = None,
    deals: Annotated[str, typer.Option(help="The deals to play.")] = "test",
    by_move: Annotated[bool, typer.Option(help="Ask after each move, with `recent`.")] = False,
    strays: Annotated[
        int, typer.Option(min=0, help="Stray moves to try in each game, each followed by hints.")
    ] = 0,
    plot: Annotated[Path | None, typer.Option(help="Draw the calibration, as SVG.")] = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play by hints alone: their speed, their calibration, and that they never circle."""
    from agents._bench.hints import CircleError, calibration_plot, measure
    from ft_gym import Game
    from ft_gym._files import write_atomically
    from ft_gym.formats.files import load_deals
    from ft_gym.rules.variants import make_rules

    rules, numbers = make_rules(variant, capacity, auto_home), load_deals(deals)
    if plot:
        check_output(plot)
    for agent in agents or ["planner"]:
        games = [
            Game(deal, rules.variant, capacity=rules.capacity, auto_home=rules.auto_home)
            for deal in numbers
        ]
        try:
            row = measure(agent, games, by_move, strays)
        except CircleError as error:
            raise RunError(f"The hints of {agent} went round in a circle. {error}") from None
        if as_json:
            print_json(row)
        else:
            print(_in_words(row), flush=True)
        if plot and "groups" in row:
            write_atomically(plot, calibration_plot(row))
