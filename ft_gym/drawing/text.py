"""A position as a table of text, with the columns running down the page."""

import textwrap
from itertools import zip_longest

from ft_gym.rules.cards import card_name
from ft_gym.rules.state import (
    COLUMNS,
    STOCK_SIZE,
    State,
    column_cards,
    foundation_tops,
    waste_cards,
)

_WIDTH = 78
_NO_CARD = "--"


def draw_text(state: State) -> str:
    """The foundations, the stock's size, the whole waste (top card last) and the columns."""
    home = " ".join(card_name(top) if top else _NO_CARD for top in foundation_tops(state))
    waste = " ".join(map(card_name, waste_cards(state).tolist())) or _NO_CARD
    columns = [
        [str(number), *(map(card_name, cards) if cards else [_NO_CARD])]
        for number in range(state[COLUMNS])
        for cards in [column_cards(state, number).tolist()]
    ]
    rows = zip_longest(*columns, fillvalue="")
    return "\n".join(
        [
            f"home   {home}",
            f"stock  {state[STOCK_SIZE]}",
            textwrap.fill(waste, _WIDTH, initial_indent="waste  ", subsequent_indent=" " * 7),
            "",
            *("  ".join(f"{cell:>2}" for cell in row).rstrip() for row in rows),
            "",
        ]
    )
