"""Tells which deals and starts an agent has learned from, so that none passes as held out.

A position with no number gives its game away by its cards: those beneath each column's top run
have never moved, and nor have those of the stock. They are kept as a row of bytes, its *evidence*:

| bytes | hold |
|---|---|
| 8 | the `start_key` of the whole position |
| 12 | the last cards of the stock, last first, if its order is known |
| 7 for each column | how many of its cards have never moved, and then its deepest 6 |
"""

import base64
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.identity import digest
from agents.runs.weights import Experience
from ft_gym._errors import InputError
from ft_gym._jit import inlined, kernel
from ft_gym.formats.starts import Starts
from ft_gym.functional import deal
from ft_gym.functional.states import arrays_of
from ft_gym.rules.cards import SUIT_COUNT
from ft_gym.rules.deals import parse_deals
from ft_gym.rules.moves import run_length
from ft_gym.rules.state import COLUMN_SLOTS, HEIGHTS, STOCK_SIZE, TABLEAU, TALON, State
from ft_gym.rules.variants import MAX_COLUMNS, Variant

Evidence = NDArray[np.uint8]

_BITS_OF_PROOF = 45  # cards that agree with a deal by chance have less than one in 2 to this power
_DEALS_AT_ONCE = 100_000
_STOCK, _COLUMNS, _COLUMN = 8, 20, 7  # where two parts of a row begin, and the size of a column
_ROW = _COLUMNS + MAX_COLUMNS * _COLUMN


def _columns(states: State) -> State:
    slots = states[..., TABLEAU : TABLEAU + MAX_COLUMNS * COLUMN_SLOTS]
    return slots.reshape(*states.shape[:-1], MAX_COLUMNS, COLUMN_SLOTS)


def start_key(state: State) -> bytes:
    """Eight bytes that are equal for equal positions, in any order of their columns."""
    return bytes.fromhex(
        digest([state[TALON:TABLEAU].tobytes(), *sorted(map(bytes, _columns(state)))])
    )


def _cards(states: State, known: NDArray[np.bool_]) -> Evidence:
    rows = np.zeros((len(states), _ROW), np.uint8)
    in_stock = np.arange(_COLUMNS - _STOCK) < (states[:, STOCK_SIZE] * known)[:, None]
    rows[:, _STOCK:_COLUMNS] = states[:, TABLEAU - 1 :: -1][:, : _COLUMNS - _STOCK] * in_stock
    for depth in range(1, _COLUMN):
        rows[:, _COLUMNS + depth :: _COLUMN] = _columns(states)[:, :, depth - 1]
    return rows


def _evidence(starts: Starts) -> Evidence:
    rows = _cards(starts.states, starts.known)
    for row, state in zip(rows, starts.states, strict=True):
        row[:_STOCK] = list(start_key(state))
        for column in np.flatnonzero(state[HEIGHTS : HEIGHTS + MAX_COLUMNS]).tolist():
            unmoved = state[HEIGHTS + column] - run_length(state, column)
            row[_COLUMNS + column * _COLUMN] = min(unmoved, _COLUMN - 1)
    return rows


@inlined
def _agreement(later: Evidence, earlier: Evidence, is_deal: bool, order_cost: float) -> float:
    """How many cards show that one position came from another, or 0 if it cannot have.

    A column that is found in another place counts for `order_cost` cards less. Runs count only
    against a deal, since any two games build the same ones.
    """
    count = 0.0
    for at in range(_STOCK, _COLUMNS):
        if later[at] and earlier[at]:
            if later[at] != earlier[at]:
                return 0.0
            count += 1
    for ours in range(_COLUMNS, _ROW, _COLUMN):
        unmoved, best = int(later[ours]), -1.0
        for theirs in range(_COLUMNS, _ROW if later[ours + 1] else 0, _COLUMN):
            same = 0
            while same < _COLUMN - 1 and 0 < later[ours + 1 + same] == earlier[theirs + 1 + same]:
                same += 1
            if same >= unmoved:
                best = max(best, 0, (same if is_deal else unmoved) - order_cost * (ours != theirs))
        if unmoved and best < 0:
            return 0.0
        count += max(best, 0)
    return count


