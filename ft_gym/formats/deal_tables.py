"""The column of deals in a CSV table. The header fixes the dialect, and `csv` reads the rest."""

import csv
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ft_gym._errors import InputError, quote

DELIMITERS = ",;\t|"

_HEADING = re.compile(r"(deal|game)s?[ _-]?(number|num|no\.?|id|#)?")
_SUMMARY = re.compile(r"\W*((grand |sub-?)?totals?\b.*|(sum|mean|average|median|count|min|max)\W*)")


class Header(NamedTuple):
    """How to read a table."""

    delimiter: str
    column: int  # of the deals
    width: int  # up to the last column that has a heading


def read_header(line: str) -> Header | None:
    """The header that a line is, if it has several cells and one of them heads the deals."""
    for delimiter in filter(line.__contains__, DELIMITERS):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        names = [cell.strip().lower() for cell in cells]
        if headings := list(filter(_HEADING.fullmatch, names)):
            # `game` may only count the rows, so it is read just where nothing else could be meant.
            likely = [name for name in headings if "deal" in name]
            likely = likely or headings + [name for name in names if re.search("deal|seed", name)]
            if len(likely) > 1:
                raise InputError(
                    f"{quote(likely[0])} and {quote(likely[1])} could both hold the deals; "
                    "head the right column 'deal', and no other."
                )
            width = max(at for at, name in enumerate(names, 1) if name)
            return Header(delimiter, names.index(likely[0]), width)
    return None


def deal_cells(
    lines: Iterator[str], header: Header, is_comment: Callable[[str], bool]
) -> Iterator[str]:
    """The cell of deals in each row that is neither blank nor a comment.

    Raises:
        InputError: If a row is a total, or its cells do not line up with the header.
        csv.Error: If a quote is never closed, and so would swallow the rows after it.
    """
    taken: list[str] = []  # the lines of the present row

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line.rstrip(" ") + "\n")
            yield taken[-1]

    for row in csv.reader(recorded(), delimiter=header.delimiter, skipinitialspace=True):
        if len(taken) > 1:
            next(csv.reader(taken, delimiter=header.delimiter, skipinitialspace=True, strict=True))
        taken.clear()
        cells = [cell.strip() for cell in row]
        if not (first := next(filter(None, cells), "")) or is_comment(cells[0]):
            continue
        if _SUMMARY.fullmatch(first.lower()) or "total" in map(str.lower, cells):
            raise InputError(f"the row {quote(','.join(cells))} looks like a total; remove it.")
        if any(cells[header.width :]) and any(map(str.isdecimal, cells[header.column + 1 :])):
            raise InputError(f"the row {quote(','.join(cells))} has more cells than the header.")
        yield cells[header.column] if header.column < len(cells) else ""
