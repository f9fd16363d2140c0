"""The entry kernels of `deal` and `moves`: what a front end needs, without knowing the rules."""

import numpy as np
from numpy.typing import NDArray

from agents.api.requests import IMPOSSIBLE
from agents.hints.hinting import PLAYING, STUCK, WON
from agents.hints.workspace import Workspace
from agents.planner.progress import (
    BRIEF_SEARCH_POSITIONS,
    MAX_SEARCH_POSITIONS,
    NO_WAY,
    OUT_OF_ROOM,
    way_to_progress,
)
from ft_gym._jit import kernel, outlined
from ft_gym.rules.cards import COPIES, FOUNDATION_COUNT, SUIT_STEP
from ft_gym.rules.facts import (
    A_CARD,
    A_MOVE,
    A_NUMBER,
    NOTHING,
    Output,
    clear,
    emit,
    emit_moves,
    end,
    fact,
    record,
)
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    LEGAL,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    broken_rule,
    list_moves,
    longest_run,
    target_of,
)
from ft_gym.rules.refusals import emit_why_illegal
from ft_gym.rules.replaying import UNKNOWN_STOCK
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    FOUNDATIONS,
    HOME_COUNT,
    RANKS,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    WASTE_SIZE,
    State,
    copy_state,
    empty_columns,
    height,
    is_won,
)
from ft_gym.solver.endings import BRIEF_POSITIONS, nothing_hidden, solve_ending

_RULES = "{variant:text} {capacity:text} {auto_home:text}"
_VISIBLE = _RULES + "{columns:list} {waste:list} {foundations:list}"
_POSITION = record("position", _VISIBLE)
_DEALT = record("dealt position", _VISIBLE + "{stock:list} {deal:text}")
_MOVES = record(
    "moves",
    "{chosen:list} {line:list} {refusal:part} {refused:words refusal} {position:part} "
    "{ranks:part} {home:part} {stock_size:part} {status:part} {legal_moves:list} "
    "{longest_run:part} {finish:part} {deal:text} {agents:text}",
)
_LONGEST_RUN = record("longest run", "{onto_card} {into_empty}")
_LIST = record("list", "{:list}")
_ILLEGAL = fact("illegal", "{why:part}.", "{move:move}")
_NEVER_LEGAL = fact("never_legal", "no position allows that move")


@outlined
def _emit_cards(output: Output, cards: NDArray[np.int8]) -> None:
    for card in cards:
        emit(output, A_CARD, card)
    end(output)


@outlined
def _emit_visible_piles(output: Output, state: State) -> None:
    for column in range(state[COLUMNS]):
        emit(output, _LIST)
        _emit_cards(output, state[TABLEAU + column * COLUMN_SLOTS :][: height(state, column)])
    end(output)
    _emit_cards(output, state[TALON:][: state[WASTE_SIZE]])
    for pile in range(FOUNDATION_COUNT):
        if state[FOUNDATIONS + pile]:
            emit(output, A_CARD, pile // COPIES * SUIT_STEP + state[FOUNDATIONS + pile])
    end(output)


@kernel
def answer_deal(output: Output, state: State) -> None:
    """Emit a position with its stock."""
    clear(output)
    emit(output, _DEALT)
    _emit_visible_piles(output, state)
    _emit_cards(output, state[TABLEAU - int(state[STOCK_SIZE]) : TABLEAU])


@outlined
def _any_way(workspace: Workspace, state: State, room: int) -> int:
    nowhere = workspace.options.past.hashes[:0]
    return way_to_progress(workspace.progress, state, nowhere, False, room, workspace.notes.moves)


def needs_long_search(workspace: Workspace, state: State) -> bool:
    """Whether a brief search cannot tell if there is any way to progress."""
    return _any_way(workspace, state, BRIEF_SEARCH_POSITIONS) == OUT_OF_ROOM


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
def _emit_standing(workspace: Workspace, state: State) -> None:
    """Emit the fields that depend on the position alone."""
    output, options, spare = workspace.notes.output, workspace.notes.moves, workspace.notes.spare
    ranks = state[RANKS]
    emit(output, _POSITION)
    _emit_visible_piles(output, state)
    for number in (ranks, state[HOME_COUNT], state[STOCK_SIZE]):
        emit(output, A_NUMBER, number)
    # If the search runs out of positions, the game is not known to be over.
    playing = _any_way(workspace, state, MAX_SEARCH_POSITIONS) != NO_WAY
    emit(output, PLAYING if playing else WON if is_won(state) else STUCK)
    emit_moves(output, options[: list_moves(state, options)])
    empty = empty_columns(state)
    onto_card, into_empty = longest_run(state, empty), longest_run(state, max(empty - 1, 0))
    emit(output, _LONGEST_RUN, min(onto_card, ranks), min(into_empty, ranks))
    length = 0
    if playing and nothing_hidden(state):
        # Sending cards straight home is the ending that players expect to watch, so it goes first.
        copy_state(state, spare)
        length = _send_all_home(spare, options, workspace.ending.line)
        if not is_won(spare):
            length = solve_ending(workspace.ending, state, BRIEF_POSITIONS)
    emit(output, _LIST if length > 0 else NOTHING)
    if length > 0:
        emit_moves(output, workspace.ending.line[:length])


@kernel
def answer_moves(
    workspace: Workspace, start: State, line: Moves, stock_known: bool, tried: int
) -> None:
    """Emit how a game stands after its `line`, and after the move `tried` if that is legal."""
    output, state = workspace.notes.output, workspace.notes.aim
    copy_state(start, state)
    clear(output)
    emit(output, _MOVES)
    for index, move in enumerate(line):
        if automatic_move(state) == NO_MOVE:
            emit(output, A_NUMBER, index)
        apply_move(state, move)
    legal = tried not in (NO_MOVE, IMPOSSIBLE) and broken_rule(state, tried) == LEGAL
    if legal and tried == DRAW and not stock_known:
        clear(output)
        emit(output, UNKNOWN_STOCK)
        return
    if legal:
        emit(output, A_NUMBER, len(line))
    end(output)
    for move in line:
        emit(output, A_MOVE, move)
    while legal and tried != NO_MOVE:
        emit(output, A_MOVE, tried)
        apply_move(state, tried)
        tried = automatic_move(state)
    end(output)
    emit(output, _ILLEGAL if tried != NO_MOVE else NOTHING, max(tried, NO_MOVE))
    if tried == IMPOSSIBLE:
        emit(output, _NEVER_LEGAL)
    elif tried != NO_MOVE:
        emit_why_illegal(output, state, tried)
    _emit_standing(workspace, state)
