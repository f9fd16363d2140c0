"""`ft-gym bench`: how fast this machine steps the environments, trains and solves."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Column, Table
from typer import Argument, Option

from agents._printing import console, print_json
from agents.cli import _options as option
from ft_gym._errors import InputError
from ft_gym._outputs import claim, write_output
from ft_gym.rules.variants import make_rules

bench = typer.Typer(invoke_without_command=True)


def _print_speeds(speeds: list[dict[str, Any]]) -> None:
    figures = (Column(heading, justify="right") for heading in ("games", "steps a second"))
    columns = Column("what is timed"), *figures, Column("against its peers")
    table = Table(*columns, title="Steps a second", box=box.SIMPLE_HEAD)
    for speed in speeds:
        peers = speed["peers"].items()
        ratios = (f"{ratio:,.{3 if ratio < 1 else 1}f} x {peer}" for peer, ratio in peers)
        rate = f"{speed['steps_per_second']:,.0f}"
        table.add_row(speed["name"], f"{speed['games']:,}", rate, "\n".join(ratios))
    console().print(table)


@bench.callback()
def environments(
    context: typer.Context,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    games: Annotated[int, Option(min=1, max=16384, help="Games in a vector.")] = 1024,
    rounds: Annotated[int, Option(min=1, max=1000, help="Times to repeat each.")] = 5,
    as_json: option.Json = False,
) -> None:
    """Measure the environments' speed beside their peers, or another part's with a subcommand."""
    if context.invoked_subcommand is not None:
        if variant or capacity or as_json:
            raise InputError(f"Put the options after 'bench {context.invoked_subcommand}'.")
        return
    from agents._bench.environments import measure_speeds

    rules = make_rules(variant, capacity)
    console(stderr=True).print("Recording random games, then timing their replay...")
    speeds = measure_speeds(games, rounds, variant=rules.variant, capacity=rules.capacity)
    if as_json:
        for speed in speeds:
            print_json({"kind": "speed", **speed})
    else:
        _print_speeds(speeds)


@bench.command()
def training(
    config: Annotated[str, Argument(help="A config file or name.")] = "ppo",
    settings: option.Set = None,
    steps: Annotated[int, Option(min=1, help="The length of each whole run.")] = 1_250_000,
    as_json: option.Json = False,
) -> None:
    """Measure training steps a second over a whole short run, on one core and on `threads`.

    The short run validates and saves as often, for its length, as the config's own run does.
    """
    from agents._bench.training import speed_of_short_runs
    from agents.runs import load_config

    checked = load_config(config, settings or [])
    row = speed_of_short_runs(checked, steps)
    if as_json:
        print_json({"config": config, "threads": checked.threads, **row})
        return
    speed = f"{row['steps_per_second']:,.0f} steps a second"
    print(f"{config}: {speed} with threads = {checked.threads}")
    if "one_core" in row:
        alone = row["one_core"]["steps_per_second"]
        print(f"That is {row['speedup']:.2f} times the {alone:,.0f} of one core.")


@bench.command()
def solver(
    deals: Annotated[str, Option(metavar="SET", help=option.DEALS_HELP)] = "1-200",
    seconds: Annotated[float, Option(help="The most time for each deal.")] = 0.5,
    picture: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw the curve as SVG.")
    ] = None,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    journal: option.Journal = None,
    as_json: option.Json = False,
) -> None:
    """Measure how many deals the solver decides against time, on one core."""
    from agents._bench.solver import PLOT, curve, measure, plot
    from ft_gym.formats.deal_files import load_deals

    if picture is not None:
        claim(picture, PLOT, keep=[journal] if journal else [])
    rules = make_rules(variant, capacity)
    solved = measure(rules, load_deals(deals), seconds, journal)
    if picture is not None:
        write_output(picture, PLOT, plot(solved, seconds, rules.variant.name))
    if as_json:
        for row in curve(solved, seconds):
            print_json({"kind": "solver", "variant": rules.variant.name, **row})
        return
    table = Table(title=f"{len(solved):,} deals of {rules.variant.name}", box=box.SIMPLE_HEAD)
    for heading in ("seconds", "won", "lost", "unknown", "decided", "mean seconds"):
        table.add_column(heading, justify="right")
    for row in curve(solved, seconds):
        counts = (f"{row[verdict]:,}" for verdict in ("won", "lost", "unknown"))
        decided = 1 - row["unknown"] / row["deals"]
        table.add_row(
            f"{row['seconds']:g}", *counts, f"{decided:.1%}", f"{row['mean_seconds']:.4f}"
        )
    console().print(table)
