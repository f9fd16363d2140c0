"""Positions as JSON objects: checked on the way in, so that kernels can trust every state."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ft_gym._errors import InputError, check_format, quote, unknown
from ft_gym.rules.cards import card_name, parse_card
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.facts import new_output, take
from ft_gym.rules.laying_out import COMPLAINT_ROWS, lay_out, new_listing
from ft_gym.rules.moves import HOME, STOCK, WASTE
from ft_gym.rules.state import (
    TALON_SLOTS,
    State,
    column_cards,
    empty_state,
    foundation_tops,
    stock_cards,
    waste_cards,
)
from ft_gym.rules.variants import MAX_COLUMNS, Rules, make_rules

POSITION_FORMAT = 1
LISTED_PILES = {"waste": WASTE, "stock": STOCK, "foundations": HOME}
_RULE_KEYS = ("variant", "capacity", "auto_home")
_KEYS = (*_RULE_KEYS, "columns", "waste", "foundations", "stock", "deal", "format")


class Position(NamedTuple):
    """A checked position.

    Attributes:
        rules: The variant and the house rules.
        state: The cards. A stock whose order is unknown is held sorted.
        stock_known: Whether the stock's order was given.
        deal: The deal number that the position is labelled with, if any.
    """

    rules: Rules
    state: State
    stock_known: bool
    deal: int | None


def _pile(cards: object, what: str) -> list[int]:
    if not isinstance(cards, list | tuple):
        raise InputError(f"{what.capitalize()} must be a list of cards, not {quote(cards)}.")
    if len(cards) > TALON_SLOTS:
        raise InputError(f"There are {len(cards)} cards in {what}, more than the two decks hold.")
    try:
        return [parse_card(card) for card in cards]
    except InputError as error:
        raise InputError(f"In {what}, {error}") from None


def _lay_out(position: Mapping[str, Any], rules: Rules) -> State:
    if not isinstance(columns := position.get("columns"), list | tuple):
        raise InputError("A position needs 'columns', a list with one list of cards for each.")
    piles = {n: _pile(cards, f"column {n}") for n, cards in enumerate(columns[:MAX_COLUMNS])}
    for key, pile in LISTED_PILES.items():
        piles[pile] = [] if position.get(key) is None else _pile(position[key], f"the {key}")
    listing, state, output = new_listing(), empty_state(rules), new_output(COMPLAINT_ROWS)
    for pile, cards in piles.items():
        listing.cards[pile, : len(cards)], listing.sizes[pile] = cards, len(cards)
    if not lay_out(output, state, listing, len(columns), position.get("stock") is not None):
        take(output, variant=rules.variant.name)  # which raises the complaint
    return state


def read_position(position: object, **overrides: object) -> Position:
    """Check a position, and lay it out as a state.

    Args:
        position: A JSON object, as docs/formats.md describes it.
        **overrides: A `variant`, `capacity` or `auto_home` to replace its own, unless `None`.

    Raises:
        InputError: If the object is malformed, or the cards could not lie that way.
    """
    if not isinstance(position, Mapping):
        raise InputError(f"A position is an object with 'columns', not {quote(position)}.")
    for key in position:
        if key not in _KEYS:
            raise unknown("position key", key, _KEYS)
    if position.get("format") is not None:
        check_format("The position", position["format"], POSITION_FORMAT)
    layers = (position, overrides)
    rules = make_rules(
        **{key: given[key] for given in layers for key in _RULE_KEYS if given.get(key) is not None}
    )
    state = _lay_out(position, rules)
    deal = None if position.get("deal") is None else parse_deal(position["deal"])
    known = position.get("stock") is not None or len(set(stock_cards(state).tolist())) <= 1
    return Position(rules, state, known, deal)


def write_position(rules: Rules, state: State, stock: bool) -> dict[str, Any]:
    """A position as JSON carries it, with or without the stock's order."""

    def names(cards: State) -> list[str]:
        return [card_name(card) for card in cards.tolist()]

    position: dict[str, Any] = {
        "variant": rules.variant.name,
        "capacity": rules.capacity,
        "auto_home": rules.auto_home,
        "columns": [names(column_cards(state, number)) for number in range(rules.variant.columns)],
        "waste": names(waste_cards(state)),
        "foundations": [card_name(top) for top in foundation_tops(state) if top],
    }
    if stock:
        position["stock"] = names(stock_cards(state))
    return position
