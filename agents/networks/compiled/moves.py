"""The move network after its trunk, forward and backward, for the allowed moves only.

`_forward` follows `MoveNetwork.score_moves`, and `_backward` goes through it in reverse. Both take
a chunk of positions through all the layers, so that what lies between those stays in the cache.
"""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.networks.base import MASKED
from agents.networks.compiled.matrices import (
    add_at,
    add_product,
    add_row,
    clear,
    copy_row,
    rectify,
    rectify_backward,
)
from agents.networks.compiled.move_list import ACTION, MOVES, SAMPLE, SLOT, Integers, MoveList
from agents.networks.compiled.threads import floats, in_threads, zeroed
from agents.networks.move_kinds import KIND, SOURCE, TARGET
from ft_gym._jit import inlined, kernel
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, add_scaled, gate, load, relu, store, zeros

_CHUNK = 16  # positions


class Layers(NamedTuple):
    """A `MoveNetwork`'s parameters after the trunk, or their gradients.

    `pair` is split into its halves for `SOURCE` and `TARGET`. The outputs of `mix` are padded with
    zeros to whole vectors.
    """

    summary: Floats
    heads: Floats
    pair: Floats
    mix: Floats
    summary_bias: Floats
    heads_bias: Floats
    mix_bias: Floats
    kinds: Floats
    score: Floats
    value: Floats
    value_bias: Floats


parameters_of = operator.attrgetter(
    *("summary.weight", "heads.weight", "pair.weight", "mix.weight", "summary.bias", "heads.bias"),
    *("mix.bias", "kinds", "score.weight", "value.weight", "value.bias"),
)
"""A network's parameters, in the order of `Layers`."""


def _copy(array: Floats, *shape: int) -> Floats:
    """A contiguous copy, padded with zeros to `shape` if that is given."""
    room = zeroed(*shape) if shape else floats(*array.shape)
    room[tuple(map(slice, array.shape))] = array
    return room


def pack(parameters: Sequence[Tensor], transposed: bool) -> Layers:
    """The `parameters_of` a network. The forward pass needs the four matrices `transposed`."""
    own = Layers(*(each.detach().contiguous().numpy() for each in parameters))
    half, width = own.mix.shape
    whole = half + -half % VECTOR_WIDTH
    own = own._replace(
        pair=own.pair.reshape(width, 2, width).swapaxes(0, 1),
        mix=_copy(own.mix, whole, width),
        mix_bias=_copy(own.mix_bias, whole),
        score=_copy(own.score, 1, whole),
    )
    matrices = (matrix.mT if transposed else matrix for matrix in own[:4])
    return Layers._make([*map(_copy, matrices), *own[4:]])


def _unpack(gradients: Layers) -> Layers:
    """Gradients in the shapes of the parameters."""
    half = len(gradients.summary) // 2
    return gradients._replace(
        pair=np.hstack(gradients.pair),  # type: ignore[call-overload]
        mix=gradients.mix[:half],
        mix_bias=gradients.mix_bias[:half],
        score=gradients.score[:, :half],
    )


class _Activations(NamedTuple):
    """The outputs of the layers, or their gradients: a row for each position or each move."""

    summary: Floats
    heads: Floats
    hidden: Floats
    mixed: Floats


def _room(positions: int, moves: int, width: int) -> _Activations:
    half = width // 2 + -(width // 2) % VECTOR_WIDTH
    shapes = (positions, width), (positions, 2 * width), (moves, width), (moves, half)
    return _Activations(*(floats(*shape) for shape in shapes))


@inlined
def _rows(all_rows: _Activations, start: int, stop: int, first: int, last: int) -> _Activations:
    """The rows of the positions from `start` to `stop`, and of the moves from `first` to `last`."""
    summary, heads, hidden, mixed = all_rows
    return _Activations(
        summary[start:stop], heads[start:stop], hidden[first:last], mixed[first:last]
    )


@kernel
def _linear(inputs: Floats, transposed: Floats, bias: Floats, outputs: Floats) -> None:
    for row in range(len(outputs)):
        copy_row(bias, outputs[row])
    add_product(inputs, transposed, outputs)


@kernel
def _linear_backward(
    inputs: Floats, weights: Floats, of_outputs: Floats, of_weights: Floats, of_inputs: Floats
) -> None:
    """Add to the gradient of the weights, and write that of the inputs, which it may replace."""
    add_product(of_outputs.T, inputs, of_weights)
    clear(of_inputs)
    add_product(of_outputs, weights, of_inputs)


@kernel
def _add_rows(matrix: Floats, out: Floats) -> None:
    for row in range(len(matrix)):
        add_row(matrix[row], out)


