"""The move network after its trunk, forward and backward, for the allowed moves only.

`_forward` follows `MoveNetwork.score_moves`, and `_backward` goes through it in reverse. Both take
a chunk of positions through one layer at a time, so that the layer stays in the fastest cache.
"""

import functools
import operator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.networks.base import MASKED
from agents.networks.compiled.move_list import ACTION, MoveList
from agents.networks.compiled.packing import (
    AS_SOURCE,
    AS_TARGET,
    BIAS,
    FOR_MOVES,
    FOR_VALUE,
    KINDS,
    MIX,
    SCORE,
    SUMMARY,
    TRANSPOSED,
    VALUE,
    WEIGHTS,
    Packed,
    Packing,
)
from agents.networks.compiled.threads import floats, in_threads
from agents.networks.compiled.trunk import TrunkShape, by_pile, embed_share, new_embedding
from agents.networks.move_kinds import KIND, SOURCE, TARGET
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import Codes
from ft_gym.nn.embedding import Integers
from ft_gym.nn.linear import add_outer_product, linear
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add,
    add_scaled,
    gate,
    load,
    lowest_bit,
    relu,
    store,
    zeros,
)

_Outputs = tuple[Floats, Integers, Floats]  # the logits, actions and values of a `Choices`

_CHUNK = 32  # positions
_BLOCK = 128  # positions that `score` takes through the whole network at a time
_END_LAYERS = AS_SOURCE, AS_TARGET  # for `SOURCE` and `TARGET`


class _Activations(NamedTuple):
    """What the backward pass needs, each after its ReLU: a row for each position or each move."""

    context: Floats
    piles: Floats
    summary: Floats
    for_value: Floats
    hidden: Floats
    mixed: Floats


class _Work(NamedTuple):
    """One thread's room for a chunk's short-lived vectors, or for their gradients.

    Attributes:
        ends: For `SOURCE` and `TARGET`, and each position and pile: the pile after `pair`.
        for_moves: For each position, what its summary adds to each of its moves.
        summary: For each position, the gradient of its summary.
        rows: Two more vectors.
    """

    ends: Floats
    for_moves: Floats
    summary: Floats
    rows: Floats


class _Operands(NamedTuple):
    """What one thread works with, forward or backward."""

    weights: Packed
    moves: MoveList
    saved: _Activations
    work: _Work


class _Gradients(NamedTuple):
    """The backward pass reads the first two, writes the next two, and adds to the last."""

    logits: Floats
    values: Floats
    context: Floats
    piles: Floats
    weights: Packed


def _new_work(piles: int, width: int) -> _Work:
    room = floats(2 * _CHUNK * (piles + 1) + 2, width)
    ends, rest = room[: 2 * _CHUNK * piles], room[2 * _CHUNK * piles :]
    return _Work(ends.reshape(2, _CHUNK, piles, width), rest[:_CHUNK], rest[_CHUNK:-2], rest[-2:])


@inlined
def _clear(vector: Floats) -> None:
    for at in range(0, len(vector), VECTOR_WIDTH):
        store(vector, at, zeros())


@inlined
def _add_to(total: Floats, at: int, vector: Floats) -> None:
    store(total, at, add(load(total, at), vector))


@inlined
def _layer(weights: Packed, layer: int, inputs: Floats, outputs: Floats, rectify: bool) -> None:
    numbers, starts = weights
    bias = numbers[starts[layer, BIAS] :]
    linear(inputs, numbers[starts[layer, WEIGHTS] :], bias, outputs, rectify)


@inlined
def _layer_gradient(gradients: Packed, layer: int, inputs: Floats, of_outputs: Floats) -> None:
    """Add one example to the gradient of a layer's weights and bias."""
    numbers, starts = gradients
    add_outer_product(inputs, of_outputs, numbers[starts[layer, WEIGHTS] :])
    for at in range(0, len(of_outputs), VECTOR_WIDTH):
        _add_to(numbers, starts[layer, BIAS] + at, load(of_outputs, at))


