"""The reasons that moves are refused."""

from ft_gym._jit import outlined
from ft_gym.rules.facts import Fact, Output, emit, error, fact, new_output, take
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
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import BUILD, CAPACITY, COLUMNS, IN_SUIT, State, column_top, empty_columns
from ft_gym.rules.variants import CAPACITIES
from ft_gym.rules.wording import ENGLISH

ILLEGAL_MOVE = error("illegal_move", "{move:move} is illegal: {why:part}.")
_NO_COLUMN = fact("no_such_column", "the columns are numbered {first:column} to {last:column}")
_EMPTY = fact("empty_pile", "{source:pile} is empty")
_TOO_FEW = fact("too_few_cards", "{source:pile} has fewer than {count} cards")
_NO_RUN = fact("not_a_run", "the top {count} cards of {source:pile} are not a run")
_NOT_READY = fact(
    "not_next_home", "no foundation is ready for {card:card}, as they build up in suit from the Ace"
)
_WRONG_SUIT = fact(
    "not_in_suit", "{card:card} cannot go on {base:card}, as columns build down in suit"
)
_WRONG_COLOUR = fact(
    "not_alternating",
    "{card:card} cannot go on {base:card}, as columns build down in alternating colours",
)
_TOO_LONG = fact(
    "over_capacity",
    "a run of {count} is too long: only {longest} can move at once "
    "with {spare:empty column/empty columns} to spare",
    "{capacity:text}",
)


@outlined
def emit_why_illegal(output: Output, state: State, move: int) -> None:
    """Emit which rule an illegal move breaks."""
    broken, source, count = broken_rule(state, move), source_of(move), count_of(move)
    if broken == NO_SUCH_COLUMN:
        emit(output, _NO_COLUMN, 0, state[COLUMNS] - 1)
    elif broken == NOTHING_THERE:
        emit(output, _EMPTY if count == 1 else _TOO_FEW, source, count)
    elif broken == NOT_A_RUN:
        emit(output, _NO_RUN, count, source)
    elif broken == NOT_NEXT_HOME:
        emit(output, _NOT_READY, moved_card(state, move))
    elif broken == NO_FIT:
        form = _WRONG_SUIT if state[BUILD] == IN_SUIT else _WRONG_COLOUR
        emit(output, form, moved_card(state, move), column_top(state, target_of(move)))
    else:
        spare = empty_columns(state) - (column_top(state, target_of(move)) == 0)
        emit(output, _TOO_LONG, count, longest_run(state, spare), spare)


def _broken_rule(state: State, move: int) -> Fact | None:
    if broken_rule(state, move) == LEGAL:
        return None
    emit_why_illegal(output := new_output(1), state, move)
    return take(output, capacity=CAPACITIES[state[CAPACITY]])


def refusal(state: State, move: int) -> str | None:
    """The rule that a move breaks, in words, or `None` if it is legal."""
    return ENGLISH.for_developers().fill(why) if (why := _broken_rule(state, move)) else None


def check_move(state: State, move: int) -> None:
    """Raise `IllegalMoveError` unless the move is legal."""
    if why := _broken_rule(state, move):
        raise ENGLISH.error({"code": "illegal_move", "move": move_name(move), "why": why})
