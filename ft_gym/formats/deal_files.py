"""Sets of deals as `--deals` takes them: spelled out, or in a file that is a list or a table."""

import csv
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator

from ft_gym._errors import InputError, quote
from ft_gym._files import read_text
from ft_gym.formats.deal_tables import DELIMITERS, deal_cells, read_header
from ft_gym.rules.deals import DEAL_SETS, MAX_DEALS, parse_deals

MAX_DEALS_FILE_BYTES = 64 << 20

Note = Callable[[str], object]

_PADDING = DELIMITERS + ' "'
# Spreadsheets add `.0`, and an apostrophe to keep a long number as text.
_ENTRY = re.compile(
    r"(?:deal|game)?[\s#']*((?:ms)?\d+)(?:\.00?)?(\s*-\s*#?(?:ms)?\d+)?(?:\s+#(?!\d|ms\d).*)?",
    re.IGNORECASE,
)
# What spreadsheets leave where a number was lost: neither a comment nor a title.
_LOST_NUMBER = re.compile(
    r"(#N/A|#[A-Z/0]+[!?]|(?i:n/?a|nan|-?inf(inity)?|null|none))\s*($|[,;\t|])"
)
_COMMENT = re.compile(
    r"```|#(?!(ms)?\d|\s*(ms)?\d+\s*($|[#,;-])|[,;\t|]\W*(deal|game))", re.IGNORECASE
)
_STARTS_WITH_WORD = re.compile(r"\W*[^\W\d]")
_PATH = re.compile(r"[/\\]|\.[A-Za-z]|^-$")


def _is_comment(text: str) -> bool:
    return bool(_COMMENT.match(text)) and not _LOST_NUMBER.match(text)


def _is_title(text: str) -> bool:
    return bool(_STARTS_WITH_WORD.match(text)) and not (
        _ENTRY.match(text) or _LOST_NUMBER.match(text)
    )


def _entry(text: str) -> list[int]:
    if not (match := _ENTRY.fullmatch(text)):
        raise InputError(
            f"{quote(text)} is not a deal; write one whole number or range to a line, without "
            "separators and with # before any remark, or head a table's column of deals 'deal'."
        )
    return parse_deals(match[1] + (match[2] or ""))


class _DealReader:
    """Reads a file's deals, and knows the line that it has reached."""

    def __init__(self, text: str) -> None:
        self.line = 0
        self.doubt = ""  # a remark on a title that may have been meant as a deal
        self._lines = self._counted(text)

    def _counted(self, text: str) -> Iterator[str]:
        for self.line, line in enumerate(text.split("\n"), 1):
            yield line

    def entries(self) -> Iterator[str]:
        """Each deal or range as text. Lines of words before the first are titles or a header."""
        begun = False
        for line in self._lines:
            text = line.strip(_PADDING)
            if not text or _is_comment(text):
                continue
            if begun := begun or not _is_title(text):
                yield text
            elif header := read_header(line):
                self.doubt = ""
                yield from deal_cells(self._lines, header, _is_comment)
            elif not self.doubt and any(map(str.isdecimal, text)):
                self.doubt = f"line {self.line}, {quote(text)}, was taken as a title, not a deal."


def _load_file(path: str, note: Note) -> list[int]:
    reader = _DealReader(read_text(path, MAX_DEALS_FILE_BYTES))
    deals: list[int] = []
    try:
        for entry in reader.entries():
            deals += _entry(entry)
            if len(deals) > MAX_DEALS:
                raise InputError(f"a set holds at most {MAX_DEALS:,} deals.")
    except InputError as error:
        raise InputError(f"In {path}, line {reader.line}: {error}") from None
    except csv.Error as error:
        raise InputError(
            f"In {path}, the row that ends at line {reader.line} is not valid CSV ({error}); "
            "a quote may be left open."
        ) from None
    if not deals:
        raise InputError(f"{path} holds no deal numbers; in a table, head their column 'deal'.")
    if reader.doubt:
        note(f"In {path}, {reader.doubt}")
    return deals


def _names_file(deals: str) -> bool:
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
    if isinstance(deals, str) and not _names_file(deals):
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
