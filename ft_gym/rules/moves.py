"""The rules: which moves are legal, what they do, and which happen by themselves.

A move is an integer made by `make_move`; zero is no move. Nothing else changes a state's cards.
"""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import FOUNDATION_COUNT, NO_CARD, RED, SUIT_STEP
from ft_gym.rules.state import (
    ACES_TWOS,
    AUTO_HOME,
    BUILD,
    CAPACITY,
    COLUMN_SLOTS,
    COLUMNS,
    DOUBLING,
    FOUNDATIONS,
    HEIGHTS,
    HOME_COUNT,
    IN_SUIT,
    LINEAR,
    SAFE,
    SINGLE,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    UNSEEN,
    WASTE_SIZE,
    State,
    card_at,
    column_top,
    empty_columns,
    height,
    high_home,
    low_home,
    rank_of,
    suit_of,
    waste_top,
)
from ft_gym.rules.variants import MAX_COLUMNS, MAX_RANKS

Moves = NDArray[np.int16]

# Piles: the columns count from 0, and these follow them.
WASTE, STOCK, HOME = range(MAX_COLUMNS, MAX_COLUMNS + 3)
NO_MOVE = 0
DRAW = STOCK | WASTE << 4 | 1 << 8
# Room for any position's moves: each card into each empty column, and the rest.
MAX_MOVES = 1024

# What `broken_rule` answers.
LEGAL, NO_SUCH_COLUMN, NOTHING_THERE, NOT_A_RUN, NOT_NEXT_HOME, NO_FIT, OVER_CAPACITY = range(7)

# Sets of cards have a bit for each card code.
_EVERY_RANK, _EVERY_OTHER, _BOTH_SUITS = 0x3FFE, 0x5555, 0x0001_0001
_EVERY_SUIT = 0x0001_0001_0001_0001
_EVERY_CARD = _EVERY_RANK * _EVERY_SUIT


@inlined
def make_move(source: int, target: int, count: int) -> int:
    """Pack a move: four bits for the source pile, four for the target, then how many cards."""
    return source | target << 4 | count << 8


@inlined
def source_of(move: int) -> int:
    """The pile that a move takes from: a column, `WASTE` or `STOCK`."""
    return int(move) & 15


@inlined
def target_of(move: int) -> int:
    """The pile that a move adds to: a column, `WASTE` or `HOME`."""
    return int(move) >> 4 & 15


@inlined
def count_of(move: int) -> int:
    """How many cards a move takes."""
    return int(move) >> 8


@inlined
def is_progress(move: int) -> bool:
    """A draw, a card leaving the waste or a card going home: what can never be taken back."""
    return source_of(move) >= WASTE or target_of(move) == HOME


@inlined
def builds_on(state: State, card: int, base: int) -> bool:
    """Whether `card` may sit on `base` in a column."""
    if state[BUILD] == IN_SUIT:
        return base == card + 1
    return rank_of(base) == rank_of(card) + 1 and (base ^ card) & RED != 0


@inlined
def goes_home(state: State, card: int) -> bool:
    """Whether a foundation is ready for `card`."""
    below, suit = rank_of(card) - 1, suit_of(card)
    return (high_home(state, suit) == below) | (low_home(state, suit) == below)


@inlined
def is_safe(state: State, card: int) -> bool:
    """Whether `card` can go home at no risk.

    With both copies of the rank below home, it takes no foundation from its twin. Once every
    card that could sit on it is home, it is of no use in a column either.
    """
    below, suit = rank_of(card) - 1, suit_of(card)
    if low_home(state, suit) != below:
        return False
    other = (suit & 2) ^ 2
    return (
        state[BUILD] == IN_SUIT or min(low_home(state, other), low_home(state, other + 1)) >= below
    )


@inlined
def run_length(state: State, column: int) -> int:
    """How many of the column's top cards follow the build rule."""
    size = height(state, column)
    index = size - 1
    while index > 0 and builds_on(
        state, card_at(state, column, index), card_at(state, column, index - 1)
    ):
        index -= 1
    return size - index if size else 0


@inlined
def longest_run(state: State, spare: int) -> int:
    """How many cards may move at once with `spare` empty columns, the destination aside."""
    if state[CAPACITY] == SINGLE:
        return 1
    if state[CAPACITY] == LINEAR:
        return spare + 1
    return min(1 << spare, MAX_RANKS) if state[CAPACITY] == DOUBLING else MAX_RANKS


@inlined
def moved_card(state: State, move: int) -> int:
    """The deepest card that a move from the waste or a column lifts."""
    source = source_of(move)
    if source == WASTE:
        return waste_top(state)
    return card_at(state, source, height(state, source) - count_of(move))


