"""Sets of deals as `--deals` takes them: spelled out, or in a file that is a list or a table."""

import csv
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator

from ft_gym._errors import InputError, quote
from ft_gym._files import read_text
from ft_gym.rules.deals import DEAL_SETS, MAX_DEALS, parse_deals

MAX_DEALS_FILE_BYTES = 64 << 20

Note = Callable[[str], object]

_DELIMITERS = ",;\t|"
_PADDING = _DELIMITERS + ' "'
# Spreadsheets add `.0`, and an apostrophe to keep a long number as text.
_ENTRY = re.compile(
    r"(?:deal|game)?[\s#']*((?:ms)?\d+)(?:\.00?)?(\s*-\s*#?(?:ms)?\d+)?(?:\s+#(?!\d|ms\d).*)?",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"```|#(?!(?i:ms)?\d|[A-Z/0]+[!?]?$)")  # neither `#24` nor `#N/A`
_TITLE = re.compile(r"[^\w#]*[^\W\d]")
_HEADING = re.compile(r"(deal|game)s?[ _-]?(number|num|no\.?|id|#)?", re.IGNORECASE)
_PATH = re.compile(r"[/\\]|\.[A-Za-z]|^-$")
_LEAST_BARE_TOTAL = 100  # smaller deals too often add up by chance


def _deal_column(names: list[str]) -> int:
    """Where a header has its deals. `game` may only count the rows, so it must have no rival."""
    headings = list(filter(_HEADING.fullmatch, names))
    likely = [name for name in headings if "deal" in name]
    likely = likely or headings + [name for name in names if re.search("deal|seed", name)]
    if len(likely) > 1:
        raise InputError(
            f"{quote(likely[0])} and {quote(likely[1])} could both hold the deals; "
            "head the right column 'deal', and no other."
        )
    return names.index(likely[0])


def _table_entries(lines: Iterator[str], delimiter: str, names: list[str]) -> Iterator[str]:
    """The deal in each row. The reader is strict, so that an open quote swallows no rows."""
    column, width = _deal_column(names), max(at for at, name in enumerate(names, 1) if name)
    tidy = (re.sub('" +', '"', line) + "\n" for line in lines)
    for row in csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True):
        cells = [cell.strip() for cell in row] + [""] * width
        if cells[0].startswith("# ") or not (any(cells[1:]) or _has_content(cells[0])):
            continue
        if any(cells[width:]) and any(map(str.isdecimal, cells[column + 1 :])):
            raise InputError(
                f"the row {quote(delimiter.join(row))} has more cells than the header."
            )
        yield cells[column]


def _has_content(text: str) -> bool:
    return bool(text) and not _COMMENT.match(text)


def _entries(lines: Iterator[str], titles: list[str]) -> Iterator[str]:
    """Each deal or range as text. Lines of words before the first are a header, or `titles`."""
    begun = headed = False
    for line in lines:
        text = line.strip(_PADDING)
        for delimiter in "" if begun or text.startswith("# ") else _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            if len(names) > 1 and any(map(_HEADING.fullmatch, names)):
                titles.clear()  # above a header, none could be meant as a deal
                yield from _table_entries(lines, delimiter, names)
                return
        if not _has_content(text):
            continue
        if begun or headed or _ENTRY.match(text) or not _TITLE.match(text):
            begun = True
            yield text
        elif not (headed := bool(_HEADING.fullmatch(text))):
            titles.append(line)


def _total_at(numbers: list[int], labelled: bool) -> int | None:
    """The place of a number that the others account for, as they do a spreadsheet's total.

    That is the sum of those above it, or below. If the last row is `labelled`, it may also be their
    mean or count. But the third of 100, 200, 300 only goes on counting.
    """
    above, last = 0, len(numbers) - 1
    for at, number in enumerate(numbers):
        if at >= 2 and number - numbers[at - 1] != numbers[at - 1] - numbers[at - 2]:
            if number == above >= _LEAST_BARE_TOTAL:
                return at
            if labelled and at == last and numbers.count(number) == 1:
                is_count = 2 < number == at < min(numbers[:at])
                if is_count or above in (number, number * at):
                    return at
        above += number
    return 0 if last >= 2 and above == 2 * numbers[0] > 2 * _LEAST_BARE_TOTAL else None


