"""Puts facts into words, by a table of templates.

A fact is a `code` and some fields. Its template shows a field as `{name:kind}`.

| kind | shows |
|---|---|
| `card`, `rank` | the template of a card, such as `TD`, or of its rank, `T` |
| `pile`, `in` | a pile, or the place where a card lies: "column 3", "on the waste" |
| `column` | a column's bare number |
| `percent` | a chance |
| `noun/nouns` | a number with its noun |
| `part` | another fact |
| `and`, `or`, `comma` | a list of facts, joined by that template |
| any other | the value as it is |

`agents/web/page/basics/wording.js` does the same in JavaScript.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ft_gym._errors import IllegalMoveError, InputError, quote
from ft_gym.rules.cards import RANKS, card_name, card_words, deck

Fact = dict[str, Any]
Templates = Mapping[str, str | Callable[[Fact], str]]

FIELD = re.compile(r"\{(\w*):?([^}]*)\}")
LIST_KINDS = ("list", "and", "or", "comma")

_CARDS = {card_name(card): f"the {card_words(card)}" for card in deck(len(RANKS))}

TEMPLATES: dict[str, str] = {
    **_CARDS,
    **{name[0]: words.partition(" of ")[0] for name, words in _CARDS.items()},
    "column": "column {number}",
    "waste": "the waste",
    "stock": "the stock",
    "in column": "in column {number}",
    "in waste": "on the waste",
    "comma": "{first}, {last}",
    "and": "{first} and {last}",
    "or": "{first} or {last}",
    "percent": "{number}%",
    "under 1%": "under 1%",
    "over 99%": "over 99%",
}
"""The English of everything that is said to a player, by its code."""

ERRORS: dict[str, str] = {}
"""The same for the errors that only a developer should see."""


class Wording(NamedTuple):
    """How a caller wants facts put into words. `word` describes the fields."""

    templates: Templates
    first_column: int = 0

    def _template(self, fact: Fact) -> str:
        code = fact["code"]
        for table in (self.templates, TEMPLATES, ERRORS):
            if code in table:
                return template(fact) if callable(template := table[code]) else template
        raise InputError(f"There is no template for the code {quote(code)}.")

    def _show(self, value: Any, kind: str) -> str:
        if kind == "part":
            return self.fill(value)
        if kind in LIST_KINDS:
            text, *rest = map(self.fill, value)
            for place, last in enumerate(rest, 1):
                joiner = kind if place == len(rest) else "comma"
                text = self.fill({"code": joiner, "first": text, "last": last})
            return text
        if kind in ("pile", "in"):
            name, number = (value, 0) if isinstance(value, str) else ("column", value)
            code = f"in {name}" if kind == "in" else name
            return self.fill({"code": code, "number": number + self.first_column})
        if kind in ("card", "rank"):
            return self._template({"code": value if kind == "card" else value[0]})
        if kind == "percent":
            return self.percent(value)
        if "/" in kind:
            return f"{value} {kind.split('/')[value != 1]}"
        return str(value + self.first_column if kind == "column" else value)

    def percent(self, chance: float) -> str:
        """A chance in whole percents, which says 0% and 100% only when they are exact."""
        whole = (round(chance * 10_000) + 50) // 100
        if whole in (0, 100) and 0 < chance < 1:
            return self.fill({"code": "over 99%" if whole else "under 1%"})
        return self.fill({"code": "percent", "number": whole})

    def fill(self, fact: Fact) -> str:
        """The template of a fact's code, with its fields filled in."""

        def field(match: re.Match[str]) -> str:
            if match[1] not in fact:
                raise InputError(
                    f"The template of '{fact['code']}' has the field '{match[1]}', "
                    f"but such a fact has only {', '.join(fact)}."
                )
            return self._show(fact[match[1]], match[2])

        return FIELD.sub(field, self._template(fact))

    def sentences(self, facts: Iterable[Fact]) -> str:
        """Each fact as a sentence."""
        return " ".join(text[:1].upper() + text[1:] for text in map(self.fill, facts))

    def for_developers(self) -> "Wording":
        """The wording of errors, in which the cards that the caller has not named stay as `TD`."""
        return self._replace(templates={**{name: name for name in _CARDS}, **self.templates})

    def error(self, fact: Fact) -> InputError:
        """The exception for a fact whose code is among `ERRORS`."""
        illegal = "illegal_move" in (fact["code"], fact.get("why", fact)["code"])
        error = (IllegalMoveError if illegal else InputError)(self.for_developers().fill(fact))
        error.fact = fact
        return error


ENGLISH = Wording({})
percent = ENGLISH.percent


def word(facts: Iterable[Fact], templates: Templates | None = None, first_column: int = 0) -> str:
    """Put facts into sentences, as a hint's `reason` has them.

    Args:
        facts: Those of a hint, a drop or a review, or the `fact` of an `InputError`.
        templates: Entries to use in place of those of `TEMPLATES`, such as a translation. An entry
            may be a function, which is given the fact and returns the template for it.
        first_column: The number of the leftmost column.

    Raises:
        InputError: If a template has a field that its fact lacks.
    """
    return Wording(templates or {}, first_column).sentences(facts)
