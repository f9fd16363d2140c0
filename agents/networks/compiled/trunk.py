"""The trunk's forward and backward passes over a batch.

Both go through a chunk of positions one class of token at a time. The rows of the embedding table
that one class uses fit in the processor's fastest cache, and the whole table does not.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.networks.compiled.matrices import add_at, clear
from agents.networks.compiled.threads import floats, in_threads, zeroed
from ft_gym._jit import kernel
from ft_gym.mdp.features import FIELDS, Codes
from ft_gym.nn.embedding import CHANNEL_BLOCK, CLASS_FAMILIES, POOLING, table_row, token_vector
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add_scaled,
    gate,
    keep,
    load,
    nonzero_bits,
    relu,
    store,
    zeros,
)

Integers = NDArray[np.int64]
# For each token of a batch, and each block with a ReLU: a bit for each channel that it let through.
Gates = NDArray[np.uint32]

_CHUNK = 32  # positions
assert CHANNEL_BLOCK == VECTOR_WIDTH  # so of two vectors, the first has a ReLU and the second none


class TrunkShape(NamedTuple):
    """What the kernels need to know of a trunk.

    Attributes:
        tokens: The tokens' numbers, sorted by class. That keeps each pile's tokens in order.
        starts: Where each class begins in `tokens`, and then where the last one ends.
        piles: The pile of each token, by the token's number.
        families: The family of each class.
        columns: How many of the piles are columns.
        width: The channels of a vector.
    """

    tokens: Integers
    starts: Integers
    piles: Integers
    families: Integers
    columns: int
    width: int


def trunk_shape(classes: Integers, piles: Integers, columns: int, width: int) -> TrunkShape:
    """The `TrunkShape` of tokens that have these classes and belong to these piles."""
    starts = np.cumsum([0, *np.bincount(classes)])
    families = np.array(CLASS_FAMILIES[: len(starts) - 1])
    return TrunkShape(np.argsort(classes, kind="stable"), starts, piles, families, columns, width)


@kernel
def _list_tokens(shape: TrunkShape, codes: Codes, token_class: int, room: Integers) -> int:
    """List the present tokens of a class with their piles, both numbered through the chunk.

    Which tokens are present is too random for the processor to predict, so no branch asks.
    """
    count, piles = 0, shape.piles[-1] + 1
    for sample in range(len(codes) // (len(shape.tokens) * FIELDS)):
        for token in shape.tokens[shape.starts[token_class] : shape.starts[token_class + 1]]:
            number, entry = sample * len(shape.tokens) + token, room[np.uint64(count)]
            entry[0], entry[1] = number, sample * piles + shape.piles[np.uint64(token)]
            count += codes[np.uint64(number * FIELDS)] != 0
    return count


@kernel
def _sum_tokens(
    tokens: Integers, token_class: int, codes: Codes, table: Floats, sums: Floats, gates: Gates
) -> None:
    """Add the vectors of listed tokens to their piles' sums, and note their gates."""
    width = sums.shape[1]
    for entry in tokens:
        token, total = entry[0], sums[np.uint64(entry[1])]
        bits = gates[np.uint64(token)]
        # Two vectors at a time share the work of finding the rows.
        for low in range(0, width, 2 * VECTOR_WIDTH):
            high = min(low + VECTOR_WIDTH, width - VECTOR_WIDTH)
            first = token_vector(codes, token, token_class, table, width, low)
            second = token_vector(codes, token, token_class, table, width, high)
            add_at(total, low, first)
            if high > low:
                add_at(total, high, second)
            bits[np.uint64(low) // np.uint64(2 * VECTOR_WIDTH)] = nonzero_bits(first)


@kernel
def _sum_tokens_backward(
    tokens: Integers, token_class: int, saved: tuple[Codes, Gates], of_sums: Floats, out: Floats
) -> None:
    """Add the gradient of each listed token's pile to the rows of the table that the token used."""
    (codes, gates), width = saved, of_sums.shape[1]
    for entry in tokens:
        token, of_sum = entry[0], of_sums[np.uint64(entry[1])]
        bits = gates[np.uint64(token)]
        for low in range(0, width, 2 * VECTOR_WIDTH):
            high = min(low + VECTOR_WIDTH, width - VECTOR_WIDTH)
            passed = np.int64(bits[np.uint64(low) // np.uint64(2 * VECTOR_WIDTH)])
            first, second = keep(load(of_sum, low), passed), load(of_sum, high)
            for field in range(FIELDS):
                start = table_row(codes, token, token_class, field) * width
                add_at(out, start + low, first)
                if high > low:
                    add_at(out, start + high, second)


@kernel
def _forward(
    shape: TrunkShape,
    share: tuple[int, int],
    inputs: tuple[Codes, Floats],
    room: Integers,
    outputs: tuple[Floats, Floats, Gates],
) -> None:
    """Write the contexts, the piles and the gates of a share of the positions."""
    (codes, table), (contexts, piles, gates) = inputs, outputs
    count, size = shape.piles[-1] + 1, len(shape.tokens)
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        own, sums = codes[start * size * FIELDS : stop * size * FIELDS], piles[start * count :]
        clear(sums[: (stop - start) * count])
        for token_class in range(len(shape.families)):
            tokens = room[: _list_tokens(shape, own, token_class, room)]
            _sum_tokens(tokens, token_class, own, table, sums, gates[start * size :])
        for sample in range(start, stop):
            _finish_piles(shape, piles[sample * count : (sample + 1) * count], contexts[sample])


@kernel
def _finish_piles(shape: TrunkShape, piles: Floats, context: Floats) -> None:
    """Apply the ReLU to one position's piles in place, and write its context."""
    for at in range(0, shape.width, VECTOR_WIDTH):
        pooled = zeros()
        for pile in range(len(piles)):
            vector = relu(load(piles[pile], at))
            store(piles[pile], at, vector)
            if pile < shape.columns:
                pooled = add_scaled(pooled, vector, np.float32(POOLING))
            else:
                store(context, (pile - shape.columns + 1) * shape.width + at, vector)
        store(context, at, pooled)


@kernel
def _finish_piles_backward(
    shape: TrunkShape, piles: Floats, of_context: Floats, of_piles: Floats, of_sums: Floats
) -> None:
    """Write the gradient of one position's sums, from those of its context and of its piles."""
    for pile in range(len(piles)):
        source = max(pile - shape.columns + 1, 0) * shape.width
        weight = np.float32(POOLING if pile < shape.columns else 1)
        for at in range(0, shape.width, VECTOR_WIDTH):
            total = add_scaled(load(of_piles[pile], at), load(of_context, source + at), weight)
            store(of_sums[pile], at, gate(total, load(piles[pile], at)))


@kernel
def _backward(
    shape: TrunkShape,
    share: tuple[int, int],
    saved: tuple[Codes, Floats, Gates],
    of_outputs: tuple[Floats, Floats],
    room: tuple[Integers, Floats],
    of_table: Floats,
) -> None:
    """Add to the table's gradient. `room` is for a chunk's tokens, and its sums' gradient."""
    (codes, piles, gates), (of_contexts, of_piles), (listed, of_sums) = saved, of_outputs, room
    count, size = shape.piles[-1] + 1, len(shape.tokens)
    for start in range(share[0], share[1], _CHUNK):
        stop = min(start + _CHUNK, share[1])
        for sample in range(start, stop):
            own, out = slice(sample * count, (sample + 1) * count), (sample - start) * count
            _finish_piles_backward(
                shape, piles[own], of_contexts[sample], of_piles[own], of_sums[out:]
            )
        chunk = codes[start * size * FIELDS : stop * size * FIELDS], gates[start * size :]
        for token_class in range(len(shape.families)):
            found = _list_tokens(shape, chunk[0], token_class, listed)
            _sum_tokens_backward(listed[:found], token_class, chunk, of_sums, of_table)


def _token_room(shape: TrunkShape) -> Integers:
    return np.empty((_CHUNK * len(shape.tokens), 2), np.int64)


def summed_table(shape: TrunkShape, own: Tensor, shared: Tensor) -> Floats:
    """`Trunk.table`, flat, in one pass and with no gradient."""
    table, rows, families = floats(*own.shape), own.detach().numpy(), shared.detach().numpy()
    for token_class, family in enumerate(shape.families):
        np.add(rows[token_class], families[family], out=table[token_class])
    return table.ravel()


def embed(shape: TrunkShape, codes: Codes, table: Floats) -> tuple[Floats, Floats, Gates]:
    """The contexts `[B, C]`, the piles `[B, P, width]` and the gates of a batch.

    The table must be flat, and the codes contiguous and below `LEVELS`.
    """
    size, count, width = len(codes), int(shape.piles[-1]) + 1, shape.width
    contexts, piles = floats(size, (count - shape.columns + 1) * width), floats(size * count, width)
    gates = np.empty((size * len(shape.tokens), -(-width // (2 * VECTOR_WIDTH))), np.uint32)
    inputs, outputs = (codes.ravel(), table), (contexts, piles, gates)
    in_threads(size, lambda share: _forward(shape, share, inputs, _token_room(shape), outputs))
    return contexts, piles.reshape(size, count, width), gates


class CompiledTrunk(torch.autograd.Function):
    """`apply(own, shared, codes, shape)` is `embed` for tensors, with a backward pass."""

    @staticmethod
    def forward(
        ctx: Any, own: Tensor, shared: Tensor, codes: Tensor, shape: TrunkShape
    ) -> tuple[Tensor, Tensor]:
        """Embed a batch."""
        *outputs, gates = embed(shape, codes.numpy(), summed_table(shape, own, shared))
        contexts, piles = map(torch.from_numpy, outputs)
        ctx.save_for_backward(codes, piles)
        ctx.shape, ctx.gates, ctx.shapes = shape, gates, (own.shape, shared.shape)
        return contexts, piles

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        """The gradients of the classes' own rows, and of their families'."""
        shape, (codes, piles) = ctx.shape, (each.detach().numpy() for each in ctx.saved_tensors)
        of_contexts, of_piles = (each.contiguous().numpy() for each in gradients)
        saved = codes.ravel(), piles.reshape(-1, shape.width), ctx.gates
        of_outputs = of_contexts, of_piles.reshape(-1, shape.width)

        def table_gradient(share: tuple[int, int]) -> Floats:
            room = _token_room(shape), floats(_CHUNK * piles.shape[1], shape.width)
            of_table = zeroed(*ctx.shapes[0])
            _backward(shape, share, saved, of_outputs, room, of_table.ravel())
            return of_table

        first, *others = in_threads(len(codes), table_gradient)
        of_own, of_shared = sum(others, first), zeroed(*ctx.shapes[1])
        for token_class, family in enumerate(shape.families):
            of_shared[family] += of_own[token_class]
        return torch.from_numpy(of_own), torch.from_numpy(of_shared), None, None
