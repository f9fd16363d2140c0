"""Cards, piles and chances as a player reads them. Columns count from 0, as in moves."""

from collections.abc import Sequence

from ft_gym.rules.cards import card_words
from ft_gym.rules.moves import WASTE


def listed(words: Sequence[str], joint: str = "and") -> str:
    """`a, b and c`."""
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {joint} {words[-1]}"


def sentence(clause: str) -> str:
    """A clause with a capital and a full stop."""
    return f"{clause[0].upper()}{clause[1:]}."


def the(card: int) -> str:
    """`the 10 of diamonds`."""
    return f"the {card_words(card)}"


def pile_words(pile: int) -> str:
    """`the waste` or `column 3`."""
    return "the waste" if pile == WASTE else f"column {pile}"


def card_in(card: int, pile: int) -> str:
    """A card with its pile, which tells it from its twin."""
    return f"{the(card)} {'on' if pile == WASTE else 'in'} {pile_words(pile)}"


def percent(chance: float) -> str:
    """A chance in whole percents, which says 0% and 100% only when they are exact."""
    if 0 < chance < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < chance < 1 else f"{chance:.0%}"
