"""Files of positions for games to start from, in place of numbered deals."""

import functools
import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._errors import InputError, quote
from ft_gym._files import FilePath, reading, text_pieces
from ft_gym.formats.json_values import json_values
from ft_gym.functional.kernels import shuffle_stock
from ft_gym.mdp.masks import TRAIL_SIZE, list_useful_moves
from ft_gym.rules.dealing import dealt
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.moves import MAX_MOVES, list_moves, settle
from ft_gym.rules.positions import Position, read_position
from ft_gym.rules.state import WASTE_SIZE, State, empty_state
from ft_gym.rules.variants import Rules, parse_variant

MAX_STARTS = 50_000

Source = FilePath | Iterable[Mapping[str, Any] | str]


class Starts(NamedTuple):
    """Checked positions under one set of rules.

    Attributes:
        states: A row for each. A stock whose order is open is held sorted.
        known: Whether each one's stock has an order.
        deals: The deal number that each is labelled with, if any.
    """

    states: State
    known: NDArray[np.bool_]
    deals: list[int | None]

    @property
    def digest(self) -> str:
        """A short name for these positions, whatever the house rules."""
        cards = self.states[:, WASTE_SIZE:].tobytes()
        return f"{len(self.known)} with hash {hashlib.sha256(cards).hexdigest()[:16]}"


def read_start(position: object, rules: Rules) -> Position:
    """Check a position for a game under `rules`, whose house rules replace its own."""
    named = position.get("variant") if isinstance(position, Mapping) else None
    if named is not None and parse_variant(named).shape != rules.variant.shape:
        raise InputError(
            f"The position is of {parse_variant(named).name}, "
            f"but the game here is {rules.variant.name}."
        )
    return read_position(
        position, variant=rules.variant, capacity=rules.capacity, auto_home=rules.auto_home
    )


def _numbered(source: Source) -> Iterator[tuple[str, Any]]:
    if isinstance(source, str | os.PathLike):
        for line, position in json_values(text_pieces(source), unpack=True):
            yield f"Line {line}", position
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        for number, position in enumerate(source, 1):
            value = next(json_values([position]))[1] if isinstance(position, str) else position
            yield f"Position {number}", value
    else:
        raise InputError(f"Starts are a file of positions or a list of them, not {quote(source)}.")


def _checked_starts(source: Source, rules: Rules) -> list[tuple[Any, Position]]:
    """Each position of a JSON Lines file or of a list, as it was given and as it was read.

    Raises:
        InputError: One is not a position of this variant. The message names its line.
    """
    found: list[tuple[Any, Position]] = []
    with reading(source if isinstance(source, str | os.PathLike) else "The starts"):
        for place, position in _numbered(source):
            if len(found) == MAX_STARTS:
                raise InputError(f"There are more than {MAX_STARTS:,} positions.")
            with reading(place):
                found.append((position, read_start(position, rules)))
        if not found:
            raise InputError("There is no position in it.")
    return found


def starts_as_texts(source: Source, rules: Rules) -> list[str]:
    """Checked positions as one line of JSON each, which `load_starts` takes too."""
    return [json.dumps(given, separators=(",", ":")) for given, _ in _checked_starts(source, rules)]


def _load(source: Source, rules: Rules) -> Starts:
    _, states, known, deals = zip(
        *(start for _, start in _checked_starts(source, rules)), strict=True
    )
    return Starts(np.array(states), np.array(known), list(deals))


_load_texts = functools.lru_cache(maxsize=2)(_load)


def load_starts(source: Source | None, rules: Rules) -> Starts | None:
    """The positions of a file or of a list, if there is one."""
    if isinstance(source, list) and all(isinstance(item, str) for item in source):
        return _load_texts(tuple(source), rules)  # a run reads those of its config many times
    return None if source is None else _load(source, rules)


def playable(starts: Starts, useful: bool) -> tuple[Starts, str | None]:
    """The starts that have a move after the automatic ones, and a sentence on any that have none.

    Args:
        starts: The positions.
        useful: Whether only the moves of the `useful` mask count.
    """
    trail, moves = np.zeros(TRAIL_SIZE, np.uint64), np.empty(MAX_MOVES, np.int16)
    kept = np.zeros(len(starts.states), bool)
    for index, state in enumerate(starts.states.copy()):
        settle(state)
        kept[index] = list_useful_moves(state, trail, moves) if useful else list_moves(state, moves)
    if not kept.any():
        raise InputError("None of the starts has a move left to choose under these rules.")
    over = (np.flatnonzero(~kept) + 1).tolist()
    numbers = ", ".join(map(str, over[:10])) + ", ..." * (len(over) > 10)
    note = f"Left out {len(over):,} of {len(kept):,} starts with no move left: number {numbers}."
    deals = list(itertools.compress(starts.deals, kept))
    return Starts(starts.states[kept], starts.known[kept], deals), note if over else None


def opening(rules: Rules, number: int, starts: Starts | None = None, seed: int = 0) -> State:
    """The first position of a game: that deal, or else the start of that number.

    Starts count from 1, and go round. `number` and `seed` order a stock that has no order.
    """
    if starts is None:
        return dealt(empty_state(rules), number)
    index = (number - 1) % len(starts.known)
    state = starts.states[index].copy()
    if not starts.known[index]:
        shuffle_stock(state, np.uint64(random_bits(np.uint64(number % 2**63), seed)))
    return state
