"""Sets of cards from two decks, as bits.

A set is a pair of words with a bit for each card code: one for at least one copy, and one for both.
A suit's ranks are neighbouring bits, so a run in suit is an interval of set bits.
"""

from ft_gym._jit import inlined

Cards = tuple[int, int]

NO_CARDS = (0, 0)
ACES = 0x0002_0002_0002_0002


@inlined
def with_card(cards: Cards, card: int) -> Cards:
    """The set with one more copy of `card`."""
    once, twice = cards
    return once | 1 << card, twice | once & 1 << card


@inlined
def joined(cards: Cards, others: Cards) -> Cards:
    """The copies of both sets together."""
    return cards[0] | others[0], cards[1] | others[1] | cards[0] & others[0]


@inlined
def without(cards: Cards, others: Cards) -> Cards:
    """What is left of `cards` once each copy in `others` is taken away."""
    once, twice = cards
    return once & ~others[0] | twice & ~others[1], twice & ~others[0]


@inlined
def could_be_home(cards: Cards) -> Cards:
    """Each suit's unbroken sequences from the Ace up: adding a bit at the Ace clears just those."""
    return cards[0] & ~(cards[0] + ACES), cards[1] & ~(cards[1] + ACES)


@inlined
def count_bits(bits: int) -> int:
    """How many bits are set. The compiler makes one instruction of this loop."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
