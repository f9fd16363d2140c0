"""`ft-gym tune`: searches a config's values with Optuna."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agents._errors import RunError
from agents._extras import require_extra
from agents._jobs.options import RayOption, WorkersOption
from agents.cli._common import CapacityOption, JsonOption, VariantOption, print_json

if TYPE_CHECKING:
    from agents.runs.config import Config

ConfigArgument = Annotated[
    str | None, typer.Argument(help="A TOML file, or a name from configs/; ppo by default.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replace a value in every run."),
]
StepsOption = Annotated[str | None, typer.Option(metavar="N", help="How long each run trains.")]


class Metric(StrEnum):
    WIN_RATE = "win_rate"
    MEAN_HOME = "mean_home"


def base_config(
    source: str | None,
    settings: list[str] | None,
    steps: str | None,
    variant: str | None,
    capacity: str | None,
) -> "Config":
    """The config that every run of an experiment starts from."""
    from agents.runs.config import load_config

    named = {"steps": steps, "env.variant": variant, "env.capacity": capacity}
    given = [f"{key}={value}" for key, value in named.items() if value is not None]
    return load_config(source, [*(settings or []), *given])


def _describe(row: dict[str, Any]) -> str:
    values = " ".join(
        f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in row["values"].items()
    )
    if "error" in row:
        return f"{values}: {row['error']}."
    low, high = row["interval"]
    return (
        f"{values}: {row['wins']:,}/{row['deals']:,} won, {row['win_rate']:.1%} "
        f"({100 * low:.1f}-{high:.1%}), {row['mean_home']:.1f} home at step {row['steps']:,}"
    )


def command(
    config: ConfigArgument = None,
    searches: Annotated[
        list[str] | None,
        typer.Option(
            "--search",
            metavar="KEY=VALUES",
            help="A,B,C or LOW..HIGH or log:LOW..HIGH; by default, the learning rate.",
        ),
    ] = None,
    trials: Annotated[int, typer.Option(min=1, max=10_000, help="Trials in all.")] = 20,
    settings: SetOption = None,
    steps: StepsOption = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    metric: Annotated[
        Metric, typer.Option(help="mean_home suits runs too short to win much.")
    ] = Metric.WIN_RATE,
    prune: Annotated[bool, typer.Option(help="Stop trials that fall below the median.")] = True,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the study and best.toml; runs/NAME-sweep."),
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search a config's values on the validation deals. Run again to resume, or to add trials."""
    require_extra("tune", "ft-gym tune")
    from agents.experiments.seeds import training_pool
    from agents.experiments.space import parse_space
    from agents.experiments.sweep import BEST_CONFIG, Sweep, run_sweep

    base = base_config(config, settings, steps, variant, capacity)
    sweep = Sweep(base, parse_space(base, searches or []), metric.value, prune)
    out, complete = out or Path("runs", f"{base.name}-sweep"), []
    with training_pool(base, trials, workers, ray) as pool:
        for row in run_sweep(sweep, out, trials, pool):
            complete += [row] * (row["state"] == "complete")
            if as_json:
                print_json(row)
            else:
                print(f"Trial {row['trial']}, {row['state']}: {_describe(row)}", flush=True)
    if not complete:
        raise RunError(f"No trial finished, so {out} has no best config.")
    best = max(complete, key=lambda row: row[metric.value])
    if as_json:
        print_json(best | {"best": str(out / BEST_CONFIG)})
    else:
        print(f"\nBest: trial {best['trial']}, {_describe(best)}")
        print(f"Part of that is luck. To test it: ft-gym train {out / BEST_CONFIG} --seeds 1-3")
