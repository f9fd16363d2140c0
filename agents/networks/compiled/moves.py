"""The move network after its trunk, forward and backward, for the allowed moves only.

`_forward` follows `MoveNetwork.score_moves` line by line, and `_Backward` goes through it in
reverse. Gradients are named for what they are the gradient of: `of_hidden`, `of_piles`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.networks.base import MASKED
from agents.networks.compiled.chunks import in_threads, split_batch
from agents.networks.compiled.layers import (
    Layer,
    add_input_gradient,
    add_layer_gradient,
    apply_layer,
    apply_readout,
    readout_backward,
    relu_backward,
)
from agents.networks.compiled.move_list import Integers, Masks, MoveList, MoveShape, list_moves
from ft_gym._jit import kernel
from ft_gym.mdp.features import Codes
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add,
    aligned,
    aligned_empty,
    gate,
    load,
    relu,
    store,
)

PARAMETERS = (
    *("summary.weight", "summary.bias", "heads.weight", "heads.bias", "pair.weight", "kinds"),
    *("mix.weight", "mix.bias", "score.weight", "value.weight", "value.bias"),
)
"""The parameters that `pack` and `CompiledMoves` take, in order."""


class Packed(NamedTuple):
    """The parameters, or their gradients, laid out for the kernels.

    `heads` is split into its two halves, and so is `pair`. `mix` and `score` are padded with zeros
    to whole vectors.
    """

    summary: Layer
    for_moves: Layer
    for_value: Layer
    source: Layer
    target: Layer
    mix: Layer
    kinds: Floats
    score: Floats
    value: Floats
    value_bias: Floats


class _Activations(NamedTuple):
    """What the backward pass needs to know of one chunk."""

    moves: MoveList
    summary: Floats
    for_value: Floats
    hidden: Floats
    mixed: Floats


def _zeros(*shape: int) -> Floats:
    array = aligned_empty(*shape)
    array.fill(0)
    return array


def _layer(weight: Floats, bias: Floats | None = None) -> Layer:
    """A layer from torch's `[outputs, inputs]`, with its outputs padded to whole vectors."""
    count, inputs = weight.shape
    size = count + -count % VECTOR_WIDTH
    weights, biases = _zeros(inputs, size), _zeros(size)
    weights[:, :count], biases[:count] = weight.T, 0 if bias is None else bias
    return Layer(weights.reshape(-1), biases)


def _weight(layer: Layer) -> Floats:
    """A view of a layer's weights as torch has them, `[outputs, inputs]`."""
    return layer.weights.reshape(-1, len(layer.bias)).T


def pack(parameters: Sequence[Tensor]) -> Packed:
    """A copy of the `PARAMETERS`, laid out for the kernels."""
    arrays = [parameter.detach().numpy() for parameter in parameters]
    summary, summary_bias, heads, heads_bias, pair, kinds = arrays[:6]
    mix, mix_bias, score, value, value_bias = arrays[6:]
    width = len(summary)
    return Packed(
        _layer(summary, summary_bias),
        _layer(heads[:width], heads_bias[:width]),
        _layer(heads[width:], heads_bias[width:]),
        _layer(pair[:, :width]),
        _layer(pair[:, width:]),
        _layer(mix, mix_bias),
        aligned(kinds).reshape(kinds.shape),
        _layer(score.T).weights,
        aligned(value),
        value_bias.copy(),
    )


def _unpack(packed: Packed) -> list[Tensor]:
    """The inverse of `pack`."""
    half = len(packed.value) // 2
    arrays = [
        _weight(packed.summary),
        packed.summary.bias,
        np.concatenate([_weight(packed.for_moves), _weight(packed.for_value)]),
        np.concatenate([packed.for_moves.bias, packed.for_value.bias]),
        np.concatenate([_weight(packed.source), _weight(packed.target)], 1),
        packed.kinds,
        _weight(packed.mix)[:half],
        packed.mix.bias[:half],
        packed.score[None, :half],
        packed.value[None],
        packed.value_bias,
    ]
    return [torch.from_numpy(np.ascontiguousarray(array)) for array in arrays]


def _zeros_like(packed: Packed) -> Packed:
    parts: list[Any] = [
        Layer(_zeros(len(part.weights)), _zeros(len(part.bias)))
        if isinstance(part, Layer)
        else _zeros(*part.shape)
        for part in packed
    ]
    return Packed(*parts)


