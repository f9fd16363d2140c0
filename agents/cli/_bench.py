"""`ft-gym bench`: the environments' speed, with the other measurements as subcommands."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from agents.cli._common import CapacityOption, JsonOption, VariantOption, console, print_json
from ft_gym._errors import InputError
from ft_gym.rules.variants import make_rules

if TYPE_CHECKING:
    from agents._bench.environments import Speed

_SUBCOMMANDS = (
    "solver",
    "review",
    "hints",
    "training",
    "network",
    "policy",
    "serve",
    "jobs",
    "own_agent",
)
_START_UPS = (("--help",), ("deal", "1"))

command = typer.Typer(invoke_without_command=True)


def _print_speeds(speeds: list["Speed"]) -> None:
    table = Table(title="Steps a second on one core", box=box.SIMPLE_HEAD)
    table.add_column("what is timed")
    for heading in ("games", "steps a second"):
        table.add_column(heading, justify="right")
    table.add_column("against its peers")
    for speed in speeds:
        ratios = (
            f"{ratio:,.{3 if ratio < 1 else 1}f} x {peer}" for peer, ratio in speed.peers.items()
        )
        rate = f"{speed.steps_per_second:,.0f}"
        table.add_row(speed.name, f"{speed.games:,}", rate, "\n".join(ratios))
    console().print(table)


@command.callback()
def environments(
    context: typer.Context,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    games: Annotated[int, typer.Option(min=1, max=16384, help="Games in a vector.")] = 1024,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Times to repeat each.")] = 5,
    start_up: Annotated[bool, typer.Option(help="Also time the command's start.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Measure the environments' speed beside their peers, or another part's with a subcommand."""
    if context.invoked_subcommand is not None:
        if variant or capacity or as_json:
            raise InputError(f"Put the options after 'bench {context.invoked_subcommand}'.")
        return
    from agents._bench.environments import has_open_spiel, measure_speeds, measure_start_up

    rules, notes = make_rules(variant, capacity), console(stderr=True)
    notes.print("Recording random games, then timing their replay...")
    if not has_open_spiel():
        notes.print("OpenSpiel is not installed; `pip install open_spiel` adds it as a peer.")
    speeds = measure_speeds(games, rounds, variant=rules.variant, capacity=rules.capacity)
    if as_json:
        for speed in speeds:
            print_json({"kind": "speed", **speed._asdict()})
    else:
        _print_speeds(speeds)
    for arguments in _START_UPS if start_up else ():
        name, seconds = " ".join(["ft-gym", *arguments]), measure_start_up(*arguments, runs=rounds)
        if as_json:
            print_json({"kind": "start-up", "name": name, "seconds": seconds})
        else:
            print(f"{name} takes {seconds:.2f} s with a warm cache.")


for _name in _SUBCOMMANDS:
    command.command(_name.replace("_", "-"))(import_module(f"agents.cli._bench_{_name}").command)
