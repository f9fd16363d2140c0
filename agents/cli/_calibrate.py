"""`ft-gym calibrate`."""

from typing import Annotated

import typer

from agents._jobs.options import WorkersOption


def command(
    run: Annotated[str, typer.Argument(help="The folder of a planner's run.")],
    deals: Annotated[
        str | None, typer.Option(metavar="SET", help="By default its first 1,000 validation deals.")
    ] = None,
    workers: WorkersOption = None,
    coach: Annotated[bool, typer.Option("--coach", help="Fit those of RUN@coach.")] = False,
) -> None:
    """Fit a planner's chances to games that it plays. A run does this itself when it ends."""
    from agents.training.calibrating import calibrate

    done = calibrate(run, deals, workers, coach)
    print(f"Calibrated {done.best_weights()} on {done.info['calibration_deals']:,} deals.")
