"""The files that users hand in: positions in three formats, and played games."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ft_gym._errors import InputError, choose
from ft_gym._files import FilePath, read_text, reading, text_pieces
from ft_gym.formats.json_values import json_values
from ft_gym.formats.layouts import read_layout, write_layout
from ft_gym.formats.records import read_record
from ft_gym.formats.solvitaire import TABLEAU_KEY, from_solvitaire, to_solvitaire
from ft_gym.game import Game
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.positions import POSITION_FORMAT

POSITION_FORMATS = ("text", "json", "solvitaire")

_JSON_START = re.compile(r"^[ \t]*(\{|\[\s*[\[{])", re.MULTILINE)


def parse_position(text: str, **rule_overrides: Any) -> Game:
    """Read a position in any of the three formats, which are told apart by content.

    Args:
        text: JSON, a text layout, or Solvitaire's JSON.
        **rule_overrides: A `variant`, `capacity` or `auto_home` to replace the position's own.

    Raises:
        InputError: If the text is in none of the formats, or the cards could not lie that way.
    """
    if not _JSON_START.search(text):
        return read_layout(text, **rule_overrides)
    position, *others = (value for _, value in json_values([text]))
    if others:
        raise InputError(f"Expected one position, but found {len(others) + 1} JSON values.")
    if isinstance(position, Mapping) and TABLEAU_KEY in position:
        position = from_solvitaire(position)
    return Game.from_position(position, **rule_overrides)


def load_position(path: FilePath, **rule_overrides: Any) -> Game:
    """Read a file as `parse_position` reads a text. The path `-` is standard input."""
    text = read_text(path)
    with reading(path):
        return parse_position(text, **rule_overrides)


def format_position(game: Game, style: str = "text") -> str:
    """A game's position as text, with no line end after it.

    Args:
        game: The game.
        style: One of `POSITION_FORMATS`.
    """
    style, position = choose("format", style, POSITION_FORMATS), game.position()
    if style == "text":
        return write_layout(position)
    if style == "solvitaire":
        return json.dumps(to_solvitaire(position))
    return json.dumps({"format": POSITION_FORMAT, **position})


def _records(path: FilePath) -> Iterator[tuple[int, Any]]:
    record = None
    for record in json_values(text_pieces(path), unpack=True):
        yield record
    if record is None:
        raise InputError("There is no game in it.")


def _replayed(line: int, record: object) -> Game:
    with reading(f"Line {line}"):
        return read_record(record)


def iter_games(path: FilePath) -> Iterator[Game]:
    """Replay each game of a JSON Lines file in turn, reading only as far as that needs.

    Raises:
        InputError: If a game is malformed or has an illegal move. The message names its line.
    """
    with reading(path):
        for line, record in _records(path):
            yield _replayed(line, record)


def _is_of_deal(record: object, deal: int) -> bool:
    try:
        return isinstance(record, Mapping) and parse_deal(record.get("deal")) == deal
    except InputError:
        return False


def load_game(path: FilePath, number: int = 1, deal: int | str | None = None) -> Game:
    """Replay one game of a JSON Lines file of any size, which is read only as far as that game.

    Args:
        path: The file, or `-` for standard input.
        number: Which game to take, counting from 1.
        deal: If it is given, only the games on this deal are counted.

    Raises:
        InputError: If there is no such game, or it is malformed or has an illegal move.
    """
    wanted, count = None if deal is None else parse_deal(deal), 0
    with reading(path):
        for line, record in _records(path):
            if not wanted or _is_of_deal(record, wanted):
                count += 1
                if count == number:
                    return _replayed(line, record)
        which = f" of deal {wanted}" if wanted else ""
        raise InputError(f"There is no game {number}{which}; the file has {count}.")
