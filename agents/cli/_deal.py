"""`ft-gym deal`."""

from pathlib import Path
from typing import Annotated

import typer

from agents.cli._common import AutoHomeOption, CapacityOption, JsonOption, VariantOption
from ft_gym._errors import InputError, choose
from ft_gym._outputs import write_output
from ft_gym.rules.variants import DEFAULT_VARIANT

# So that a negative number is refused as a deal, not as an unknown option.
CONTEXT = {"ignore_unknown_options": True}


def command(
    number: Annotated[
        str, typer.Argument(help="A deal number from 1 to 10^20 - 1, as in PySolFC, or its #ms24.")
    ],
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    style: Annotated[
        str | None, typer.Option("--format", help="text (the default), json or solvitaire.")
    ] = None,
    image: Annotated[
        Path | None, typer.Option(help="Also draw the table in this PNG file.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a deal, in a form that solve and hint can read back."""
    from ft_gym.formats.files import POSITION_FORMATS, format_position
    from ft_gym.game import Game

    style = choose("format", style or ("json" if as_json else "text"), POSITION_FORMATS)
    if as_json and style == "text":
        raise InputError("--json and --format text ask for different things; give one of them.")
    game = Game(number, variant or DEFAULT_VARIANT, capacity=capacity, auto_home=auto_home or "off")
    if image is not None:
        from ft_gym.drawing.image import PICTURE, draw_png

        write_output(image, PICTURE, draw_png(game.state, f"Deal {game.deal}"))
    print(format_position(game, style))
