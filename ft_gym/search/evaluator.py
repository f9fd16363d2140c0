"""Evaluators of how well a game will end if a card is drawn now, on the scale of log odds.

The hand evaluator rescales the hand-written score. A learned evaluator adds a network's correction
to it: the columns' vectors are pooled, joined with the other piles', and passed through two layers.
Its value gives some credit for a narrow loss, so a second head turns it into the odds of a win.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ft_gym._errors import InputError
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import Codes, feature_size, write_features
from ft_gym.mdp.places import Notes, new_notes
from ft_gym.nn.embedding import CLASS_ROWS, Layout, class_count, pile_layout
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add_scaled, aligned, gate, load, store, zeros
from ft_gym.nn.token_cache import TokenCache, embed_cached, new_token_cache
from ft_gym.rules.state import COLUMNS, STOCK_SIZE, State
from ft_gym.rules.variants import Variant
from ft_gym.search.heuristic import score

POINT = 0.04  # log odds for each point of the hand-written score
PAR = 4.0  # points for each card dealt to the columns, at even odds
POOLING = 0.25  # keeps the sum of the columns on the scale of one pile
FIRST_LAYER, SECOND_LAYER = 64, 32
_ODDS_WEIGHTS = (FIRST_LAYER + 2) * SECOND_LAYER + SECOND_LAYER + 1


class Evaluator(NamedTuple):
    """Weights and working memory, for one thread. A `width` of zero is the hand evaluator."""

    width: int
    open_stock: bool
    par: float
    table: Floats
    dense: Floats  # for each layer, its bias and then its weights, an input to a row
    layout: Layout
    notes: Notes
    codes: Codes
    work: Floats
    cache: TokenCache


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
    return PAR * variant.columns * variant.depth


def make_evaluator(variant: Variant, weights: Mapping[str, Floats] | None = None) -> Evaluator:
    """The hand evaluator, or a learned one. The weights' shapes say whether it sees the stock."""
    width, open_stock = 0, False
    table = dense = np.zeros(0, np.float32)
    if weights is not None:
        table = weights.get("table", table)
        width = table.shape[-1] if table.ndim else 0
        open_stock = table.shape[:1] == (class_count(True) * CLASS_ROWS,)
        shapes = weight_shapes(width, open_stock)
        if {name: array.shape for name, array in weights.items()} != shapes or width % VECTOR_WIDTH:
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
        aligned(np.zeros(len(layout) * width + FIRST_LAYER + 1 + SECOND_LAYER)),
        new_token_cache(width),
    )


def for_another_thread(evaluator: Evaluator) -> Evaluator:
    """The same weights with working memory of their own."""
    return evaluator._replace(
        notes=new_notes(),
        codes=evaluator.codes.copy(),
        work=aligned(evaluator.work),
        cache=new_token_cache(evaluator.width),
    )


@inlined
def _layer(weights: Floats, inputs: Floats, outputs: Floats) -> int:
    """Apply a dense layer and a ReLU; return how many of `weights` it used."""
    size = len(outputs)
    for lane in range(0, size, VECTOR_WIDTH):
        total = load(weights, lane)
        for index in range(len(inputs)):
            total = add_scaled(total, load(weights, (index + 1) * size + lane), inputs[index])
        store(outputs, lane, gate(total, total))
    return (len(inputs) + 1) * size


@inlined
def _head(weights: Floats, inputs: Floats, hidden: Floats) -> float:
    """Apply a hidden layer and then a single output."""
    used = _layer(weights, inputs, hidden)
    total = float(weights[used])
    for index in range(len(hidden)):
        total += float(weights[used + 1 + index] * hidden[index])
    return total


@kernel
def _correction(evaluator: Evaluator, state: State) -> float:
    width, work, columns = evaluator.width, evaluator.work, int(state[COLUMNS])
    write_features(state, evaluator.open_stock, evaluator.notes, evaluator.codes)
    embed_cached(evaluator.codes, evaluator.layout, evaluator.table, width, evaluator.cache, work)
    # Pooling into the last column's place puts it beside the other piles.
    for lane in range(0, width, VECTOR_WIDTH):
        pooled = zeros()
        for column in range(columns):
            pooled = add_scaled(pooled, load(work, column * width + lane), np.float32(POOLING))
        store(work, (columns - 1) * width + lane, pooled)
    end = len(evaluator.layout) * width
    first = work[end : end + FIRST_LAYER]
    used = _layer(evaluator.dense, work[(columns - 1) * width : end], first)
    return _head(evaluator.dense[used:], first, work[len(work) - SECOND_LAYER :])


@kernel
def evaluate_position(evaluator: Evaluator, state: State) -> float:
    """The evaluator's value. Networks know nothing of positions with no card left to draw."""
    value = POINT * (evaluator.par - score(state))
    return value + _correction(evaluator, state) if evaluator.width and state[STOCK_SIZE] else value


@kernel
def win_odds(evaluator: Evaluator, state: State) -> float:
    """A learned evaluator's log odds of winning, for a position with a card left to draw."""
    value, hidden = evaluate_position(evaluator, state), len(evaluator.work) - SECOND_LAYER
    evaluator.work[hidden - 1] = (
        value  # beside the first layer, which `evaluate_position` has just left there
    )
    inputs, weights = (
        evaluator.work[hidden - 1 - FIRST_LAYER : hidden],
        evaluator.dense[-_ODDS_WEIGHTS:],
    )
    return value + _head(weights, inputs, evaluator.work[hidden:])
