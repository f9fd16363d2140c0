"""A depth-first search of the relaxed game, which settles the easy cases without a SAT solver.

A position is the set of cards that are out. Draws wait until a card is to leave the stock, as in
the exhaustive search. A first move that is allowed now is made at once, with no alternative tried,
if it leaves a place for the card in every later arrangement:

- It is the last card of its column, which it then keeps as a run of its own.
- It lies in sequence on the card beneath it, from which it can then hang.
- It is an Ace or, in suit, both copies of every lower rank are out, so it can stay home.
- In suit, both copies of the rank above are out. Its twin can take only one of the two.

The search first stops the stock after a few draws, and then after ever more. Early in a game there
is little choice, so it gets some forty draws in at small cost even where it cannot finish. That
tells how soon any two cards can both be out, and those *bounds* save the SAT solver most of its
work. The rules above only ever bring cards out sooner, so the bounds hold for every way to play.

In suit this decides the very game of `formula.py`, by separate means, so each checks the other. In
alternating colours it relaxes further: a card that could be home needs no place, and is still a
base. Only a loss and the bounds carry over from there.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.card_sets import ACES, Cards, could_be_home, count_bits, with_card
from ft_gym.rules.cards import RED, SUIT_STEP
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.state import TALON_SLOTS, rank_of
from ft_gym.rules.variants import MAX_COLUMNS
from ft_gym.solver.methods import Method
from ft_gym.solver.relaxed.game import NO_INDEX, Integers, RelaxedGame
from ft_gym.solver.seen import HashSet, remember

# A row of `frames` is one position. It holds the cards out and the bases as sets, the free columns,
# the index of the next card to draw and of the waste's top, the hash, how many cards have moved,
# the next move to try, and then the index of each column's anchor.
_OUT, _BASES, _FREE, _DRAWN, _TOP, _KEY, _MOVED, _NEXT, _ANCHORS = 0, 2, 4, 5, 6, 7, 8, 9, 10
_FRAME_SIZE = _ANCHORS + MAX_COLUMNS
# `counts`: the row being searched, positions made, hashes in the table, and the index of the first
# card that may not be drawn.
_DEPTH, _POSITIONS, _STORED, _HORIZON = range(4)
_PAUSED, _WON, _LOST, _TABLE_FULL = range(4)
_ONE_SUIT = (1 << SUIT_STEP) - 1
_MOST_SLOTS = 1 << 24
_SLOTS_FOR_A_CARD_CUBED = 8  # a small game should not pay for a large table
_DRAWS_ADDED = 2
_COUNT_AS_ONE = 8  # so many positions here take about as long as one of the beam's


class Bounds(NamedTuple):
    """What a search has proved about the early game.

    Attributes:
        soonest: `[cards, cards]`. Cards x and y are never both out until the card with the index
            `soonest[x, y] - 1` has been drawn.
        horizon: The search drew no card from this index on, so no bound is above `horizon + 1`.
    """

    soonest: NDArray[np.int8]
    horizon: int


class _Memory(NamedTuple):
    frames: Integers
    order: Integers  # the cards that have moved on the way to the present position
    beneath: Integers  # for a card in the waste, the index of the card under it
    soonest: NDArray[np.int8]  # as in `Bounds`, but only over the positions seen so far
    table: HashSet
    counts: NDArray[np.int64]
    may_stop: int  # the cards at which a higher foundation may stand: none below where it is now


@inlined
def _shortfalls(cards: Cards, bases: Cards, home: Cards) -> Cards:
    """In suit, the copies that lack a base, once the lower foundations have taken theirs."""
    return cards[0] & ~(bases[0] >> 1), cards[1] & ~(bases[1] >> 1) & ~home[1]


@inlined
def _suits_in(cards: int) -> int:
    count = 0
    for suit in range(4):
        count += cards >> SUIT_STEP * suit & _ONE_SUIT != 0
    return count


@inlined
def _runs_in_suit(out: Cards, bases: Cards, alone: int, may_stop: int) -> int:
    """The fewest runs that hold `out`, and the card that moves `alone`, if that is not zero.

    Each suit's higher foundation makes good one shortfall among the ranks that it can reach.
    """
    home = could_be_home(out)
    reach = home[0] & may_stop
    first, second = _shortfalls(out, bases, home)
    runs = count_bits(first) + count_bits(second)
    helped = (first | second) & reach
    if not alone or rank_of(alone) == 1 or home[1] >> alone - 1 & 1:
        return runs - _suits_in(helped)
    first, second = _shortfalls(with_card(out, alone), bases, home)
    fewest = count_bits(first) + count_bits(second) - _suits_in((first | second) & reach)
    if reach >> alone - 1 & 1:  # the card can go home, if that foundation stands just below it
        elsewhere = ~(_ONE_SUIT << alone - rank_of(alone))
        fewest = min(fewest, runs - _suits_in(helped & (elsewhere | 1 << alone - 1)))
    return fewest


@inlined
def _of_colour(cards: Cards, card: int) -> int:
    """How many of `cards` have the rank and colour of `card`."""
    like = 1 << card | 1 << (card ^ SUIT_STEP)
    return count_bits(cards[0] & like) + count_bits(cards[1] & like)


@kernel
def _runs_in_colours(out: Cards, bases: Cards, ranks: int) -> int:
    """A lower bound on the runs that hold `out`."""
    home, runs = could_be_home(out), 0
    for rank in range(2, ranks + 1):
        for card in (rank, rank + RED):
            to_place = _of_colour(out, card) - _of_colour(home, card)
            runs += max(to_place - _of_colour(bases, card + 1 ^ RED), 0)
    return runs


@inlined
def _cards_at(frame: Integers, offset: int) -> Cards:
    return frame[offset], frame[offset + 1]


@inlined
def _add_card(frame: Integers, offset: int, card: int) -> None:
    frame[offset], frame[offset + 1] = with_card(_cards_at(frame, offset), card)


@inlined
def _may_move(game: RelaxedGame, memory: _Memory, frame: Integers, index: int) -> bool:
    """Whether an anchor, or a card of the talon that is on top of the waste, may move."""
    card, alone = game.cards[index], game.cards[index]
    out, bases = _cards_at(frame, _OUT), _cards_at(frame, _BASES)
    if index < game.starts[-1]:
        if not game.runs_move_freely:
            bit = 1 << card
            bases = bases[0] & ~(bit & ~bases[1]), bases[1] & ~bit
        elif game.in_sequence[index]:
            return True
        else:
            out, alone = with_card(out, card), 0
    if game.in_suit:
        return _runs_in_suit(out, bases, alone, memory.may_stop) <= frame[_FREE]
    out = with_card(out, alone) if alone else out
    return _runs_in_colours(out, bases, game.ranks) <= frame[_FREE]


@inlined
def _is_safe(game: RelaxedGame, frame: Integers, index: int) -> bool:
    """Whether the card has a place for good, by any rule but the one for a column's last card."""
    card, out = game.cards[index], _cards_at(frame, _OUT)
    places = ACES | (could_be_home(out)[1] << 1 | out[1] >> 1 if game.in_suit else 0)
    return game.in_sequence[index] or places >> card & 1 != 0


