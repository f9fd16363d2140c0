"""A played game as a sequence of captioned positions."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ft_gym.rules.notation import move_name
from ft_gym.rules.state import State


class PlayedGame(Protocol):
    """What drawing needs of a `Game`, which cannot be imported here, since it draws itself."""

    @property
    def deal(self) -> int | None:
        """The deal number, if there is one."""

    @property
    def won(self) -> bool:
        """Whether every card is home."""

    @property
    def over(self) -> bool:
        """Whether no legal move is left."""

    @property
    def line(self) -> list[str]:
        """The moves so far."""

    def history(self) -> Iterator[tuple[int, State]]:
        """The first state, and then each move with the state after it."""


class Scene(NamedTuple):
    """A position with the move that led to it, in the order that `draw_image` takes them."""

    state: State
    caption: str
    move: int
    before: State | None


def _ending(game: PlayedGame) -> str:
    if game.won:
        return "won"
    return "no moves left" if game.over else "stopped here"


def scenes(game: PlayedGame) -> Iterator[Scene]:
    """The start, and the position after each move. Automatic moves have their own scenes."""
    total, before = len(game.line), None
    for number, (move, state) in enumerate(game.history()):
        if number:
            caption = f"Move {number} of {total}: {move_name(move)}"
        else:
            caption = f"Deal {game.deal}" if game.deal else "Start"
        if number == total:
            caption += f" ({_ending(game)})"
        yield Scene(state, caption, move, before)
        before = state
