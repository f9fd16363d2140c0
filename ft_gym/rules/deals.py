"""Deal numbers, and the sets of them that users name."""

import numbers
import re
from collections.abc import Iterable

from ft_gym._errors import InputError, quote, unknown

LAST_DEAL = 10**20 - 1
TRAINING_DEALS = range(2**40, 2**53)
MAX_DEALS = 10_000_000
FIRST_TWISTER_DEAL = 32000  # PySolFC shuffles smaller numbers as Microsoft's FreeCell does
DEAL_SETS = {
    "test": range(1, 2001),
    "test-10k": range(1, 10001),
    "validation": range(20001, 22001),
    "validation-10k": range(20001, 30001),
}

_LARGEST_EXACT_IN_JSON = 2**53
DEAL_PATTERN = re.compile(r"#?\s*(ms)?([0-9]{1,40})", re.IGNORECASE)
# A list that could as well be one deal or range with thousands, such as `1-2,500`. Deals as large
# as 100,250 are seldom typed, so `1-100,250` is a list.
_GROUPED = r"(\d\d?(,\d{3})+|\d+)"
_THOUSANDS = re.compile(rf"\d,0\d\d\b|^(?=.*,){_GROUPED}(\s*-\s*{_GROUPED})?$")


def parse_deal(value: object) -> int:
    """Read a deal number.

    Args:
        value: An integer, or text such as `24`, `#24`, or `#ms24` as PySolFC shows it.

    Raises:
        InputError: If it is not a number from 1 to `LAST_DEAL`.
    """
    if isinstance(value, str) and (match := DEAL_PATTERN.fullmatch(value.strip())):
        value = int(match[2])
        if match[1] and value >= FIRST_TWISTER_DEAL:
            raise InputError(
                f"PySolFC's ms{value} is another shuffle than deal {value}, and is not dealt here; "
                f"msN and N are the same deal only below {FIRST_TWISTER_DEAL}."
            )
    elif isinstance(value, float) and value.is_integer() and 0 < value < _LARGEST_EXACT_IN_JSON:
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if 1 <= number <= LAST_DEAL:
            return number
    raise InputError(f"A deal is a whole number from 1 to 10^20 - 1, not {quote(value)}.")


def deal_label(number: int) -> int | str:
    """A deal number as JSON carries it: text where a double would round it."""
    return str(number) if number > _LARGEST_EXACT_IN_JSON else number


def _parse_range(text: str) -> range:
    if text.lower() in DEAL_SETS:
        return DEAL_SETS[text.lower()]
    if text[0].isalpha() and not DEAL_PATTERN.match(text):
        raise unknown("deal set", text, DEAL_SETS)
    first, dash, last = text.partition("-")
    if not (first and dash):
        first = last = text
    start, stop = parse_deal(first), parse_deal(last)
    if stop < start:
        raise InputError(f"The range of deals {quote(text)} runs backwards.")
    return range(start, stop + 1)


def parse_deals(deals: object) -> list[int]:
    """Read a set of deals, keeping its order and any repeats.

    Args:
        deals: A set's name, ranges and lists such as `1-100,250`, or a collection of numbers.

    Raises:
        InputError: If it cannot be read, is empty, or holds more than `MAX_DEALS`.
    """
    parts: Iterable[range]
    if isinstance(deals, str):
        if _THOUSANDS.search(deals.strip()):
            raise InputError(
                f"Commas separate deals, not thousands, in {quote(deals)}; leave them out of a "
                "number, and put a space after one that separates deals."
            )
        parts = (_parse_range(part.strip()) for part in deals.split(",") if part.strip())
    else:
        values = deals if isinstance(deals, Iterable) else [deals]
        parts = (range(number, number + 1) for number in map(parse_deal, values))
    found: list[int] = []
    for part in parts:
        if len(found) + part.stop - part.start > MAX_DEALS:
            raise InputError(f"A set holds at most {MAX_DEALS:,} deals.")
        found += part
    if not found:
        raise InputError("The set of deals is empty.")
    return found