@inlined
def _note_move(game: RelaxedGame, memory: _Memory, frame: Integers, index: int) -> None:
    _add_card(frame, _OUT, game.cards[index])
    frame[_KEY] ^= np.int64(random_bits(np.uint64(0), index))
    memory.order[frame[_MOVED]] = index
    frame[_MOVED] += 1
    soonest, drawn = memory.soonest[index], frame[_DRAWN]
    for other in memory.order[: frame[_MOVED]]:
        soonest[other] = min(soonest[other], drawn)


@inlined
def _move_anchor(game: RelaxedGame, memory: _Memory, frame: Integers, column: int) -> None:
    index = frame[_ANCHORS + column]
    _note_move(game, memory, frame, index)
    frame[_ANCHORS + column] += 1
    if index + 1 < game.starts[column + 1]:
        _add_card(frame, _BASES, game.cards[index + 1])
    else:
        frame[_FREE] += 1


@inlined
def _move_from_talon(game: RelaxedGame, memory: _Memory, frame: Integers, index: int) -> None:
    """Draw as far as the card, if it is still in the stock, and move it."""
    while frame[_DRAWN] <= index:
        memory.beneath[frame[_DRAWN]], frame[_TOP] = frame[_TOP], frame[_DRAWN]
        frame[_DRAWN] += 1
    frame[_TOP] = memory.beneath[index]
    _note_move(game, memory, frame, index)
    _add_card(frame, _BASES, game.cards[index])


@kernel
def _make_safe_moves(game: RelaxedGame, memory: _Memory, frame: Integers) -> None:
    moved = -1
    while moved != frame[_MOVED]:
        moved = frame[_MOVED]
        for column in range(len(game.starts) - 1):
            index, end = frame[_ANCHORS + column], game.starts[column + 1]
            safe = index < end and (index + 1 == end or _is_safe(game, frame, index))
            if safe and _may_move(game, memory, frame, index):
                _move_anchor(game, memory, frame, column)
        top = frame[_TOP]
        if top != NO_INDEX and _is_safe(game, frame, top) and _may_move(game, memory, frame, top):
            _move_from_talon(game, memory, frame, top)


@kernel
def _make_next_move(game: RelaxedGame, memory: _Memory, frame: Integers, child: Integers) -> bool:
    """Write into `child` the position after the next move not yet tried, if there is one.

    Moves are numbered: the top of the waste, each column's anchor, and each card of the stock.
    """
    columns = len(game.starts) - 1
    moves = 1 + columns + memory.counts[_HORIZON] - frame[_DRAWN]
    while frame[_NEXT] < moves:
        column = frame[_NEXT] - 1
        frame[_NEXT] += 1
        if column < 0:
            index = frame[_TOP]
        elif column >= columns:
            index = frame[_DRAWN] + column - columns
        else:
            index = frame[_ANCHORS + column]
            index = index if index < game.starts[column + 1] else NO_INDEX
        if index == NO_INDEX or not _may_move(game, memory, frame, index):
            continue
        for offset in range(_FRAME_SIZE):
            child[offset] = frame[offset]
        child[_NEXT] = 0
        if 0 <= column < columns:
            _move_anchor(game, memory, child, column)
        else:
            _move_from_talon(game, memory, child, index)
        if column >= columns and _is_safe(game, frame, index):
            frame[_NEXT] = moves  # to draw past a safe card is never better
        _make_safe_moves(game, memory, child)
        return True
    return False


