"""Says what a plan does, as a whole and move by move."""

import agents.hints.sentences as says
from agents.hints.desk import Effects, Notes
from agents.hints.effects import Effect, say_move, trace
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import Sheet, end, say
from ft_gym.rules.moves import HOME, WASTE, Moves, builds_on, list_moves
from ft_gym.rules.state import (
    COLUMNS,
    HOME_COUNT,
    WASTE_SIZE,
    State,
    card_at,
    column_top,
    empty_columns,
    height,
    is_won,
    rank_of,
)

_MOST_GAINS = 3


@kernel
def say_step(sheet: Sheet, effects: Effects) -> None:
    """Say the first of some moves, and its purpose: what the others next do with its source."""
    effect, use = effects[0], 1
    source = effect["source"]
    while use < len(effects) and source not in (effects[use]["source"], effects[use]["target"]):
        use += 1
    if use < len(effects) and effects[use]["target"] == source:
        say(sheet, says.MAKES_ROOM, effects[use]["card"])
    elif not effect["left"]:
        empties = source != WASTE and (effect["base"] or effect["target"] == HOME)
        say(sheet, says.EMPTIES if empties else says.STEP, source)
    elif use == len(effects):
        say(sheet, says.UNCOVERS, effect["uncovered"])
    else:
        purpose = says.LETS_HOME if effects[use]["target"] == HOME else says.GETS_AT
        say(sheet, purpose, effects[use]["card"])
    say_move(sheet, effect)


@inlined
def _column_emptied(start: State, finish: State) -> int:
    """The one column that is empty and was not, or -1 if there are none or several."""
    found = count = 0
    for column in range(start[COLUMNS]):
        if height(start, column) and not height(finish, column):
            found, count = column, count + 1
    return found if count == 1 else -1


@kernel
def _column_freed(start: State, finish: State, effects: Effects) -> int:
    """The column of the lowest card that was buried, never moved, and is now on top; or -1."""
    found = -1
    for column in range(start[COLUMNS]):
        size, card = height(finish, column), column_top(finish, column)
        freed = 0 < size < height(start, column)
        freed = freed and not builds_on(start, card_at(start, column, size), card)
        for effect in effects:
            freed &= effect["source"] != column or effect["left"] >= size
        if freed and (found < 0 or rank_of(card) < rank_of(column_top(finish, found))):
            found = column
    return found


@kernel
def has_gains(start: State, finish: State, effects: Effects) -> bool:
    """Whether `say_gains` has more to say of some moves than that they are made."""
    return (
        empty_columns(finish) > empty_columns(start)
        or finish[HOME_COUNT] > start[HOME_COUNT]
        or finish[WASTE_SIZE] < start[WASTE_SIZE]
        or _column_freed(start, finish, effects) >= 0
    )


@outlined
def say_gains(sheet: Sheet, start: State, finish: State, effects: Effects) -> None:
    """List what some moves achieve together, the most valuable first."""
    columns, emptied = empty_columns(finish) - empty_columns(start), _column_emptied(start, finish)
    home, taken = finish[HOME_COUNT] - start[HOME_COUNT], start[WASTE_SIZE] - finish[WASTE_SIZE]
    sent = built = NO_CARD  # a card that goes home, and one that goes from the waste to a column
    for effect in effects:
        sent = effect["card"] if effect["target"] == HOME else sent
        built = effect["card"] if effect["source"] == WASTE and effect["target"] != HOME else built
    if columns > 0:
        form, field = (
            (says.GAINS_COLUMN, emptied) if emptied >= 0 else (says.GAINS_COLUMNS, columns)
        )
        say(sheet, form, field)
    if home:
        say(sheet, says.SENDS_CARDS if home > 1 else says.SENDS_CARD, home if home > 1 else sent)
    if taken > 1 or built:
        say(
            sheet, says.TAKES_CARDS if taken > 1 else says.TAKES_CARD, taken if taken > 1 else built
        )
    said = int(columns > 0) + int(home > 0) + int(taken > 1 or built > 0)
    freed = _column_freed(start, finish, effects)
    if freed >= 0 and said < _MOST_GAINS:
        say(sheet, says.FREES, column_top(finish, freed), freed)
    elif not said:
        say(sheet, says.MOVES)
        say_move(sheet, effects[0])
    end(sheet)


@inlined
def _say_taking_back(sheet: Sheet, effect: Effect, moves: int) -> None:
    if moves > 1:
        say(sheet, says.TAKES_MORE_BACK, moves, effect["card"], effect["source"], effect["target"])
    else:
        say(sheet, says.TAKES_BACK, effect["card"], effect["source"], effect["target"])


@outlined
def say_steps(notes: Notes, state: State, plan: Moves, moves_back: int) -> None:
    """List a fact for each move of a plan, whose first takes back so many of the caller's."""
    early, _, draws = trace(notes, state, plan)
    for index in range(early):
        if moves_back and not index:
            _say_taking_back(notes.sheet, notes.effects[0], moves_back)
        else:
            say_step(notes.sheet, notes.effects[index:early])
    if draws:
        say(notes.sheet, says.DRAWS)
    end(notes.sheet)


@outlined
def say_summary(notes: Notes, state: State, plan: Moves, moves_back: int) -> None:
    """Say in a sentence or two what a plan does."""
    sheet, (early, _, draws) = notes.sheet, trace(notes, state, plan)
    if moves_back:
        _say_taking_back(sheet, notes.effects[0], moves_back)
    effects = notes.effects[int(moves_back > 0) : early]
    if is_won(notes.drawing):
        say(sheet, says.PLAN_WINS if early > 1 else says.WINS)
    elif len(effects) > 1:
        say(sheet, says.PLAN_AND_DRAW if draws else says.PLAN)
        say_gains(sheet, state, notes.drawing, notes.effects[:early])
    elif early:
        if len(effects):
            say_step(sheet, effects)
        if draws:
            say(sheet, says.THEN_DRAWS)
    else:
        say(sheet, says.MUST_DRAW if list_moves(state, notes.moves) == 1 else says.DRAWS)
