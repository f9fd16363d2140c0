"""Keeps a run from learning on the deals that it is judged on, even as positions with no number."""

import math
from collections.abc import Sequence

import numpy as np

from ft_gym._errors import InputError
from ft_gym._jit import inlined, kernel
from ft_gym.formats.starts import Starts
from ft_gym.functional import deal
from ft_gym.functional.states import arrays_of
from ft_gym.rules.cards import SUIT_COUNT
from ft_gym.rules.deals import DEAL_SETS, parse_deals
from ft_gym.rules.moves import run_length
from ft_gym.rules.state import COLUMNS, STOCK_SIZE, TABLEAU, State, card_at, height
from ft_gym.rules.variants import Rules

_BITS_OF_PROOF = 45  # cards that agree with a deal by chance have less than one in 2 to this power
_DEALS_AT_ONCE = 100_000


@inlined
def _cards_in_place(state: State, known: bool, dealt: State) -> int:
    """How many cards lie where a deal put them, or 0 if the position cannot come from it.

    Those beneath a column's top run have never moved, and nor have those of the stock.
    """
    count = int(state[STOCK_SIZE]) if known else 0
    for slot in range(TABLEAU - count, TABLEAU):
        if state[slot] != dealt[slot]:
            return 0
    for column in range(state[COLUMNS]):
        for index in range(height(state, column)):
            if card_at(state, column, index) != card_at(dealt, column, index):
                if index < height(state, column) - run_length(state, column):
                    return 0
                break
            count += 1
    return count


@kernel
def _first_source(states: State, known: np.ndarray, deals: State, enough: int) -> tuple[int, int]:
    for start in range(len(states)):
        for index in range(len(deals)):
            if _cards_in_place(states[start], known[start], deals[index]) >= enough:
                return start, index
    return -1, -1


def held_out_deals(validation: str, compare: str) -> list[int]:
    """The test deals, and those of a config's validation and comparison."""
    return sorted({*DEAL_SETS["test-10k"], *parse_deals(validation), *parse_deals(compare)})


def check_starts(starts: Starts | None, rules: Rules, held_out: Sequence[int], source: str) -> None:
    """Refuse positions that are labelled with one of those deals, or whose cards show one."""
    if starts is None:
        return
    enough = math.ceil(_BITS_OF_PROOF / math.log2(SUIT_COUNT * rules.variant.ranks))
    numbers = set(held_out)
    found = [(start, number) for start, number in enumerate(starts.deals) if number in numbers]
    for first in range(0, len(held_out), _DEALS_AT_ONCE):
        deals = arrays_of(deal(held_out[first : first + _DEALS_AT_ONCE], rules.variant))[0]
        start, index = _first_source(starts.states, starts.known, deals, enough)
        found += [(start, held_out[first + index])] * (start >= 0)
    if found:
        start, number = min(found)
        raise InputError(
            f"Number {start + 1} in {source} is from deal {number}, which is held out; "
            "a run must be judged on deals that it has never learned from."
        )
