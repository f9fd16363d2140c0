"""A position with its rules and its moves as plain text, for an agent that reads."""

from collections.abc import Sequence

from ft_gym.drawing.text import draw_text
from ft_gym.game import Game
from ft_gym.rules.cards import RANKS, card_name
from ft_gym.rules.moves import DRAW, HOME, count_of, moved_card, target_of
from ft_gym.rules.notation import parse_move
from ft_gym.rules.state import State, column_top, stock_cards

_BUILDS = {"suit": "in suit", "alternating": "in alternating colours (C and S are black)"}
_CAPACITIES = {
    "single": "Only one card moves at a time.",
    "linear": "A run may move as one if it has at most one card more than there are empty columns.",
    "doubling": "A run may move as one if it has at most 2^N cards, with N empty columns.",
    "free": "Any run may move as one.",
}
_AUTO_HOMES = {
    "off": "",
    "safe": " Cards that can no longer be of use go home by themselves.",
    "aces-twos": " Aces and 2s go home by themselves.",
}


def _what_it_does(state: State, name: str) -> str:
    if (move := parse_move(name)) == DRAW:
        return "draw a card"
    cards = card_name(moved_card(state, move)) + f" and {count_of(move) - 1} on it" * (
        count_of(move) > 1
    )
    if target_of(move) == HOME:
        return f"{cards} goes home"
    base = column_top(state, target_of(move))
    return f"{cards} onto {card_name(base)}" if base else f"{cards} into an empty column"


def describe(game: Game, moves: Sequence[str]) -> str:
    """The rules, the table and some moves. The stock's order shows only if the game knows it."""
    variant, state = game.variant, game.state
    spare = " The column that it moves into does not count." * (
        game.capacity in ("linear", "doubling")
    )
    stock = "In drawing order" if game.stock_known else "In an unknown order"
    ranks = " ".join(RANKS[: variant.ranks])
    unseen = " ".join(map(card_name, stock_cards(state))) or "nothing"
    return "\n".join(
        [
            f"This is solitaire with two decks of the ranks {ranks} in the suits C S H D. You win "
            "by sending every card home, to eight foundations that each build up in one suit from "
            f"the Ace. Columns build down {_BUILDS[variant.build]}, and any card may fill an empty "
            "column. You may play the last card of a column or of the waste. "
            f"{_CAPACITIES[game.capacity]}{spare} A draw turns one card from the stock onto the "
            f"waste, and the stock is gone through only once.{_AUTO_HOMES[game.auto_home]}",
            "",
            "The columns run down the page, under their numbers.",
            draw_text(state),
            f"{stock}, the stock holds: {unseen}",
            "",
            "Answer with one of these moves:",
            *(f"{move}: {_what_it_does(state, move)}" for move in moves),
        ]
    )
