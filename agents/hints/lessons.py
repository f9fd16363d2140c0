"""What a player can learn from a hint: why a tempting move waits, and which cards to hope for.

An agent cannot say why it prefers a plan. So each lesson states a fact of the position that speaks
for the plan, and holds whichever agent chose it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.hints.effects import Effect, pile_top
from agents.hints.positions import nothing_hidden
from agents.hints.words import card_in, listed, percent, pile_words, sentence, the
from ft_gym._jit import kernel
from ft_gym.rules.cards import CARD_CODES, NO_CARD
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    MAX_MOVES,
    WASTE,
    builds_on,
    goes_home,
    is_safe,
    list_moves,
    run_length,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    COLUMNS,
    STOCK_SIZE,
    UNSEEN,
    State,
    column_cards,
    column_top,
    low_home,
    rank_of,
    stock_cards,
    suit_of,
    waste_cards,
)

_MOST_CARDS_NAMED = 3
_NO_USE, _BUILDS, _GOES_HOME = range(3)


class HeldBack(NamedTuple):
    """A tempting move that a plan leaves out, and the sentence that says why."""

    move: int
    reason: str


def _copies(state: State, card: int, top_of: int) -> list[str]:
    """Where the copies of a card are that are not home, apart from the top card of one pile."""
    piles = {WASTE: waste_cards(state).tolist()}
    piles |= {column: column_cards(state, column).tolist() for column in range(state[COLUMNS])}
    piles[top_of].pop()
    places = [f"in {pile_words(pile)}" for pile, cards in piles.items() if card in cards]
    return places + ["still to be drawn"] * bool(state[UNSEEN + card])


def _why_not_home(state: State, card: int, pile: int, effects: Sequence[Effect]) -> str | None:
    if is_safe(state, card):
        return None
    only_place = low_home(state, suit_of(card)) != rank_of(card) - 1
    for effect in effects:
        if effect.target == pile:
            return f"the plan builds {the(effect.card)} on it"
        if only_place and effect.card == card and effect.target == HOME:
            return "the plan gives the only place there to its twin"
    facts = []
    if pile != WASTE:
        in_play = {*waste_cards(state).tolist(), *stock_cards(state).tolist()}
        in_play.update(*(column_cards(state, one).tolist() for one in range(state[COLUMNS])))
        if lower := [the(one) for one in sorted(in_play) if builds_on(state, one, card)]:
            facts.append(f"{listed(lower, 'or')} could no longer be built on it")
    if only_place and (twin := _copies(state, card, pile)):
        facts.append(f"its twin, which is {twin[0]}, would have to wait for the other foundation")
    return "then " + ", and ".join(facts) if facts else None


def _why_not_built(state: State, card: int, column: int, effects: Sequence[Effect]) -> str | None:
    cards = column_cards(state, column).tolist()
    for effect in effects:
        if effect.target == column:
            return f"the plan puts {card_in(effect.card, effect.source)} there"
        if effect.source == column:
            return f"the plan moves {the(effect.card)} away"
    if not cards:
        return "an empty column is worth keeping, as it takes any card and helps runs to move"
    if goes_home(state, cards[-1]):
        return "it would cover a card that can go home"
    if buried := cards[: len(cards) - run_length(state, column)]:
        return f"it would bury {the(min(buried, key=rank_of))} deeper"
    if twin := _copies(state, card, WASTE):
        return f"that would leave one place fewer for its twin, which is {twin[0]}"
    return None


def _temptation(state: State, move: int) -> int:
    """0 for a move that tempts no one. A card going home tempts most, then one off the waste."""
    if target_of(move) == HOME:
        return 3
    if move == DRAW or source_of(move) != WASTE:
        return 0
    return 2 if column_top(state, target_of(move)) else 1


def held_back(
    state: State,
    effects: Sequence[Effect],
    chance: float | None,
    rivals: Mapping[int, float | None],
) -> HeldBack | None:
    """The most tempting move whose card a plan leaves where it is, if there is a reason to give.

    Args:
        state: The position before the plan.
        effects: The plan's moves.
        chance: Its chance of winning, if known.
        rivals: The chance of each other first move that was rated.
    """
    options, moved = np.empty(MAX_MOVES, np.int16), {effect.source for effect in effects}
    legal = options[: list_moves(state, options)].tolist()
    moves = [move for move in legal if _temptation(state, move) and source_of(move) not in moved]
    for move in sorted(moves, key=lambda move: -_temptation(state, move)):
        source, target = source_of(move), target_of(move)
        card = pile_top(state, source)
        if target == HOME:
            where, why = "home", _why_not_home(state, card, source, effects)
        else:
            base = column_top(state, target)
            where = f"onto {card_in(base, target)}" if base else f"into column {target}"
            why = _why_not_built(state, card, target, effects)
        rival = rivals.get(move)
        if not why and chance and rival and percent(rival) != percent(chance):
            why = f"that is rated at {percent(rival)}, against {percent(chance)}"
        if why:
            return HeldBack(move, sentence(f"{card_in(card, source)} could go {where}, but {why}"))
    return None


@kernel
def _write_uses(state: State, uses: NDArray[np.int8]) -> None:
    """For each card code, the best use that the card would have if it were drawn now."""
    for card in range(CARD_CODES):
        uses[card] = _NO_USE
        if state[UNSEEN + card] and goes_home(state, card):
            uses[card] = _GOES_HOME
        elif state[UNSEEN + card]:
            for column in range(state[COLUMNS]):
                base = column_top(state, column)
                if base != NO_CARD and builds_on(state, card, base):
                    uses[card] = _BUILDS


def hoped_for(state: State) -> dict[int, int]:
    """The unseen cards that could go home or onto a card at once, and how many copies of each.

    Those that go home come first, and then the likelier and the higher ones.
    """
    uses = np.empty(CARD_CODES, np.int8)
    _write_uses(state, uses)
    use, copies = uses.tolist(), state[UNSEEN : UNSEEN + CARD_CODES].tolist()
    cards = np.flatnonzero(uses).tolist()
    cards.sort(key=lambda card: (-use[card], -copies[card], -rank_of(card)))
    return {card: copies[card] for card in cards}


def hope(state: State, cards: Mapping[int, int]) -> str:
    """The sentence on the odds that the next card is one of those `hoped_for` in `state`."""
    unseen, good = int(state[STOCK_SIZE]), sum(cards.values())
    if nothing_hidden(state):
        return f"The card to come is {the(stock_cards(state)[0])}."
    if not cards:
        return "No unseen card can go straight home or onto another card."
    names = [the(card) for card in list(cards)[:_MOST_CARDS_NAMED]]
    if len(cards) > _MOST_CARDS_NAMED:
        names.append("another card that fits")
    return (
        f"Hope for {listed(names, 'or')}: {good} of the {unseen} unseen cards "
        f"({percent(good / unseen)}) can go straight home or onto another card."
    )
