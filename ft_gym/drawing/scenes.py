"""A played game as a sequence of captioned positions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ft_gym.rules.notation import move_name
from ft_gym.rules.state import State

if TYPE_CHECKING:  # a `Game` draws itself, and so imports this package
    from ft_gym.game import Game


class Scene(NamedTuple):
    """A position with the move that led to it, in the order that `draw_image` takes them."""

    state: State
    caption: str
    move: int
    before: State | None


def scenes(game: "Game") -> Iterator[Scene]:
    """The start, and the position after each move. Automatic moves have their own scenes."""
    total, before = len(game.line), None
    for number, (move, state) in enumerate(game.history()):
        if number:
            caption = f"Move {number} of {total}: {move_name(move)}"
        else:
            caption = f"Deal {game.deal}" if game.deal else "Start"
        if number == total:
            ending = "won" if game.won else "no moves left" if game.over else "stopped here"
            caption += f" ({ending})"
        yield Scene(state, caption, move, before)
        before = state
