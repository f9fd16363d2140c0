"""Evaluators of how well a game will end if a card is drawn now, on the scale of log odds.

The hand-written evaluator rescales `heuristic.score`. A learned evaluator adds a correction to it,
from the network that `agents.networks.ValueNetwork` trains: the context of `nn.embedding` passes
two hidden layers. That value gives some credit for a narrow loss, so a second head turns it into
the odds of a win.

The embedding table is held as 16-bit whole numbers. Reading it is most of the network's work, and
a row is then half as long.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._errors import InputError
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.mdp.digging import add_digging, buried_cards
from ft_gym.mdp.features import FIELDS_2, LEVELS, Codes, feature_size, write_features
from ft_gym.mdp.places import Notes, new_notes
from ft_gym.nn.embedding import (
    CHANNEL_BLOCK,
    floors_of,
    pool_columns,
    table_rows,
    token_classes,
)
from ft_gym.nn.linear import linear
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    Shorts,
    add,
    add_shorts,
    aligned,
    aligned_zeros,
    as_floats,
    at_least,
    load,
    load_shorts,
    relu,
    store,
    zeros,
)
from ft_gym.rules.card_sets import Cards
from ft_gym.rules.state import COLUMNS, DEPTH, STATE_SIZE, STOCK_SIZE, State
from ft_gym.rules.variants import Variant
from ft_gym.search.heuristic import score

POINT = 0.04
"""The log odds that one point of the hand-written score is worth."""
PAR = 4.0
"""The score that means even odds, for each card that is dealt to the columns."""
FIRST_LAYER, SECOND_LAYER = 64, 32
"""The sizes of the value network's hidden layers."""

