"""Finds the positions that a caller has been in, and tells whether a line goes back to one.

Progress is a draw, a card leaving the waste or a card going home. It can never be taken back, so
only the column-to-column moves before a line's first progress can lead to an earlier position.
Positions that differ only in the order of their columns count as the same.
"""

import itertools
from collections.abc import Collection, Sequence

import numpy as np

from ft_gym._errors import InputError, quote
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import (
    LEGAL,
    apply_move,
    automatic_move,
    broken_rule,
    builds_on,
    count_of,
    is_progress,
    make_move,
    moved_card,
    run_length,
    source_of,
    target_of,
)
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.state import COLUMNS, DEPTH, State, column_cards, column_top, height

MAX_RECENT = 1000


def after(state: State, *moves: int) -> State:
    """A copy with legal moves made, and no automatic ones."""
    state = state.copy()
    for move in moves:
        apply_move(state, move)
    return state


def _before(state: State, move: int) -> State | None:
    """The position that a column-to-column move was made from, if it can have been."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if max(source, target) >= state[COLUMNS] or source == target:
        return None
    if count > run_length(state, target):
        return None
    back = make_move(target, source, count)
    built = builds_on(state, moved_card(state, back), column_top(state, source))
    if height(state, source) >= state[DEPTH] and not built:
        return None
    earlier = after(state, back)
    return earlier if broken_rule(earlier, move) == LEGAL else None


def rewind(state: State, recent: Sequence[str]) -> tuple[list[int], list[State]]:
    """The caller's recent moves, and the position that each was made from, oldest first.

    Raises:
        InputError: If they are not column-to-column moves that can have led to `state`.
    """
    if isinstance(recent, str):
        recent = recent.replace(",", " ").split()
    if not isinstance(recent, list | tuple) or len(recent) > MAX_RECENT:
        raise InputError(f"`recent` is a list of at most {MAX_RECENT} moves, not {quote(recent)}.")
    moves, states = [parse_move(text) for text in recent], [state]
    for move in reversed(moves):
        if is_progress(move):
            raise InputError(
                f"`recent` has only the column-to-column moves since the last progress, "
                f"and {move_name(move)} is progress."
            )
        if (earlier := _before(states[-1], move)) is None:
            raise InputError(
                f"The `recent` move {move_name(move)} cannot have led to this position."
            )
        states.append(earlier)
    return moves, states[:0:-1]


def _relabelled(move: int, old: State, new: State) -> int:
    """A move in `old`, as it is made in `new`, which has the same columns in another order."""
    free = list(range(old[COLUMNS]))
    piles = {}
    for column in range(old[COLUMNS]):
        cards = column_cards(old, column)
        piles[column] = next(at for at in free if np.array_equal(column_cards(new, at), cards))
        free.remove(piles[column])
    source, target = source_of(move), target_of(move)
    return make_move(piles.get(source, source), piles.get(target, target), count_of(move))


def without_loops(state: State, line: Sequence[int]) -> list[int]:
    """A line that visits no position twice before its first progress.

    If cutting a loop renames columns, the line stops at that progress, or just short of it if that
    is an automatic move.
    """
    kept: list[int] = []
    path, hashes, original = [state], [position_hash(state)], state
    for index, move in enumerate(line):
        renamed = not np.array_equal(original, path[-1])
        mine = _relabelled(move, original, path[-1]) if renamed else move
        if is_progress(move):
            if not renamed:
                return [*kept, *line[index:]]
            return kept if automatic_move(original) else [*kept, mine]
        original = after(original, move)
        if (key := position_hash(original)) in hashes:
            back = hashes.index(key)
            del kept[back:], path[back + 1 :], hashes[back + 1 :]
        else:
            kept.append(mine)
            path.append(after(path[-1], mine))
            hashes.append(key)
    return kept


def revisits(state: State, line: Sequence[int], visited: Collection[int]) -> bool:
    """Whether a line passes a position whose hash is among those `visited`."""
    if not visited:
        return False
    for move in itertools.takewhile(lambda move: not is_progress(move), line):
        state = after(state, move)
        if int(position_hash(state)) in visited:
            return True
    return False
