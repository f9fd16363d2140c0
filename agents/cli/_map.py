"""`ft-gym map`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agents._errors import RunError
from agents._jobs.options import JournalOption, RayOption, WorkersOption
from agents.cli._common import CapacityOption, JsonOption, VariantOption, print_json
from agents.cli._limits import DEALS_HELP, DEFAULT_MEMORY, MemoryOption, WithoutOption
from ft_gym.rules.variants import make_rules

if TYPE_CHECKING:
    from agents.solving.maps import VerdictMap

_DEFAULT_POSITIONS = 10_000_000

command = typer.Typer(help="Check or build a map of which deals can be won.", no_args_is_help=True)


def _summarise(path: Path, verdict_map: "VerdictMap", as_json: bool, note: str) -> None:
    from agents.evaluation.statistics import wilson_interval

    name, deals = verdict_map.rules.variant.name, len(verdict_map.entries)
    won, lost, unknown = map(verdict_map.count, ("won", "lost", "unknown"))
    # The interval takes every unknown deal as lost at its lower end, and as won at its upper.
    low, high = wilson_interval(won, deals)[0], wilson_interval(won + unknown, deals)[1]
    if as_json:
        print_json(
            {"map": str(path), "variant": name, "positions": verdict_map.positions, "deals": deals}
            | {"won": won, "lost": lost, "unknown": unknown, "winnable_interval": [low, high]}
        )
        return
    print(
        f"{name}: {won:,} won, {lost:,} lost and {unknown:,} unknown of {deals:,} deals, "
        f"at {verdict_map.positions:,} positions each. Of all deals, {low:.1%} to {high:.1%} can "
        f"be won (95% interval). {note}"
    )


@command.command()
def verify(
    files: Annotated[list[Path] | None, typer.Argument(help="By default the shipped maps.")] = None,
    prove: Annotated[bool, typer.Option("--prove", help="Also prove each loss again.")] = False,
    formulas: Annotated[
        bool, typer.Option("--formulas", help="Also hold each win against its deal's formula.")
    ] = False,
    sample: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Limit those checks to N random losses and wins."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Replay every winning line of a map."""
    from agents.solving.map_checking import faults
    from agents.solving.maps import SHIPPED_MAPS, read_map, shipped_map

    shipped = [shipped_map(name) for names in SHIPPED_MAPS.values() for name in names]
    which = "every {}" if sample is None else f"every {{}} of a random sample of up to {sample:,}"
    note = "Every win replays"
    note += f", and {which.format('win')} satisfies its formula" * formulas
    note += f", and {which.format('loss')} is proved" * prove
    for path in files or shipped:
        verdict_map = read_map(path)
        if found := faults(verdict_map, prove=prove, formulas=formulas, sample=sample):
            raise RunError(f"{path} fails on {len(found):,} of its deals. {found[0]}")
        _summarise(path, verdict_map, as_json, f"{note}.")


@command.command()
def build(
    file: Annotated[Path, typer.Argument(help="The map to write or add to: NAME.jsonl.gz.")],
    deals: Annotated[str, typer.Option(metavar="SET", help=DEALS_HELP)] = "test",
    positions: Annotated[int, typer.Option(help="The budget for each deal.")] = _DEFAULT_POSITIONS,
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="MAP", help="Keep this map's verdicts; solve only the rest."
        ),
    ] = None,
    memory: MemoryOption = DEFAULT_MEMORY,
    without: WithoutOption = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    journal: JournalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Solve a set of deals from a budget of positions, and write the map."""
    from agents.solving.deals import SolverLimits, parse_memory
    from agents.solving.map_building import build_map
    from ft_gym.formats.deal_files import load_deals

    rules, numbers = make_rules(variant, capacity), load_deals(deals)
    limits = SolverLimits(None, positions, parse_memory(memory), tuple(without or ()))
    built = build_map(
        file, rules, numbers, limits, earlier=earlier, workers=workers, ray=ray, journal=journal
    )
    _summarise(file, built, as_json, f"Wrote {file}.")