@kernel
def _join(moves: MoveList, parts: tuple[Floats, Floats, Floats, Floats], hidden: Floats) -> None:
    """Write each move's hidden vector, from those of its source, target, position and kind."""
    sources, targets, for_moves, kinds = parts
    for move in range(len(hidden)):
        source, target = sources[moves.sources[move]], targets[moves.targets[move]]
        position, kind = for_moves[moves.samples[move]], kinds[moves.kinds[move]]
        for at in range(0, hidden.shape[1], VECTOR_WIDTH):
            ends = add(load(source, at), load(target, at))
            store(hidden[move], at, relu(add(ends, add(load(position, at), load(kind, at)))))


@kernel
def _join_backward(
    moves: MoveList, hidden: Floats, of_hidden: Floats, of_parts: tuple[Floats, ...]
) -> None:
    """Add the gradient of each move's hidden vector to those of its four parts."""
    for move in range(len(hidden)):
        rows = moves.sources[move], moves.targets[move], moves.samples[move], moves.kinds[move]
        for at in range(0, hidden.shape[1], VECTOR_WIDTH):
            gradient = gate(load(of_hidden[move], at), load(hidden[move], at))
            for part in range(len(rows)):
                row = of_parts[part][rows[part]]
                store(row, at, add(load(row, at), gradient))


def _apply(
    layer: Layer, inputs: Floats, rows: Integers | None = None, rectify: bool = False
) -> Floats:
    rows = np.arange(len(inputs)) if rows is None else rows
    outputs = aligned_empty(len(rows), len(layer.bias))
    apply_layer(layer, inputs, rows, outputs, rectify)
    return outputs


def _readout(weights: Floats, inputs: Floats) -> Floats:
    outputs = np.empty(len(inputs), np.float32)
    apply_readout(weights, inputs, np.empty_like(weights), outputs)
    return outputs


def _forward(
    packed: Packed, moves: MoveList, context: Floats, piles: Floats
) -> tuple[Floats, Floats, _Activations]:
    """The logits of the listed moves, and the values. `piles` has a row for each pile."""
    summary = _apply(packed.summary, context, rectify=True)
    for_moves, for_value = _apply(packed.for_moves, summary), _apply(packed.for_value, summary)
    sources = _apply(packed.source, piles, moves.source_piles)
    targets = _apply(packed.target, piles, moves.target_piles)
    hidden = aligned_empty(len(moves.samples), piles.shape[1])
    _join(moves, (sources, targets, for_moves, packed.kinds), hidden)
    mixed = _apply(packed.mix, hidden)
    logits, values = _readout(packed.score, mixed), _readout(packed.value, for_value)
    values += packed.value_bias
    return logits, values, _Activations(moves, summary, for_value, hidden, mixed)


class _Backward:
    """One thread's backward pass, which adds up the parameters' gradients chunk by chunk."""

    def __init__(self, packed: Packed, transposed: dict[str, Floats]) -> None:
        self._packed, self._transposed, self.gradients = packed, transposed, _zeros_like(packed)

    def _through(
        self,
        name: str,
        inputs: Floats,
        of_outputs: Floats,
        of_inputs: Floats,
        rows: Integers | None = None,
    ) -> None:
        """Go back through a layer: add to its gradient, and to that of its inputs."""
        rows = np.arange(len(inputs)) if rows is None else rows
        add_layer_gradient(getattr(self.gradients, name), inputs, rows, of_outputs)
        add_input_gradient(self._transposed[name], of_outputs, rows, of_inputs)

    def add_chunk(
        self,
        saved: _Activations,
        inputs: tuple[Floats, Floats],
        of_outputs: tuple[Floats, Floats],
        of_inputs: tuple[Floats, Floats],
    ) -> None:
        """Inputs are a chunk's contexts and piles, and outputs its moves' logits and its values."""
        (context, piles), (of_logits, of_values) = inputs, of_outputs
        (of_context, of_piles), (moves, summary, for_value, hidden, mixed) = of_inputs, saved
        packed, gradients, width = self._packed, self.gradients, piles.shape[1]
        of_mixed, of_hidden = _zeros(*mixed.shape), _zeros(*hidden.shape)
        of_summary, of_for_moves, of_for_value = _zeros(3, *summary.shape)
        of_sources = _zeros(len(moves.source_piles), width)
        of_targets = _zeros(len(moves.target_piles), width)
        gradients.value_bias[0] += of_values.sum()
        readout_backward(packed.value, for_value, of_values, gradients.value, of_for_value)
        readout_backward(packed.score, mixed, of_logits, gradients.score, of_mixed)
        self._through("mix", hidden, of_mixed, of_hidden)
        of_parts = of_sources, of_targets, of_for_moves, gradients.kinds
        _join_backward(moves, hidden, of_hidden, of_parts)
        of_context[:], of_piles[:] = 0, 0
        self._through("target", piles, of_targets, of_piles, moves.target_piles)
        self._through("source", piles, of_sources, of_piles, moves.source_piles)
        self._through("for_value", summary, of_for_value, of_summary)
        self._through("for_moves", summary, of_for_moves, of_summary)
        relu_backward(summary.reshape(-1), of_summary.reshape(-1))
        self._through("summary", context, of_summary, of_context)


