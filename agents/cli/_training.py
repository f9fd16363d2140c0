"""The subcommands that train: `train`, `tune`, `ablate` and `calibrate`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import agents
from agents._errors import RunError
from agents._extras import require_extra
from agents._printing import console, print_result
from agents.cli import _options as option
from ft_gym._errors import InputError, unknown

_Config = Annotated[
    str | None, Argument(help="A TOML file, or a name from configs/; ppo by default.")
]
_METRICS = ("win_rate", "mean_home")
_Steps = Annotated[str | None, Option(metavar="N", help="How long each run trains.")]


def _split(words: Sequence[str]) -> tuple[str | None, list[str]]:
    """The config, and the settings given as `KEY=VALUE`, `--KEY=VALUE` or `--KEY VALUE`."""
    names, settings, rest = [], [], iter(words)
    for word in rest:
        if word.startswith("--"):
            settings.append(word[2:] if "=" in word else f"{word[2:]}={next(rest, '')}")
        elif "=" in word and not os.path.isfile(word):
            settings.append(word)
        else:
            names.append(word)
    if len(names) > 1:
        raise InputError(f"Give one config, not {' and '.join(names)}.")
    return (names[0] if names else None), settings


def _settings(
    settings: list[str] | None, variant: str | None, capacity: str | None, **named: str | None
) -> list[str]:
    """Those of `--set`, and then as `KEY=VALUE` each option that stands for a config's key."""
    named |= {"env.variant": variant, "env.capacity": capacity}
    given = (f"{key}={value}" for key, value in named.items() if value is not None)
    return [*(settings or []), *given]


def _next_steps(runs: Sequence["agents.Run"], compared: bool) -> str:
    """Commands to try on the runs that have just ended."""
    config, folders = runs[0].config, [shlex.quote(str(run.folder)) for run in runs]
    first = folders[0]
    steps = {
        "watch it play": f"ft-gym watch {first} --deal 7",
        "compare it": f"ft-gym evaluate {' '.join(folders)} lookahead",
        "play with its hints": f"ft-gym serve --agent {first}",
        "train it further": f"ft-gym train --resume {first} --steps {2 * runs[0].info['steps']}",
    }
    if compared:
        del steps["compare it"]
    if config.env.stock == "open":  # an agent that sees the stock may give no hints
        del steps["play with its hints"]
    return "\n".join(["Next, you can:", *(f"  {what:<20} {how}" for what, how in steps.items())])


def train(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[CONFIG] [KEY=VALUE]...",
            help="A TOML file, or a name from configs/ (ppo by default), and any values to replace "
            "in it, as in ppo.num_envs=256 or --ppo.num_envs 256.",
        ),
    ] = None,
    settings: option.Set = None,
    steps: _Steps = None,
    seed: Annotated[str | None, Option(metavar="N", help="The run's seed.")] = None,
    seeds: Annotated[str | None, Option(help="Train a run for each seed: 1-5.")] = None,
    name: Annotated[str | None, Option(help="The run folder's name.")] = None,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    device: Annotated[str | None, Option(help="auto, cpu, cuda or mps.")] = None,
    init: Annotated[
        str | None, Option(metavar="AGENT", help="Start from a run or a shipped agent.")
    ] = None,
    resume: Annotated[Path | None, Option(metavar="RUN", help="Carry on a stopped run.")] = None,
    runs: Annotated[Path, Option(help="Where run folders go.")] = Path("runs"),
    compare: Annotated[bool, Option(help="Compare with the baselines at the end.")] = True,
    workers: option.Workers = None,
    ray: option.Ray = None,
    as_json: option.Json = False,
) -> None:
    """Train an agent into a new run folder, then compare it with the baselines and the solver."""
    from agents.runs.config import load_config

    source, overrides = _split(words or [])
    overrides += _settings(
        settings, variant, capacity, steps=steps, seed=seed, name=name, device=device, init=init
    )
    if seeds and (resume or seed):
        raise InputError("--seeds starts new runs, so it goes with neither --resume nor --seed.")
    options: dict[str, Any] = {"runs": runs, "compare": compare, "workers": workers, "ray": ray}
    options |= {"verbose": True, "as_json": as_json}
    # A mistake in a config is reported before the kernels are loaded.
    config = load_config(source, overrides) if source or not resume else None
    if seeds:
        trained = agents.experiments.train_seeds(config, seeds, **options)
    else:
        trained = [agents.train(config, () if config else overrides, resume=resume, **options)]
    for run in trained:
        print_result(as_json, {"run": str(run.folder)}, f"Run: {run.folder}")
    if not as_json:
        console(stderr=True).print(_next_steps(trained, compare), soft_wrap=True)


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


