"""The subcommands of the exact solver: `solve`, `review` and `map`."""

import contextlib
import os
import textwrap
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import agents
from agents._errors import RunError
from agents._printing import console, print_json, print_result
from agents.cli import _options as option
from ft_gym._errors import InputError
from ft_gym._outputs import claim, write_output
from ft_gym.rules.variants import make_rules

if TYPE_CHECKING:
    from agents.solving.maps import VerdictMap

_Seconds = Annotated[
    float | None, Option(help="Time for each deal or game; 10 if there is no other budget.")
]
_Positions = Annotated[
    int | None, Option(help="Positions for each deal or game: a budget that repeats.")
]
_Memory = Annotated[
    str, Option(metavar="SIZE", help="Memory in all; on a Ray cluster, for each worker.")
]
_Without = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="Do without a method, such as prover, or a pruning rule, such as dead-ends.",
    ),
]
_DEFAULT_MEMORY = "2GB"
_DEFAULT_POSITIONS = 10_000_000

maps = typer.Typer(help="Check or build a map of which deals can be won.", no_args_is_help=True)


def _describe_verdict(row: dict[str, Any]) -> str:
    name = f"Deal {row['deal']}" if row["deal"] else "The position"
    verdict = {
        "won": f"won in {len(row['moves'])} moves",
        "lost": "lost, proved",
        "unknown": "unknown",
    }[row["verdict"]]
    method = f"{row['method']}, " if row["method"] else ""
    note = f". {row['note']}" if row["note"] else ""
    return (
        f"{name}: {verdict} ({method}{row['seconds']:.2f} s, {row['positions']:,} positions){note}"
    )


def _report(rows: Iterable[dict[str, Any]], total: int, as_json: bool) -> None:
    """Print each verdict as it comes, and the totals even after Ctrl-C."""
    counts: Counter[str] = Counter()
    try:
        for row in rows:
            counts[row["verdict"]] += 1
            print_result(as_json, row, _describe_verdict(row))
            if total == 1 and row["moves"] and not as_json:
                print(textwrap.fill(" ".join(row["moves"]), 80, break_on_hyphens=False))
    finally:
        if total > 1 and counts:
            console(stderr=as_json).print(
                f"{counts.total():,} of {total:,} deals: {counts['won']:,} won, "
                f"{counts['lost']:,} lost, {counts['unknown']:,} unknown."
            )


def solve(
    file: Annotated[
        str | None,
        Argument(help="A position with its stock (- is standard input), or a deal number."),
    ] = None,
    deals: Annotated[str | None, Option(metavar="SET", help=option.DEALS_HELP)] = None,
    seconds: _Seconds = None,
    positions: _Positions = None,
    memory: _Memory = _DEFAULT_MEMORY,
    without: _Without = None,
    formula: Annotated[
        Path | None,
        Option(
            "--dimacs", metavar="FILE", help="Solve nothing; write the formula for any SAT solver."
        ),
    ] = None,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    auto_home: option.AutoHome = None,
    workers: option.Workers = None,
    ray: option.Ray = None,
    journal: option.Journal = None,
    as_json: option.Json = False,
) -> None:
    """Find a win or prove a loss, seeing the stock."""
    from agents._jobs.pool import cores
    from agents.evaluation.deal_sets import evaluation_deals
    from agents.solving.deals import SolverLimits, parse_memory, solve_deals, solve_game
    from ft_gym.formats.deal_files import is_deal_number
    from ft_gym.formats.files import load_position
    from ft_gym.game import Game
    from ft_gym.solver.dimacs import FORMULA, dimacs

    if (file is None) == (deals is None):
        raise InputError("Give either a position's file or --deals, as in: solve --deals 1-10.")
    limits = SolverLimits(seconds, positions, parse_memory(memory), tuple(without or ()))
    is_position = file is not None and (os.path.exists(file) or not is_deal_number(file))
    house_rules = {"variant": variant, "capacity": capacity, "auto_home": auto_home}
    if formula is not None:
        if file is None:
            raise InputError("--dimacs takes one deal or position, as in: solve 1 --dimacs 1.cnf.")
        claim(formula, FORMULA, keep=[file])
        rules = make_rules(**house_rules)
        game = load_position(file, **house_rules) if is_position else Game(file, **vars(rules))
        write_output(formula, FORMULA, dimacs(game))
        console(stderr=as_json).print(f"Wrote {formula}. If it is unsatisfiable, the game is lost.")
        return
    if file is not None and is_position:
        if ray is not None or journal is not None:
            raise InputError("--ray and --journal go with --deals, not with a position.")
        game = load_position(file, **house_rules)
        threads = cores() if workers is None else workers
        _report([solve_game(game, limits.for_each_of(1), threads)], 1, as_json)
        return
    rules = make_rules(**house_rules)
    numbers = evaluation_deals(file or deals or "", rules)
    rows = solve_deals(rules, numbers, limits, workers=workers, ray=ray, journal=journal)
    with contextlib.closing(rows):
        _report(rows, len(numbers), as_json)


