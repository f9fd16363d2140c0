"""The exhaustive search: depth first, over every position that the pruning rules leave.

Its stack holds the path to the current position, with the untried neighbours of each position on
it. A *step* from one position to the next is some draws and a move, with the automatic moves.

Each rule is a bit of `pruning`, and keeps a win within reach if there is one.

`SYMMETRY`: positions that differ in the order of their columns are one position, so one empty
column stands for all. `SINGLE_CARDS`: unless the capacity is `free`, a run's move is a series of
single moves. `SAFE_HOME`: safe cards go home at once; see `rules.is_safe`. `DEAD_ENDS`: see
`dead_ends.py`.

`LATE_DRAWS`: a draw commutes with any move between columns or from one to home, so it can wait
until the next card is to leave the waste. Draws are made only as the start of such a step.

`COMMUTING`: after a column's move, a card from the waste need only be tried on the two piles that
the move changed. Anywhere else it could have gone first, with the move after it, and so some
earlier position tries it. That step also wins if this one does, and leaves fewer cards in the
waste and stock, so the argument cannot go round in a circle.

Under `aces-twos`, a 2 can be forced home ahead of its twin, and the order of moves and of columns
decides which. So while an Ace is still out, only `DEAD_ENDS` applies.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.hashing import hash_after, mix, position_hash
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    MAX_MOVES,
    NO_MOVE,
    WASTE,
    Moves,
    apply_move,
    automatic_move,
    builds_on,
    goes_by_itself,
    goes_home,
    list_moves,
    make_move,
    settle,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    ACES_TWOS,
    AUTO_HOME,
    CAPACITY,
    COLUMNS,
    FREE,
    HOME_COUNT,
    SAFE,
    SINGLE,
    STATE_SIZE,
    STOCK_SIZE,
    State,
    card_at,
    column_top,
    copy_state,
    height,
    is_won,
    low_home,
    stock_card,
    waste_top,
)
from ft_gym.rules.variants import MAX_COLUMNS
from ft_gym.solver.dead_ends import is_dead_end
from ft_gym.solver.seen import HashSet, find_slot, remember

PRUNING = ("symmetry", "single-cards", "safe-home", "dead-ends", "late-draws", "commuting")
SYMMETRY, SINGLE_CARDS, SAFE_HOME, DEAD_ENDS, LATE_DRAWS, COMMUTING = (
    1 << bit for bit in range(len(PRUNING))
)
ALL_PRUNING = (1 << len(PRUNING)) - 1

# A row of `links`: the step that led here, and a bit for each pile that the waste may play to.
PARENT, DRAWS, MOVE, TARGETS = range(4)
LINK_SIZE = 4
_EVERY_PILE, _EXPANDED = (2 << HOME) - 1, 0
# `counts`: rows on the stack, hashes in the table, and positions made.
TOP, STORED, POSITIONS = range(3)
# What `search` answers.
PAUSED, WON, LOST, STACK_FULL, TABLE_FULL = range(5)
# More steps than any position has: each card of the stock to each pile, and the columns' moves.
MAX_STEPS = 104 * (MAX_COLUMNS + 1) + 512
# A win has a move for each row, and then at most each card's draw and its automatic move home.
LONGEST_BEYOND_THE_STACK = 2 * 104


class Proof(NamedTuple):
    """All that a search in progress knows."""

    states: NDArray[np.int8]
    links: NDArray[np.int32]
    keys: HashSet  # each row's hash
    table: HashSet
    counts: NDArray[np.int64]
    moves: Moves
    pruning: int


def new_proof(rows: int, slots: int, pruning: int) -> Proof:
    """The memory of a search, with so many `rows` on its stack and `slots` in its table."""
    return Proof(
        np.zeros((rows, STATE_SIZE), np.int8),
        np.zeros((rows, LINK_SIZE), np.int32),
        np.zeros(rows, np.uint64),
        np.zeros(slots, np.uint64),
        np.zeros(3, np.int64),
        np.zeros(MAX_MOVES, np.int16),
        pruning,
    )


@inlined
def _rules_in_force(state: State, pruning: int) -> int:
    if state[AUTO_HOME] & ACES_TWOS:
        for suit in range(4):
            if low_home(state, suit) == 0:
                return pruning & DEAD_ENDS
    return pruning


@kernel
def _simplify(state: State, pruning: int) -> None:
    """Give a state the house rules that the search plays by, and make the automatic moves."""
    settle(state)
    pruning = _rules_in_force(state, pruning)
    if pruning & SINGLE_CARDS and state[CAPACITY] != FREE:
        state[CAPACITY] = SINGLE
    if pruning & SAFE_HOME and not state[AUTO_HOME] & SAFE:
        state[AUTO_HOME] |= SAFE
        settle(state)


@kernel
def _hash(state: State, pruning: int) -> np.uint64:
    key = position_hash(state)
    if _rules_in_force(state, pruning) & SYMMETRY:
        return key
    for column in range(state[COLUMNS]):
        key = mix(key + np.uint64(1))
        for index in range(height(state, column)):
            key = mix(key + np.uint64(card_at(state, column, index) + 1))
    return key


@kernel
def _try_step(proof: Proof, parent: int, draws: int, move: int) -> None:
    """Push the position after a step, unless it has been seen."""
    row, before = proof.counts[TOP], proof.states[parent]
    state = proof.states[row]
    copy_state(before, state)
    for _ in range(draws):
        apply_move(state, DRAW)
    apply_move(state, move)
    home = state[HOME_COUNT]
    _simplify(state, proof.pruning)
    proof.counts[POSITIONS] += 1
    proof.keys[row] = _hash(state, proof.pruning)
    if not remember(proof.table, proof.keys[row]):
        return
    commutes = _rules_in_force(before, proof.pruning) & COMMUTING and state[HOME_COUNT] == home
    changed = 1 << source_of(move) | 1 << target_of(move)
    link = proof.links[row]
    link[PARENT], link[DRAWS], link[MOVE] = parent, draws, move
    link[TARGETS] = changed if commutes and source_of(move) < WASTE else _EVERY_PILE
    proof.counts[TOP] += 1
    proof.counts[STORED] += 1


@kernel
def _try_card(proof: Proof, row: int, draws: int, targets: int) -> None:
    """Push each play to one of `targets` of the card that is on the waste after `draws` draws."""
    state = proof.states[row]
    card = stock_card(state, draws - 1) if draws else waste_top(state)
    if card == NO_CARD:
        return
    if not goes_by_itself(state, card, state[AUTO_HOME]):
        for column in range(state[COLUMNS]):
            if targets >> column & 1:
                base = column_top(state, column)
                if base == NO_CARD or builds_on(state, card, base):
                    _try_step(proof, row, draws, make_move(WASTE, column, 1))
    if targets >> HOME & 1 and goes_home(state, card):
        _try_step(proof, row, draws, make_move(WASTE, HOME, 1))


@inlined
def _draws_in_reach(state: State) -> int:
    """Draws stop at a card that would go home by itself: the next step carries on from there."""
    for draws in range(state[STOCK_SIZE]):
        if goes_by_itself(state, stock_card(state, draws), state[AUTO_HOME]):
            return draws + 1
    return int(state[STOCK_SIZE])


@inlined
def _skipped_targets(state: State, pruning: int) -> int:
    """A bit for each empty column that the leftmost stands for."""
    skipped = 0
    if pruning & SYMMETRY:
        for column in range(state[COLUMNS]):
            skipped |= int(height(state, column) == 0) << column
    return skipped & (skipped - 1)


@inlined
def _try_between_columns(proof: Proof, row: int, found: int, targets: int) -> None:
    """Most of these moves lead somewhere known, which the hash alone can often tell."""
    state = proof.states[row]
    unordered = _rules_in_force(state, proof.pruning) & SYMMETRY
    key = proof.keys[row]
    for index in range(found):
        move = int(proof.moves[index])
        if source_of(move) < WASTE and target_of(move) < WASTE and targets >> target_of(move) & 1:
            if unordered and proof.table[find_slot(proof.table, hash_after(state, key, move))] != 0:
                proof.counts[POSITIONS] += 1
            else:
                _try_step(proof, row, 0, move)


@outlined
def _expand(proof: Proof, row: int) -> None:
    """Push a position's neighbours, the most promising last."""
    state, targets = proof.states[row], int(proof.links[row, TARGETS])
    pruning = _rules_in_force(state, proof.pruning)
    if pruning & DEAD_ENDS and is_dead_end(state):
        return
    allowed = _EVERY_PILE & ~_skipped_targets(state, pruning)
    found = list_moves(state, proof.moves)
    _try_between_columns(proof, row, found, allowed)
    if pruning & LATE_DRAWS:
        for draws in range(_draws_in_reach(state), 0, -1):
            _try_card(proof, row, draws, targets & allowed)
    elif state[STOCK_SIZE]:
        _try_step(proof, row, 0, DRAW)
    _try_card(proof, row, 0, targets & allowed)
    for index in range(found):
        if source_of(proof.moves[index]) < WASTE and target_of(proof.moves[index]) == HOME:
            _try_step(proof, row, 0, int(proof.moves[index]))


