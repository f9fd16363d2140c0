"""The trunk's forward and backward passes over a batch.

Both go through a chunk of positions one class of token at a time. The rows of the embedding table
that one class uses fit in the processor's fastest cache, and the whole table does not.
"""

import functools
import operator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.networks.compiled.threads import floats, in_threads
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import LEVELS, Codes
from ft_gym.nn.embedding import POOLING, Integers, pool_columns
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add,
    add_scaled,
    at_least,
    gate,
    keep,
    load,
    nonzero_bits,
    relu,
    store,
    zeros,
)

# For each position, token and vector of channels: a bit for each channel that its ReLU let through.
Gates = NDArray[np.uint32]

_CHUNK = 64  # positions


class TrunkShape(NamedTuple):
    """What the kernels need to know of a trunk.

    Attributes:
        tokens: The tokens' numbers, sorted by class. That keeps each pile's tokens in order.
        starts: Where each class begins in `tokens`, and then where the last one ends.
        piles: The pile of each token, by the token's number.
        columns: How many of the piles are columns.
        width: The channels of a vector.
        floors: The result of `floors_of`.
        fields: An entry for each field of a token. A tuple's length is known when a kernel is
            compiled, so the loops over the fields are unrolled.
    """

    tokens: Integers
    starts: Integers
    piles: Integers
    columns: int
    width: int
    floors: Floats
    fields: tuple[int, ...]


def trunk_shape(
    classes: Integers, piles: Integers, columns: int, floors: Floats, fields: int
) -> TrunkShape:
    """The `TrunkShape` of tokens that have these classes and belong to these piles."""
    tokens, starts = np.argsort(classes, kind="stable"), np.cumsum([0, *np.bincount(classes)])
    return TrunkShape(tokens, starts, piles, columns, len(floors), floors, (0,) * fields)


@inlined
def _row_start(shape: TrunkShape, codes: Codes, token: int, token_class: int, field: int) -> int:
    """Where the row of the flat embedding table begins that one field of a token picks."""
    code = np.int64(codes[np.uint64(token * len(shape.fields) + field)])
    return int(((token_class * len(shape.fields) + field) * LEVELS + code) * shape.width)


@inlined
def _sum_of_rows(
    shape: TrunkShape, codes: Codes, token: int, token_class: int, block: Floats
) -> Floats:
    total = load(block, _row_start(shape, codes, token, token_class, 0))
    for field in range(1, len(shape.fields)):
        total = add(total, load(block, _row_start(shape, codes, token, token_class, field)))
    return total


@kernel
def _sum_tokens(
    shape: TrunkShape, codes: Codes, table: Floats, piles: Floats, gates: Gates
) -> None:
    """Sum the tokens' vectors for each pile, and note their gates."""
    width = shape.width
    for sample in range(len(piles)):
        for at in range(0, piles.shape[1], VECTOR_WIDTH):
            store(piles[sample], at, zeros())
    for token_class in range(len(shape.starts) - 1):
        tokens = shape.tokens[shape.starts[token_class] : shape.starts[token_class + 1]]
        for sample in range(len(codes)):
            own, sums = codes[sample], piles[sample]
            for token in tokens:
                if not own[np.uint64(token * len(shape.fields))]:
                    continue
                start, bits = shape.piles[np.uint64(token)] * width, gates[sample, np.uint64(token)]
                for block in range(len(bits)):
                    channel = block * VECTOR_WIDTH
                    vector = _sum_of_rows(shape, own, token, token_class, table[channel:])
                    floor = load(shape.floors, channel)
                    vector = at_least(vector, floor)
                    bits[block] = nonzero_bits(add_scaled(vector, floor, np.float32(-1)))
                    store(sums, start + channel, add(load(sums, start + channel), vector))


@kernel
def _finish_piles(shape: TrunkShape, piles: Floats, contexts: Floats) -> None:
    """Apply the piles' ReLU in place, and write the contexts."""
    skipped = (shape.columns - 1) * shape.width
    for sample in range(len(piles)):
        vectors, context = piles[sample], contexts[sample]
        for at in range(0, len(vectors), VECTOR_WIDTH):
            store(vectors, at, relu(load(vectors, at)))
        pool_columns(vectors, shape.columns, shape.width, context)
        for at in range(shape.width, len(context), VECTOR_WIDTH):
            store(context, at, load(vectors, skipped + at))