def review(
    file: option.GamesFile,
    number: option.GameNumber = 1,
    deal: option.GameDeal = None,
    seconds: _Seconds = None,
    positions: _Positions = None,
    memory: _Memory = _DEFAULT_MEMORY,
    as_json: option.Json = False,
) -> None:
    """Find where a played game was thrown away, and a move that would have kept the win."""
    from agents.solving.deals import SolverLimits, parse_memory
    from ft_gym.formats.files import load_game
    from ft_gym.rules.deals import deal_label

    limits = SolverLimits(seconds, positions, parse_memory(memory)).for_each_of(1)
    game = load_game(file, number, deal)
    found = agents.review(game, seconds=seconds, positions=positions, memory=limits.memory)
    if as_json:
        print_json({"deal": game.deal and deal_label(game.deal), **found.to_json()})
        return
    name = f"Deal {game.deal}" if game.deal else "A position"
    print(f"{name}: {found.moves} moves, {game.home} of {game.variant.cards} cards home.")
    print(found.summary())
    if found.line:
        print(f"A win from there: {' '.join(found.line)}")


def _summarise(path: Path, verdict_map: "VerdictMap", as_json: bool, note: str) -> None:
    from agents.evaluation.statistics import wilson_interval

    name, deals = verdict_map.rules.variant.name, len(verdict_map.entries)
    won, lost, unknown = map(verdict_map.count, ("won", "lost", "unknown"))
    # The interval takes every unknown deal as lost at its lower end, and as won at its upper.
    low, high = wilson_interval(won, deals)[0], wilson_interval(won + unknown, deals)[1]
    print_result(
        as_json,
        {"map": str(path), "variant": name, "positions": verdict_map.positions, "deals": deals}
        | {"won": won, "lost": lost, "unknown": unknown, "winnable_interval": [low, high]},
        f"{name}: {won:,} won, {lost:,} lost and {unknown:,} unknown of {deals:,} deals, "
        f"at {verdict_map.positions:,} positions each. Of all deals, {low:.1%} to {high:.1%} can "
        f"be won (95% interval). {note}",
    )


@maps.command()
def verify(
    files: Annotated[list[Path] | None, Argument(help="By default the shipped maps.")] = None,
    prove: Annotated[bool, Option("--prove", help="Also prove each loss again.")] = False,
    formulas: Annotated[
        bool, Option("--formulas", help="Also hold each win against its deal's formula.")
    ] = False,
    sample: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Limit those checks to N random losses and wins."),
    ] = None,
    as_json: option.Json = False,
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


@maps.command()
def build(
    file: Annotated[Path, Argument(help="The map to write or add to: NAME.jsonl.gz.")],
    deals: Annotated[str, Option(metavar="SET", help=option.DEALS_HELP)] = "test",
    positions: Annotated[int, Option(help="The budget for each deal.")] = _DEFAULT_POSITIONS,
    earlier: Annotated[
        Path | None,
        Option("--from", metavar="MAP", help="Keep this map's verdicts; solve only the rest."),
    ] = None,
    memory: _Memory = _DEFAULT_MEMORY,
    without: _Without = None,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    workers: option.Workers = None,
    ray: option.Ray = None,
    journal: option.Journal = None,
    as_json: option.Json = False,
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
