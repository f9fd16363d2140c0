"""The two observations, and the way back from `state` to a position.

`state` lists card codes, zero for none: `tallest` slots for each column, deepest first; a slot for
each card in the game, holding the waste from the front and an open stock at the back; the ranks
on each suit's two foundations; and the copies of each card still to come, suit by suit.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.mdp.copying import copy_bytes
from ft_gym.mdp.features import FEATURES_VERSION, LEVELS, feature_size, write_features
from ft_gym.mdp.places import Notes
from ft_gym.rules.cards import SUIT_STEP, card_name, deck
from ft_gym.rules.positions import read_position, write_position
from ft_gym.rules.state import (
    COLUMN_SLOTS,
    COLUMNS,
    DEPTH,
    FOUNDATIONS,
    RANKS,
    STOCK_SIZE,
    TABLEAU,
    TALON,
    UNSEEN,
    WASTE_SIZE,
    State,
)
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant, parse_variant

Observation = NDArray[np.uint8]

# Names with their versions; a bare name keeps its meaning in a released environment id.
OBSERVATIONS = {"state": "state", "features": FEATURES_VERSION, FEATURES_VERSION: FEATURES_VERSION}
STOCKS = ("hidden", "open")


def observation_space(variant: Variant, features: bool, open_stock: bool) -> Box:
    if features:
        return Box(0, LEVELS - 1, (feature_size(variant, open_stock),), np.uint8)
    slots = variant.columns * variant.tallest + variant.cards
    high = [max(deck(variant.ranks))] * slots + [variant.ranks] * 8 + [2] * (4 * variant.ranks)
    return Box(0, np.array(high, np.uint8), dtype=np.uint8)


@kernel
def write_state(state: State, open_stock: bool, out: Observation) -> None:
    ranks, columns = int(state[RANKS]), int(state[COLUMNS])
    tallest = int(state[DEPTH]) - 1 + ranks
    for index in range(len(out)):
        out[index] = 0
    # A copy of fixed length is the quickest. Its spare slots are zeros, and the next covers them.
    for column in range(columns):
        copy_bytes(state, TABLEAU + column * COLUMN_SLOTS, COLUMN_SLOTS, out, column * tallest)
    copy_bytes(state, TALON, int(state[WASTE_SIZE]), out, columns * tallest)
    at = columns * tallest + 8 * ranks
    if open_stock:
        stock = int(state[STOCK_SIZE])
        copy_bytes(state, TABLEAU - stock, stock, out, at - stock)
    copy_bytes(state, FOUNDATIONS, 8, out, at)
    for suit in range(4):
        copy_bytes(state, UNSEEN + SUIT_STEP * suit + 1, ranks, out, at + 8 + suit * ranks)


@kernel
def observe_all(
    states: NDArray[np.int8], features: bool, open_stock: bool, notes: Notes, out: Observation
) -> None:
    """Write a row of `out` for each state."""
    for game in range(len(states)):
        if features:
            write_features(states[game], open_stock, notes, out[game])
        else:
            write_state(states[game], open_stock, out[game])


def decode_state(
    observation: ArrayLike, variant: str | Variant = DEFAULT_VARIANT
) -> dict[str, Any]:
    """The position that a `state` observation shows; it has `stock` only if that was open."""
    shape, values = parse_variant(variant), np.asarray(observation)
    space = observation_space(shape, False, False)
    if values.shape != space.shape or not np.all((values >= 0) & (values <= space.high)):
        raise InputError(f"That is not a `state` observation of {shape.name}.")
    ends = np.cumsum([shape.columns * shape.tallest, shape.cards, 8])
    columns, talon, homes, unseen = np.split(values.astype(np.int64), ends)
    waste, stock = np.split(talon, [max(shape.cards - unseen.sum(), 0)])

    def names(cards: NDArray[np.int64]) -> list[str]:
        if not set(cards.tolist()) <= {0, *deck(shape.ranks)}:
            raise InputError(f"The observation holds codes that are no cards of {shape.name}.")
        return [card_name(card) for card in cards if card]

    position = read_position(
        {
            "variant": shape,
            "columns": [names(column) for column in columns.reshape(shape.columns, -1)],
            "waste": names(waste),
            "foundations": names((np.arange(8) // 2 * SUIT_STEP + homes)[homes > 0]),
            "stock": names(stock) or None,
        }
    )
    shown = write_position(position.rules, position.state, bool(stock.any()))
    return {key: value for key, value in shown.items() if key not in ("capacity", "auto_home")}