@inlined
def _input_gradient(weights: Packed, layer: int, of_outputs: Floats, of_inputs: Floats) -> None:
    """Add to the gradient of one example's inputs to a layer."""
    transposed = weights.numbers[weights.starts[layer, TRANSPOSED] :]
    linear(of_outputs, transposed, of_inputs, of_inputs, False)


@inlined
def _readout(weights: Packed, layer: int, inputs: Floats) -> np.float32:
    """Apply a layer with one output. Even and odd inputs are summed apart, which is quicker."""
    numbers, starts = weights
    factors, even, odd = numbers[starts[layer, WEIGHTS] :], np.float32(0), np.float32(0)
    for half in range(len(inputs) // 2):
        even += factors[2 * half] * inputs[2 * half]
        odd += factors[2 * half + 1] * inputs[2 * half + 1]
    return even + odd + numbers[starts[layer, BIAS]]


@inlined
def _readout_backward(
    both: tuple[Packed, Packed], layer: int, inputs: Floats, of_output: np.float32, out: Floats
) -> None:
    """Add to a readout's gradient, and write that of its inputs as they were before their ReLU."""
    (numbers, starts), (of_numbers, _) = both
    factors, of_factors = numbers[starts[layer, WEIGHTS] :], of_numbers[starts[layer, WEIGHTS] :]
    of_numbers[starts[layer, BIAS]] += of_output
    for at in range(0, len(inputs), VECTOR_WIDTH):
        vector = load(inputs, at)
        store(of_factors, at, add_scaled(load(of_factors, at), vector, of_output))
        store(out, at, add_scaled(zeros(), gate(load(factors, at), vector), of_output))


@kernel
def _summarise(operands: _Operands, start: int, stop: int, values: Floats) -> None:
    """From a chunk's contexts to its values, and to what each position adds to its moves."""
    weights, _, saved, work = operands
    for sample in range(start, stop):
        _layer(weights, SUMMARY, saved.context[sample], saved.summary[sample], True)
    for sample in range(start, stop):
        _layer(weights, FOR_MOVES, saved.summary[sample], work.for_moves[sample - start], False)
        _layer(weights, FOR_VALUE, saved.summary[sample], saved.for_value[sample], True)
        values[sample] = _readout(weights, VALUE, saved.for_value[sample])


@kernel
def _project_ends(operands: _Operands, start: int, stop: int) -> None:
    """Pass each pile that is a source through its half of `pair`, and then each target."""
    weights, moves, saved, work = operands
    for end in range(len(_END_LAYERS)):
        for sample in range(start, stop):
            bits, projected = moves.ends[sample, end], work.ends[end, sample - start]
            while bits:
                pile = lowest_bit(bits)
                bits &= bits - 1
                _layer(weights, _END_LAYERS[end], saved.piles[sample, pile], projected[pile], False)


@kernel
def _forward(operands: _Operands, share: tuple[int, int], outputs: _Outputs) -> None:
    """Fill in the activations and the outputs for a share of the positions.

    If `saved` has only one row for the moves, each move uses that in turn.
    """
    weights, moves, saved, work = operands
    (logits, actions, values), width = outputs, saved.piles.shape[2]
    kinds = weights.numbers[weights.starts[KINDS, WEIGHTS] :]
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        _summarise(operands, start, stop, values)
        _project_ends(operands, start, stop)
        for sample in range(start, stop):
            first, position = moves.starts[sample], work.for_moves[sample - start]
            count = moves.starts[sample + 1] - first
            for slot in range(count):
                row, kept = moves.rows[first + slot], min(first + slot, len(saved.hidden) - 1)
                hidden, mixed = saved.hidden[kept], saved.mixed[kept]
                source = work.ends[SOURCE, sample - start, row[SOURCE]]
                target = work.ends[TARGET, sample - start, row[TARGET]]
                for at in range(0, width, VECTOR_WIDTH):
                    rest = add(load(position, at), load(kinds, row[KIND] * width + at))
                    store(hidden, at, relu(add(add(load(source, at), load(target, at)), rest)))
                _layer(weights, MIX, hidden, mixed, True)
                logits[sample, slot] = _readout(weights, SCORE, mixed)
                actions[sample, slot] = row[ACTION]
            for slot in range(count, logits.shape[1]):
                logits[sample, slot], actions[sample, slot] = MASKED, -1


@kernel
def _moves_backward(operands: _Operands, of: _Gradients, start: int, stop: int) -> None:
    """From the gradient of a chunk's logits to those of `work.ends` and `work.for_moves`."""
    weights, moves, saved, work = operands
    both, width = (weights, of.weights), saved.piles.shape[2]
    of_mixed, of_hidden = work.rows[0, : saved.mixed.shape[1]], work.rows[1]
    of_kinds = of.weights.numbers[of.weights.starts[KINDS, WEIGHTS] :]
    for sample in range(start, stop):
        first, of_position = moves.starts[sample], work.for_moves[sample - start]
        _clear(of_position)
        for end in range(len(_END_LAYERS)):
            bits = moves.ends[sample, end]
            while bits:
                _clear(work.ends[end, sample - start, lowest_bit(bits)])
                bits &= bits - 1
        for move in range(first, moves.starts[sample + 1]):
            row, hidden = moves.rows[move], saved.hidden[move]
            of_logit = of.logits[sample, move - first]
            _readout_backward(both, SCORE, saved.mixed[move], of_logit, of_mixed)
            _layer_gradient(of.weights, MIX, hidden, of_mixed)
            _clear(of_hidden)
            _input_gradient(weights, MIX, of_mixed, of_hidden)
            for at in range(0, width, VECTOR_WIDTH):
                gradient = gate(load(of_hidden, at), load(hidden, at))
                _add_to(work.ends[SOURCE, sample - start, row[SOURCE]], at, gradient)
                _add_to(work.ends[TARGET, sample - start, row[TARGET]], at, gradient)
                _add_to(of_position, at, gradient)
                _add_to(of_kinds, row[KIND] * width + at, gradient)


@kernel
def _project_ends_backward(operands: _Operands, of: _Gradients, start: int, stop: int) -> None:
    """From the gradient of `work.ends` to that of a chunk's piles."""
    weights, moves, saved, work = operands
    for sample in range(start, stop):
        for pile in range(saved.piles.shape[1]):
            _clear(of.piles[sample, pile])
    for end in range(len(_END_LAYERS)):
        layer = _END_LAYERS[end]
        of_weights = of.weights.numbers[of.weights.starts[layer, WEIGHTS] :]
        for sample in range(start, stop):
            bits, of_projected = moves.ends[sample, end], work.ends[end, sample - start]
            while bits:
                pile = lowest_bit(bits)
                bits &= bits - 1
                add_outer_product(saved.piles[sample, pile], of_projected[pile], of_weights)
                _input_gradient(weights, layer, of_projected[pile], of.piles[sample, pile])


@kernel
def _summarise_backward(operands: _Operands, of: _Gradients, start: int, stop: int) -> None:
    """From the gradients of a chunk's values and of `work.for_moves` to that of its contexts."""
    weights, _, saved, work = operands
    both, of_for_value = (weights, of.weights), work.rows[0]
    for sample in range(start, stop):
        summary, of_summary = saved.summary[sample], work.summary[sample - start]
        _clear(of_summary)
        _readout_backward(both, VALUE, saved.for_value[sample], of.values[sample], of_for_value)
        _layer_gradient(of.weights, FOR_VALUE, summary, of_for_value)
        _input_gradient(weights, FOR_VALUE, of_for_value, of_summary)
    for sample in range(start, stop):
        summary, of_summary = saved.summary[sample], work.summary[sample - start]
        _layer_gradient(of.weights, FOR_MOVES, summary, work.for_moves[sample - start])
        _input_gradient(weights, FOR_MOVES, work.for_moves[sample - start], of_summary)
        for at in range(0, len(summary), VECTOR_WIDTH):
            store(of_summary, at, gate(load(of_summary, at), load(summary, at)))
    for sample in range(start, stop):
        _layer_gradient(of.weights, SUMMARY, saved.context[sample], work.summary[sample - start])
    for sample in range(start, stop):
        _clear(of.context[sample])
        _input_gradient(weights, SUMMARY, work.summary[sample - start], of.context[sample])


@kernel
def _backward(operands: _Operands, of: _Gradients, share: tuple[int, int]) -> None:
    """Go back through a share of the positions."""
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        _moves_backward(operands, of, start, stop)
        _project_ends_backward(operands, of, start, stop)
        _summarise_backward(operands, of, start, stop)


def _new_activations(context: Floats, piles: Floats, moves: int) -> _Activations:
    size, _, width = piles.shape
    half = width // 2 + -(width // 2) % VECTOR_WIDTH
    rows = floats(2 * size + moves, width)
    summary, for_value, hidden = rows[:size], rows[size : 2 * size], rows[2 * size :]
    return _Activations(context, piles, summary, for_value, hidden, floats(moves, half))


def _new_outputs(moves: MoveList) -> _Outputs:
    size = len(moves.ends)
    shape = size, max(moves.most, 1)
    return np.empty(shape, np.float32), np.empty(shape, np.int64), np.empty(size, np.float32)


def score(
    weights: Packed, moves: MoveList, shape: TrunkShape, codes: Codes, table: Floats
) -> _Outputs:
    """The whole network, trunk and all, with no backward pass. The rest is as for `embed`.

    It takes a block of positions through every layer, and keeps nothing of it. The piles of a large
    batch would not fit in the processor's cache.
    """
    outputs = logits, actions, values = _new_outputs(moves)

    def score_share(share: tuple[int, int]) -> None:
        embedded = new_embedding(shape, min(_BLOCK, share[1] - share[0]))
        saved = _new_activations(embedded.contexts, by_pile(shape, embedded.piles), moves=1)
        work = _new_work(*saved.piles.shape[1:])
        for start in range(*share, _BLOCK):
            block = 0, min(_BLOCK, share[1] - start)
            embed_share(shape, block, (codes[start:], table), embedded)
            rest = logits[start:], actions[start:], values[start:]
            _forward(_Operands(weights, moves.from_position(start), saved, work), block, rest)

    in_threads(len(codes), score_share)
    return outputs


class CompiledMoves(torch.autograd.Function):
    """`apply((packing, weights, moves), context, piles, flat)` scores the allowed moves.

    `flat` is the `flat_parameters` that the weights were packed from. They are there only to be
    given their gradient.
    """

    @staticmethod
    def forward(
        ctx: Any, given: tuple[Packing, Packed, MoveList], *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        """Score the allowed moves of a batch."""
        _, weights, moves = given
        context, piles, _ = (tensor.detach().numpy() for tensor in tensors)
        outputs = _new_outputs(moves)
        saved = _new_activations(context, piles, len(moves.rows))

        def score_share(share: tuple[int, int]) -> None:
            _forward(_Operands(weights, moves, saved, _new_work(*piles.shape[1:])), share, outputs)

        in_threads(len(piles), score_share)
        logits, actions, values = map(torch.from_numpy, outputs)
        ctx.given, ctx.saved = given, saved
        ctx.mark_non_differentiable(actions)
        return logits, actions, values

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        """The gradients of the contexts, of the piles and of the flat parameters."""
        (packing, weights, moves), saved = ctx.given, ctx.saved
        of_logits, of_values = (of_outputs[index].contiguous().numpy() for index in (0, 2))
        of_context, of_piles = floats(*saved.context.shape), floats(*saved.piles.shape)

        def weight_gradients(share: tuple[int, int]) -> Floats:
            of = _Gradients(of_logits, of_values, of_context, of_piles, packing.zero_gradients())
            _backward(
                _Operands(weights, moves, saved, _new_work(*saved.piles.shape[1:])), of, share
            )
            return of.weights.numbers

        total = functools.reduce(operator.iadd, in_threads(len(of_values), weight_gradients))
        return None, torch.from_numpy(of_context), torch.from_numpy(of_piles), packing.unpack(total)
