"""A relaxation of the game whose loss implies the real loss: can the waste ever be dug out?

Nothing is ever laid out of sequence, so a card in a column's top run stays in a top run until it
goes home, and so does each card that leaves the waste. There is one top run to a column.

Take a moment when the waste is down to its deepest `i` cards and `k` more have been drawn. Which
cards are *out*, on the table or at home, then depends on nothing else. Suppose that all of them
that could be home are, and that the rest may be arranged at will, with the cards now buried in
columns used or not as suits us. If they still need more runs than there are columns, that moment
never comes. A win must take each waste card off between two such moments, with `k` never
falling, so a position is lost if no such sequence exists.

A set of cards is a pair of words with a bit for each card code: `once` for at least one copy, and
`twice` for both. A suit's ranks are neighbouring bits, so a run is an interval of set bits.
"""

from ft_gym._game.rules import run_length
from ft_gym._game.state import (
    BUILD,
    COLUMNS,
    IN_SUIT,
    RANKS,
    STOCK_SIZE,
    TALON,
    WASTE_SIZE,
    State,
    card_at,
    height,
    stock_card,
)
from ft_gym._jit import inlined, kernel

Cards = tuple[int, int]

_EVERY_SUIT = 0x0001_0001_0001_0001
_ONE_SUIT = 0xFFFF
_EVEN_RANKS = 0x5555
_ODD_RANKS = 0x2AAA


@inlined
def _with(cards: Cards, card: int) -> Cards:
    once, twice = cards
    return once | 1 << card, twice | once & 1 << card


@inlined
def _without(cards: Cards, others: Cards) -> Cards:
    once, twice = cards
    return once & ~others[0] | twice & ~others[1], twice & ~others[0]


@inlined
def _from_the_ace(bits: int) -> int:
    """Each suit's unbroken sequence from the Ace up: adding a bit at the Ace clears just those."""
    return bits & ~(bits + 2 * _EVERY_SUIT)


@inlined
def _intervals(usable: int, needed: int) -> int:
    """How many intervals of `usable` hold a bit of `needed`: each carries one bit past its end."""
    carries, count = (usable + needed) & ~usable, 0
    while carries:
        carries &= carries - 1
        count += 1
    return count


@inlined
def _of_a_colour(cards: Cards, shift: int, copies: int) -> int:
    """The ranks of which the two suits at `shift` hold at least `copies` between them."""
    once, twice = cards[0] >> shift, cards[1] >> shift
    other_once, other_twice = once >> 16, twice >> 16
    if copies == 1:
        return (once | other_once) & _ONE_SUIT
    if copies == 2:
        return (twice | other_twice | once & other_once) & _ONE_SUIT
    if copies == 3:
        return (twice & other_once | once & other_twice) & _ONE_SUIT
    return twice & other_twice & _ONE_SUIT


@inlined
def _ladders(cards: Cards, copies: int) -> int:
    """The two ladders that alternating runs climb: black on the even ranks, and on the odd."""
    black, red = _of_a_colour(cards, 0, copies), _of_a_colour(cards, 32, copies)
    return black & _EVEN_RANKS | red & _ODD_RANKS | (red & _EVEN_RANKS | black & _ODD_RANKS) << 16


@inlined
def _fewest_runs(state: State, out: Cards, buried: Cards) -> int:
    """The fewest runs that hold each card that is `out`, cannot be home and is not `buried`."""
    stuck = _without(out, (_from_the_ace(out[0]), _from_the_ace(out[1])))
    needed = _without(stuck, buried)
    if state[BUILD] == IN_SUIT:
        return _intervals(out[0], needed[0]) + _intervals(out[1], needed[1])
    runs = 0
    for copies in range(1, 5):
        runs += _intervals(_ladders(out, copies), _ladders(needed, copies))
    return runs


@inlined
def _buried(state: State) -> Cards:
    cards = (0, 0)
    for column in range(state[COLUMNS]):
        for index in range(height(state, column) - run_length(state, column)):
            cards = _with(cards, card_at(state, column, index))
    return cards


@inlined
def _out(state: State) -> Cards:
    cards = (0, 0)
    for index in range(state[WASTE_SIZE]):
        cards = _with(cards, int(state[TALON + index]))
    for draws in range(state[STOCK_SIZE]):
        cards = _with(cards, stock_card(state, draws))
    deck = ((2 << int(state[RANKS])) - 2) * _EVERY_SUIT
    return _without((deck, deck), cards)


@kernel
def is_dead_end(state: State) -> bool:
    """True only if the position is lost. Drawing as late as possible leaves the most choices."""
    columns, buried, out, draws = int(state[COLUMNS]), _buried(state), _out(state), 0
    for index in range(int(state[WASTE_SIZE]) - 1, -1, -1):
        card = int(state[TALON + index])
        blocked = _fewest_runs(state, _with(out, card), buried) > columns
        while blocked:
            if draws == state[STOCK_SIZE]:
                return True
            out = _with(out, stock_card(state, draws))
            draws += 1
            blocked = (
                _fewest_runs(state, out, buried) > columns
                or _fewest_runs(state, _with(out, card), buried) > columns
            )
        out = _with(out, card)
    return False