@kernel
def _search(game: RelaxedGame, memory: _Memory, positions: int) -> int:
    counts = memory.counts
    while counts[_DEPTH] >= 0:
        frame, child = memory.frames[counts[_DEPTH]], memory.frames[counts[_DEPTH] + 1]
        if frame[_MOVED] == len(game.cards):
            return _WON
        if counts[_POSITIONS] >= positions:
            return _PAUSED
        if 4 * counts[_STORED] > 3 * len(memory.table):
            return _TABLE_FULL
        if _make_next_move(game, memory, frame, child):
            counts[_POSITIONS] += 1
            is_new = remember(memory.table, np.uint64(child[_KEY]))
            counts[_DEPTH] += is_new
            counts[_STORED] += is_new
        else:
            counts[_DEPTH] -= 1
    return _LOST


def _first_frame(game: RelaxedGame) -> Integers:
    frame, talon = np.zeros(_FRAME_SIZE, np.int64), int(game.starts[-1])
    for suit, heights in enumerate(game.foundations.tolist()):
        for copy, height in enumerate(heights):
            frame[_OUT + copy] |= (2 << height) - 2 << SUIT_STEP * suit
    frame[_BASES : _BASES + 2] = frame[_OUT : _OUT + 2]
    has_cards = np.diff(game.starts) > 0
    for card in game.cards[game.starts[:-1][has_cards]].tolist():
        _add_card(frame, _BASES, card)
    frame[_FREE] = np.count_nonzero(~has_cards)
    frame[_DRAWN], frame[_TOP] = game.drawn, game.drawn - 1 if game.drawn > talon else NO_INDEX
    frame[_ANCHORS : _ANCHORS + len(has_cards)] = game.starts[:-1]
    return frame


class RelaxedSearch(Method):
    """Decides a relaxed game a slice at a time, or gives up when its table is full.

    Args:
        game: The relaxed game.
        memory: The most bytes for its table of positions.

    Attributes:
        bounds: Those of the furthest horizon that has been searched in full.
    """

    def __init__(self, game: RelaxedGame, memory: int) -> None:
        self.bounds: Bounds | None = None
        beneath = np.arange(TALON_SLOTS + 1, dtype=np.int64) - 1
        beneath[game.starts[-1]] = NO_INDEX
        may_stop = sum(
            (2 << game.ranks) - (1 << highest) << SUIT_STEP * suit
            for suit, highest in enumerate(game.foundations[:, 0].tolist())
        )
        slots = min(_SLOTS_FOR_A_CARD_CUBED * len(game.cards) ** 3 + 64, _MOST_SLOTS)
        self._game = game
        self._memory = _Memory(
            frames=np.zeros((len(game.cards) + 2, _FRAME_SIZE), np.int64),
            order=np.zeros(len(game.cards), np.int64),
            beneath=beneath,
            soonest=np.full((len(game.cards),) * 2, len(game.cards) + 1, np.int8),
            table=np.zeros(min(slots, memory // np.uint64().itemsize), np.uint64),
            counts=np.zeros(4, np.int64),
            may_stop=may_stop,
        )
        self._memory.frames[0] = _first_frame(game)
        _make_safe_moves(game, self._memory, self._memory.frames[0])
        self._start_again(game.drawn + _DRAWS_ADDED)

    def _start_again(self, horizon: int) -> None:
        counts, first = self._memory.counts, self._memory.frames[0]
        counts[_DEPTH], counts[_HORIZON] = 0, min(horizon, len(self._game.cards))
        # Another hash for the first position gives every position another, which empties the table.
        first[_NEXT], first[_KEY] = 0, np.random.PCG64(horizon).random_raw() >> 1

    def advance(self, positions: int) -> None:
        """Do up to `positions` more work."""
        target = (self.positions + positions) * _COUNT_AS_ONE
        while (outcome := _search(self._game, self._memory, target)) == _LOST:
            horizon, soonest = int(self._memory.counts[_HORIZON]), self._memory.soonest
            if horizon == len(self._game.cards):
                break
            self.bounds = Bounds(np.minimum(soonest, soonest.T).clip(max=horizon + 1), horizon)
            self._start_again(horizon + _DRAWS_ADDED)
        self.finished = outcome != _PAUSED
        self.verdict = "lost" if outcome == _LOST else "unknown"
        self.positions = int(self._memory.counts[_POSITIONS]) // _COUNT_AS_ONE
