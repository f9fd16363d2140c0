"""Says in plain words what a plan does. Each clause is read off the plan's effect."""

from collections.abc import Sequence

from agents.hints.circles import after
from ft_gym.rules import moves as rules
from ft_gym.rules.cards import card_words
from ft_gym.rules.state import (
    COLUMNS,
    TALON,
    WASTE_SIZE,
    State,
    card_at,
    column_top,
    height,
    is_won,
)

_MOST_CLAUSES = 3


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _cards(cards: Sequence[int]) -> str:
    return f"the {card_words(cards[0])}" if len(cards) == 1 else f"{len(cards)} cards"


def _freed(start: State, end: State, lowest: list[int]) -> list[int]:
    """Cards that were covered, were never moved, and are now on top of their columns."""
    return [
        card_at(start, column, size - 1)
        for column, size in enumerate(lowest)
        if 0 < size == height(end, column) < height(start, column)
    ]


def _placing(state: State, move: int) -> str:
    card, target = card_words(rules.moved_card(state, move)), rules.target_of(move)
    if base := column_top(state, target):
        return f"puts the {card} on the {card_words(base)}"
    return f"puts the {card} in column {target}"


def reason(start: State, plan: Sequence[int]) -> str:
    """One sentence about a legal plan."""
    columns = range(start[COLUMNS])
    end, lowest = start, [height(start, column) for column in columns]
    home, unwasted, placings = [], [], []
    for move in plan:
        if move == rules.DRAW:
            break
        if rules.target_of(move) == rules.HOME:
            home.append(rules.moved_card(end, move))
        else:
            placings.append(_placing(end, move))
        if rules.source_of(move) == rules.WASTE:
            unwasted.append(int(end[TALON + int(end[WASTE_SIZE]) - 1]))
        end = after(end, move)
        lowest = [min(size, height(end, column)) for column, size in enumerate(lowest)]
    if is_won(end):
        return "Wins the game."
    clauses = []
    if emptied := [str(one) for one in columns if height(start, one) and not height(end, one)]:
        clauses.append(f"empties column{'s' * (len(emptied) > 1)} {_listed(emptied)}")
    if home:
        clauses.append(f"sends {_cards(home)} home")
    if len(unwasted) > 1 or (unwasted and not set(unwasted) & set(home)):
        clauses.append(f"takes {_cards(unwasted)} off the waste")
    elif not clauses:
        clauses += placings[:1]
    if freed := _freed(start, end, lowest):
        clauses.append(f"frees the {card_words(min(freed, key=lambda card: card & 15))}")
    sentence = _listed(clauses[:_MOST_CLAUSES]) if clauses else "draws the next card"
    if clauses and plan[-1] == rules.DRAW:
        sentence += ", then draws"
    return f"{sentence[0].upper()}{sentence[1:]}."
