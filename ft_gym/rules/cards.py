"""Cards as small integers, `16 * suit + rank`, and their names. Zero is no card."""

from ft_gym._errors import InputError, quote

SUITS = "CSHD"
RANKS = "A23456789TJQK"
SUIT_SYMBOLS = "♣♠♥♦"
SUIT_COUNT = len(SUITS)
COPIES = 2  # of each card: the game has two decks
FOUNDATION_COUNT = COPIES * SUIT_COUNT  # which is also how many cards have each rank
SUIT_STEP = 16
RED = 32  # the bit that hearts and diamonds share
CARD_CODES = 64
NO_CARD = 0

_SUIT_WORDS = ("clubs", "spades", "hearts", "diamonds")
_RANK_WORDS = ("Ace", *map(str, range(2, 11)), "Jack", "Queen", "King")
_UNSEEN = str.maketrans("", "", "\ufe0e\ufe0f \t")


def deck(ranks: int) -> list[int]:
    """The codes of one deck of `ranks` ranks: clubs, spades, hearts, diamonds, from the Ace up."""
    return [SUIT_STEP * suit + rank for suit in range(SUIT_COUNT) for rank in range(1, ranks + 1)]


def card_name(card: int) -> str:
    """A card in notation: `TD` for the ten of diamonds."""
    suit, rank = divmod(int(card), SUIT_STEP)
    return RANKS[rank - 1] + SUITS[suit]


def card_words(card: int) -> str:
    """A card in words: `10 of diamonds`."""
    suit, rank = divmod(int(card), SUIT_STEP)
    return f"{_RANK_WORDS[rank - 1]} of {_SUIT_WORDS[suit]}"


SPELLINGS = {
    rank + suit: SUIT_STEP * (place % SUIT_COUNT) + value
    for value, rank in (*enumerate(RANKS, 1), (10, "10"))
    for place, suit in enumerate(SUITS + SUIT_SYMBOLS + "♧♤♡♢")
}
"""The code of each card, by each way to write it in capitals."""


def parse_card(text: object) -> int:
    """The code of a card written as `TD`, `10d` or `10♦`.

    Raises:
        InputError: If `text` is not a card.
    """
    name = text.translate(_UNSEEN).upper() if isinstance(text, str) else ""
    if name not in SPELLINGS:
        raise InputError(f"{quote(text)} is not a card; write rank then suit, as in AS, TD or 10d.")
    return SPELLINGS[name]
