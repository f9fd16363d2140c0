"""Lays the move network's weights out for its kernels, as one flat array.

Each layer has its weights with a row for each input, its bias, and, for the backward pass, its
weights with a row for each output. Every part is padded with zeros to whole vectors.
"""

import operator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.compiled.threads import floats
from ft_gym.nn.embedding import Integers
from ft_gym.nn.simd import VECTOR_WIDTH, Floats

# The layers. `heads` and `pair` are each split in two, and `kinds` counts as a layer.
AS_SOURCE, AS_TARGET, SUMMARY, FOR_MOVES, FOR_VALUE, MIX, KINDS, SCORE, VALUE = range(9)
# The parts of a layer.
WEIGHTS, BIAS, TRANSPOSED = range(3)

_PARAMETERS = (
    *("pair.weight", "summary.weight", "summary.bias", "heads.weight", "heads.bias"),
    *("mix.weight", "mix.bias", "kinds", "score.weight", "value.weight", "value.bias"),
)
_parameters_of = operator.attrgetter(*_PARAMETERS)
_ZERO = 0  # where the zero is in `flat_parameters`


class Packed(NamedTuple):
    """The weights, or their gradients, and where each part of each layer starts in them."""

    numbers: Floats
    starts: Integers


def flat_parameters(network: nn.Module) -> Tensor:
    """A zero, for padding, and then all the parameters of a `MoveNetwork` but the trunk's."""
    parameters = _parameters_of(network)
    return torch.cat([parameters[0].new_zeros(1), *(each.view(-1) for each in parameters)])


def _padded(places: Integers) -> Integers:
    """A matrix or a vector with rows of whole vectors."""
    padding = [(0, 0)] * (places.ndim - 1) + [(0, -places.shape[-1] % VECTOR_WIDTH)]
    return np.pad(places, padding, constant_values=_ZERO)


class Packing:
    """Turns a `MoveNetwork`'s `flat_parameters` into `Packed` weights, and their gradients back."""

    def __init__(self, network: nn.Module) -> None:
        size, places = 1, {}  # where each parameter's numbers are among the flat ones
        for name, parameter in zip(_PARAMETERS, _parameters_of(network), strict=True):
            places[name] = np.arange(size, size + parameter.numel()).reshape(parameter.shape)
            size += parameter.numel()
        as_source, as_target = np.split(places["pair.weight"], 2, axis=1)
        weights, biases = np.split(places["heads.weight"], 2), np.split(places["heads.bias"], 2)
        no_bias = np.full(len(as_source), _ZERO)
        layers = {  # each as torch has it, with a row for each output
            AS_SOURCE: (as_source, no_bias),
            AS_TARGET: (as_target, no_bias),
            SUMMARY: (places["summary.weight"], places["summary.bias"]),
            FOR_MOVES: (weights[0], biases[0]),
            FOR_VALUE: (weights[1], biases[1]),
            MIX: (places["mix.weight"], places["mix.bias"]),
        }
        parts = {
            (KINDS, WEIGHTS): places["kinds"],
            (SCORE, WEIGHTS): places["score.weight"],
            (SCORE, BIAS): no_bias[:1],
            (VALUE, WEIGHTS): places["value.weight"],
            (VALUE, BIAS): places["value.bias"],
        }
        for layer, (weight, bias) in layers.items():
            parts[layer, WEIGHTS], parts[layer, BIAS] = weight.T, bias
        with_gradients = sum(_padded(part).size for part in parts.values())
        for layer, (weight, _) in layers.items():
            parts[layer, TRANSPOSED] = _padded(weight.T).T

        self._starts, start = np.zeros((VALUE + 1, TRANSPOSED + 1), np.int64), 0
        for key, part in parts.items():
            self._starts[key], start = start, start + _padded(part).size
        self._sources = np.concatenate([_padded(part).ravel() for part in parts.values()])
        _, self._homes = np.unique(self._sources[:with_gradients], return_index=True)
        self._gradient_size = with_gradients

    def pack(self, flat: Tensor) -> Packed:
        """A copy of the `flat_parameters`, laid out for the kernels."""
        numbers = floats(len(self._sources))
        flat.detach().numpy().take(self._sources, out=numbers, mode="clip")  # "raise" would buffer
        return Packed(numbers, self._starts)

    def zero_gradients(self) -> Packed:
        """Gradients of zero for the weights and biases."""
        numbers = floats(self._gradient_size)
        numbers.fill(0)
        return Packed(numbers, self._starts)

    def unpack(self, gradients: Floats) -> Tensor:
        """The gradient of the `flat_parameters`, from the numbers of packed gradients."""
        return torch.from_numpy(gradients.take(self._homes))