@kernel
def _finish_piles_backward(
    shape: TrunkShape, piles: Floats, of_contexts: Floats, of_piles: Floats, of_sums: Floats
) -> None:
    """Write the gradient of the piles' sums, from those of the contexts and of the piles."""
    width = shape.width
    for sample in range(len(piles)):
        for pile in range(piles.shape[1] // width):
            source = max(pile - shape.columns + 1, 0) * width
            weight = np.float32(POOLING if pile < shape.columns else 1)
            for channel in range(0, width, VECTOR_WIDTH):
                at = pile * width + channel
                from_context = load(of_contexts[sample], source + channel)
                total = add_scaled(load(of_piles[sample], at), from_context, weight)
                store(of_sums[sample], at, gate(total, load(piles[sample], at)))


@inlined
def _add_to_rows(
    shape: TrunkShape, codes: Codes, token: int, token_class: int, gradient: Floats, block: Floats
) -> None:
    for field in range(len(shape.fields)):
        at = _row_start(shape, codes, token, token_class, field)
        store(block, at, add(load(block, at), gradient))


@kernel
def _sum_tokens_backward(
    shape: TrunkShape, codes: Codes, gates: Gates, of_sums: Floats, of_table: Floats
) -> None:
    """Add the gradient of each pile's sum to the rows of the table that its tokens used."""
    width = shape.width
    for token_class in range(len(shape.starts) - 1):
        tokens = shape.tokens[shape.starts[token_class] : shape.starts[token_class + 1]]
        for sample in range(len(codes)):
            own, sums = codes[sample], of_sums[sample]
            for token in tokens:
                if not own[np.uint64(token * len(shape.fields))]:
                    continue
                start, bits = shape.piles[np.uint64(token)] * width, gates[sample, np.uint64(token)]
                for block in range(len(bits)):
                    channel = block * VECTOR_WIDTH
                    gradient = keep(load(sums, start + channel), np.int64(bits[block]))
                    _add_to_rows(shape, own, token, token_class, gradient, of_table[channel:])


class Embedding(NamedTuple):
    """The trunk's outputs, with a flat row for each position, and what its backward pass needs."""

    contexts: Floats
    piles: Floats
    gates: Gates


def new_embedding(shape: TrunkShape, size: int) -> Embedding:
    """Room for the `Embedding` of `size` positions."""
    count = int(shape.piles[-1]) + 1
    return Embedding(
        floats(size, (count - shape.columns + 1) * shape.width),
        floats(size, count * shape.width),
        np.empty((size, len(shape.tokens), shape.width // VECTOR_WIDTH), np.uint32),
    )


def by_pile(shape: TrunkShape, piles: Floats) -> Floats:
    """An `Embedding`'s piles as `[B, P, width]`."""
    return piles.reshape(len(piles), piles.shape[1] // shape.width, shape.width)


@kernel
def embed_share(
    shape: TrunkShape, share: tuple[int, int], inputs: tuple[Codes, Floats], outputs: Embedding
) -> None:
    """Fill in a share of the rows of `outputs`, from the codes and the table."""
    (codes, table), (contexts, piles, gates) = inputs, outputs
    for start in range(share[0], share[1], _CHUNK):
        chunk = slice(start, min(start + _CHUNK, share[1]))
        _sum_tokens(shape, codes[chunk], table, piles[chunk], gates[chunk])
        _finish_piles(shape, piles[chunk], contexts[chunk])


@kernel
def _backward(
    shape: TrunkShape,
    share: tuple[int, int],
    saved: tuple[Codes, Floats, Gates],
    of_outputs: tuple[Floats, Floats],
    of_sums: Floats,
    of_table: Floats,
) -> None:
    """Add to the table's gradient. `of_sums` is room for the piles of a chunk."""
    (codes, piles, gates), (of_contexts, of_piles) = saved, of_outputs
    for start in range(share[0], share[1], _CHUNK):
        chunk = slice(start, min(start + _CHUNK, share[1]))
        _finish_piles_backward(shape, piles[chunk], of_contexts[chunk], of_piles[chunk], of_sums)
        _sum_tokens_backward(shape, codes[chunk], gates[chunk], of_sums, of_table)


def embed(shape: TrunkShape, codes: Codes, table: Floats) -> tuple[Floats, Floats, Gates]:
    """The contexts `[B, C]`, the piles `[B, P, width]` and the gates of a batch.

    The table must be flat, and the codes contiguous and below `LEVELS`.
    """
    outputs = new_embedding(shape, len(codes))
    in_threads(len(codes), lambda share: embed_share(shape, share, (codes, table), outputs))
    return outputs.contexts, by_pile(shape, outputs.piles), outputs.gates


class CompiledTrunk(torch.autograd.Function):
    """`apply(table, codes, shape)` is `embed` for tensors, with a backward pass."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, codes: Tensor, shape: TrunkShape) -> tuple[Tensor, Tensor]:
        """Embed a batch."""
        *outputs, gates = embed(shape, codes.numpy(), table.detach().numpy().ravel())
        contexts, piles = map(torch.from_numpy, outputs)
        ctx.save_for_backward(codes, piles)
        ctx.shape, ctx.gates, ctx.table_shape = shape, gates, table.shape
        return contexts, piles

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        """The gradient of the table."""
        codes, piles = (tensor.detach().flatten(1).numpy() for tensor in ctx.saved_tensors)
        of_contexts, of_piles = (each.contiguous().flatten(1).numpy() for each in gradients)
        saved = codes, piles, ctx.gates

        def table_gradient(share: tuple[int, int]) -> Floats:
            of_sums, of_table = floats(_CHUNK, piles.shape[1]), floats(ctx.table_shape.numel())
            of_table.fill(0)
            _backward(ctx.shape, share, saved, (of_contexts, of_piles), of_sums, of_table)
            return of_table

        total = functools.reduce(operator.iadd, in_threads(len(codes), table_gradient))
        return torch.from_numpy(total).view(ctx.table_shape), None, None
