"""The kernels of a review: which position to solve next, and what is known so far.

A position before a winnable one is winnable, and a position after a lost one is lost. So a review
bisects for both ends of the stretch that is still undecided, with a growing budget. It takes a
quick look, and then has rounds for wins and for proofs in turn. Left to itself the solver tries
wide beams before its prover, which would be wasted on the many positions of a game that are lost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.facts import UNKNOWN, Output, emit, emit_moves, end, fact, record
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    moved_card,
    source_of,
    target_of,
)
from ft_gym.rules.replaying import plays_to_a_win
from ft_gym.rules.state import STATE_SIZE, State, copy_state, is_won
from ft_gym.search.loops import PILES, Piles, match_piles, relabelled

EXACT = -1
"""What `next_question` answers when no position is left undecided."""

_QUICK_LOOK, _FIRST_FOR_WINS, _FIRST_FOR_PROOFS = 20_000, 120_000, 500_000  # positions
_GROWTH, _MOST_ROUNDS = 3, 20
_PROGRESS = np.dtype(
    [(name, np.int64) for name in ("positions", "win", "loss", "round", "asked", "length")]
)

_REVIEW = record(
    "review",
    "{won:flag} {moves} {last_win} {first_loss} {played:move} {better_move:move} {line:list} "
    "{exact:part} {facts:list}",
)
_EXACT = record("exact", "{:flag}")
_WON = fact("review_won", "The game was won.")
_NEVER = fact("review_never", "The game was lost from the start, whatever was played.")
# A move is given in words, and beside them in notation.
_DRAWING = fact("drawing", "drawing a card")
_MOVING = fact("moving", "moving {card:card} from {source:pile} to {target:pile}")
_MOVING_HOME = fact("moving_home", "moving {card:card} home from {source:pile}")
_STILL = fact("review_still", "The game can still be won, by first {win:part}.", "{better:move}")
_SLIP = fact(
    "review_slip",
    "Move {number}, {slip:part}, lost the game; {win:part} would have kept the win.",
    "{played:move} {better:move}",
)
_NO_WIN = fact("review_no_win", "No win was found from any position.")
_WIN_AT_START = fact(
    "review_win_at_start",
    "The game could be won at the start, by first {win:part}.",
    "{better:move}",
)
_WIN_LATER = fact(
    "review_win_later",
    "The game could be won after move {number}, by first {win:part}.",
    "{better:move}",
)
_NO_LOSS = fact("review_no_loss", "No loss was proved.")
_LOSS = fact("review_loss", "After move {number} it is proved lost.")
_INEXACT = fact("review_inexact", "The review is not exact.")
_WHETHER = fact(
    "review_whether", "The review is not exact: it does not know whether any move lost the game."
)
_WHICH = fact(
    "review_which", "The review is not exact: it does not know which move in between lost the game."
)


class Bisection(NamedTuple):
    """The positions of a game in which the player had a choice, and what is known of them.

    Attributes:
        progress: How many `positions` there are. Those up to `win` can be won, by a `line` of this
            `length` from there, and those from `loss` on cannot. `asked` is the latest question.
        states: The positions.
        moves: The length of the game's line at each.
        undecided: Whether this round has failed to decide it.
        line: The known win.
        hashes: Room for a hash of each position along that win.
        trial: Room for that win from another position.
        spare: Room for a position.
        piles: Room for `match_piles`.
    """

    progress: NDArray[np.void]
    states: State
    moves: NDArray[np.int64]
    undecided: NDArray[np.bool_]
    line: Moves
    hashes: NDArray[np.uint64]
    trial: Moves
    spare: State
    piles: Piles


def new_bisection(moves: int, longest_win: int) -> Bisection:
    """The memory for a game of up to so many moves."""
    return Bisection(
        np.zeros(1, _PROGRESS),
        np.zeros((moves + 1, STATE_SIZE), np.int8),
        np.zeros(moves + 1, np.int64),
        np.zeros(moves + 1, np.bool_),
        np.zeros(longest_win, np.int16),
        np.zeros(longest_win + 1, np.uint64),
        np.zeros(longest_win, np.int16),
        np.zeros(STATE_SIZE, np.int8),
        np.zeros(PILES, np.int64),
    )


@kernel
def begin_bisection(bisection: Bisection, start: State, line: Moves) -> None:
    """Take in a game, whose line spells out its automatic moves."""
    progress, state, count = bisection.progress[0], bisection.spare, 0
    copy_state(start, state)
    for made in range(len(line) + 1):
        if automatic_move(state) == NO_MOVE:
            copy_state(state, bisection.states[count])
            bisection.moves[count], bisection.undecided[count], count = made, False, count + 1
        if made < len(line):
            apply_move(state, line[made])
    progress["positions"] = progress["loss"] = count
    progress["win"] = count - 1 if is_won(state) else -1
    progress["round"] = progress["length"] = 0


@inlined
def seeks_wins(bisection: Bisection) -> bool:
    """Whether this round uses the beams."""
    return bool(bisection.progress[0]["round"] % 2 or not bisection.progress[0]["round"])


@inlined
def seeks_proofs(bisection: Bisection) -> bool:
    """Whether this round uses the relaxed game."""
    return not bisection.progress[0]["round"] % 2


@inlined
def allowance(bisection: Bisection) -> int:
    """The budget in positions for each question of this round."""
    number = min(int(bisection.progress[0]["round"]), 2 * _MOST_ROUNDS)
    first = _FIRST_FOR_WINS if seeks_wins(bisection) else _FIRST_FOR_PROOFS
    return first * _GROWTH ** ((number - 1) // 2) if number else _QUICK_LOOK


@kernel
def next_question(bisection: Bisection) -> int:
    """The position to solve next: for the first loss, if the round seeks it, then the last win."""
    progress = bisection.progress[0]
    win, loss = progress["win"], progress["loss"]
    progress["asked"] = EXACT
    while win + 1 < loss and progress["asked"] == EXACT:
        above_win, below_loss = loss, win
        for index in range(win + 1, loss):
            if bisection.undecided[index]:
                above_win, below_loss = min(above_win, index), index
        if win < 0 < above_win and seeks_wins(bisection):
            progress["asked"] = 0
        elif below_loss + 1 < loss and seeks_proofs(bisection):
            progress["asked"] = (below_loss + loss) // 2
        elif win + 1 < above_win:
            progress["asked"] = (win + above_win) // 2
        else:
            bisection.undecided[:] = False
            progress["round"] += 1
    return int(progress["asked"])


@kernel
def _take_win_on(bisection: Bisection, index: int, made: int) -> bool:
    """Make the known win one from a later position, which it reaches after so many moves."""
    progress, state, line = bisection.progress[0], bisection.spare, bisection.line
    copy_state(bisection.states[progress["win"]], state)
    for move in line[:made]:
        apply_move(state, move)
    match_piles(state, bisection.states[index], bisection.piles)
    rest = bisection.trial[: progress["length"] - made]
    for step in range(len(rest)):
        rest[step] = relabelled(line[made + step], bisection.piles)
    copy_state(bisection.states[index], state)
    if not plays_to_a_win(state, rest):
        return False
    for step in range(len(rest)):
        line[step] = rest[step]
    progress["win"], progress["length"] = index, len(rest)
    return True


@kernel
def note_win(bisection: Bisection, line: Moves) -> None:
    """Take in a win from the position asked about, and follow the game for as long as it does.

    The two may get to a position by other moves, and have their columns in another order.
    """
    progress, state = bisection.progress[0], bisection.spare
    progress["win"], progress["length"] = progress["asked"], len(line)
    copy_state(bisection.states[progress["win"]], state)
    bisection.hashes[0] = position_hash(state)
    for made in range(len(line)):
        apply_move(state, line[made])
        bisection.line[made], bisection.hashes[made + 1] = line[made], position_hash(state)
    for index in range(progress["loss"] - 1, progress["win"], -1):
        key = position_hash(bisection.states[index])
        for made in range(len(line), -1, -1):
            if bisection.hashes[made] == key and _take_win_on(bisection, index, made):
                return


@kernel
def note_no_win(bisection: Bisection, proved_lost: bool) -> None:
    """Take in that the position asked about is lost, or that this round cannot decide it."""
    progress = bisection.progress[0]
    if proved_lost:
        progress["loss"] = progress["asked"]
    else:
        bisection.undecided[progress["asked"]] = True


@kernel
def _emit_move(output: Output, state: State, move: int) -> None:
    if move == DRAW:
        emit(output, _DRAWING)
    else:
        form = _MOVING_HOME if target_of(move) == HOME else _MOVING
        emit(output, form, moved_card(state, move), source_of(move), target_of(move))


@kernel
def _emit_doubts(output: Output, state: State, last_win: int, first_loss: int, better: int) -> None:
    if last_win == UNKNOWN:
        emit(output, _NO_WIN)
    elif last_win:
        emit(output, _WIN_LATER, last_win, better)
    else:
        emit(output, _WIN_AT_START, better)
    if last_win != UNKNOWN:
        _emit_move(output, state, better)
    emit(output, _NO_LOSS if first_loss == UNKNOWN else _LOSS, first_loss)
    emit(output, _INEXACT if last_win == UNKNOWN else _WHETHER if first_loss == UNKNOWN else _WHICH)


@kernel
def emit_review(output: Output, bisection: Bisection, line: Moves) -> None:
    """Emit what is known of the game whose `line` this is, as the fields of a `Review`."""
    progress = bisection.progress[0]
    win, loss, count = progress["win"], progress["loss"], progress["positions"]
    won, exact = is_won(bisection.states[count - 1]), loss == win + 1
    state = bisection.states[max(win, 0)]
    last_win = bisection.moves[win] if win >= 0 else UNKNOWN
    first_loss = UNKNOWN if loss == count else bisection.moves[loss] if loss else 0
    played = line[last_win] if 0 <= last_win < len(line) else NO_MOVE
    better = bisection.line[0] if progress["length"] else NO_MOVE
    emit(output, _REVIEW, won, len(line), last_win, first_loss, played, better)
    emit_moves(output, bisection.line[: progress["length"]])
    emit(output, _EXACT, exact)
    if won or not loss:
        emit(output, _WON if won else _NEVER)
    elif last_win == len(line):
        emit(output, _STILL, better)
        _emit_move(output, state, better)
    elif exact:
        emit(output, _SLIP, last_win + 1, played, better)
        _emit_move(output, state, played)
        _emit_move(output, state, better)
    else:
        _emit_doubts(output, state, last_win, first_loss, better)
    end(output)