def _load_file(path: str, note: Note) -> list[int]:
    lines, line = read_text(path, MAX_DEALS_FILE_BYTES).split("\n"), 0
    deals: list[int] = []
    titles: list[str] = []
    singles: dict[int, int] = {}  # by line, each deal that is not in a range
    signed: dict[bool, str] = {}  # a deal that is written `#24`, and one that is written `24`

    def counted() -> Iterator[str]:
        nonlocal line
        for text in lines:
            line += 1
            yield text

    try:
        for entry in _entries(counted(), titles):
            if not (match := _ENTRY.fullmatch(entry)):
                raise InputError(
                    f"{quote(entry)} is not a deal; write one whole number or range to a line, "
                    "without separators and with # before any remark, or head a table's column of "
                    "deals 'deal'."
                )
            deals += parse_deals(match[1] + (match[2] or ""))
            if len(deals) > MAX_DEALS:
                raise InputError(f"a set holds at most {MAX_DEALS:,} deals.")
            if not match[2]:
                singles[line] = deals[-1]
            if match.start(1) < 2 and entry[match.start(1)].isdecimal():
                signed[entry[0] == "#"] = entry
            if len(signed) > 1:
                raise InputError(
                    f"{quote(signed[True])} beside {quote(signed[False])} could be a deal or a "
                    "comment; remove the #, or put a space after it."
                )
        labelled = bool(singles) and not _ENTRY.fullmatch(lines[max(singles) - 1].strip(_PADDING))
        if (at := _total_at(list(singles.values()), labelled)) is not None:
            line, number = list(singles.items())[at]
            raise InputError(
                f"the row {quote(lines[line - 1].strip())} looks like a total or an average of the "
                f"others; remove it or, if it is a deal, write it as {number}-{number}."
            )
    except InputError as error:
        raise InputError(f"In {path}, line {line}: {error}") from None
    except csv.Error as error:
        raise InputError(
            f"In {path}, line {line} is not valid CSV ({error}); a quote may be left open."
        ) from None
    if not deals:
        raise InputError(f"{path} holds no deal numbers; in a table, head their column 'deal'.")
    if title := next(filter(re.compile(r"\d").search, titles), ""):
        line = lines.index(title) + 1
        note(f"In {path}, line {line}, {quote(title.strip())}, was taken as a title, not a deal.")
    return deals


def names_file(deals: str) -> bool:
    """Whether a text is a path, and not a set of deals.

    A set's name or a list of numbers wins over a file of that name; `./test` is the file.
    """
    if deals.lower() in DEAL_SETS or re.fullmatch(r"\d[\d\s,-]*", deals):
        return False
    return bool(_PATH.search(deals)) or os.path.exists(deals)


def is_deal_number(text: str) -> bool:
    """Whether a text has the form of one deal number, such as `24` or `#ms24`, in range or not."""
    return bool(re.fullmatch(r"#?(ms)?\d+", text.strip(), re.IGNORECASE))


def _print_note(note: str) -> None:
    print(f"Note: {note}", file=sys.stderr)


def load_deals(deals: str | os.PathLike[str], note: Note = _print_note) -> list[int]:
    """Read a set of deals, in its order. A deal that is given twice counts once.

    Args:
        deals: A set's name, ranges and lists such as `1-100,250`, or the path of a file.
        note: Called with a sentence on anything that was left out. By default that is printed to
            standard error.

    Raises:
        InputError: If the set cannot be read, or could be read in two ways.
    """
    if isinstance(deals, str) and not names_file(deals):
        found = parse_deals(deals)
    else:
        found = _load_file(os.fspath(deals), note)
    counts = Counter(found)
    if repeats := len(found) - len(counts):
        first = next(deal for deal, count in counts.items() if count > 1)
        note(
            f"{repeats:,} duplicate deal{'s' * (repeats > 1)} left out, starting with {first}; "
            "each deal counts once."
        )
    return list(counts)
