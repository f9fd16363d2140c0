"""Sets of deals as `--deals` takes them: spelled out, or in a file with a number on each line."""

import csv
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator

from ft_gym._errors import InputError, quote
from ft_gym._files import read_text
from ft_gym.rules.deals import DEAL_SETS, MAX_DEALS, parse_deals

MAX_DEALS_FILE_BYTES = 64 << 20

_HEADINGS = {"deal", "deals", "deal number", "deal_number", "game", "game number"}
_COMMENT = re.compile(r"^\s*#(?!\s*\d+\s*($|[#,;-])).*|(?<=\d)\s+#(?!\d).*")
# Spreadsheets add `.0`, and an apostrophe to keep a long number as text.
_ENTRY = re.compile(r"(?:deal|game)?[\s#']*(\d+)(?:\.00?)?(\s*-\s*#?\d+)?", re.IGNORECASE)
# What spreadsheets leave where a number was lost: neither a comment nor a title.
_LOST_NUMBER = re.compile(r"\s*(#N/A|#[A-Z/0]+[!?]|N/?A|NaN|nan)\s*($|[,;])")
_STARTS_WITH_WORD = re.compile(r"\W*[^\W\d]")
_PATH = re.compile(r"[/\\]|\.[A-Za-z]|^-$")


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in "\t;|" if mark in line), ",")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]


def _entry(cells: list[str], column: int | None) -> list[int]:
    filled = list(filter(None, cells if column is None else cells[column : column + 1]))
    if len(filled) != 1 or not (match := _ENTRY.fullmatch(filled[0])):
        raise InputError(
            f"{quote(','.join(cells))} is not a deal; write one whole number or range to a line, "
            "without separators, or head the column of deals 'deal'."
        )
    return parse_deals(match[1] + (match[2] or ""))


def _read_deals(text: str) -> Iterator[list[int]]:
    """The deals of each line. Lines of words before the first deal are titles or a header."""
    column, begun = None, False
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if match := _LOST_NUMBER.match(line):
                raise InputError(f"{quote(match[1])} stands where a deal should be.")
            cells = _cells(_COMMENT.sub("", line).strip(" "))
            first = next(filter(None, cells), None)
            if first is None:
                continue
            titles = not begun and column is None
            if titles and _STARTS_WITH_WORD.match(first) and not _ENTRY.fullmatch(first):
                named = [at for at, cell in enumerate(cells) if cell.lower() in _HEADINGS]
                column = named[0] if named and sum(map(bool, cells)) > 1 else None
            else:
                begun = True
                yield _entry(cells, column)
        except (InputError, csv.Error) as error:
            raise InputError(f"line {number}: {error}") from None


def _load_file(path: str) -> list[int]:
    text = read_text(path, MAX_DEALS_FILE_BYTES)
    deals: list[int] = []
    try:
        for found in _read_deals(text):
            deals += found
            if len(deals) > MAX_DEALS:
                raise InputError(f"a set holds at most {MAX_DEALS:,} deals.")
    except InputError as error:
        raise InputError(f"In {path}, {error}") from None
    if not deals:
        raise InputError(f"{path} holds no deal numbers.")
    return deals


def _names_file(deals: str) -> bool:
    """A set's name or a list of numbers wins over a file of that name; `./test` is the file."""
    if deals.lower() in DEAL_SETS or re.fullmatch(r"\d[\d\s,-]*", deals):
        return False
    return bool(_PATH.search(deals)) or os.path.exists(deals)


def load_deals(deals: str | os.PathLike[str]) -> list[int]:
    """Read a set's name, ranges and lists, or a file. Repeats count once, with a note on stderr."""
    if isinstance(deals, str) and not _names_file(deals):
        found = parse_deals(deals)
    else:
        found = _load_file(os.fspath(deals))
    counts = Counter(found)
    if repeats := len(found) - len(counts):
        first = next(deal for deal, count in counts.items() if count > 1)
        print(
            f"Note: {repeats:,} duplicate deal{'s' * (repeats > 1)} left out, starting with "
            f"{first}; each deal counts once.",
            file=sys.stderr,
        )
    return list(counts)
