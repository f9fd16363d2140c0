"""What the algorithms, the players and the exporter ask of a network."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from torch import Tensor, nn

Array = Tensor | NDArray[Any]

MASKED = -1e9
"""The logit of an action that is not allowed. It is finite because `0 * -inf` is NaN."""


class Choices(NamedTuple):
    """A network's logits for the allowed actions of `B` positions, in `K` slots for each.

    `K` may be as small as the most actions that any of the positions allows. A slot that holds no
    allowed action has the action -1 and the logit `MASKED`, and may be anywhere in its row.

    Attributes:
        logits: The logit in each slot, `[B, K]`.
        actions: The action in each slot, `[B, K]`.
        values: The value of each position, `[B]`.
    """

    logits: Tensor
    actions: Tensor
    values: Tensor

    @property
    def allowed(self) -> Tensor:
        """Whether each slot holds an allowed action, `[B, K]`."""
        return self.actions >= 0

    def at(self, slots: Tensor) -> Tensor:
        """The action in one slot of each row: `[B]` from `[B]`."""
        return self.actions.gather(1, slots[:, None]).squeeze(1)

    def slots_of(self, actions: Tensor) -> Tensor:
        """The slot of one allowed action in each row: `[B, 1]`, ready for `gather`, from `[B]`."""
        return (self.actions == actions[:, None]).to(torch.uint8).argmax(1, keepdim=True)


class Network(nn.Module):
    """The base class of a network that gives a logit for each action and a value.

    A subclass is made as `Net(observation_space, action_space, **args)` and need only define
    `forward`. If its constructor has a parameter named `variant` or `stock`, the kit also passes
    the environment's `Variant`, or its stock setting (`"hidden"` or `"open"`).

    Args:
        observation_space: The space of one observation.
        action_space: The space of the actions. A subclass may leave both spaces out of its call
            to `super().__init__`, since `build_network` fills them in.
    """

    observation_space: Box
    action_space: Discrete

    def __init__(
        self, observation_space: Box | None = None, action_space: Discrete | None = None
    ) -> None:
        super().__init__()
        if observation_space is not None:
            self.observation_space = observation_space
        if action_space is not None:
            self.action_space = action_space

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Judge a batch of positions.

        Args:
            observations: `[B, *observation_space.shape]`, in the space's dtype. That is `uint8`
                for the built-in observations, so most networks begin with `.float()` or `.long()`.
            masks: Whether each action is allowed, `[B, actions]` of `bool`. The kit applies the
                mask to the logits, so a network may ignore it. The values should not depend on it.

        Returns:
            The logits, `[B, actions]`, and the values, `[B]`.
        """
        raise NotImplementedError(f"{type(self).__name__} must define forward.")

    def choices(self, observations: Array, masks: Array) -> Choices:
        """The logits of the allowed actions, and the values. This is what the algorithms call.

        It applies the mask to the result of `forward`. A network that can save time by scoring
        only the allowed actions overrides it, as `MoveNetwork` does.

        Args:
            observations: As for `forward`, but an array or a tensor of any dtype, on any device.
            masks: Likewise.
        """
        observations, masks = self.as_observations(observations), self.as_masks(masks)
        logits, values = self(observations, masks)
        actions = torch.arange(masks.shape[1], device=masks.device)
        return Choices(torch.where(masks, logits, MASKED), torch.where(masks, actions, -1), values)

    def values(self, observations: Array) -> Tensor:
        """The values alone, `[B]`, for when no mask is at hand: every action counts as allowed."""
        observations = self.as_observations(observations)
        shape = (len(observations), int(self.action_space.n))
        return self(observations, observations.new_ones(shape, dtype=torch.bool))[1]

    @torch.no_grad()
    def best_actions(self, observations: Array, masks: Array) -> Tensor:
        """The allowed action with the highest logit in each position, `[B]`; -1 if it has none.

        This is how a trained network plays. The arguments are those of `choices`.
        """
        choices = self.choices(observations, masks)
        lowest = torch.finfo(choices.logits.dtype).min
        logits = torch.where(choices.allowed, choices.logits.clamp(min=lowest), -torch.inf)
        return choices.at(logits.argmax(1))

    def as_observations(self, observations: Array) -> Tensor:
        """Observations as `forward` takes them: in the space's dtype, on the network's device."""
        dtype = getattr(torch, np.dtype(self.observation_space.dtype).name)
        return torch.as_tensor(observations).to(self._device(), dtype)

    def as_masks(self, masks: Array) -> Tensor:
        """Masks as `forward` takes them: as `bool`, on the network's device."""
        return torch.as_tensor(masks).to(self._device(), torch.bool)

    def _device(self) -> torch.device:
        for tensor in itertools.chain(self.parameters(), self.buffers()):
            return tensor.device
        return torch.device("cpu")

    def freeze(self, frozen: bool = True) -> None:
        """Promise that the weights stay as they are until `freeze(False)`.

        A network may then keep what it derives from them. By default this does nothing.
        """

    def get_weights(self) -> dict[str, NDArray[Any]]:
        """A copy of the `state_dict`, as the arrays that a weights file holds."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def set_weights(self, weights: Mapping[str, NDArray[Any]]) -> None:
        """Take on the result of `get_weights`.

        Raises:
            RuntimeError: The names or the shapes do not fit this network.
        """
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
