"""Puts facts into words, by a table of templates. `facts` lists the kinds of their fields."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ft_gym.rules.cards import RANKS, card_name, card_words, deck
from ft_gym.rules.facts import CERTAIN, FIELD, LIST_KINDS, TEMPLATES, Fact

Templates = Mapping[str, str]

TEMPLATES |= {card_name(card): f"the {card_words(card)}" for card in deck(len(RANKS))}
TEMPLATES |= {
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


def percent(chance: float, templates: Templates = TEMPLATES) -> str:
    """A chance in whole percents, which says 0% and 100% only when they are exact."""
    whole = (round(chance * CERTAIN) * 100 + CERTAIN // 2) // CERTAIN
    if whole in (0, 100) and 0 < chance < 1:
        return templates["over 99%" if whole else "under 1%"]
    return templates["percent"].format(number=whole)


def fill(fact: Fact, templates: Templates = TEMPLATES, first_column: int = 0) -> str:
    """The template of a fact's code, with its fields filled in."""

    def show(value: Any, kind: str) -> str:
        if kind == "part":
            return fill(value, templates, first_column)
        if kind in LIST_KINDS:
            text, *rest = (show(item, "part") for item in value)
            for place, last in enumerate(rest, 1):
                text = templates[kind if place == len(rest) else "comma"].format(
                    first=text, last=last
                )
            return text
        if kind in ("pile", "in"):
            name, number = (value, 0) if isinstance(value, str) else ("column", value)
            return templates["in " * (kind == "in") + name].format(number=number + first_column)
        if kind == "percent":
            return percent(value, templates)
        if "/" in kind:
            return f"{value} {kind.split('/')[value != 1]}"
        return templates[value] if kind == "card" else str(value)

    def field(match: re.Match[str]) -> str:
        return show(fact[match[1]], match[2])

    return FIELD.sub(field, templates[fact["code"]])


def word(facts: Iterable[Fact], templates: Templates | None = None, first_column: int = 0) -> str:
    """Put facts into sentences, as a hint's `reason` has them.

    Args:
        facts: A hint's `facts` or `step_facts`, or a drop's `facts`.
        templates: Entries to use in place of those of `TEMPLATES`, such as a translation.
        first_column: The number of the leftmost column.
    """
    table = {**TEMPLATES, **templates} if templates else TEMPLATES
    sentences = (fill(fact, table, first_column) for fact in facts)
    return " ".join(sentence[:1].upper() + sentence[1:] for sentence in sentences)