@inlined
def _readout(inputs: Floats, factors: Floats) -> np.float32:
    """Apply a layer with one output. Even and odd inputs are summed apart, which is quicker."""
    even, odd = np.float32(0), np.float32(0)
    for half in range(len(inputs) // 2):
        even += factors[2 * half] * inputs[2 * half]
        odd += factors[2 * half + 1] * inputs[2 * half + 1]
    return even + odd


@inlined
def _readout_backward(
    inputs: Floats, factors: Floats, of_output: np.float32, of_factors: Floats, out: Floats
) -> None:
    """Add to a readout's gradient, and write that of its inputs as they were before their ReLU."""
    for at in range(0, len(inputs), VECTOR_WIDTH):
        vector = load(inputs, at)
        store(of_factors, at, add_scaled(load(of_factors, at), vector, of_output))
        store(out, at, add_scaled(zeros(), gate(load(factors, at), vector), of_output))


@kernel
def _gather(piles: Floats, places: Integers, out: Floats) -> None:
    for row in range(len(places)):
        copy_row(piles[places[row]], out[row])


@kernel
def _forward(
    layers: Layers,
    share: tuple[int, int],
    moves: MoveList,
    inputs: tuple[Floats, Floats],
    room: tuple[_Activations, bool, Floats],
    outputs: tuple[Floats, Integers, Floats],
) -> None:
    """Write the logits, actions and values of a share of the positions.

    `room` has the activations; whether those have rows for the whole batch, or only for a chunk;
    and three matrices for a chunk's piles: as sources, as targets, and as they come.
    """
    (context, piles), (kept, whole, ends), (logits, actions, values) = inputs, room, outputs
    width = piles.shape[1]
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        firsts, lasts = moves.starts[start], moves.starts[stop]
        top, first = start * whole, firsts[MOVES] * whole
        own = _rows(kept, top, top + stop - start, first, first + lasts[MOVES] - firsts[MOVES])
        _linear(context[start:stop], layers.summary, layers.summary_bias, own.summary)
        rectify(own.summary, 0)
        _linear(own.summary, layers.heads, layers.heads_bias, own.heads)
        rectify(own.heads, width)
        for end in range(TARGET + 1):
            places = moves.ends[end, firsts[end] : lasts[end]]
            chosen, projected = ends[-1, : len(places)], ends[end, : len(places)]
            _gather(piles, places, chosen)
            clear(projected)
            add_product(chosen, layers.pair[end], projected)
        for move, row in enumerate(moves.rows[firsts[MOVES] : lasts[MOVES]]):
            source = ends[SOURCE, row[SOURCE] - firsts[SOURCE]]
            target = ends[TARGET, row[TARGET] - firsts[TARGET]]
            position, kind = own.heads[row[SAMPLE] - start], layers.kinds[row[KIND]]
            for at in range(0, width, VECTOR_WIDTH):
                pair = add(load(source, at), load(target, at))
                rest = add(load(position, at), load(kind, at))
                store(own.hidden[move], at, relu(add(pair, rest)))
        _linear(own.hidden, layers.mix, layers.mix_bias, own.mixed)
        rectify(own.mixed, 0)
        for sample in range(start, stop):
            for_value = own.heads[sample - start, width:]
            values[sample] = _readout(for_value, layers.value[0]) + layers.value_bias[0]
        for move, row in enumerate(moves.rows[firsts[MOVES] : lasts[MOVES]]):
            logits[row[SAMPLE], row[SLOT]] = _readout(own.mixed[move], layers.score[0])
            actions[row[SAMPLE], row[SLOT]] = row[ACTION]


@kernel
def _backward(
    both: tuple[Layers, Layers],
    share: tuple[int, int],
    moves: MoveList,
    saved: tuple[Floats, Floats, _Activations],
    room: tuple[_Activations, Floats],
    gradients: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """Go back through a share of the positions. `both` are the weights and their gradients.

    `room` is for a chunk's gradients, as that of `_forward` is for its activations.
    """
    (layers, of_layers), (context, piles, kept), (spare, of_ends) = both, saved, room
    of_logits, of_values, of_context, of_piles = gradients
    width, count = piles.shape[1], len(piles) // len(context)
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        firsts, lasts = moves.starts[start], moves.starts[stop]
        rows = moves.rows[firsts[MOVES] : lasts[MOVES]]
        own = _rows(kept, start, stop, firsts[MOVES], lasts[MOVES])
        of = _rows(spare, 0, stop - start, 0, len(rows))
        clear(of.heads)
        for sample, of_value in enumerate(of_values[start:stop]):
            for_value, out = own.heads[sample, width:], of.heads[sample, width:]
            _readout_backward(for_value, layers.value[0], of_value, of_layers.value[0], out)
            of_layers.value_bias[0] += of_value
        for move, row in enumerate(rows):
            of_logit, out = of_logits[row[SAMPLE], row[SLOT]], of.mixed[move]
            _readout_backward(own.mixed[move], layers.score[0], of_logit, of_layers.score[0], out)
        _add_rows(of.mixed, of_layers.mix_bias)
        _linear_backward(own.hidden, layers.mix, of.mixed, of_layers.mix, of.hidden)
        for end in range(TARGET + 1):
            clear(of_ends[end, : lasts[end] - firsts[end]])
        for move, row in enumerate(rows):
            for at in range(0, width, VECTOR_WIDTH):
                gradient = gate(load(of.hidden[move], at), load(own.hidden[move], at))
                add_at(of_ends[SOURCE, row[SOURCE] - firsts[SOURCE]], at, gradient)
                add_at(of_ends[TARGET, row[TARGET] - firsts[TARGET]], at, gradient)
                add_at(of.heads[row[SAMPLE] - start], at, gradient)
                add_at(of_layers.kinds[row[KIND]], at, gradient)
        clear(of_piles[start * count : stop * count])
        for end in range(TARGET + 1):
            places = moves.ends[end, firsts[end] : lasts[end]]
            chosen, of_end = of_ends[-1, : len(places)], of_ends[end, : len(places)]
            _gather(piles, places, chosen)
            _linear_backward(chosen, layers.pair[end], of_end, of_layers.pair[end], chosen)
            for index, place in enumerate(places):
                add_row(chosen[index], of_piles[place])
        _add_rows(of.heads, of_layers.heads_bias)
        _linear_backward(own.summary, layers.heads, of.heads, of_layers.heads, of.summary)
        rectify_backward(own.summary, of.summary)
        _add_rows(of.summary, of_layers.summary_bias)
        inputs, out = context[start:stop], of_context[start:stop]
        _linear_backward(inputs, layers.summary, of.summary, of_layers.summary, out)


def score(
    layers: Layers,
    moves: MoveList,
    context: Floats,
    piles: Floats,
    kept: _Activations | None = None,
) -> tuple[Floats, Integers, Floats]:
    """The logits, actions and values of a `Choices`, from the compiled trunk's outputs.

    `layers` must be transposed. `kept`, if given, is filled in for the backward pass.
    """
    size, count, width = piles.shape
    shape, inputs = (size, moves.slots), (context, piles.reshape(-1, width))
    outputs = np.full(shape, MASKED, np.float32), np.full(shape, -1), np.empty(size, np.float32)

    def score_share(share: tuple[int, int]) -> None:
        own = kept or _room(_CHUNK, _CHUNK * moves.slots, width)
        room = own, own is kept, floats(3, _CHUNK * count, width)
        _forward(layers, share, moves, inputs, room, outputs)

    in_threads(size, score_share)
    return outputs


class CompiledMoves(torch.autograd.Function):
    """`apply(moves, context, piles, *parameters)` is `score` for tensors, with a backward pass."""

    @staticmethod
    def forward(ctx: Any, moves: MoveList, *tensors: Tensor) -> tuple[Tensor, ...]:
        """Score the allowed moves of a batch."""
        context, piles = (tensor.detach().numpy() for tensor in tensors[:2])
        ctx.moves, ctx.kept = moves, _room(len(piles), len(moves.rows), piles.shape[2])
        outputs = score(pack(tensors[2:], transposed=True), moves, context, piles, ctx.kept)
        logits, actions, values = map(torch.from_numpy, outputs)
        ctx.save_for_backward(*tensors)
        ctx.mark_non_differentiable(actions)
        return logits, actions, values

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        """The gradients of the contexts, of the piles and of the parameters."""
        context, piles = (tensor.detach().numpy() for tensor in ctx.saved_tensors[:2])
        layers, (size, count, width) = pack(ctx.saved_tensors[2:], transposed=False), piles.shape
        of_logits, of_values = (of_outputs[index].contiguous().numpy() for index in (0, 2))
        of_context, of_piles = floats(*context.shape), floats(*piles.shape)
        saved = context, piles.reshape(-1, width), ctx.kept
        gradients = of_logits, of_values, of_context, of_piles.reshape(-1, width)

        def weight_gradients(share: tuple[int, int]) -> Layers:
            of_layers = Layers(*(zeroed(*array.shape) for array in layers))
            room = _room(_CHUNK, _CHUNK * ctx.moves.slots, width), floats(3, _CHUNK * count, width)
            _backward((layers, of_layers), share, ctx.moves, saved, room, gradients)
            return of_layers

        shares = zip(*in_threads(size, weight_gradients), strict=True)
        of_layers = _unpack(Layers(*(sum(parts[1:], parts[0]) for parts in shares)))
        return None, *map(torch.from_numpy, (of_context, of_piles, *of_layers))
