"""The JSON values of a text, one at a time, so that a file of any size takes little memory."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ft_gym._errors import InputError, quote
from ft_gym._files import MAX_TEXT_BYTES

_SPACE = re.compile(r"(?:[\s\ufeff\x1a]+|```\w*)*")
_SPACE_OR_LIST = re.compile(r"(?:[][,\s\ufeff\x1a]+|```\w*)*")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InputError(f"The key {quote(key)} is given twice.")
    return found


def json_values(pieces: Iterable[str], *, unpack: bool = False) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a text, with the line where it starts. One value may take 1 MB.

    Args:
        pieces: The text, in pieces of any size.
        unpack: Whether to give the items of an outermost list in place of the list.
    """
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    between, pieces = _SPACE_OR_LIST if unpack else _SPACE, iter(pieces)
    text, line, start = "", 1, 0
    while True:
        while len(text) - start <= MAX_TEXT_BYTES and (piece := next(pieces, None)) is not None:
            text, start = text[start:] + piece, 0
        if start == len(text):
            return
        if (end := between.match(text, start).end()) == start:  # type: ignore[union-attr]
            try:
                value, end = decoder.raw_decode(text, start)
            except InputError as error:
                raise InputError(f"Line {line}: {error}") from None
            except json.JSONDecodeError as error:
                reached = len(text) if error.msg.startswith("Unterminated") else error.pos
                if reached - start > MAX_TEXT_BYTES:  # the rest of the value has not been read
                    raise InputError(f"Line {line} starts a value of more than 1 MB.") from None
                line += text.count("\n", start, error.pos)
                reason = error.msg.removesuffix(" at").removesuffix(" starting")
                raise InputError(
                    f"Line {line} is not valid JSON at column {error.colno} ({reason})."
                ) from None
            except (RecursionError, ValueError):
                raise InputError(
                    f"Line {line} nests too deeply or has too long a number."
                ) from None
            yield line, value
        line, start = line + text.count("\n", start, end), end