@kernel
def broken_rule(state: State, move: int) -> int:
    """`LEGAL`, or the first rule that a well-formed move breaks."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if move == DRAW:
        return LEGAL if state[STOCK_SIZE] else NOTHING_THERE
    if state[COLUMNS] <= source < WASTE or state[COLUMNS] <= target < WASTE:
        return NO_SUCH_COLUMN
    if count > (state[WASTE_SIZE] if source == WASTE else height(state, source)):
        return NOTHING_THERE
    if count > 1 and count > run_length(state, source):
        return NOT_A_RUN
    card = moved_card(state, move)
    if target == HOME:
        return LEGAL if goes_home(state, card) else NOT_NEXT_HOME
    base = column_top(state, target)
    if base != NO_CARD and not builds_on(state, card, base):
        return NO_FIT
    spare = empty_columns(state) - (base == NO_CARD)
    return LEGAL if count <= longest_run(state, spare) else OVER_CAPACITY


@inlined
def _bases_for(state: State, top: int, longest: int) -> int:
    """A bit for each card that takes a run of up to `longest` cards ending in `top`."""
    above = rank_of(top) + 1
    ranks = (((1 << longest) - 1) << above) & _EVERY_RANK
    if state[BUILD] == IN_SUIT:
        return ranks << (top - rank_of(top))
    # A run of odd length starts in the colour that it ends in, so its base has the other.
    odd, colour = ranks & _EVERY_OTHER << above, top & RED
    return odd * _BOTH_SUITS << (colour ^ RED) | (ranks ^ odd) * _BOTH_SUITS << colour


@inlined
def _hopeful_cards(state: State, tops: int, longest: int) -> int:
    """A set with at least each top card that can move, given the set of the columns' tops."""
    hopeful = _EVERY_CARD * (tops >> NO_CARD & 1)
    for pile in range(FOUNDATION_COUNT):
        hopeful |= 2 << SUIT_STEP * (pile >> 1) + int(state[FOUNDATIONS + pile])
    if state[BUILD] != IN_SUIT:
        tops |= tops >> RED
        tops = ((tops | tops >> SUIT_STEP) & _EVERY_RANK) * _EVERY_SUIT
    for count in range(1, longest + 1):
        hopeful |= tops >> count
    return hopeful & _EVERY_CARD


@inlined
def _list_from(state: State, source: int, empties: int, moves: Moves, found: int) -> int:
    """Add the moves from a pile that has cards to the `found` so far, and return the new count."""
    top = waste_top(state) if source == WASTE else column_top(state, source)
    onto_card = longest_run(state, empties)
    run = run_length(state, source) if onto_card > 1 and source != WASTE else 1
    bases = _bases_for(state, top, min(run, onto_card))
    moves[found] = make_move(source, HOME, 1)
    found += int(goes_home(state, top))
    for target in range(state[COLUMNS]):
        base = column_top(state, target)
        if base == NO_CARD:
            for length in range(1, min(run, longest_run(state, empties - 1)) + 1):
                moves[found] = make_move(source, target, length)
                found += 1
        else:
            moves[found] = make_move(source, target, rank_of(base) - rank_of(top))
            found += bases >> base & 1
    return found


@kernel
def list_moves(state: State, moves: Moves) -> int:
    """Write every legal move into `moves`, and return how many there are.

    Whether a card can move is too random for the processor to predict. So moves are written
    whether legal or not and kept by counting them, and the entry after the last is overwritten.
    """
    columns, tops, empties = int(state[COLUMNS]), 0, 0
    for column in range(columns):
        top = column_top(state, column)
        tops |= 1 << top
        empties += top == NO_CARD
    hopeful = _hopeful_cards(state, tops, longest_run(state, empties))
    # The piles worth a closer look, four bits each, with the leftmost in the lowest bits.
    piles = (hopeful >> waste_top(state) & 1) * (WASTE + 1)
    for column in range(columns - 1, -1, -1):
        wanted = hopeful >> column_top(state, column) & 1
        piles = piles << 4 * wanted | wanted * (column + 1)
    moves[0] = DRAW
    found = int(state[STOCK_SIZE] > 0)
    while piles:
        found = _list_from(state, (piles & 15) - 1, empties, moves, found)
        piles >>= 4
    return found


@inlined
def _lift(state: State, size_at: int, first_slot: int, count: int) -> int:
    """Shorten a pile by `count`, and return the slot of the deepest card lifted."""
    state[size_at] -= count
    return first_slot + int(state[size_at])


@kernel
def apply_move(state: State, move: int) -> None:
    """Make one move, which is assumed to be legal. No automatic move follows."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    if source == STOCK:
        slot = TABLEAU - int(state[STOCK_SIZE])
        state[STOCK_SIZE] -= 1
        state[UNSEEN + int(state[slot])] -= 1
    elif source == WASTE:
        slot = _lift(state, WASTE_SIZE, TALON, count)
    else:
        slot = _lift(state, HEIGHTS + source, TABLEAU + source * COLUMN_SLOTS, count)
    for offset in range(count):
        card = int(state[slot + offset])
        state[slot + offset] = NO_CARD
        if target == HOME:
            lower = high_home(state, suit_of(card)) != rank_of(card) - 1
            state[FOUNDATIONS + 2 * suit_of(card) + lower] += 1
            state[HOME_COUNT] += 1
        elif target == WASTE:
            state[TALON + int(state[WASTE_SIZE])] = card
            state[WASTE_SIZE] += 1
        else:
            state[TABLEAU + target * COLUMN_SLOTS + height(state, target)] = card
            state[HEIGHTS + target] += 1


@inlined
def goes_by_itself(state: State, card: int, modes: int) -> bool:
    """Whether any of these bits of `AUTO_HOME` sends home a card that is free to move."""
    is_forced = modes & ACES_TWOS != 0 and rank_of(card) <= 2 and goes_home(state, card)
    return is_forced or (modes & SAFE != 0 and is_safe(state, card))


@kernel
def automatic_move(state: State) -> int:
    """The next move that `auto_home` makes, or `NO_MOVE`: the waste first, then from the left."""
    for mode in (ACES_TWOS, SAFE):
        if state[AUTO_HOME] & mode:
            if goes_by_itself(state, waste_top(state), mode):
                return make_move(WASTE, HOME, 1)
            for column in range(state[COLUMNS]):
                if goes_by_itself(state, column_top(state, column), mode):
                    return make_move(column, HOME, 1)
    return NO_MOVE


@inlined
def settle(state: State) -> None:
    """Make automatic moves until there are none."""
    while state[AUTO_HOME]:
        move = automatic_move(state)
        if move == NO_MOVE:
            break
        apply_move(state, move)


@inlined
def play(state: State, move: int) -> None:
    """Make a legal move and the automatic moves that follow it."""
    apply_move(state, move)
    settle(state)
