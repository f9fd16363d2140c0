"""The errors that bad input raises. Each message is one sentence that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

_LONGEST_QUOTE = 60
_MOST_BITS_SHOWN = 256


class InputError(ValueError):
    """A card, position, deal number, setting or file that cannot be used.

    Attributes:
        fact: For a position or a move that the rules refuse, the message as data, which
            `agents.hints.word` can put into other words.
    """

    fact: dict[str, Any] | None = None


class IllegalMoveError(InputError):
    """A well-formed move that the rules forbid in this position."""


def quote(value: object) -> str:
    """Show a user's value in a message, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > _MOST_BITS_SHOWN:
        return "a huge number"
    try:
        text = repr(value)
    except (RecursionError, ValueError):  # nested too deeply, or holding a huge number
        return f"a {type(value).__name__} too large to show"
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def check_format(what: object, found: object, newest: int) -> None:
    """Refuse something stored whose format, once it has been upgraded, is not this release's."""
    if found not in (newest, str(newest)):
        raise InputError(
            f"{what} has format {quote(found)}, and this release reads format {newest}."
        )


def unknown(what: str, value: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    names = list(choices)
    nearest = get_close_matches(value[:_LONGEST_QUOTE], names, 1) if isinstance(value, str) else []
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}."
    return InputError(f"Unknown {what} {quote(value)}; {advice}")


def choose(what: str, value: object, choices: Iterable[str]) -> str:
    """Return the one of `choices` that `value` spells, whatever its case and separators."""
    names = list(choices)
    if isinstance(value, str):
        spelling = "-".join(value.lower().replace("_", " ").split())
        if spelling in names:
            return spelling
    raise unknown(what, value, names)
