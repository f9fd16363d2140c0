"""Fully connected layers over a batch, forward and backward, which skip zeros.

Gradients are named for what they are the gradient of: `of_inputs`, `of_weights`. Every length that
is not the batch's must be a multiple of `VECTOR_WIDTH`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import kernel
from ft_gym.nn.linear import add_outer_product, linear
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, add_scaled, gate, load, relu, store

Integers = NDArray[np.int64]


class Layer(NamedTuple):
    """A layer's parameters, or their gradients. The `weights` are flat, a row for each input."""

    weights: Floats
    bias: Floats


@kernel
def apply_layer(
    layer: Layer, inputs: Floats, rows: Integers, outputs: Floats, rectify: bool
) -> None:
    """Write a row of `outputs` for each of the listed `rows` of `inputs`."""
    for index in range(len(outputs)):
        linear(inputs[rows[index]], layer.weights, layer.bias, outputs[index], rectify)


@kernel
def add_layer_gradient(of_layer: Layer, inputs: Floats, rows: Integers, of_outputs: Floats) -> None:
    """Add to the gradient of a layer's parameters, given that of its outputs before any ReLU."""
    for index in range(len(of_outputs)):
        gradient = of_outputs[index]
        add_outer_product(inputs[rows[index]], gradient, of_layer.weights)
        for at in range(0, len(gradient), VECTOR_WIDTH):
            store(of_layer.bias, at, add(load(of_layer.bias, at), load(gradient, at)))


@kernel
def add_input_gradient(
    transposed: Floats, of_outputs: Floats, rows: Integers, of_inputs: Floats
) -> None:
    """Add to the listed `rows` of the inputs' gradient. `transposed` has a row for each output."""
    for index in range(len(of_outputs)):
        row = of_inputs[rows[index]]
        linear(of_outputs[index], transposed, row, row, False)


@kernel
def relu_backward(outputs: Floats, gradient: Floats) -> None:
    """Turn the gradient of a ReLU's outputs into that of its inputs, in place. Both are flat."""
    for at in range(0, len(outputs), VECTOR_WIDTH):
        store(gradient, at, gate(load(gradient, at), load(outputs, at)))


@kernel
def apply_readout(weights: Floats, inputs: Floats, work: Floats, outputs: Floats) -> None:
    """A ReLU and then a layer with one output and no bias. `work` is room for a row of inputs."""
    for index in range(len(inputs)):
        for at in range(0, len(weights), VECTOR_WIDTH):
            store(work, at, relu(load(inputs[index], at)))
        total = np.float32(0)
        for at in range(len(weights)):
            total += weights[at] * work[at]
        outputs[index] = total


@kernel
def readout_backward(
    weights: Floats, inputs: Floats, of_outputs: Floats, of_weights: Floats, of_inputs: Floats
) -> None:
    """Add to the gradient of a readout's weights, and to that of its inputs."""
    for index in range(len(inputs)):
        gradient, of_row = of_outputs[index], of_inputs[index]
        for at in range(0, len(weights), VECTOR_WIDTH):
            row = load(inputs[index], at)
            store(of_weights, at, add_scaled(load(of_weights, at), relu(row), gradient))
            store(of_row, at, add_scaled(load(of_row, at), gate(load(weights, at), row), gradient))
