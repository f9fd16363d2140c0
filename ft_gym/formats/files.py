"""The files that users hand in: positions in three formats, played games, and sets of deals."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ft_gym._errors import InputError, choose, quote
from ft_gym._files import read_text
from ft_gym.formats.deal_files import load_deals
from ft_gym.formats.layouts import read_layout, write_layout
from ft_gym.formats.records import read_record
from ft_gym.formats.solvitaire import TABLEAU_KEY, from_solvitaire, to_solvitaire
from ft_gym.game import Game
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.positions import POSITION_FORMAT

__all__ = [
    "POSITION_FORMATS",
    "format_position",
    "load_deals",
    "load_game",
    "load_games",
    "load_position",
    "parse_position",
]

FilePath = str | os.PathLike[str]

POSITION_FORMATS = ("text", "json", "solvitaire")
MAX_GAMES_FILE_BYTES = 256 << 20

_JSON_START = re.compile(r"^[ \t]*(\{|\[\s*[\[{])", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InputError(f"The key {quote(key)} is given twice.")
    return found


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a text, with the line where it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, start, end = 1, 0, 0
    while match := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, match.start()), match.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except InputError as error:
            raise InputError(f"Line {line}: {error}") from None
        except json.JSONDecodeError as error:
            reason = error.msg.removesuffix(" at").removesuffix(" starting")
            raise InputError(
                f"Line {error.lineno} is not valid JSON at column {error.colno} ({reason})."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(f"Line {line} nests too deeply or has too long a number.") from None
        yield line, value


def _in_file(path: FilePath, error: InputError) -> InputError:
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    return type(error)(f"{name}: {error}")


def parse_position(text: str, **rule_overrides: Any) -> Game:
    """Read a position in any of the three formats, which are told apart by content.

    Args:
        text: JSON, a text layout, or Solvitaire's JSON.
        **rule_overrides: A `variant`, `capacity` or `auto_home` to replace the position's own.

    Raises:
        InputError: If the text is in none of the formats, or the cards could not lie that way.
    """
    text = _CODE_FENCE.sub("", text)
    if not _JSON_START.search(text):
        return Game.from_position(read_layout(text), **rule_overrides)
    position, *others = (value for _, value in _json_values(text))
    if others:
        raise InputError(f"Expected one position, but found {len(others) + 1} JSON values.")
    if isinstance(position, Mapping) and TABLEAU_KEY in position:
        position = from_solvitaire(position)
    return Game.from_position(position, **rule_overrides)


def load_position(path: FilePath, **rule_overrides: Any) -> Game:
    """Read a file as `parse_position` reads a text. The path `-` is standard input."""
    text = read_text(path)
    try:
        return parse_position(text, **rule_overrides)
    except InputError as error:
        raise _in_file(path, error) from None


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


def _records(text: str) -> list[tuple[int, Any]]:
    records = [
        (line, record)
        for line, value in _json_values(_CODE_FENCE.sub("", text))
        for record in (value if isinstance(value, list) else [value])
    ]
    if not records:
        raise InputError("There is no game in it.")
    return records


def _replayed(line: int, record: object) -> Game:
    try:
        return read_record(record)
    except InputError as error:
        raise type(error)(f"Line {line}: {error}") from None


def load_games(path: FilePath) -> list[Game]:
    """Replay each game of a JSON Lines file. Each keeps all its states, about 150 kB.

    Raises:
        InputError: If a game is malformed or has an illegal move. The message names its line.
    """
    text = read_text(path, MAX_GAMES_FILE_BYTES)
    try:
        return [_replayed(*record) for record in _records(text)]
    except InputError as error:
        raise _in_file(path, error) from None


def _is_of_deal(record: object, deal: int) -> bool:
    try:
        return isinstance(record, Mapping) and parse_deal(record.get("deal")) == deal
    except InputError:
        return False


def load_game(path: FilePath, number: int = 1, deal: int | str | None = None) -> Game:
    """Replay one game of a JSON Lines file.

    Args:
        path: The file, or `-` for standard input.
        number: Which game to take, counting from 1.
        deal: If it is given, only the games on this deal are counted.

    Raises:
        InputError: If there is no such game, or it is malformed or has an illegal move.
    """
    text = read_text(path, MAX_GAMES_FILE_BYTES)
    wanted = None if deal is None else parse_deal(deal)
    try:
        records = [pair for pair in _records(text) if not wanted or _is_of_deal(pair[1], wanted)]
        if not 1 <= number <= len(records):
            which = f" of deal {wanted}" if wanted else ""
            raise InputError(f"There is no game {number}{which}; the file has {len(records)}.")
        return _replayed(*records[number - 1])
    except InputError as error:
        raise _in_file(path, error) from None
