"""`ft-gym hint`."""

from typing import TYPE_CHECKING, Annotated

import typer

from agents._defaults import HINTS_AGENT
from agents.cli._common import (
    AutoHomeOption,
    CapacityOption,
    JsonOption,
    VariantOption,
    console,
    print_json,
)

if TYPE_CHECKING:
    from agents.hints import Hint


def _describe(advice: "Hint") -> list[str]:
    from ft_gym.rules.wording import percent

    lines = [advice.note] if advice.note else []
    if advice.status != "playing":
        return [*lines, f"{advice.status.capitalize()}. {advice.reason}"]
    lines += [f"Move:  {advice.move}", f"Plan:  {' '.join(advice.plan)}", f"Hint:  {advice.reason}"]
    if advice.details:
        lines.append(f"Why:   {advice.details}")
    if advice.can_wait:
        lines.append(f"Later: {' '.join(advice.can_wait)}")
    if advice.win_probability is not None:
        lines.append(f"Chance of winning: {percent(advice.win_probability)}")
    for other in advice.alternatives:
        chance = "" if other.win_probability is None else f" ({percent(other.win_probability)})"
        lines.append(f"Or:    {other.move}{chance}  {other.reason}")
    return lines


def command(
    file: Annotated[
        str, typer.Argument(help="A position, as JSON or text; - reads standard input.")
    ],
    agent: Annotated[
        str, typer.Option(help="Any agent that does not see the stock.")
    ] = HINTS_AGENT,
    recent: Annotated[
        str, typer.Option(help="Your column-to-column moves since the last progress: 3-7,4-2x2.")
    ] = "",
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Advise on a position, without looking at the order of the stock."""
    from ft_gym.formats.files import load_position

    game = load_position(file, variant=variant, capacity=capacity, auto_home=auto_home)

    from agents.hints import Adviser

    # The position as it was written: a plan spells out any automatic moves still to be made.
    advice = Adviser(agent).hint(game.start, recent)
    if as_json:
        print_json(advice.to_json())
    else:
        console().print("\n".join(_describe(advice)), soft_wrap=True)
