"""A fully connected layer for one example, which skips the inputs that are zero.

After a ReLU about two thirds of a trained network's activations are zero, and so are their
gradients. Skipping them changes no result, and beats a dense matrix product at these sizes. All
lengths must be multiples of `VECTOR_WIDTH`, and weights are flat, with a row for each input.
"""

import numpy as np

from ft_gym._jit import inlined
from ft_gym.nn.simd import (
    VECTOR_WIDTH,
    Floats,
    add_scaled,
    load,
    lowest_bit,
    nonzero_bits,
    relu,
    store,
)


@inlined
def linear(inputs: Floats, weights: Floats, bias: Floats, outputs: Floats, rectify: bool) -> None:
    """Set `outputs` to `bias + inputs @ weights`, or to its ReLU. `bias` may be `outputs`."""
    size = len(outputs)
    # Two vectors at a time keep the processor's multipliers busy. An odd last one is done twice.
    for low in range(0, size, 2 * VECTOR_WIDTH):
        high = min(low + VECTOR_WIDTH, size - VECTOR_WIDTH)
        first, second = load(bias, low), load(bias, high)
        for start in range(0, len(inputs), VECTOR_WIDTH):
            bits = nonzero_bits(load(inputs, start))
            while bits:
                index = start + lowest_bit(bits)
                bits &= bits - 1
                factor = inputs[np.uint64(index)]
                first = add_scaled(first, load(weights, index * size + low), factor)
                second = add_scaled(second, load(weights, index * size + high), factor)
        store(outputs, low, relu(first) if rectify else first)
        store(outputs, high, relu(second) if rectify else second)


@inlined
def add_outer_product(inputs: Floats, gradient: Floats, total: Floats) -> None:
    """Add one example to the `total` gradient of the weights, given that of the outputs."""
    size = len(gradient)
    for low in range(0, size, 2 * VECTOR_WIDTH):
        high = min(low + VECTOR_WIDTH, size - VECTOR_WIDTH)
        first, second = load(gradient, low), load(gradient, high)
        for start in range(0, len(inputs), VECTOR_WIDTH):
            bits = nonzero_bits(load(inputs, start))
            while bits:
                index = start + lowest_bit(bits)
                bits &= bits - 1
                factor, at = inputs[np.uint64(index)], index * size + low
                store(total, at, add_scaled(load(total, at), first, factor))
                if high > low:
                    at += VECTOR_WIDTH
                    store(total, at, add_scaled(load(total, at), second, factor))
