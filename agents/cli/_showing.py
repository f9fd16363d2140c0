"""Shows a played game, for `replay` and `watch`: in the terminal, as a GIF, or as JSON Lines."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.live import Live
from rich.text import Text

from agents.cli._common import console, print_json
from ft_gym._errors import InputError
from ft_gym._outputs import claim, write_output

if TYPE_CHECKING:
    from ft_gym.game import Game

GifOption = Annotated[Path | None, typer.Option(help="Write an animated GIF here instead.")]
DelayOption = Annotated[float, typer.Option(help="Seconds for each move.")]
DEFAULT_DELAY = 0.3

_RED_CARD = r"\b[2-9ATJQK][HD]\b"
_LONGEST_DELAY = 60


def check_showing(gif: Path | None, delay: float) -> None:
    """Refuse bad options before the game is read or played."""
    if not 0 <= delay <= _LONGEST_DELAY:
        raise InputError(f"--delay must be 0 to {_LONGEST_DELAY} seconds, not {delay:g}.")
    if gif is not None:
        from ft_gym.drawing.animation import ANIMATION

        claim(gif, ANIMATION)


def show_game(game: "Game", gif: Path | None, delay: float, as_json: bool) -> None:
    """Show each position of a game, in the way that the options ask for."""
    if gif is not None:
        from ft_gym.drawing.animation import ANIMATION, draw_gif

        write_output(gif, ANIMATION, draw_gif(game, delay))
        if as_json:
            print_json({"gif": str(gif), "frames": len(game.line) + 1})
        else:
            print(f"Wrote {gif}: {len(game.line)} moves.")
    elif as_json:
        _list(game)
    else:
        _animate(game, delay)


def _animate(game: "Game", delay: float) -> None:
    """Animate the game on a terminal; anywhere else, print each position in turn."""
    from ft_gym.drawing.scenes import scenes
    from ft_gym.drawing.text import draw_text

    screen = console()
    pages = (f"{scene.caption}\n{draw_text(scene.state)}" for scene in scenes(game))
    if not screen.is_terminal:
        for page in pages:
            print(page)
        return
    with Live(console=screen, auto_refresh=False) as live:
        for page in pages:
            text = Text(page)
            text.highlight_regex(_RED_CARD, "red")
            live.update(text, refresh=True)
            time.sleep(delay)


def _list(game: "Game") -> None:
    from ft_gym.rules.notation import move_name
    from ft_gym.rules.positions import write_position

    for number, (move, state) in enumerate(game.history()):
        position = write_position(game.rules, state, game.stock_known)
        print_json(
            {"number": number, "move": move_name(move) if move else None, "position": position}
        )
