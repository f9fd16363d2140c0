"""How a game stands: what a front end needs to draw it without knowing the rules."""

from agents.hints.desk import Desk
from agents.hints.hinting import PLAYING, STUCK, WON
from agents.planner.progress import (
    BRIEF_SEARCH_POSITIONS,
    MAX_SEARCH_POSITIONS,
    NO_WAY,
    OUT_OF_ROOM,
    way_to_progress,
)
from ft_gym._jit import kernel, outlined
from ft_gym.rules.facts import NOTHING, record, say, say_moves
from ft_gym.rules.moves import (
    HOME,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    list_moves,
    longest_run,
    target_of,
)
from ft_gym.rules.state import (
    HOME_COUNT,
    RANKS,
    STOCK_SIZE,
    State,
    copy_state,
    empty_columns,
    is_won,
)
from ft_gym.solver.endings import BRIEF_POSITIONS, nothing_hidden, solve_ending

_STANDING = record(
    "standing",
    "{ranks} {home} {stock_size} {status:part} {legal_moves:list} {longest_run:part} {finish:part}",
)
_LONGEST_RUN = record("longest run", "{onto_card} {into_empty}")
_LINE = record("line", "{:list}")


@outlined
def _any_way(desk: Desk, state: State, room: int) -> int:
    nowhere = desk.options.past.hashes[:0]
    return way_to_progress(desk.progress, state, nowhere, False, room, desk.notes.moves)


def needs_long_search(desk: Desk, state: State) -> bool:
    """Whether a brief search cannot tell if there is any way to progress."""
    return _any_way(desk, state, BRIEF_SEARCH_POSITIONS) == OUT_OF_ROOM


@kernel
def _send_all_home(state: State, options: Moves, line: Moves) -> int:
    """Send cards home for as long as any can go, writing the moves; return how many they are."""
    for length in range(len(line)):
        move = automatic_move(state)
        for option in options[: list_moves(state, options)]:
            if move == NO_MOVE and target_of(option) == HOME:
                move = option
        if move == NO_MOVE:
            return length
        apply_move(state, move)
        line[length] = move
    return len(line)


@kernel
def say_standing(desk: Desk, state: State) -> None:
    """Say the fields of `/v1/moves` that depend on the position alone."""
    sheet, options, spare, ranks = (
        desk.notes.sheet,
        desk.notes.moves,
        desk.notes.spare,
        state[RANKS],
    )
    say(sheet, _STANDING, ranks, state[HOME_COUNT], state[STOCK_SIZE])
    # If the search runs out of positions, the game is not known to be over.
    playing = _any_way(desk, state, MAX_SEARCH_POSITIONS) != NO_WAY
    say(sheet, PLAYING if playing else WON if is_won(state) else STUCK)
    say_moves(sheet, options[: list_moves(state, options)])
    empty = empty_columns(state)
    onto_card, into_empty = longest_run(state, empty), longest_run(state, max(empty - 1, 0))
    say(sheet, _LONGEST_RUN, min(onto_card, ranks), min(into_empty, ranks))
    length = 0
    if playing and nothing_hidden(state):
        # Sending cards straight home is the ending that players expect to watch, so it goes first.
        copy_state(state, spare)
        length = _send_all_home(spare, options, desk.ending.line)
        if not is_won(spare):
            length = solve_ending(desk.ending, state, BRIEF_POSITIONS)
    say(sheet, _LINE if length > 0 else NOTHING)
    if length > 0:
        say_moves(sheet, desk.ending.line[:length])
