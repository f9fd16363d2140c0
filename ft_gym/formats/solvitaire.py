"""Positions in the JSON of Solvitaire, the general patience solver.

Every pile there ends with its top card, so the stock is reversed, and `foundations` lists every
card that is home. Its schema lets a rank be a number from 1 to 13, and its printer writes an empty
pile as `""` and a list for each foundation. The file names no rules.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ft_gym._errors import InputError, quote, unknown
from ft_gym.rules.cards import RANKS, SUIT_STEP, card_name, parse_card

TABLEAU_KEY = "tableau piles"
_KEYS = (TABLEAU_KEY, "stock", "waste", "foundations")
_NUMBERED_RANK = re.compile(r"(1[0-3]|[1-9])([CDHS])", re.IGNORECASE)


def _our_card(card: object) -> object:
    match = _NUMBERED_RANK.fullmatch(card) if isinstance(card, str) else None
    return RANKS[int(match[1]) - 1] + match[2] if match else card


def _our_pile(pile: object) -> object:
    """A pile in our spelling. Anything that is no pile is left for the position's check to name."""
    if pile == "":
        return []
    return list(map(_our_card, pile)) if isinstance(pile, list) else pile


def _foundation_tops(home: object) -> list[str]:
    """The top of each pile, given every card at home, in one list or in a list for each pile."""
    if not isinstance(home, list):
        raise InputError(f"The foundations must be a list of cards, not {quote(home)}.")
    piles = (entry if isinstance(entry, list) else [entry] for entry in home if entry != "")
    counts = Counter(parse_card(_our_card(card)) for pile in piles for card in pile)
    tops = []
    for card, copies in sorted(counts.items()):
        if card % SUIT_STEP > 1 and counts[card - 1] < copies:
            raise InputError(
                f"The foundations hold {card_name(card)} without {card_name(card - 1)} beneath it; "
                "Solvitaire's format lists every card that is home."
            )
        tops += [card_name(card)] * (copies - counts[card + 1])
    return tops


def from_solvitaire(deal: Mapping[str, Any]) -> dict[str, Any]:
    """Solvitaire's object as one of ours, still to be checked."""
    for key in deal:
        if key not in _KEYS:
            raise unknown("key in a Solvitaire deal:", key, _KEYS)
    columns, stock = deal[TABLEAU_KEY], _our_pile(deal.get("stock"))
    return {
        "columns": list(map(_our_pile, columns)) if isinstance(columns, list) else columns,
        "waste": _our_pile(deal.get("waste")),
        "foundations": _foundation_tops(deal.get("foundations") or []),
        "stock": stock[::-1] if isinstance(stock, list) else stock,
    }


def to_solvitaire(position: Mapping[str, Any]) -> dict[str, Any]:
    """A checked position of ours as Solvitaire's object."""

    def spelled(cards: list[str]) -> list[str]:
        return [rank.replace("T", "10") + suit.lower() for rank, suit in map(tuple, cards)]

    if "stock" not in position:
        raise InputError("Solvitaire's format needs the order of the stock, which is unknown.")
    deal: dict[str, Any] = {
        TABLEAU_KEY: [spelled(column) for column in position["columns"]],
        "stock": spelled(position["stock"][::-1]),
        "waste": spelled(position["waste"]),
    }
    if tops := [parse_card(top) for top in position["foundations"]]:
        piles = (range(top - top % SUIT_STEP + 1, top + 1) for top in tops)
        deal["foundations"] = spelled([card_name(card) for pile in piles for card in pile])
    return deal
