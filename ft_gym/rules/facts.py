"""How a kernel answers: as numbers in an *output* buffer, which Python and JavaScript read alike.

A *form* is declared once, beside the kernel that uses it. A kernel writes one with `emit`, giving
its plain fields in the order in which the form names them. Its nested fields come next, in order:
one form for a `part`, and any number of them and then `end` for a list.

A field is written `{name:kind}`. `wording` shows how each kind is put into words.

| kind | in JSON |
|---|---|
| `card`, `rank`, `name` | a card such as `"TD"`, or null for `NO_CARD` |
| `pile`, `in` | a column's number, `"waste"`, `"stock"` or `"home"` |
| `move` | a move such as `"7-3"`, or null for `NO_MOVE` |
| `percent` | a chance from 0 to 1, which a kernel counts in parts of `CERTAIN` |
| `flag` | true or false |
| none, `column`, or `noun/nouns` | a whole number |
| `text` | what the reader of the output supplies, such as the variant's name |
| `part` | one nested form |
| `list`, `and`, `or`, `comma` | a list of them |
| `words NAME`, `each NAME` | the facts of an earlier field as one text, or as a text for each |

A chance or a number that is `UNKNOWN` is null.
"""

import itertools
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import card_name
from ft_gym.rules.moves import HOME, STOCK, WASTE
from ft_gym.rules.notation import move_name
from ft_gym.rules.wording import ENGLISH, ERRORS, FIELD, LIST_KINDS, TEMPLATES, Wording
from ft_gym.rules.wording import Fact as Fact

Output = NDArray[np.int32]

CERTAIN, UNKNOWN = 10_000, -1
PILE_NAMES = {WASTE: "waste", STOCK: "stock", HOME: "home"}

_END = 0
_MOST_PLAIN_FIELDS = 6


class Form(NamedTuple):
    """The `fields` of a form, as names and kinds, and what it is read as besides."""

    fields: list[tuple[str, str]]
    fixed: Any


FORMS: dict[int, Form] = {}


def _declare(name: str, fields: str, fixed: Any) -> int:
    # The number depends on the name alone, so a cached kernel agrees with any order of imports.
    number = zlib.crc32(name.encode()) >> 1
    form = Form(list(dict(FIELD.findall(fields)).items()), fixed)
    assert FORMS.setdefault(number, form) == form, name
    return number


def fact(code: str, template: str, more: str = "") -> int:
    """Declare a form that is said to players. It is read as its `code` and its fields.

    Those of its `template` are followed by `more`, which are data that the English does not show.
    """
    TEMPLATES[code] = template
    return _declare(code, template + more, {"code": code})


def error(code: str, template: str) -> int:
    """Declare a fact for developers. If it is all that was emitted, `take` raises it."""
    ERRORS[code] = template
    return _declare(code, template, {"code": code})


def record(name: str, fields: str) -> int:
    """Declare a form that is read as its fields, or as the value of a single nameless one."""
    return _declare(f"record {name}", fields, {})


def constant(value: str | None) -> int:
    """Declare a form that is read as this value."""
    return _declare(f"constant {value}", "", value)


A_CARD, A_MOVE = record("card", "{:name}"), record("move", "{:move}")
A_NUMBER, NOTHING = record("number", "{}"), constant(None)


def new_output(rows: int) -> Output:
    """A blank output with room for this many forms and ends. Its first row counts the others."""
    return np.zeros((1 + rows, 1 + _MOST_PLAIN_FIELDS), np.int32)


@inlined
def clear(output: Output) -> None:
    """Make an output blank again."""
    output[0, 0] = 0


@outlined
def emit(
    output: Output,
    form: int,
    a: int = 0,
    b: int = 0,
    c: int = 0,
    d: int = 0,
    e: int = 0,
    f: int = 0,
) -> None:
    """Add a form and its plain fields to an output, room allowing."""
    if output[0, 0] + 1 < len(output):
        output[0, 0] += 1
        row = output[output[0, 0]]
        row[0], row[1], row[2], row[3], row[4], row[5], row[6] = form, a, b, c, d, e, f


@kernel
def end(output: Output) -> None:
    """Close a list."""
    emit(output, _END)


@outlined
def emit_moves(output: Output, moves: NDArray[np.int16]) -> None:
    """Add a whole list of moves."""
    for move in moves:
        emit(output, A_MOVE, move)
    end(output)


_READERS: dict[str, Callable[[int], Any]] = {
    "card": lambda card: card_name(card) if card else None,
    "pile": lambda pile: PILE_NAMES.get(pile, pile),
    "move": lambda move: move_name(move) if move else None,
    "percent": lambda parts: None if parts == UNKNOWN else parts / CERTAIN,
    "flag": bool,
}
_READERS |= {"name": _READERS["card"], "rank": _READERS["card"], "in": _READERS["pile"]}


def take(output: Output, wording: Wording = ENGLISH, **texts: Any) -> Any:
    """Read the form in an output, and leave the output blank. `texts` fill the fields of that kind.

    Raises:
        InputError: If the form is an `error`.
    """
    rows = iter(output[1 : 1 + output[0, 0]].tolist())
    output[0, 0] = 0

    def read(row: list[int]) -> Any:
        (fields, fixed), numbers = FORMS[row[0]], iter(row[1:])
        if not isinstance(fixed, dict):
            return fixed
        found = dict(fixed)
        for name, kind in fields:
            if kind in _READERS:
                found[name] = _READERS[kind](next(numbers))
            elif kind == "part":
                found[name] = read(next(rows))
            elif kind in LIST_KINDS:
                found[name] = list(map(read, itertools.takewhile(lambda row: row[0] != _END, rows)))
            elif kind == "text":
                found[name] = texts[name]
            elif kind.startswith("each "):
                found[name] = [wording.sentences([one]) for one in found[kind.split()[1]]]
            elif kind.startswith("words "):
                facts = found[kind.split()[1]]
                facts = [facts] if isinstance(facts, dict) else facts
                found[name] = None if facts is None else wording.sentences(facts)
            else:
                found[name] = None if (number := next(numbers)) == UNKNOWN else number
        return found.get("", found)

    if (answer := read(next(rows))).get("code") in ERRORS:
        raise wording.error(answer)
    return answer
