"""Positions as plain text that a person would type, a pile to a line.

    variant: mini
    0: 6H 6C 3D AH
    1: -
    waste: 4C

What `print(game)` shows is read too: there the columns run down the page, under their numbers.
Reading only builds the JSON object; `read_position` checks it like any other.
"""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

from ft_gym._errors import InputError, choose, quote
from ft_gym._files import reading
from ft_gym.game import Game
from ft_gym.rules.cards import SUIT_SYMBOLS, card_name, parse_card
from ft_gym.rules.positions import POSITION_FORMAT
from ft_gym.rules.state import STOCK_SIZE

_SETTINGS = ("format", "variant", "capacity", "auto_home", "deal")
_PILES = ("waste", "foundations", "stock")
_LABELS = {name.replace("_", "-"): name for name in (*_SETTINGS, *_PILES, "columns")} | {
    "foundation": "foundations",
    "home": "foundations",
    "tableau": "columns",
}
_NO_CARDS = {"-", "--", "\u2013", "\u2014", "_", "empty", "none"}
_UNKNOWN_STOCK = re.compile(r"\?|unknown|(\d{1,3})", re.IGNORECASE)  # or only its size

# These patterns see lines whose spaces are single, which keeps their time linear.
_DEAL_SIGN = re.compile(r"^(deal ?[:=]) ?#", re.IGNORECASE)  # which starts no comment
_COMMENT = re.compile(r"(^| )(#|//|```).*")
_COLUMN = re.compile(r"(?:column|col|pile|c)?\s*(\d{1,3})\s*[:.)=](.*)", re.IGNORECASE)
_LABELLED = re.compile(r"([a-z][a-z_ -]*?)\s*[:=](.*)", re.IGNORECASE)
_PRINTED_PILE = re.compile(r"(home|waste|stock) (\d{1,3}|(?:(?:--|\w[CSHD])(?: |$))+)")
_COLUMN_NUMBERS = re.compile(r"(0 )?1 2( \d\d?)*|0 1")
_CELL = re.compile(r"\S+")
_SEPARATORS = re.compile(r"""[\s,;|()\[\]"'\u2018\u2019\u201c\u201d]+""")
_LOOSE_SUIT = re.compile(rf"\s+(?=[{SUIT_SYMBOLS}])")


def _words(text: str) -> list[str]:
    words = filter(None, _SEPARATORS.split(_LOOSE_SUIT.sub("", text)))
    return [word for word in words if word.lower() not in _NO_CARDS]


def _cards(text: str) -> list[str]:
    return [card_name(parse_card(word)) for word in _words(text)]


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
        self.stock_size: int | None = None
        self._edges: list[int] = []  # where each column ends, if they run down the page
        self._rows = 0
        self._next_number: int | None = None
        self._open_pile: list[str] | None = None

    def read(self, line: str, raw: str) -> None:
        """Take a line, both with single spaces and no comment, and as it was written."""
        if _COLUMN_NUMBERS.fullmatch(line) and not self.columns:
            self._edges = [cell.end() for cell in _CELL.finditer(raw)][: len(line.split())]
            self.columns += [[] for _ in self._edges]
            self._open_pile = None
        elif match := _PRINTED_PILE.fullmatch(line):
            self._labelled(_LABELS[match[1]], match[2])
            self._open_pile = self.position["waste"] if match[1] == "waste" else None
        elif match := _COLUMN.fullmatch(line):
            self._numbered_column(int(match[1]), match[2])
        elif match := _LABELLED.fullmatch(line):
            self._labelled(_LABELS[choose("label", match[1], _LABELS)], match[2].strip())
        elif self._open_pile is not None:
            self._open_pile += _cards(line)
        elif self._edges:
            self._row(line.split(), [cell.end() for cell in _CELL.finditer(raw)])
        elif self.columns or not _is_title(line):
            self.columns.append(_cards(line))

    def _row(self, cells: list[str], edges: list[int]) -> None:
        """Add a row of cards to columns that run down the page. A full row needs no lining up."""
        if len(cells) == len(self._edges):
            edges = self._edges
        for cell, edge in zip(cells, edges, strict=False):
            column = self.columns[self._edges.index(edge)] if edge in self._edges else None
            if column is None or len(column) != self._rows:
                raise InputError(
                    f"{quote(cell)} does not line up with a column; keep the table's spaces, or "
                    "write one column to a line, as in '0: 3D AS KD 7D'."
                )
            column += _cards(cell)
        self._rows += 1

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
        elif key == "stock" and (match := _UNKNOWN_STOCK.fullmatch(text)):
            self.position[key], self.stock_size = None, int(match[1]) if match[1] else None
        else:
            self.position[key] = _cards(text)
            # Before any column, a line without a label is the first column, not more of this pile.
            self._open_pile = self.position[key] if self.columns else None


def read_layout(text: str, **rule_overrides: Any) -> Game:
    """The game that starts from a layout, under any rules that replace its own.

    Raises:
        InputError: If a line cannot be read, which is then named, or the cards could not lie so.
    """
    reader = _Reader()
    for number, raw in enumerate(text.split("\n"), 1):
        if line := _COMMENT.sub("", _DEAL_SIGN.sub(r"\1", " ".join(raw.split()))):
            with reading(f"Line {number}"):
                reader.read(line, raw)
    if not reader.columns:
        raise InputError("No columns were found; write one to a line, as in '0: 3D AS KD 7D'.")
    game = Game.from_position(reader.position, **rule_overrides)
    if reader.stock_size not in (None, left := game.start.state[STOCK_SIZE]):
        raise InputError(
            f"The stock is said to hold {reader.stock_size} cards, but {left} are not on the table."
        )
    return game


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