class CompiledMoves(torch.autograd.Function):
    """`apply((shape, packed, codes, masks), context, piles, *parameters)` gives a `Choices`' parts.

    `packed` must be `pack(parameters)`, which are passed too so that they get their gradients.
    Everything must be contiguous and on the CPU, and have the variant's shapes.
    """

    @staticmethod
    def forward(
        ctx: Any, given: tuple[MoveShape, Packed, Codes, Masks], *tensors: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Score the allowed moves of a batch."""
        shape, packed, codes, masks = given
        context, piles = (tensor.detach().numpy() for tensor in tensors[:2])
        size, width = len(codes), piles.shape[2]
        values = np.empty(size, np.float32)

        def score(chunks: list[slice]) -> list[tuple[slice, Floats, _Activations]]:
            results = []
            for chunk in chunks:
                moves = list_moves(shape, codes[chunk], masks[chunk])
                rows = piles[chunk].reshape(-1, width)
                scores, values[chunk], saved = _forward(packed, moves, context[chunk], rows)
                results.append((chunk, scores, saved))
            return results

        ctx.packed, ctx.threads = packed, in_threads(score, split_batch(size))
        results = [result for thread in ctx.threads for result in thread]
        slots = 1 + max(saved.moves.slots.max(initial=0) for _, _, saved in results)
        logits = np.full((size, slots), MASKED, np.float32)
        actions = np.full((size, slots), -1, np.int64)
        for chunk, scores, saved in results:
            places = saved.moves.samples * slots + saved.moves.slots
            logits[chunk].reshape(-1)[places] = scores
            actions[chunk].reshape(-1)[places] = saved.moves.actions
        outputs = torch.from_numpy(logits), torch.from_numpy(actions), torch.from_numpy(values)
        ctx.mark_non_differentiable(outputs[1])
        ctx.save_for_backward(*tensors[:2])
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        """The gradients of the contexts, of the piles and of the parameters."""
        context, piles = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        of_logits, of_values = (gradients[index].contiguous().numpy() for index in (0, 2))
        of_context, of_piles = aligned_empty(*context.shape), aligned_empty(*piles.shape)
        packed, width, slots = ctx.packed, piles.shape[2], of_logits.shape[1]
        transposed = {
            name: aligned(_weight(part))
            for name, part in packed._asdict().items()
            if isinstance(part, Layer)
        }

        def parameter_gradients(results: list[tuple[slice, Floats, _Activations]]) -> list[Tensor]:
            backward = _Backward(packed, transposed)
            for chunk, _, saved in results:
                places = saved.moves.samples * slots + saved.moves.slots
                backward.add_chunk(
                    saved,
                    (context[chunk], piles[chunk].reshape(-1, width)),
                    (of_logits[chunk].take(places), of_values[chunk]),
                    (of_context[chunk], of_piles[chunk].reshape(-1, width)),
                )
            return _unpack(backward.gradients)

        totals, *others = in_threads(parameter_gradients, ctx.threads)
        for other in others:
            for total, part in zip(totals, other, strict=True):
                total += part
        return None, torch.from_numpy(of_context), torch.from_numpy(of_piles), *totals
