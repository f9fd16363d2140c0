"""Positions as JSON objects: checked on the way in, so that kernels can trust every state."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from ft_gym._errors import InputError, quote, unknown
from ft_gym.rules.cards import COPIES, SUIT_COUNT, SUIT_STEP, card_name, deck, parse_card
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.moves import builds_on
from ft_gym.rules.state import (
    FOUNDATIONS,
    HEIGHTS,
    HOME_COUNT,
    STOCK_SIZE,
    TALON_SLOTS,
    UNSEEN,
    WASTE_SIZE,
    State,
    column_cards,
    empty_state,
    stock_cards,
    waste_cards,
)
from ft_gym.rules.variants import Rules, make_rules

POSITION_FORMAT = 1
_RULE_KEYS = ("variant", "capacity", "auto_home")
_KEYS = (*_RULE_KEYS, "columns", "waste", "foundations", "stock", "deal", "format")
_MOST_CARDS_NAMED = 12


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


def _optional_pile(position: Mapping[str, Any], key: str) -> list[int]:
    return [] if position.get(key) is None else _pile(position[key], f"the {key}")


def _names(cards: list[int]) -> str:
    more = len(cards) - _MOST_CARDS_NAMED
    names = ", ".join(map(card_name, cards[:_MOST_CARDS_NAMED]))
    return f"{names} and {more} more" if more > 0 else names


def _read_columns(columns: object, rules: Rules) -> list[list[int]]:
    variant = rules.variant
    if not isinstance(columns, list | tuple):
        raise InputError("A position needs 'columns', a list with one list of cards for each.")
    if len(columns) != variant.columns:
        raise InputError(
            f"The position has {len(columns)} columns, but {variant.name} has {variant.columns}."
        )
    piles = [_pile(cards, f"column {number}") for number, cards in enumerate(columns)]
    for number, pile in enumerate(piles):
        if len(pile) > variant.tallest:
            raise InputError(
                f"Column {number} is too tall to be real: it has {len(pile)} cards, "
                f"and {variant.tallest} is the most that {variant.name} can reach."
            )
    return piles


def _check_built(state: State, columns: list[list[int]], depth: int) -> None:
    """Cards above those dealt got there by building, which also bounds a column's growth."""
    for number, pile in enumerate(columns):
        for base, card in zip(pile[depth - 1 :], pile[depth:], strict=False):
            if not builds_on(state, card, base):
                raise InputError(
                    f"Column {number} is too tall to be real: only {depth} cards are dealt to it, "
                    f"and {card_name(card)} cannot have been built on {card_name(base)}."
                )


def _unlisted(listed: list[int], rules: Rules, complete: bool) -> list[int]:
    """The cards not in `listed`, sorted; there must be none if the list is `complete`."""
    pack, counts = Counter(deck(rules.variant.ranks) * COPIES), Counter(listed)
    if foreign := sorted(set(counts) - set(pack)):
        raise InputError(f"The variant {rules.variant.name} has no {_names(foreign)}.")
    extra, missing = sorted(counts - pack), sorted((pack - counts).elements())
    faults = []
    if extra:
        faults.append(f"has more than two copies of {_names(extra)} (counting the cards at home)")
    if missing and complete:
        faults.append(f"is missing {_names(missing)}")
    if faults:
        raise InputError(f"The position {' and '.join(faults)}.")
    return missing


def _lay_foundations(state: State, tops: list[int]) -> list[int]:
    """Start the foundations, and return every card on them."""
    home: list[int] = []
    for suit in range(SUIT_COUNT):
        piles = sorted((card for card in tops if card // SUIT_STEP == suit), reverse=True)
        if len(piles) > COPIES:
            raise InputError(f"A suit has two foundations, but {_names(piles)} are all listed.")
        for index, top in enumerate(piles):
            state[FOUNDATIONS + COPIES * suit + index] = top % SUIT_STEP
            home += range(suit * SUIT_STEP + 1, top + 1)
    state[HOME_COUNT] = len(home)
    return home


def read_position(
    position: object, defaults: Mapping[str, object] | None = None, **overrides: object
) -> Position:
    """Check a position, and lay it out as a state.

    Args:
        position: A JSON object, as docs/formats.md describes it.
        defaults: The `variant`, `capacity` and `auto_home` to use where the position has none.
        **overrides: Values of the same three that replace the position's own, unless `None`.

    Raises:
        InputError: If the object is malformed, or the cards could not lie that way.
    """
    if not isinstance(position, Mapping):
        raise InputError(f"A position is an object with 'columns', not {quote(position)}.")
    for key in position:
        if key not in _KEYS:
            raise unknown("position key", key, _KEYS)
    if position.get("format") not in (None, POSITION_FORMAT, str(POSITION_FORMAT)):
        raise InputError(
            f"The position has format {quote(position['format'])}, "
            f"and this release reads format {POSITION_FORMAT}."
        )
    layers = (defaults or {}, position, overrides)
    rules = make_rules(
        **{key: given[key] for given in layers for key in _RULE_KEYS if given.get(key) is not None}
    )
    state = empty_state(rules)
    columns = _read_columns(position.get("columns"), rules)
    waste, stock = _optional_pile(position, "waste"), _optional_pile(position, "stock")
    listed = _lay_foundations(state, _optional_pile(position, "foundations")) + waste + stock
    stock_given = position.get("stock") is not None
    stock += _unlisted(listed + [card for pile in columns for card in pile], rules, stock_given)
    _check_built(state, columns, rules.variant.depth)

    for number, pile in enumerate(columns):
        state[HEIGHTS + number] = len(pile)
        column_cards(state, number)[:] = pile
    state[WASTE_SIZE], state[STOCK_SIZE] = len(waste), len(stock)
    waste_cards(state)[:], stock_cards(state)[:] = waste, stock
    for card in stock:
        state[UNSEEN + card] += 1
    deal = None if position.get("deal") is None else parse_deal(position["deal"])
    return Position(rules, state, stock_given or len(set(stock)) <= 1, deal)


def write_position(rules: Rules, state: State, stock: bool) -> dict[str, Any]:
    """A position as JSON carries it, with or without the stock's order."""

    def names(cards: State) -> list[str]:
        return [card_name(card) for card in cards.tolist()]

    tops = enumerate(state[FOUNDATIONS:HEIGHTS].tolist())
    position: dict[str, Any] = {
        "variant": rules.variant.name,
        "capacity": rules.capacity,
        "auto_home": rules.auto_home,
        "columns": [names(column_cards(state, number)) for number in range(rules.variant.columns)],
        "waste": names(waste_cards(state)),
        "foundations": [
            card_name(pile // COPIES * SUIT_STEP + rank) for pile, rank in tops if rank
        ],
    }
    if stock:
        position["stock"] = names(stock_cards(state))
    return position