@outlined
def begin(proof: Proof, start: State) -> None:
    """Put the starting position on an empty stack, and forget all others."""
    proof.table[:] = 0
    proof.counts[STORED] = proof.counts[POSITIONS] = 0
    copy_state(start, proof.states[0])
    _simplify(proof.states[0], proof.pruning)
    proof.links[0, PARENT], proof.links[0, TARGETS] = -1, _EVERY_PILE
    proof.keys[0] = _hash(proof.states[0], proof.pruning)
    proof.counts[TOP] = 1


@outlined
def search(proof: Proof, positions: int) -> int:
    """Carry on until `positions` have been made in all. After `WON`, the win is the top row."""
    while proof.counts[TOP]:
        row = proof.counts[TOP] - 1
        if proof.links[row, TARGETS] == _EXPANDED:
            proof.counts[TOP] = row
        elif is_won(proof.states[row]):
            return WON
        elif proof.counts[POSITIONS] >= positions:
            return PAUSED
        elif row + MAX_STEPS >= len(proof.links):
            return STACK_FULL
        elif 4 * (proof.counts[STORED] + MAX_STEPS) > 3 * len(proof.table):
            return TABLE_FULL
        else:
            _expand(proof, row)
            proof.links[row, TARGETS] = _EXPANDED
    return LOST


@inlined
def _append(state: State, move: int, line: Moves, length: int) -> int:
    apply_move(state, move)
    line[length] = move
    return length + 1


@outlined
def write_win(proof: Proof, start: State, line: Moves) -> int:
    """After `WON`, write the win with its automatic moves spelled out, and return its length."""
    top, links = proof.counts[TOP] - 1, proof.links
    # The search is over, so the keys may point from each row to the next on the path.
    row, following = top, proof.keys
    while row:
        following[links[row, PARENT]], row = row, links[row, PARENT]
    state, length = proof.states[top + 1], 0
    copy_state(start, state)
    while True:
        for mode in (state[AUTO_HOME], proof.states[row, AUTO_HOME]):
            state[AUTO_HOME] = mode
            while automatic_move(state) != NO_MOVE:
                length = _append(state, automatic_move(state), line, length)
        if row == top:
            return length
        row = np.int64(following[row])
        for _ in range(links[row, DRAWS]):
            length = _append(state, DRAW, line, length)
        length = _append(state, int(links[row, MOVE]), line, length)
