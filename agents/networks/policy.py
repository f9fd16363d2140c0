"""Any `Network` as a policy for sb3-contrib's `MaskablePPO`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from agents.networks.base import Choices, Network
from agents.networks.building import DEFAULT_NETWORK, build_network
from ft_gym._errors import InputError

_ADAM_DEFAULTS = {"eps": 1e-5, "fused": True}  # stable-baselines3's epsilon
_SMALLEST_UNIFORM = 1e-20  # keeps the logarithm of a uniform sample finite


class DivergedError(ValueError):
    """A network's outputs are NaN. `MlpPolicy` raises a `ValueError` then, too."""


class NetworkPolicy(MaskableActorCriticPolicy):
    """The policy that `train.py` trains with PPO, for use as `MaskablePPO(NetworkPolicy, env)`.

    It has its parent's methods and none of its layers. The last four arguments go in
    `policy_kwargs`. Unlike its parent, it refuses to act without masks or in a game that is over.

    Args:
        observation_space: The space of one observation; `features` for the default network.
        action_space: The space of the actions.
        lr_schedule: The learning rate, as a function of the share of the run that remains.
        network: A subclass of `Network`, its name as `module:attribute`, or a network that is
            already built, such as a trained agent's. That one is used as it is, not copied.
        network_args: The keyword arguments of the network's constructor.
        optimizer_class: The optimiser.
        optimizer_kwargs: Its keyword arguments, besides the learning rate.

    Attributes:
        network: The `Network`.
    """

    def __init__(
        self,
        observation_space: Box,
        action_space: Discrete,
        lr_schedule: Schedule,
        network: str | type[Network] | Network = DEFAULT_NETWORK,
        network_args: Mapping[str, Any] | None = None,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if optimizer_kwargs is None:
            optimizer_kwargs = dict(_ADAM_DEFAULTS) if optimizer_class is torch.optim.Adam else {}
        BasePolicy.__init__(
            self,
            observation_space,
            action_space,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )
        self._network_keywords = {"network": network, "network_args": network_args}
        if not isinstance(network, Network):
            network = build_network(network, observation_space, action_space, network_args)
        elif network_args:
            raise InputError("network_args cannot be used with a network that is already built.")
        network.observation_space, network.action_space = observation_space, action_space
        self.network = network
        rate: dict[str, Any] = {"lr": lr_schedule(1)}
        self.optimizer = optimizer_class(self.parameters(), **rate, **optimizer_kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "lr_schedule": self._dummy_schedule,
            "optimizer_class": self.optimizer_class,
            "optimizer_kwargs": self.optimizer_kwargs,
            **self._network_keywords,
        }

    def set_training_mode(self, mode: bool) -> None:
        """Switch between learning and acting. The network is frozen while it acts."""
        super().set_training_mode(mode)
        self.network.freeze(not mode)

    def load_from_vector(self, vector: np.ndarray) -> None:
        """Take on the result of `parameters_to_vector`."""
        super().load_from_vector(vector)
        self.network.freeze(False)

    def _choices(self, observations: Any, masks: Any) -> Choices:
        if masks is None:
            raise InputError("This policy needs action masks: pass action_masks=...")
        # `predict` gives a single observation a batch dimension, but not its mask.
        masks = torch.as_tensor(masks).reshape(len(observations), -1)
        choices = self.network.choices(observations, masks)
        if choices.values.isnan().any() or choices.logits.isnan().any():
            raise DivergedError(
                "The network's outputs are NaN. Its learning rate may be too high, or a rollout's "
                "last minibatch held one sample, whose advantage cannot be normalised."
            )
        return choices

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Choose an allowed action in each position.

        Returns:
            The actions `[B]`, the values `[B, 1]` and the actions' log probabilities `[B]`.

        Raises:
            InputError: There are no masks, or one of them allows no action.
            ValueError: The network's outputs are NaN.
        """
        choices = self._choices(obs, action_masks)
        ranking = log_probs = choices.logits.log_softmax(1)
        if not deterministic:  # the Gumbel-max trick
            uniform = torch.rand_like(log_probs).clamp_(min=_SMALLEST_UNIFORM)
            ranking = log_probs - uniform.log_().neg_().log_()
        slots = ranking.argmax(1)
        actions = choices.at(slots)
        if bool((actions < 0).any()):
            raise InputError("A mask allows no action: that game is over.")
        return actions, choices.values[:, None], log_probs.gather(1, slots[:, None]).squeeze(1)

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Judge allowed actions that were taken earlier.

        Returns:
            The values `[B, 1]`, the actions' log probabilities `[B]` and the entropies `[B]`.
        """
        choices = self._choices(obs, action_masks)
        log_probs = choices.logits.log_softmax(1)
        entropy = -(choices.logits.softmax(1) * log_probs).sum(1)
        taken = log_probs.gather(1, choices.slots_of(actions.flatten())).squeeze(1)
        return choices.values[:, None], taken, entropy

    def get_distribution(
        self, obs: Any, action_masks: Any = None
    ) -> MaskableCategoricalDistribution:
        """The distribution over all the actions. Without masks, every action counts as allowed."""
        network, count = self.network, int(self.network.action_space.n)
        given = torch.ones(len(obs), count) if action_masks is None else action_masks
        masks = network.as_masks(given).reshape(len(obs), -1)
        logits, _ = network(network.as_observations(obs), masks)
        distribution = MaskableCategoricalDistribution(count).proba_distribution(logits)
        distribution.apply_masking(masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        """The values, `[B, 1]`."""
        return self.network.values(obs)[:, None]
