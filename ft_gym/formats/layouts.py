"""Positions as plain text that a person would type, a pile to a line.

    variant: mini
    0: 6H 6C 3D AH
    1: -
    waste: 4C

Reading only builds the JSON object; `read_position` checks it like any other.
"""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

from ft_gym._errors import InputError, choose, quote
from ft_gym.rules.cards import SUIT_SYMBOLS, parse_card
from ft_gym.rules.positions import POSITION_FORMAT

_SETTINGS = ("format", "variant", "capacity", "auto_home", "deal")
_PILES = ("waste", "foundations", "stock")
_LABELS = {name.replace("_", "-"): name for name in (*_SETTINGS, *_PILES, "columns")} | {
    "foundation": "foundations",
    "home": "foundations",
    "tableau": "columns",
}
_NO_CARDS = {"-", "--", "\u2013", "\u2014", "_", "empty", "none"}
_UNKNOWN = {"?", "unknown"}

# These patterns see lines whose spaces are single, which keeps their time linear.
_DEAL_SIGN = re.compile(r"^(deal ?[:=]) ?#", re.IGNORECASE)  # which starts no comment
_COMMENT = re.compile(r"(^| )(#|//).*")
_COLUMN = re.compile(r"(?:column|col|pile|c)?\s*(\d{1,3})\s*[:.)=](.*)", re.IGNORECASE)
_LABELLED = re.compile(r"([a-z][a-z_ -]*?)\s*[:=](.*)", re.IGNORECASE)
_SEPARATORS = re.compile(r"""[\s,;|()\[\]"'\u2018\u2019\u201c\u201d]+""")
_LOOSE_SUIT = re.compile(rf"\s+(?=[{SUIT_SYMBOLS}])")


def _words(text: str) -> list[str]:
    words = filter(None, _SEPARATORS.split(_LOOSE_SUIT.sub("", text)))
    return [word for word in words if word.lower() not in _NO_CARDS]


def _cards(text: str) -> list[str]:
    words = _words(text)
    for word in words:
        parse_card(word)
    return words


def _is_card(word: str) -> bool:
    try:
        return bool(parse_card(word))
    except InputError:
        return False


def _is_title(line: str) -> bool:
    """Words, most of which are not cards: `as` and `ad` alone do not make a pile."""
    words = _words(line)
    return 2 * sum(map(_is_card, words)) < len(words)


class _Reader:
    """Takes a layout line by line."""

    def __init__(self) -> None:
        self.columns: list[list[str]] = []
        self.position: dict[str, Any] = {"columns": self.columns}
        self._next_number: int | None = None
        self._open_pile: list[str] | None = None

    def read(self, line: str) -> None:
        if match := _COLUMN.fullmatch(line):
            self._numbered_column(int(match[1]), match[2])
        elif match := _LABELLED.fullmatch(line):
            self._labelled(_LABELS[choose("label", match[1], _LABELS)], match[2].strip())
        elif self._open_pile is not None:
            self._open_pile += _cards(line)
        elif self.columns or not _is_title(line):
            self.columns.append(_cards(line))

    def _numbered_column(self, number: int, text: str) -> None:
        expected = (0, 1) if self._next_number is None else (self._next_number,)
        if number not in expected:
            raise InputError(
                f"Column {number} is out of order; list every column from the left, "
                "with - for an empty one."
            )
        self._next_number, self._open_pile = number + 1, None
        self.columns.append(_cards(text))

    def _labelled(self, key: str, text: str) -> None:
        self._open_pile = None
        if key == "columns":
            if text:
                self.columns.append(_cards(text))
        elif key in self.position:
            raise InputError(f"The layout gives {quote(key)} twice.")
        elif key in _SETTINGS:
            self.position[key] = text
        elif key == "stock" and text.lower() in _UNKNOWN:
            self.position[key] = None
        else:
            self.position[key] = _cards(text)
            # Before any column, a line without a label is the first column, not more of this pile.
            self._open_pile = self.position[key] if self.columns else None


def read_layout(text: str) -> dict[str, Any]:
    """The position object that a layout spells, still to be checked.

    Raises:
        InputError: If a line cannot be read. The message names it.
    """
    reader = _Reader()
    for number, raw in enumerate(text.split("\n"), 1):
        if line := _COMMENT.sub("", _DEAL_SIGN.sub(r"\1", " ".join(raw.split()))):
            try:
                reader.read(line)
            except InputError as error:
                raise InputError(f"Line {number}: {error}") from None
    if not reader.columns:
        raise InputError("No columns were found; write one to a line, as in '0: 3D AS KD 7D'.")
    return reader.position


def write_layout(position: Mapping[str, Any]) -> str:
    """A position object as a layout."""
    position = {"format": POSITION_FORMAT, **position}
    lines = [f"{key}: {position[key]}" for key in _SETTINGS if key in position]
    lines.append("\n# Piles list the deepest card first; the stock is in drawing order.")
    lines += [f"{at}: {' '.join(cards) or '-'}" for at, cards in enumerate(position["columns"])]
    for key in _PILES:
        cards = " ".join(position[key]) or "-" if key in position else "?"
        lines.append(textwrap.fill(f"{key}: {cards}", 80, subsequent_indent=" " * (len(key) + 2)))
    return "\n".join(lines)