@kernel
def _link(
    later: Evidence, earlier: Evidence, is_deal: bool, bits: tuple[float, float], links: Any
) -> None:
    """For each row of both tables, write into `links` a row of the other from the same game."""
    card_bits, order_bits = bits
    for one in range(len(later)):
        for other in range(len(earlier)):
            cards = _agreement(later[one], earlier[other], is_deal, order_bits / card_bits)
            if cards * card_bits >= _BITS_OF_PROOF:
                links[0][one], links[1][other] = other, one


def _links(later: Evidence, earlier: Evidence, is_deal: bool, variant: Variant) -> Any:
    links = np.full(len(later), -1), np.full(len(earlier), -1)
    bits = math.log2(SUIT_COUNT * variant.ranks), math.log2(variant.columns)
    _link(later, earlier, is_deal, bits, links)
    return links


def _dealt(deals: Sequence[int], variant: Variant) -> Iterator[tuple[Sequence[int], Evidence]]:
    for first in range(0, len(deals), _DEALS_AT_ONCE):
        states, _, known = arrays_of(deal(some := deals[first : first + _DEALS_AT_ONCE], variant))
        yield some, _cards(states, known)


def experience_of(starts: Any) -> Experience:
    """The experience of learning from some `Starts`."""
    rows = (base64.b64encode(bytes(row).rstrip(b"\0")).decode() for row in _evidence(starts))
    return Experience(starts=[(n or 0, row) for n, row in zip(starts.deals, rows, strict=True)])


def _unpacked(learned: Experience) -> tuple[list[int], Evidence]:
    rows = [base64.b64decode(text).ljust(_ROW, b"\0")[:_ROW] for _, text in learned.starts]
    deals = [number for text in learned.deals for number in parse_deals(text)]
    return deals, np.frombuffer(bytearray().join(rows), np.uint8).reshape(-1, _ROW)


def seen_deals(learned: Experience, deals: Sequence[int], variant: Variant) -> dict[int, int]:
    """Those of the deals that were learned from, each with its start's number, or 0 if whole."""
    whole, rows = _unpacked(learned)
    sources = {label: number for number, (label, _) in enumerate(learned.starts, 1)}
    for some, dealt in _dealt(deals if len(rows) else (), variant):
        links = _links(rows, dealt, True, variant)[1].tolist()
        sources |= {one: start + 1 for one, start in zip(some, links, strict=True) if start >= 0}
    sources |= dict.fromkeys(whole, 0)
    return {number: sources[number] for number in deals if number in sources}


def seen_starts(learned: Experience, starts: Starts, variant: Variant) -> list[int]:
    """The numbers, from 1, of the starts that are from a game that was learned from."""
    (deals, rows), ours = _unpacked(learned), _evidence(starts)
    marks = {*deals, *(label for label, _ in learned.starts), *map(bytes, rows[:, :_STOCK])}
    keys = zip(starts.deals, map(bytes, ours[:, :_STOCK]), strict=True)
    seen = np.array([label in marks or key in marks for label, key in keys])
    seen |= _links(ours, rows, False, variant)[0] >= 0
    seen |= _links(rows, ours, False, variant)[1] >= 0
    for _, dealt in _dealt(deals, variant):
        seen |= _links(ours, dealt, True, variant)[0] >= 0
    return (np.flatnonzero(seen) + 1).tolist()


def check_held_out(learned: Experience, config: Any, source: str) -> None:
    """Refuse a run that would be judged on a deal that is in `learned`, which `source` names."""
    judged = config.validation.deals, config.compare.deals, "test-10k"
    if learned and (
        found := _first_seen(learned.model_dump_json(), judged, config.env.rules.variant)
    ):
        key, number, start = found
        fault = f"Deal {number} is in both {source} and {key}"
        if start:
            fault = f"Number {start} in {source} is from deal {number}, which is held out"
        raise InputError(f"{fault}; a run must be judged on deals that it has never learned from.")


@functools.lru_cache(maxsize=4)  # a run's config is read many times
def _first_seen(
    learned: str, judged: tuple[str, ...], variant: Variant
) -> tuple[str, int, int] | None:
    for key, deals in zip(("validation.deals", "compare.deals", "test-10k"), judged, strict=True):
        seen = seen_deals(Experience.model_validate_json(learned), parse_deals(deals), variant)
        if seen:
            return key, *next(iter(seen.items()))
    return None
