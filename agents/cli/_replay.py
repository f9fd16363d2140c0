"""`ft-gym replay`: shows a game from a file."""

from typing import Annotated

import typer

from agents.cli._common import JsonOption
from agents.cli._showing import DEFAULT_DELAY, DelayOption, GifOption, check_showing, show_game


def command(
    file: Annotated[
        str, typer.Argument(help="Games as JSON Lines, from evaluate --games; - is standard input.")
    ],
    number: Annotated[int, typer.Option("--game", help="Which game of the file, from 1.")] = 1,
    deal: Annotated[str | None, typer.Option(help="Count only the games of this deal.")] = None,
    gif: GifOption = None,
    delay: DelayOption = DEFAULT_DELAY,
    as_json: JsonOption = False,
) -> None:
    """Show a played game move by move, in the terminal or as an animated GIF."""
    from ft_gym.formats.files import load_game

    check_showing(gif, delay)
    show_game(load_game(file, number, deal), gif, delay, as_json)
