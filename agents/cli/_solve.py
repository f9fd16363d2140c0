"""`ft-gym solve`."""

import contextlib
import os
import textwrap
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from agents._jobs.options import JournalOption, RayOption, WorkersOption
from agents.cli._common import (
    AutoHomeOption,
    CapacityOption,
    JsonOption,
    VariantOption,
    console,
    print_json,
)
from agents.cli._limits import (
    DEALS_HELP,
    DEFAULT_MEMORY,
    MemoryOption,
    PositionsOption,
    SecondsOption,
    WithoutOption,
)
from ft_gym._errors import InputError
from ft_gym._outputs import claim, write_output
from ft_gym.rules.variants import make_rules


def _describe(row: dict[str, Any]) -> str:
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
            if as_json:
                print_json(row)
                continue
            print(_describe(row), flush=True)
            if total == 1 and row["moves"]:
                print(textwrap.fill(" ".join(row["moves"]), 80, break_on_hyphens=False))
    finally:
        if total > 1 and counts:
            console(stderr=as_json).print(
                f"{counts.total():,} of {total:,} deals: {counts['won']:,} won, "
                f"{counts['lost']:,} lost, {counts['unknown']:,} unknown."
            )


def command(
    file: Annotated[
        str | None,
        typer.Argument(help="A position with its stock (- is standard input), or a deal number."),
    ] = None,
    deals: Annotated[str | None, typer.Option(metavar="SET", help=DEALS_HELP)] = None,
    seconds: SecondsOption = None,
    positions: PositionsOption = None,
    memory: MemoryOption = DEFAULT_MEMORY,
    without: WithoutOption = None,
    formula: Annotated[
        Path | None,
        typer.Option(
            "--dimacs", metavar="FILE", help="Solve nothing; write the formula for any SAT solver."
        ),
    ] = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    journal: JournalOption = None,
    as_json: JsonOption = False,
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
        game = (
            load_position(file, **house_rules)
            if is_position
            else Game(file, rules.variant, capacity=rules.capacity, auto_home=rules.auto_home)
        )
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
