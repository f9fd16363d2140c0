"""Evaluators of how well a game will end if a card is drawn now, on the scale of log odds.

The hand-written evaluator rescales `heuristic.score`. A learned evaluator adds a correction to it,
from the network that `agents.networks.ValueNetwork` trains: the context of `nn.embedding` passes
two hidden layers. That value gives some credit for a narrow loss, so a second head turns it into
the odds of a win.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._errors import InputError
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import Codes, feature_size, write_features
from ft_gym.mdp.places import Notes, new_notes
from ft_gym.nn.embedding import (
    CHANNEL_BLOCK,
    CLASS_ROWS,
    Layout,
    TokenCache,
    class_count,
    embed_piles,
    new_token_cache,
    pile_layout,
    pool_columns,
)
from ft_gym.nn.linear import linear
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, aligned
from ft_gym.rules.state import COLUMNS, STATE_SIZE, STOCK_SIZE, State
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
_BYTE_KEYS = np.random.PCG64(41).random_raw(STATE_SIZE)


class Evaluator(NamedTuple):
    """An evaluator's weights and working memory, for one thread. `make_evaluator` builds it.

    Attributes:
        width: The network's width, or zero for the hand-written evaluator.
        open_stock: Whether the network sees the order of the stock.
        par: The score that means even odds in this variant.
        table: The embedding table, flat.
        dense: The other layers in order, each as its bias and then a row for each input.
        layout: Which tokens make up each pile.
        notes: Working memory for the features.
        codes: The features of the position that was evaluated last.
        work: Its piles' vectors, and then its activations.
        cache: The vectors of recent tokens.
        recent_keys: The hashes of recent positions, if it remembers any; see `recall_value`.
        recent_values: Their values.
    """

    width: int
    open_stock: bool
    par: float
    table: Floats
    dense: Floats
    layout: Layout
    notes: Notes
    codes: Codes
    work: Floats
    cache: TokenCache
    recent_keys: NDArray[np.uint64] = np.zeros(0, np.uint64)
    recent_values: Floats = np.zeros(0, np.float32)


def weight_shapes(width: int, open_stock: bool) -> dict[str, tuple[int, ...]]:
    """The tensors of a value network, named and shaped as torch has them."""
    return {
        "table": (class_count(open_stock) * CLASS_ROWS, width),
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


def par_score(variant: Variant) -> float:
    """The hand-written score that means even odds in a variant."""
    return PAR * variant.columns * variant.depth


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
    table = dense = np.zeros(0, np.float32)
    if weights is not None:
        table = weights.get("table", table)
        width = table.shape[-1] if table.ndim else 0
        open_stock = table.shape[:1] == (class_count(True) * CLASS_ROWS,)
        shapes = weight_shapes(width, open_stock)
        given = {name: array.shape for name, array in weights.items()}
        if given != shapes or width % CHANNEL_BLOCK:
            raise InputError("These weights are not those of a value network.")
        dense = np.concatenate([weights[name].T.ravel() for name in list(shapes)[1:]])
    layout = pile_layout(variant, open_stock)
    return Evaluator(
        width,
        open_stock,
        par_score(variant),
        aligned(table),
        aligned(dense),
        layout,
        new_notes(),
        np.zeros(feature_size(variant, open_stock), np.uint8),
        aligned(np.zeros(len(layout) * width + _ODDS_INPUTS + SECOND_LAYER)),
        new_token_cache(width),
    )


def for_another_thread(evaluator: Evaluator, remembers: int = 0) -> Evaluator:
    """An evaluator that shares the weights of this one, and has working memory of its own.

    It `remembers` the values of that many positions, which is a power of two or 0.
    """
    return evaluator._replace(
        notes=new_notes(),
        codes=evaluator.codes.copy(),
        work=aligned(evaluator.work),
        cache=new_token_cache(evaluator.width),
        recent_keys=np.zeros(remembers, np.uint64),
        recent_values=np.zeros(remembers, np.float32),
    )


@inlined
def _layer(weights: Floats, inputs: Floats, outputs: Floats) -> None:
    """Apply a fully connected layer and a ReLU. `weights` begins with the bias."""
    linear(inputs, weights[len(outputs) :], weights, outputs, True)


@inlined
def _output(weights: Floats, hidden: Floats) -> float:
    """Apply a layer with a single output. `weights` begins with the bias."""
    total = float(weights[0])
    for index in range(len(hidden)):
        total += float(weights[1 + index] * hidden[index])
    return total


@kernel
def _correction(evaluator: Evaluator, state: State) -> float:
    """The network's output. It leaves the first layer's activations in `work`."""
    width, work, columns = evaluator.width, evaluator.work, int(state[COLUMNS])
    write_features(state, evaluator.open_stock, evaluator.notes, evaluator.codes)
    embed_piles(evaluator.codes, evaluator.layout, evaluator.table, width, evaluator.cache, work)
    # Pooling into the last column's place puts the result beside the other piles.
    end = len(evaluator.layout) * width
    context = work[(columns - 1) * width : end]
    pool_columns(work, columns, width, context)
    first, second = work[end : end + FIRST_LAYER], work[end + _ODDS_INPUTS :]
    _layer(evaluator.dense, context, first)
    weights = evaluator.dense[(len(context) + 1) * FIRST_LAYER :]
    _layer(weights, first, second)
    return _output(weights[(FIRST_LAYER + 1) * SECOND_LAYER :], second)


@kernel
def evaluate_position(evaluator: Evaluator, state: State) -> float:
    """The value of a position, in log odds. Higher is better.

    A position with no card left to draw gets the hand-written evaluator's value, since no network
    is trained on those.
    """
    value = POINT * (evaluator.par - score(state))
    return value + _correction(evaluator, state) if evaluator.width and state[STOCK_SIZE] else value


@inlined
def recall_value(evaluator: Evaluator, state: State) -> float:
    """`evaluate_position` for a tree, which keeps single precision. Searches repeat positions.

    The order of the columns changes how the network's sums are rounded, so it is part of the key.
    A value that is remembered is then the very one that would be computed.
    """
    key, slot = np.uint64(0), 0
    if len(evaluator.recent_keys):
        for offset in range(STATE_SIZE):
            key += _BYTE_KEYS[offset] * np.uint64(state[offset])
        slot = int(np.int64(key >> np.uint64(32))) & len(evaluator.recent_keys) - 1
        if evaluator.recent_keys[slot] == key:
            return float(evaluator.recent_values[slot])
    value = evaluate_position(evaluator, state)
    if len(evaluator.recent_keys):
        evaluator.recent_keys[slot], evaluator.recent_values[slot] = key, value
    return value


@kernel
def win_odds(evaluator: Evaluator, state: State) -> float:
    """A learned evaluator's log odds of winning, for a position with a card left to draw."""
    value = evaluate_position(evaluator, state)
    start = len(evaluator.layout) * evaluator.width
    inputs = evaluator.work[start : start + _ODDS_INPUTS]
    hidden = evaluator.work[start + _ODDS_INPUTS :]
    inputs[FIRST_LAYER] = value
    weights = evaluator.dense[-_ODDS_WEIGHTS:]
    _layer(weights, inputs, hidden)
    return value + _output(weights[(FIRST_LAYER + 2) * SECOND_LAYER :], hidden)
