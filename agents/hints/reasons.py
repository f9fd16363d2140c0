"""Says in plain words what a plan does, as a whole and move by move."""

from collections.abc import Sequence

import numpy as np

from agents.hints.effects import Effect
from agents.hints.words import card_in, listed, pile_words, sentence, the
from ft_gym.rules.moves import HOME, MAX_MOVES, WASTE, list_moves
from ft_gym.rules.state import COLUMNS, State, card_at, height, is_won, rank_of

_MOST_CLAUSES = 3
_DRAWS = "draws the next card"


def _action(effect: Effect) -> str:
    """One move, with the pile that it starts from."""
    cards, source = the(effect.card), pile_words(effect.source)
    if effect.target == HOME:
        return f"sends {cards} home from {source}"
    if effect.count > 1:
        cards = f"the run of {effect.count} that starts with {cards}"
    if effect.base:
        return f"moves {cards} from {source} onto {card_in(effect.base, effect.target)}"
    return f"moves {cards} from {source} into the empty column {effect.target}"


def _purpose(effect: Effect, later: Sequence[Effect]) -> str:
    """What a move gains, judged by what the rest of the plan next does with its source."""
    use = next((one for one in later if effect.source in (one.source, one.target)), None)
    if use is not None and use.target == effect.source:
        return f", to make room for {the(use.card)}"
    if not effect.left:
        return "" if effect.source == WASTE else f", which empties column {effect.source}"
    if use is None:
        return f", which uncovers {the(effect.uncovered)}"
    if use.target == HOME:
        return f", so that {the(use.card)} can go home"
    return f", to get at {the(use.card)}"


def steps(effects: Sequence[Effect], draws: bool) -> list[str]:
    """A sentence for each move of a plan."""
    clauses = [
        _action(effect) + _purpose(effect, effects[index + 1 :])
        for index, effect in enumerate(effects)
    ]
    return [sentence(clause) for clause in clauses + [_DRAWS] * draws]


def _columns_gained(start: State, end: State) -> list[str]:
    """The clause for the empty columns that a plan gains, net of those that it fills."""
    columns = range(start[COLUMNS])
    emptied = [str(one) for one in columns if height(start, one) and not height(end, one)]
    filled = sum(1 for one in columns if height(end, one) and not height(start, one))
    gained = len(emptied) - filled
    if gained <= 0:
        return []
    if filled:
        return ["gains an empty column" if gained == 1 else f"gains {gained} empty columns"]
    return [f"empties column{'s' * (gained > 1)} {listed(emptied)}"]


def _card_freed(start: State, end: State, effects: Sequence[Effect]) -> list[str]:
    """The clause for the lowest card that was covered, never moved, and is now on top."""
    unmoved: dict[int, int] = {}
    for effect in effects:
        if effect.source != WASTE:
            unmoved[effect.source] = min(effect.left, unmoved.get(effect.source, effect.left))
    freed = [
        (card_at(start, column, size - 1), column)
        for column, size in unmoved.items()
        if 0 < size == height(end, column) < height(start, column)
    ]
    return [f"frees {card_in(*min(freed, key=lambda one: rank_of(one[0])))}"] if freed else []


def _gains(start: State, end: State, effects: Sequence[Effect]) -> list[str]:
    """Clauses for what several moves achieve together, the most valuable first."""
    home = [effect for effect in effects if effect.target == HOME]
    from_waste = [effect for effect in effects if effect.source == WASTE]
    clauses = _columns_gained(start, end)
    if home:
        clauses.append(_action(home[0]) if len(home) == 1 else f"sends {len(home)} cards home")
    if len(from_waste) > 1:
        clauses.append(f"takes {len(from_waste)} cards off the waste")
    elif from_waste and from_waste[0].target != HOME:
        clauses.append(f"takes {the(from_waste[0].card)} off the waste")
    return (clauses or [_action(effects[0])]) + _card_freed(start, end, effects)


def summary(start: State, end: State, effects: Sequence[Effect], draws: bool) -> str:
    """One sentence on what a plan does.

    Args:
        start: The position before the plan.
        end: The position after it, but before its draw.
        effects: Its moves, without the draw.
        draws: Whether it ends in a draw.
    """
    if not effects:
        only_move = list_moves(start, np.empty(MAX_MOVES, np.int16)) == 1
        return sentence(_DRAWS + ", as nothing else can move" * only_move)
    if is_won(end):
        return "Wins the game." if len(effects) == 1 else "The plan wins the game."
    if len(effects) > 1:
        text = f"the plan {listed(_gains(start, end, effects)[:_MOST_CLAUSES])}"
    else:
        (effect,) = effects
        only_changes_column = not effect.left and not effect.base and effect.target != HOME
        text = _action(effect) + ("" if only_changes_column else _purpose(effect, ()))
    return sentence(text + ", then draws" * draws)


def taking_back(effect: Effect, moves: int) -> str:
    """The sentence for a move that returns to where the caller was `moves` moves ago."""
    what = "the last move" if moves == 1 else f"the last {moves} moves"
    card = card_in(effect.card, effect.source)
    return f"Takes {what} back: {card} returns to column {effect.target}."