# The odds' head reads the first layer and the value. Zeros, which `linear` skips, pad those.
_ODDS_INPUTS = FIRST_LAYER + VECTOR_WIDTH
_ODDS_WEIGHTS = (FIRST_LAYER + 2) * SECOND_LAYER + SECOND_LAYER + 1
_RECENT = np.dtype([("key", np.uint64), ("value", np.float32), ("odds", np.float32)])
_WORD_KEYS = np.random.PCG64(41).random_raw(STATE_SIZE // 8) | np.uint64(1)
_LARGEST_SUM = np.iinfo(np.int16).max - FIELDS_2  # rounding may add to each field's row


class Evaluator(NamedTuple):
    """An evaluator's weights and working memory, for one thread. `make_evaluator` builds it.

    Attributes:
        width: The network's width, or zero for the hand-written evaluator.
        open_stock: Whether the network sees the order of the stock.
        table: The embedding table, flat: by class, then by vector of channels, then by row.
        floors: The result of `floors_of`.
        dense: The other layers in order, each as its bias and then a row for each input.
        classes: Where the rows of each token's class begin in `table`.
        piles: The first token of each pile, and then the number of tokens.
        notes: Working memory for the features.
        codes: The features of the position that was evaluated last.
        work: Its piles' vectors, and then its activations.
        recent: The hashes and values of recent positions; see `recall`.
    """

    width: int
    open_stock: bool
    table: Shorts
    floors: Floats
    dense: Floats
    classes: NDArray[np.int64]
    piles: NDArray[np.int64]
    notes: Notes
    codes: Codes
    work: Floats
    recent: NDArray[np.void]


def weight_shapes(width: int, open_stock: bool) -> dict[str, tuple[int, ...]]:
    """The tensors of a value network, named and shaped as torch has them."""
    return {
        "table": (table_rows(open_stock, FIELDS_2), width),
        "linear": (width,),
        "first.bias": (FIRST_LAYER,),
        "first.weight": (FIRST_LAYER, (3 + open_stock) * width),
        "second.bias": (SECOND_LAYER,),
        "second.weight": (SECOND_LAYER, FIRST_LAYER),
        "out.bias": (1,),
        "out.weight": (1, SECOND_LAYER),
        "odds_hidden.bias": (SECOND_LAYER,),
        "odds_hidden.weight": (SECOND_LAYER, FIRST_LAYER + 1),
        "odds_out.bias": (1,),
        "odds_out.weight": (1, SECOND_LAYER),
    }


def _packed(weights: Mapping[str, Floats], names: list[str]) -> tuple[NDArray[np.float32], Floats]:
    """The table, scaled so that any token's sum just fits in 16 bits, and layers that undo that."""
    rows = weights["table"].reshape(-1, FIELDS_2, LEVELS, weights["table"].shape[1])
    scale = np.float32(_LARGEST_SUM / max(np.abs(rows).max(2).sum(1).max(), 1))
    table = (rows * scale).round().reshape(len(rows), FIELDS_2 * LEVELS, -1, VECTOR_WIDTH)
    layers = {**weights, "first.weight": weights["first.weight"] / scale}
    return table.swapaxes(1, 2), np.concatenate([layers[name].T.ravel() for name in names])


def make_evaluator(variant: Variant, weights: Mapping[str, Floats] | None = None) -> Evaluator:
    """Build the hand-written evaluator, or a learned one.

    Args:
        variant: The variant whose positions it will evaluate.
        weights: A value network's weights, shaped as `weight_shapes` says. Their shapes tell the
            width, and whether the network sees the stock. `None` gives the hand-written evaluator.

    Raises:
        InputError: The weights have other names or shapes.
    """
    width, open_stock = 0, False
    table = dense = floors = np.zeros(0, np.float32)
    if weights is not None:
        table = weights.get("table", table)
        width = table.shape[-1] if table.ndim else 0
        open_stock = table.shape[:1] == (table_rows(True, FIELDS_2),)
        shapes = weight_shapes(width, open_stock)
        given = {name: array.shape for name, array in weights.items()}
        if given != shapes or width % CHANNEL_BLOCK or not width:
            raise InputError("These weights are not those of a value network.")
        table, dense = _packed(weights, list(shapes)[2:])
        floors = floors_of(weights["linear"])
    classes, piles = token_classes(variant, open_stock, FIELDS_2)
    return Evaluator(
        width,
        open_stock,
        aligned(table, np.int16),
        aligned(floors),
        aligned(dense),
        classes * FIELDS_2 * LEVELS * width,
        np.cumsum([0, *np.bincount(piles)]),
        new_notes(FIELDS_2),
        np.zeros(feature_size(variant, open_stock, FIELDS_2), np.uint8),
        aligned_zeros((piles[-1] + 1) * width + _ODDS_INPUTS + SECOND_LAYER),
        np.zeros(1, _RECENT),
    )


def for_another_thread(evaluator: Evaluator, remembers: int) -> Evaluator:
    """An evaluator that shares the weights of this one, and has working memory of its own.

    It `remembers` so many positions, which is a power of two.
    """
    notes, codes, work = evaluator.notes.copy(), evaluator.codes.copy(), aligned(evaluator.work)
    return evaluator._replace(
        notes=notes, codes=codes, work=work, recent=np.zeros(remembers, _RECENT)
    )


@inlined
def par_score(state: State) -> float:
    """The hand-written score that means even odds in a position's variant."""
    return PAR * int(state[COLUMNS]) * int(state[DEPTH])


@inlined
def prior(state: State) -> float:
    """The hand-written evaluator's value."""
    return POINT * (par_score(state) - score(state))


@inlined
def _token_vector(codes: Codes, token: int, table: Shorts, rows: int) -> Floats:
    """The sum of the rows that a token's fields pick among those of its class."""
    first = np.uint64(token * FIELDS_2)
    total = load_shorts(table, rows + int(codes[first]) * VECTOR_WIDTH)
    for field in range(1, FIELDS_2):
        row = field * LEVELS + np.int64(codes[first + np.uint64(field)])
        total = add_shorts(total, load_shorts(table, rows + row * VECTOR_WIDTH))
    return as_floats(total)


@inlined
def _embed_piles(evaluator: Evaluator) -> None:
    """Write the vector of each pile at the start of `work`."""
    width, codes, piles = evaluator.width, evaluator.codes, evaluator.piles
    for channel in range(0, width, VECTOR_WIDTH):
        block, floor = channel * FIELDS_2 * LEVELS, load(evaluator.floors, channel)
        for pile in range(len(piles) - 1):
            total = zeros()
            for token in range(piles[pile], piles[pile + 1]):
                if not codes[np.uint64(token * FIELDS_2)]:
                    break
                rows = block + evaluator.classes[np.uint64(token)]
                total = add(
                    total, at_least(_token_vector(codes, token, evaluator.table, rows), floor)
                )
            store(evaluator.work, pile * width + channel, relu(total))


@inlined
def _layer(weights: Floats, inputs: Floats, outputs: Floats) -> None:
    """Apply a fully connected layer and a ReLU. `weights` begins with the bias."""
    linear(inputs, weights[len(outputs) :], weights, outputs, True)


@inlined
def _output(weights: Floats, hidden: Floats) -> float:
    """Apply a layer with a single output. `weights` begins with the bias."""
    even = odd = np.float32(0)  # so that no sum waits for the one before it
    for index in range(0, SECOND_LAYER, 2):
        even += weights[1 + index] * hidden[index]
        odd += weights[2 + index] * hidden[index + 1]
    return float(weights[0] + even + odd)


@outlined
def evaluate(evaluator: Evaluator, state: State, buried: Cards) -> float:
    """The value of a position whose `buried_cards` are known, in log odds. Higher is better.

    A position with no card left to draw gets the hand-written evaluator's value, since no network
    is trained on those.
    """
    width, work, columns = evaluator.width, evaluator.work, int(state[COLUMNS])
    if not width or not state[STOCK_SIZE]:
        return prior(state)
    write_features(state, evaluator.open_stock, evaluator.notes, evaluator.codes)
    add_digging(state, buried, evaluator.open_stock, evaluator.codes)
    _embed_piles(evaluator)
    # Pooling into the last column's place puts the result beside the other piles.
    end = (len(evaluator.piles) - 1) * width
    context = work[(columns - 1) * width : end]
    pool_columns(work, columns, width, context)
    first, second = work[end : end + FIRST_LAYER], work[end + _ODDS_INPUTS :]
    _layer(evaluator.dense, context, first)
    weights = evaluator.dense[(len(context) + 1) * FIRST_LAYER :]
    _layer(weights, first, second)
    return prior(state) + _output(weights[(FIRST_LAYER + 1) * SECOND_LAYER :], second)


@inlined
def evaluate_position(evaluator: Evaluator, state: State) -> float:
    """`evaluate` for any position."""
    return evaluate(evaluator, state, buried_cards(state))


@kernel
def win_odds(evaluator: Evaluator, value: float) -> float:
    """The log odds of winning from the position that a network has just given this value."""
    start = (len(evaluator.piles) - 1) * evaluator.width
    inputs = evaluator.work[start : start + _ODDS_INPUTS]
    hidden = evaluator.work[start + _ODDS_INPUTS :]
    inputs[FIRST_LAYER] = value
    weights = evaluator.dense[-_ODDS_WEIGHTS:]
    _layer(weights, inputs, hidden)
    return value + _output(weights[(FIRST_LAYER + 2) * SECOND_LAYER :], hidden)


@inlined
def recall(evaluator: Evaluator, state: State, buried: Cards, best: float) -> tuple[float, float]:
    """A position's value in single precision, and its `win_odds` if that is above the `best`.

    A planner searches again after each progress, and so meets most positions several times. The key
    is the whole state, so what is remembered is just what would be computed.
    """
    key, words = np.uint64(0), state.view(np.uint64)
    for index in range(len(_WORD_KEYS)):
        mixed = words[index] * _WORD_KEYS[index]
        key += mixed ^ mixed >> np.uint64(29)
    known = evaluator.recent[key >> np.uint64(8) & np.uint64(len(evaluator.recent) - 1)]
    if known["key"] != key or (known["value"] > best and np.isnan(known["odds"])):
        value = evaluate(evaluator, state, buried)
        known["key"], known["value"], known["odds"] = key, value, np.nan
        if known["value"] > best:
            has_odds = evaluator.width and state[STOCK_SIZE]
            known["odds"] = win_odds(evaluator, value) if has_odds else 0.0
    return float(known["value"]), float(known["odds"])
