"""Builds a network from its class or its name, and checks that it keeps to the contract."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from agents.networks.base import Array, Network
from agents.networks.move_network import MoveNetwork
from agents.runs.parts import find, name_of
from agents.runs.weights import DEFAULT_NETWORK
from ft_gym._errors import InputError, quote
from ft_gym.rules.variants import Variant, parse_variant


def network_name(network: type[Network]) -> str:
    """The `module:attribute` under which weights record a network's class."""
    if network is MoveNetwork:  # its public name, which outlasts any move of its file
        return DEFAULT_NETWORK
    return name_of(network)


def network_class(network: str | type[Network]) -> type[Network]:
    """The subclass of `Network` that a name stands for. Whatever it names is never called.

    Args:
        network: A class, or its name as `module:attribute`. The module is looked for on Python's
            path and in the current folder.

    Raises:
        InputError: The name cannot be imported, or it is not a subclass of `Network`.
    """
    found = find(network, "network") if isinstance(network, str) else network
    if not (isinstance(found, type) and issubclass(found, Network)):
        name = network if isinstance(network, str) else quote(network)
        raise InputError(f"The network {name} is not a subclass of agents.networks.Network.")
    if found.forward is Network.forward:
        raise InputError(f"The network {network_name(found)} does not define forward.")
    return found


def build_network(
    network: str | type[Network],
    observation_space: Box,
    action_space: Discrete,
    args: Mapping[str, Any] | None = None,
    *,
    variant: str | Variant | None = None,
    stock: str | None = None,
) -> Network:
    """Make a network with fresh weights. Nothing but a subclass of `Network` is ever called.

    Args:
        network: A class, or its name as `module:attribute`.
        observation_space: The space of one observation.
        action_space: The space of the actions.
        args: The constructor's own keyword arguments.
        variant: The environment's variant. It is passed on, as a `Variant`, only to a constructor
            that has a parameter of this name.
        stock: The environment's stock setting, `"hidden"` or `"open"`. It is passed on likewise.

    Raises:
        InputError: `network` is not a subclass of `Network`, or `args` do not fit its
            constructor. An error inside the constructor keeps its type and its traceback.
    """
    kind = network_class(network)
    signature = inspect.signature(kind.__init__)
    game = {"variant": None if variant is None else parse_variant(variant), "stock": stock}
    keywords = {key: value for key, value in game.items() if value and key in signature.parameters}
    keywords |= args or {}
    try:
        signature.bind(None, observation_space, action_space, **keywords)
    except TypeError as error:
        raise InputError(
            f"The network {network_name(kind)} cannot be made from an observation space, "
            f"an action space and the args {quote(dict(args or {}))}: {error}."
        ) from None
    built = kind(observation_space, action_space, **keywords)
    built.observation_space, built.action_space = observation_space, action_space
    return built


def _fault(output: object, what: str, shape: tuple[int, ...], used: Tensor) -> str | None:
    if not isinstance(output, Tensor):
        return f"must return its {what} as a tensor, not as {type(output).__name__}"
    if output.shape != shape:
        return f"must return {what} of shape {list(shape)}, not {list(output.shape)}"
    if not output.is_floating_point():
        return f"must return floating-point {what}, not {output.dtype}"
    if not output[used].isfinite().all():
        return f"returned {what} that are NaN or infinite"
    return None


def check_network(network: Network, observations: Array, masks: Array) -> None:
    """Run a network on a batch, in evaluation mode, and check what `forward` returns.

    Args:
        network: The network, which is left as it was.
        observations: `B` observations. Use several, so that a lost batch dimension shows.
        masks: Their action masks, `[B, actions]`.

    Raises:
        InputError: The logits or the values have the wrong type or shape, or a value or the logit
            of an allowed action is not finite. The message names the network's class.
    """
    observations, masks = network.as_observations(observations), network.as_masks(masks)
    modes = {module: module.training for module in network.modules()}
    try:
        with torch.no_grad():
            outputs = network.eval()(observations, masks)
    finally:
        for module, training in modes.items():
            module.training = training
    if isinstance(outputs, tuple | list) and len(outputs) == 2:
        fault = _fault(outputs[0], "logits", tuple(masks.shape), masks)
        fault = fault or _fault(outputs[1], "values", (len(masks),), masks.new_ones(len(masks)))
    else:
        fault = f"must return a pair of logits and values, not {type(outputs).__name__}"
    if fault:
        raise InputError(f"The network {network_name(type(network))} {fault}.")
