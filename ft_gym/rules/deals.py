"""Deal numbers, and the sets of them that users name."""

import numbers
import re
from collections.abc import Iterable

from ft_gym._errors import InputError, quote, unknown

LAST_DEAL = 10**20 - 1
TRAINING_DEALS = range(2**40, 2**53)
MAX_DEALS = 10_000_000
DEAL_SETS = {"test": range(1, 2001), "test-10k": range(1, 10001), "validation": range(20001, 22001)}

_LARGEST_EXACT_IN_JSON = 2**53
_NUMBER = re.compile(r"#?\s*(\d{1,40})")
_THOUSANDS = re.compile(r"\d,0\d\d\b")


def parse_deal(value: object) -> int:
    """Read a deal number given as an integer or as text."""
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value.strip())):
        value = int(match[1])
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
    if text[0].isalpha():
        raise unknown("deal set", text, DEAL_SETS)
    first, dash, last = text.partition("-")
    if not (first and dash):
        first = last = text
    start, stop = parse_deal(first), parse_deal(last)
    if stop < start:
        raise InputError(f"The range of deals {quote(text)} runs backwards.")
    return range(start, stop + 1)


def parse_deals(deals: object) -> list[int]:
    """Read a set's name, ranges and lists such as `1-100,250`, or a collection of numbers."""
    parts: Iterable[range]
    if isinstance(deals, str):
        if _THOUSANDS.search(deals):
            raise InputError(f"Commas separate deals, not thousands, in {quote(deals)}.")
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