def tune(
    config: _Config = None,
    searches: Annotated[
        list[str] | None,
        Option(
            "--search",
            metavar="KEY=VALUES",
            help="A,B,C or LOW..HIGH or log:LOW..HIGH; by default, the learning rate.",
        ),
    ] = None,
    trials: Annotated[int, Option(min=1, max=10_000, help="Trials in all.")] = 20,
    settings: option.Set = None,
    steps: _Steps = None,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    metric: Annotated[
        str, Option(help="win_rate, or mean_home for runs too short to win much.")
    ] = "win_rate",
    prune: Annotated[bool, Option(help="Stop trials that fall below the median.")] = True,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For the study and best.toml; runs/NAME-sweep."),
    ] = None,
    workers: option.Workers = None,
    ray: option.Ray = None,
    as_json: option.Json = False,
) -> None:
    """Search a config's values on the validation deals. Run again to resume, or to add trials."""
    require_extra("tune", "ft-gym tune")
    from agents.experiments.seeds import training_pool
    from agents.experiments.sweep import BEST_CONFIG, Sweep, parse_space, run_sweep
    from agents.runs.config import load_config

    if metric not in _METRICS:
        raise unknown("metric", metric, _METRICS)
    base = load_config(config, _settings(settings, variant, capacity, steps=steps))
    sweep = Sweep(base, parse_space(base, searches or []), metric, prune)
    out, complete = out or Path("runs", f"{base.name}-sweep"), []
    with training_pool(base, trials, workers, ray) as pool:
        for row in run_sweep(sweep, out, trials, pool):
            complete += [row] * (row["state"] == "complete")
            print_result(as_json, row, f"Trial {row['trial']}, {row['state']}: {_describe(row)}")
    if not complete:
        raise RunError(f"No trial finished, so {out} has no best config.")
    best = max(complete, key=lambda row: row[metric])
    print_result(
        as_json,
        best | {"best": str(out / BEST_CONFIG)},
        f"\nBest: trial {best['trial']}, {_describe(best)}\n"
        f"Part of that is luck. To test it: ft-gym train {out / BEST_CONFIG} --seeds 1-3",
    )


def ablate(
    changes: Annotated[
        list[str],
        Option(
            "--change",
            metavar="KEY=VALUE",
            help="A row of the table; quote several settings together to make one row of them.",
        ),
    ],
    config: _Config = None,
    seeds: Annotated[str, Option(help="The seeds that every row is trained under.")] = "1-3",
    settings: option.Set = None,
    steps: _Steps = None,
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For the runs and the report; runs/NAME-ablation."),
    ] = None,
    workers: option.Workers = None,
    ray: option.Ray = None,
    as_json: option.Json = False,
) -> None:
    """Train a config with each change in turn, and compare on validation. Run again to resume."""
    from agents.evaluation.contest import make_contest
    from agents.experiments.ablation import ablation_configs, train_ablation
    from agents.experiments.seeds import parse_seeds, training_pool
    from agents.reports.compare import REPORT_FOLDER, YARDSTICK, compare
    from agents.reports.files import claim_report
    from agents.runs.config import load_config

    base = load_config(config, _settings(settings, variant, capacity, steps=steps))
    configs = ablation_configs(base, changes, parse_seeds(seeds))
    out = out or Path("runs", f"{base.name}-ablation")
    claim_report(out / REPORT_FOLDER)
    with training_pool(base, len(configs), workers, ray) as pool:
        folders = train_ablation(configs, out, pool)
        rivals, rules = [*map(str, folders), YARDSTICK], base.env.rules
        contest = make_contest(rivals, base.validation.deals, rules.variant.name, rules.capacity)
        compare(contest, pool, [out / REPORT_FOLDER], verbose=True, as_json=as_json)


def calibrate(
    run: Annotated[str, Argument(help="The folder of a planner's run.")],
    deals: Annotated[
        str | None, Option(metavar="SET", help="By default its first 1,000 validation deals.")
    ] = None,
    workers: option.Workers = None,
    coach: Annotated[bool, Option("--coach", help="Fit those of RUN@coach.")] = False,
) -> None:
    """Fit a planner's chances to games that it plays. A run does this itself when it ends."""
    from agents.training import calibrating

    done = calibrating.calibrate(run, deals, workers, coach)
    print(f"Calibrated {done.best_weights()} on {done.info['calibration_deals']:,} deals.")
