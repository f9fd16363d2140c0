"""The reasons that moves are refused."""

from ft_gym._errors import IllegalMoveError
from ft_gym._jit import kernel
from ft_gym.rules.facts import Fact, Sheet, fact, new_sheet, say, take
from ft_gym.rules.moves import (
    LEGAL,
    NO_FIT,
    NO_SUCH_COLUMN,
    NOT_A_RUN,
    NOT_NEXT_HOME,
    NOTHING_THERE,
    broken_rule,
    count_of,
    longest_run,
    moved_card,
    source_of,
    target_of,
)
from ft_gym.rules.state import BUILD, CAPACITY, COLUMNS, IN_SUIT, State, column_top, empty_columns
from ft_gym.rules.variants import CAPACITIES
from ft_gym.rules.wording import ENGLISH

_ILLEGAL = fact("illegal", "{move:move} is illegal: {why:part}.")
_NO_COLUMN = fact("no_such_column", "the columns are numbered 0 to {last}")
_EMPTY = fact("empty_pile", "{source:pile} is empty")
_TOO_FEW = fact("too_few_cards", "{source:pile} has fewer than {count} cards")
_NO_RUN = fact("not_a_run", "the top {count} cards of {source:pile} are not a run")
_NOT_READY = fact(
    "not_next_home", "no foundation is ready for {card:name}, as they build up in suit from the Ace"
)
_WRONG_SUIT = fact(
    "not_in_suit", "{card:name} cannot go on {base:name}, as columns build down in suit"
)
_WRONG_COLOUR = fact(
    "not_alternating",
    "{card:name} cannot go on {base:name}, as columns build down in alternating colours",
)
_TOO_LONG = fact(
    "over_capacity",
    "a run of {count} is over the capacity of {longest} "
    "({capacity:text}, with {spare:empty column/empty columns} to spare)",
)


@kernel
def say_why_illegal(sheet: Sheet, state: State, move: int) -> None:
    """Say which rule an illegal move breaks."""
    broken, source, count = broken_rule(state, move), source_of(move), count_of(move)
    say(sheet, _ILLEGAL, move)
    if broken == NO_SUCH_COLUMN:
        say(sheet, _NO_COLUMN, state[COLUMNS] - 1)
    elif broken == NOTHING_THERE:
        say(sheet, _EMPTY if count == 1 else _TOO_FEW, source, count)
    elif broken == NOT_A_RUN:
        say(sheet, _NO_RUN, count, source)
    elif broken == NOT_NEXT_HOME:
        say(sheet, _NOT_READY, moved_card(state, move))
    elif broken == NO_FIT:
        form = _WRONG_SUIT if state[BUILD] == IN_SUIT else _WRONG_COLOUR
        say(sheet, form, moved_card(state, move), column_top(state, target_of(move)))
    else:
        spare = empty_columns(state) - (column_top(state, target_of(move)) == 0)
        say(sheet, _TOO_LONG, count, longest_run(state, spare), spare)


def illegality(state: State, move: int) -> Fact | None:
    """The fact that a move is illegal and why, or `None` if it is legal."""
    if broken_rule(state, move) == LEGAL:
        return None
    say_why_illegal(sheet := new_sheet(2), state, move)
    return take(sheet, capacity=CAPACITIES[state[CAPACITY]])


def refusal(state: State, move: int) -> str | None:
    """The rule that a move breaks, in words, or `None` if it is legal."""
    return ENGLISH.fill(found["why"]) if (found := illegality(state, move)) else None


def check_move(state: State, move: int) -> None:
    """Raise `IllegalMoveError` unless the move is legal."""
    if found := illegality(state, move):
        raise IllegalMoveError(ENGLISH.fill(found))
