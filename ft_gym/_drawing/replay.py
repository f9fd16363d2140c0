"""A played game as a sequence of captioned positions."""

from collections.abc import Iterator
from typing import NamedTuple

from ft_gym._game.game import Game
from ft_gym._game.notation import move_name
from ft_gym._game.state import State


class Scene(NamedTuple):
    """A position with the move that led to it, in the order that `draw_image` takes them."""

    state: State
    caption: str
    move: int
    before: State | None


def _ending(game: Game) -> str:
    if game.won:
        return "won"
    return "no moves left" if game.over else "stopped here"


def scenes(game: Game) -> Iterator[Scene]:
    """The start, and the position after each move. Automatic moves have their own scenes."""
    total, before = len(game.line), None
    for number, (move, state) in enumerate(game._history()):
        if number:
            caption = f"Move {number} of {total}: {move_name(move)}"
        else:
            caption = f"Deal {game.deal}" if game.deal else "Start"
        if number == total:
            caption += f" ({_ending(game)})"
        yield Scene(state, caption, move, before)
        before = state
