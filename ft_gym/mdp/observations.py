"""The built-in observations, and the way back from `state` to a position.

`state` lists card codes, zero for none: `tallest` slots for each column, deepest first; a slot for
each card in the game, holding the waste from the front and an open stock at the back; the ranks
on each suit's two foundations; and the copies of each card still to come, suit by suit.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import InputError
from ft_gym._jit import kernel, outlined
from ft_gym.mdp.copying import copy_bytes
from ft_gym.mdp.digging import add_digging, buried_cards
from ft_gym.mdp.features import (
    FEATURES_2,
    FEATURES_VERSION,
    FIELDS,
    FIELDS_2,
    LEVELS,
    feature_size,
    write_features,
)
from ft_gym.mdp.places import FIELD_COUNT, Notes
from ft_gym.rules.cards import COPIES, FOUNDATION_COUNT, SUIT_COUNT, SUIT_STEP, card_name, deck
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

STOCKS = ("hidden", "open")
TOKEN_FIELDS = {"state": 0, FEATURES_VERSION: FIELDS, FEATURES_2: FIELDS_2}
"""How many fields a token has in each built-in observation. `state` has no tokens."""
# Each name with its version. A bare name keeps its meaning in a released environment id.
OBSERVATIONS = {"features": FEATURES_VERSION} | {name: name for name in TOKEN_FIELDS}


def built_in_space(name: str, variant: Variant, open_stock: bool = False) -> Box:
    """The uint8 space of one observation, by its name in `TOKEN_FIELDS`."""
    if fields := TOKEN_FIELDS[name]:
        return Box(0, LEVELS - 1, (feature_size(variant, open_stock, fields),), np.uint8)
    cards = [max(deck(variant.ranks))] * (variant.columns * variant.tallest + variant.cards)
    counts = [variant.ranks] * FOUNDATION_COUNT + [COPIES] * (SUIT_COUNT * variant.ranks)
    return Box(0, np.array(cards + counts, np.uint8), dtype=np.uint8)


@kernel
def write_state(state: State, open_stock: bool, out: Observation) -> None:
    """Write one position's `state` observation into `out`."""
    ranks, columns = int(state[RANKS]), int(state[COLUMNS])
    tallest = int(state[DEPTH]) - 1 + ranks
    for index in range(len(out)):
        out[index] = 0
    # A copy of fixed length is the quickest. Its spare slots are zeros, and the next covers them.
    for column in range(columns):
        copy_bytes(state, TABLEAU + column * COLUMN_SLOTS, COLUMN_SLOTS, out, column * tallest)
    copy_bytes(state, TALON, int(state[WASTE_SIZE]), out, columns * tallest)
    at = columns * tallest + FOUNDATION_COUNT * ranks
    if open_stock:
        stock = int(state[STOCK_SIZE])
        copy_bytes(state, TABLEAU - stock, stock, out, at - stock)
    copy_bytes(state, FOUNDATIONS, FOUNDATION_COUNT, out, at)
    at += FOUNDATION_COUNT
    for suit in range(SUIT_COUNT):
        copy_bytes(state, UNSEEN + SUIT_STEP * suit + 1, ranks, out, at + suit * ranks)


@outlined
def write_observations(
    states: State, open_stock: bool, notes: Notes | None, out: Observation
) -> None:
    """Fill a row of `out` for each state. It reads the order of the stock only if that is open.

    With `notes` to work in it writes `features`, and with `None` it writes `state`. Numba compiles
    only the one that is asked for.
    """
    for game in range(len(states)):
        if notes is None:
            write_state(states[game], open_stock, out[game])
        else:
            write_features(states[game], open_stock, notes, out[game])
            if notes[FIELD_COUNT] == FIELDS_2:
                add_digging(states[game], buried_cards(states[game]), open_stock, out[game])


def decode_state(
    observation: ArrayLike, variant: str | Variant = DEFAULT_VARIANT
) -> dict[str, Any]:
    """Read a `state` observation back into a position.

    Args:
        observation: One observation, as an environment returns it.
        variant: The variant of that environment.

    Returns:
        The position as a JSON object. It has `stock` only if the stock was open.

    Raises:
        InputError: If the values are not a `state` observation of the variant.
    """
    shape, values = parse_variant(variant), np.asarray(observation)
    space = built_in_space("state", shape)
    if values.shape != space.shape or not np.all((values >= 0) & (values <= space.high)):
        raise InputError(f"That is not a `state` observation of {shape.name}.")
    ends = np.cumsum([shape.columns * shape.tallest, shape.cards, FOUNDATION_COUNT])
    columns, talon, homes, unseen = np.split(values.astype(np.int64), ends)
    waste, stock = np.split(talon, [max(shape.cards - unseen.sum(), 0)])

    def names(cards: NDArray[np.int64]) -> list[str]:
        if not set(cards.tolist()) <= {0, *deck(shape.ranks)}:
            raise InputError(f"The observation holds codes that are no cards of {shape.name}.")
        return [card_name(card) for card in cards if card]

    suits = np.arange(FOUNDATION_COUNT) // COPIES
    position = read_position(
        {
            "variant": shape,
            "columns": [names(column) for column in columns.reshape(shape.columns, -1)],
            "waste": names(waste),
            "foundations": names((suits * SUIT_STEP + homes)[homes > 0]),
            "stock": names(stock) or None,
        }
    )
    shown = write_position(position.rules, position.state, bool(stock.any()))
    return {key: value for key, value in shown.items() if key not in ("capacity", "auto_home")}
