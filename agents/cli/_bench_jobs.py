"""`ft-gym bench jobs`: how jobs scale with workers, on Ray, and with the number of deals."""

import itertools
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from agents._extras import require_extra
from agents._jobs.pool import MAX_WORKERS, cores
from agents.cli._common import JsonOption, console, print_json


def command(
    workers: Annotated[
        int | None, typer.Option(min=2, max=MAX_WORKERS, help="By default one for each core.")
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="How long one worker takes; 0 skips this.")
    ] = 60,
    ray_seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="How long the job on Ray takes; 0 skips it.")
    ] = 60,
    deals: Annotated[
        int, typer.Option(min=0, max=10**6, help="Deals to set against ten times as many.")
    ] = 10_000,
    as_json: JsonOption = False,
) -> None:
    """Time jobs on one worker and on many, on a Ray cluster on loopback, and on more deals."""
    from agents._bench.jobs import measure_growth, measure_ray, measure_workers

    if ray_seconds:
        require_extra("ray", "Any --ray-seconds but 0")
    workers = workers or max(cores(), 2)
    timings = itertools.chain(
        measure_workers(workers, seconds) if seconds else (),
        measure_ray(workers, ray_seconds) if ray_seconds else (),
        measure_growth(deals) if deals else (),
    )
    table = Table("job", "on", box=box.SIMPLE_HEAD)
    for heading in ("deals", "seconds", "x row above", "peak MB", "results"):
        table.add_column(heading, justify="right")
    for timing in timings:
        console(stderr=True).print(f"{timing.job} on {timing.on}: {timing.seconds:.1f} s")
        if as_json:
            print_json({"kind": "job", **timing._asdict()})
        table.add_row(
            timing.job,
            timing.on,
            f"{timing.deals:,}",
            f"{timing.seconds:.1f}",
            f"{timing.ratio:.2f}" if timing.ratio else "",
            f"{timing.megabytes:.0f}" if timing.megabytes else "",
            {None: "", True: "same", False: "DIFFER"}[timing.same_results],
        )
    if not as_json:
        console().print(table)
