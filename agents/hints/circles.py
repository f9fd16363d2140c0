"""Keeping advice from going round in circles. Positions that differ in column order are the same.

Progress can never be taken back, so only the column-to-column moves before a plan's first progress
can lead to a position that the caller has already been in.
"""

import heapq
import itertools
from collections.abc import Collection, Sequence

import numpy as np

from ft_gym._errors import InputError, quote
from ft_gym.rules import moves as rules
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.state import COLUMNS, DEPTH, State, column_cards, column_top, height
from ft_gym.search.heuristic import score

MAX_RECENT = 1000
MAX_DETOUR_POSITIONS = 50_000


class SearchLimitError(Exception):
    """`way_to_progress` ran out of positions before it ran out of moves."""


def after(state: State, *moves: int) -> State:
    """A copy with legal moves made, and no automatic ones."""
    state = state.copy()
    for move in moves:
        rules.apply_move(state, move)
    return state


def _before(state: State, move: int) -> State | None:
    """The position that a column-to-column move was made from, if it can have been."""
    source, target, count = rules.source_of(move), rules.target_of(move), rules.count_of(move)
    if max(source, target) >= state[COLUMNS] or source == target:
        return None
    if count > rules.run_length(state, target):
        return None
    back = rules.make_move(target, source, count)
    built = rules.builds_on(state, rules.moved_card(state, back), column_top(state, source))
    if height(state, source) >= state[DEPTH] and not built:
        return None
    earlier = after(state, back)
    return earlier if rules.broken_rule(earlier, move) == rules.LEGAL else None


def rewind(state: State, recent: Sequence[str]) -> tuple[list[int], list[State]]:
    """The caller's recent moves, and the position that each was made from."""
    if isinstance(recent, str):
        recent = recent.replace(",", " ").split()
    if not isinstance(recent, list | tuple) or len(recent) > MAX_RECENT:
        raise InputError(f"`recent` is a list of at most {MAX_RECENT} moves, not {quote(recent)}.")
    moves, states = [parse_move(text) for text in recent], [state]
    for move in reversed(moves):
        if rules.is_progress(move):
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
    source, target = rules.source_of(move), rules.target_of(move)
    return rules.make_move(
        piles.get(source, source), piles.get(target, target), rules.count_of(move)
    )


def without_loops(state: State, line: Sequence[int]) -> list[int]:
    """A line that visits no position twice before its first progress.

    If cutting a loop renames columns, the line stops at that progress, or just short of it if that
    is an automatic move.
    """
    kept: list[int] = []
    path, hashes, told = [state], [position_hash(state)], state
    for index, move in enumerate(line):
        renamed = not np.array_equal(told, path[-1])
        mine = _relabelled(move, told, path[-1]) if renamed else move
        if rules.is_progress(move):
            if not renamed:
                return [*kept, *line[index:]]
            return kept if rules.automatic_move(told) else [*kept, mine]
        told = after(told, move)
        if (key := position_hash(told)) in hashes:
            back = hashes.index(key)
            del kept[back:], path[back + 1 :], hashes[back + 1 :]
        else:
            kept.append(mine)
            path.append(after(path[-1], mine))
            hashes.append(key)
    return kept


def revisits(state: State, line: Sequence[int], visited: Collection[int]) -> bool:
    """Whether a line passes one of the `visited` hashes."""
    for move in itertools.takewhile(lambda move: not rules.is_progress(move), line):
        state = after(state, move)
        if int(position_hash(state)) in visited:
            return True
    return False


def way_to_progress(state: State, visited: Collection[int]) -> list[int]:
    """Moves to any progress that avoid the `visited` hashes; none if there is no way."""
    seen, order = {*visited, int(position_hash(state))}, itertools.count(1)
    waiting: list[tuple[int, int, list[int], State]] = [(0, 0, [], state)]
    options = np.empty(rules.MAX_MOVES, np.int16)
    while waiting:
        _, _, line, state = heapq.heappop(waiting)
        for move in options[: rules.list_moves(state, options)].tolist():
            if rules.is_progress(move):
                return [*line, move]
            later = after(state, move)
            if rules.automatic_move(later):
                return [*line, move]
            if (key := int(position_hash(later))) not in seen:
                seen.add(key)
                heapq.heappush(waiting, (score(later), next(order), [*line, move], later))
        if len(seen) > MAX_DETOUR_POSITIONS:
            raise SearchLimitError
    return []
