"""Plays a run through the agent of the user's that its config names as `agent.class`."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.players.custom import CustomPlayer, OwnAgent
from agents.players.network import NetworkPlayer, load_network, one_thread
from agents.players.protocol import Turns
from agents.runs.parts import find
from agents.runs.weights import Weights
from ft_gym._errors import InputError
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import AUTO_HOME, State, empty_state


def _network_of(weights: Weights, source: str) -> Any:
    label = weights.label
    if label.player == "network":
        return load_network(weights, source)
    from agents.networks import ValueNetwork

    network = ValueNetwork(label.rules.variant, label.stock == "open", label.width)
    network.set_weights(weights.arrays)
    return network.eval()


class TrainedAgentPlayer(NetworkPlayer):
    """Asks `Class(network, **args)` where a `NetworkPlayer` would take the highest logit.

    So that agent, too, is shown the house rules of its training, and only positions with a choice.
    """

    @one_thread()
    def __init__(self, weights: Weights, source: str) -> None:
        assert weights.label.agent is not None
        name, args, self.sees_stock = weights.label.agent
        maker, network = find(name, "agent"), _network_of(weights, source)
        try:
            inspect.signature(maker).bind(network, **args)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The agent {name} cannot be made as (network, **args): {error}."
            ) from None
        self._name, self._rules = name, weights.label.rules
        self._header = empty_state(self._rules)
        self._own = CustomPlayer(
            OwnAgent(name, lambda: maker(network.requires_grad_(False), **args))
        )
        self._own.sees_stock = self.sees_stock

    def act(self, observations: NDArray[Any], masks: NDArray[Any]) -> NDArray[np.int64]:
        """It has no action for an observation alone."""
        raise InputError(
            f"This run plays through {self._name}; call move(game) or act_batch(turns)."
        )

    @one_thread()
    def _decide(self, turns: Turns, states: State, masks: NDArray[np.int8]) -> Moves:
        states[:, AUTO_HOME] = self._header[AUTO_HOME]
        return self._own.choose(replace(turns, rules=self._rules, states=states))[:, 0]
