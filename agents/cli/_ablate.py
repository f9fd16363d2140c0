"""`ft-gym ablate`: shows what each part of a config is worth."""

from pathlib import Path
from typing import Annotated

import typer

from agents._jobs.options import RayOption, WorkersOption
from agents.cli._common import CapacityOption, JsonOption, VariantOption
from agents.cli._tune import ConfigArgument, SetOption, StepsOption, base_config


def command(
    changes: Annotated[
        list[str],
        typer.Option(
            "--change",
            metavar="KEY=VALUE",
            help="A row of the table; quote several settings together to make one row of them.",
        ),
    ],
    config: ConfigArgument = None,
    seeds: Annotated[str, typer.Option(help="The seeds that every row is trained under.")] = "1-3",
    settings: SetOption = None,
    steps: StepsOption = None,
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the runs and the report; runs/NAME-ablation."),
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a config with each change in turn, and compare on validation. Run again to resume."""
    from agents.evaluation.contest import make_contest
    from agents.experiments.ablation import ablation_configs, train_ablation
    from agents.experiments.seeds import parse_seeds, training_pool
    from agents.reports.compare import REPORT_FOLDER, YARDSTICK, Outputs, compare
    from agents.reports.files import claim_report

    base = base_config(config, settings, steps, variant, capacity)
    configs = ablation_configs(base, changes, parse_seeds(seeds))
    out = out or Path("runs", f"{base.name}-ablation")
    claim_report(out / REPORT_FOLDER)
    with training_pool(base, len(configs), workers, ray) as pool:
        folders = train_ablation(configs, out, pool)
        agents, rules = [*map(str, folders), YARDSTICK], base.env.rules
        contest = make_contest(agents, base.validation.deals, rules.variant.name, rules.capacity)
        compare(contest, pool, Outputs(as_json, [out / REPORT_FOLDER]))
