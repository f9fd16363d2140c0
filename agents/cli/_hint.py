"""`ft-gym hint`."""

from typing import TYPE_CHECKING, Annotated

import typer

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


def _odds(chance: float | None) -> str:
    if chance is None or chance in (0, 1):
        return "" if chance is None else f"{chance:.0%}"
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _describe(advice: "Hint") -> list[str]:
    lines = [advice.note] if advice.note else []
    if advice.status != "playing":
        return [*lines, f"{advice.status.capitalize()}. {advice.reason}"]
    lines += [f"Move:  {advice.move}", f"Plan:  {' '.join(advice.plan)}", f"Why:   {advice.reason}"]
    if advice.win_probability is not None:
        lines.append(f"Chance of winning: {_odds(advice.win_probability)}")
    for other in advice.alternatives:
        odds = _odds(other.win_probability)
        lines.append(f"Or:    {other.move}{odds and f' ({odds})'}  {other.reason}")
    return lines


def command(
    file: Annotated[
        str, typer.Argument(help="A position, as JSON or text; - reads standard input.")
    ],
    agent: Annotated[str, typer.Option(help="Any agent that does not see the stock.")] = "planner",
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
    from ft_gym.rules.positions import write_position

    # The position as it was written: a plan spells out any automatic moves still to be made.
    position = write_position(game.rules, game.start.state, stock=False)
    advice = Adviser(agent).hint(position, recent)
    if as_json:
        print_json(advice.to_json())
    else:
        console().print("\n".join(_describe(advice)), soft_wrap=True)
