"""Sets of cards from two decks, as bits.

A set is a pair of words with a bit for each card code: one for at least one copy, and one for both.
A suit's ranks are neighbouring bits, so a run in suit is an interval of set bits.
"""

from ft_gym._jit import inlined
from ft_gym.rules.cards import RED, SUIT_STEP

Cards = tuple[int, int]

NO_CARDS = (0, 0)
ACES = 0x0002_0002_0002_0002
ONE_SUIT = 0x3FFE
"""The clubs. Shifted by `SUIT_STEP`, they become each other suit in turn."""
EVERY_CARD = ONE_SUIT * (ACES >> 1)

_FIRST_OF_EACH_COLOUR = ONE_SUIT | ONE_SUIT << RED
_BOTH_SUITS = 1 | 1 << SUIT_STEP


@inlined
def one_deck(ranks: int) -> int:
    """The word with a bit for each card of a variant."""
    return (ACES << int(ranks)) - ACES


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


@inlined
def count_cards(cards: Cards) -> int:
    """How many copies a set holds."""
    return count_bits(cards[0]) + count_bits(cards[1])


@inlined
def _other_colour(ranks: int) -> int:
    """Exchange the ranks that a word holds in the first suit of each colour."""
    return (ranks & ONE_SUIT) << RED | ranks >> RED & ONE_SUIT


@inlined
def matching(cards: int, in_suit: bool) -> int:
    """The cards that build with any of these, but at the same rank.

    So `matching(cards) << 1` are their bases, and `matching(cards) >> 1` can sit on them.
    """
    return cards if in_suit else _other_colour(cards | cards >> SUIT_STEP) * _BOTH_SUITS


@inlined
def _unseated(ranks: int) -> int:
    """How many of the ranks in each colour's first suit have no base in the other colour's."""
    return count_bits(ranks & _FIRST_OF_EACH_COLOUR & ~(_other_colour(ranks) >> 1))


@inlined
def runs_needed(out: Cards, in_suit: bool) -> int:
    """About how many runs the cards that are `out` need, once all that can be are home."""
    home = could_be_home(out)
    once, twice = out[0] & ~home[0], out[1] & ~home[1]
    if in_suit:
        return count_bits(once & ~(out[0] >> 1)) + count_bits(twice & ~(out[1] >> 1))
    # The ranks of which a colour has at least one, two, three and four cards left.
    once, twice = once | twice, once & twice
    sister, sisters = once >> SUIT_STEP, twice >> SUIT_STEP
    one, two = once | sister, twice | sisters | once & sister
    three, four = twice & sister | once & sisters, twice & sisters
    return _unseated(one) + _unseated(two) + _unseated(three) + _unseated(four)
