"""The subcommands that export: a Minari dataset, an ONNX model, the npm package and the site."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import agents
from agents._defaults import HINTS_AGENT
from agents._extras import require_extra
from agents._printing import print_result
from agents.cli import _options as option
from ft_gym._errors import InputError
from ft_gym.rules.deals import MAX_DEALS, TRAINING_DEALS

_DEFAULT_COUNT = 1000

_Agent = Annotated[str, Option(help="A shipped planner on any budget, or a run of one.")]
_Variants = Annotated[
    list[str] | None, Option(help="Leave the other variants' weights out; repeatable.")
]


def export(
    agent: Annotated[str, Argument(help="Any one agent, or solver.")],
    dataset: Annotated[str, Argument(help="A Minari id, such as ft-gym/planner-v0.")],
    count: Annotated[
        int | None,
        Option(min=1, max=MAX_DEALS, help="Training deals to play; 1,000 by default."),
    ] = None,
    deals: Annotated[
        str | None, Option(help="Play these instead: a set's name, numbers, or a file.")
    ] = None,
    wins_only: Annotated[bool, Option("--wins-only", help="Leave out lost games.")] = False,
    holds_test_deals: Annotated[
        bool, Option("--holds-test-deals", help="Allow test deals, and mark the dataset.")
    ] = False,
    observation: Annotated[str, Option(help="state or features.")] = "state",
    reward: Annotated[str, Option(help="cards, win or shaped.")] = "cards",
    stock: Annotated[str, Option(help="hidden, or open to record its order.")] = "hidden",
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    seed: option.Seed = 0,
    solver_seconds: option.SolverSeconds = None,
    solver_positions: option.SolverPositions = None,
    solver_memory: option.SolverMemory = option.SOLVER_MEGABYTES,
    workers: option.Workers = None,
    ray: option.Ray = None,
    journal: option.Journal = None,
    as_json: option.Json = False,
) -> None:
    """Write an agent's games as a Minari dataset with action masks, for offline RL."""
    require_extra("minari", "ft-gym export")
    from agents._jobs.pool import Pool
    from agents.datasets import Contents, export_dataset
    from agents.evaluation.contest import make_contest
    from agents.players.registry import resolve
    from agents.players.solving import SolverPlayer

    if deals is None:
        deals = f"{TRAINING_DEALS[0]}-{TRAINING_DEALS[(count or _DEFAULT_COUNT) - 1]}"
    elif count is not None:
        raise InputError("Give --count or --deals, not both.")
    solver = SolverPlayer(solver_seconds, solver_positions, solver_memory << 20)
    spec = resolve(agent, allow_solver=True)
    contest = make_contest(spec, deals, variant, capacity, None, seed, solver)
    with Pool(workers, ray) as pool:
        contents = Contents(observation, reward, stock, wins_only, holds_test_deals)
        written = export_dataset(dataset, contest, contents, pool, journal)
    counts = "{episodes:,} episodes ({wins:,} won, {steps:,} steps)".format(**written)
    print_result(as_json, written, f"Wrote {counts} to {written['folder']}.")


def export_onnx(
    agent: Annotated[str, Argument(help="ppo, dqn, or a run with a move network.")],
    file: Annotated[Path, Argument(help="The model to write, such as ppo.onnx.")],
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    as_json: option.Json = False,
) -> None:
    """Write an agent's network as an ONNX model, with its contract and test vectors."""
    if file.suffix.lower() != ".onnx":
        raise InputError(f"Give a file name that ends in .onnx, not {file}.")
    from agents import onnx_export

    written = onnx_export.export_onnx(agents.load(agent, variant=variant, capacity=capacity), file)
    ties = written["positions"] - written["same_actions"]
    print_result(
        as_json,
        written,
        f"Wrote {written['model']}, and its contract and test vectors to {written['contract']}.\n"
        f"Under onnxruntime {written['onnxruntime']} it makes the agent's move in "
        f"{written['same_actions']:,} of {written['positions']:,} positions"
        + (f", and a move that ties with it in the other {ties:,}." if ties else "."),
    )


def export_js(
    folder: Annotated[Path, Argument(help="Where to write the package.")],
    agent: _Agent = HINTS_AGENT,
    variant: _Variants = None,
) -> None:
    """Write the rules, the hints and a solver as an npm package, for browsers and Node."""
    from agents.web import exporting

    exporting.export_js(folder, agent, variant or ())
    print(f"Wrote the package ft-gym-engine. In your project, run: npm install {folder.resolve()}")


def export_page(
    folder: Annotated[Path, Argument(help="Where to write the site.")],
    agent: _Agent = HINTS_AGENT,
    variant: _Variants = None,
) -> None:
    """Write the table as a static site, which needs no server and works offline."""
    from agents.web import exporting

    exporting.export_page(folder, agent, variant or ())
    print(f"Wrote the site. Copy {folder} to any static host, or try it with:")
    print(f"  python -m http.server --bind 127.0.0.1 --directory {folder}")
