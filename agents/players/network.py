"""Plays a trained network: by its best move, or through the class that `agent.class` names."""

import contextlib
import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from agents.networks import Network, ValueNetwork, build_network, check_network
from agents.players.custom import CustomPlayer, OwnAgent, moves_of
from agents.players.protocol import Lines, PlayerError, Turns
from agents.runs.parts import find
from agents.runs.weights import Label, Weights
from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.functional import ObservationFunction, make_observation
from ft_gym.mdp.actions import action_count
from ft_gym.mdp.masks import Mask, Trail, fill_mask
from ft_gym.rules.moves import (
    LEGAL,
    MAX_MOVES,
    NO_MOVE,
    OVER_CAPACITY,
    Moves,
    automatic_move,
    broken_rule,
)
from ft_gym.rules.state import AUTO_HOME, CAPACITY, DOUBLING, State, empty_state
from ft_gym.search.lines import MOVE_ROOM, spell_move


@kernel
def _forced_moves(states: State, trails: Trail, moves: Moves, masks: Mask, lines: Lines) -> None:
    """Write the move of each game that has no choice, and the useful mask of each that has."""
    for game in range(len(states)):
        move = automatic_move(states[game])
        if move == NO_MOVE and fill_mask(states[game], trails[game], True, moves, masks[game]) == 1:
            move = int(moves[0])
        lines[game, 0] = move


@kernel
def _spell_runs(states: State, lines: Lines) -> None:
    """Turn runs over a game's capacity into smaller ones, where single cards could take them."""
    for game in range(len(states)):
        state, line = states[game], lines[game]
        capacity, move = state[CAPACITY], int(line[0])
        if move != NO_MOVE and broken_rule(state, move) == OVER_CAPACITY:
            state[CAPACITY] = DOUBLING
            possible, state[CAPACITY] = broken_rule(state, move) == LEGAL, capacity
            if possible:
                line[spell_move(state, move, line, 0)] = NO_MOVE


def _observer(label: Label) -> ObservationFunction:
    return make_observation(label.observer, label.rules.variant, label.stock)


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """Keep torch to the calling thread for the length of a block.

    Its OpenMP threads spin while they wait for each other, which on a busy machine takes many
    times the CPU of the work, and a forked child waits for ever for those of its parent.
    """
    if (usual := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


@_one_thread()
def load_network(weights: Weights, source: str) -> Network:
    """The network that some weights belong to, on the CPU and in evaluation mode.

    It leaves torch's random state as it was.

    Args:
        weights: The weights, whose label names the network's class, its args and its observation.
        source: What to call the weights in an error.

    Raises:
        InputError: The label names no subclass of `Network`, or the weights do not fit it.
    """
    label, variant = weights.label, weights.label.rules.variant
    spaces = _observer(label).space, Discrete(action_count(variant))
    with torch.random.fork_rng(devices=[]):
        network = build_network(
            label.network_class, *spaces, label.network_args, variant=variant, stock=label.stock
        )
    try:
        network.set_weights(weights.arrays)
    except RuntimeError:
        raise InputError(
            f"The weights of {source} do not fit their network, {label.network_class}."
        ) from None
    return network.eval()


class NetworkPlayer:
    """Plays the allowed action to which a network gives the highest logit.

    It shows the network the house rules that it was trained with, and then spells each move under
    the game's own. It always keeps to the useful moves, since it could otherwise go round in
    circles.

    Args:
        weights: The weights of a `Network`.
        source: What to call them in an error.

    Attributes:
        sees_stock: Whether the network is shown the order of the stock.
    """

    @_one_thread()
    def __init__(self, weights: Weights, source: str) -> None:
        self.sees_stock = weights.label.stock == "open"
        self._header = empty_state(weights.label.rules)
        self._observer = _observer(weights.label)
        self._network = load_network(weights, source)
        self._network.freeze()
        self._checked = False

    @_one_thread()
    def act(self, observations: NDArray[Any], masks: NDArray[Any]) -> NDArray[np.int64]:
        """The action for each of a batch of observations and masks; -1 where none is allowed.

        Raises:
            InputError: On the first batch, the network fails `check_network`.
        """
        if not self._checked:  # a user's class may have been edited since it was trained
            check_network(self._network, observations, masks)
            self._checked = True
        return self._network.best_actions(observations, masks).numpy()

    def choose(self, turns: Turns) -> Lines:
        """The next move in each game, as the one or more moves that the game's rules need."""
        states = turns.states.copy()
        states[:, CAPACITY] = self._header[CAPACITY]
        states[:, AUTO_HOME] |= self._header[AUTO_HOME]
        lines = np.zeros((len(states), MOVE_ROOM), np.int16)
        masks = np.zeros((len(states), action_count(turns.rules.variant)), np.int8)
        _forced_moves(states, turns.trails, np.empty(MAX_MOVES, np.int16), masks, lines)
        if len(games := np.flatnonzero((lines[:, 0] == NO_MOVE) & masks.any(1))):
            try:
                lines[games, 0] = self._decide(turns.only(games), states[games], masks[games])
            except PlayerError as error:
                raise PlayerError(int(games[error.row]), str(error)) from error.__cause__
        _spell_runs(turns.states, lines)
        return lines

    def _decide(self, turns: Turns, states: State, masks: Mask) -> Moves:
        """The move in each game that has a choice. `states` are under the rules of training."""
        moves = np.zeros(len(states), np.int16)
        moves_of(states, self.act(self._observer.unchecked(states), masks), moves)
        return moves


class TrainedAgentPlayer(NetworkPlayer):
    """Asks `Class(network, **args)` where a `NetworkPlayer` would take the highest logit.

    So that agent, too, is shown the house rules of its training, and only positions with a choice.
    """

    @_one_thread()
    def __init__(self, weights: Weights, source: str) -> None:
        label = weights.label
        assert label.agent is not None
        name, args, self.sees_stock = label.agent
        maker = find(name, "agent")
        network: torch.nn.Module
        if label.player == "network":
            network = load_network(weights, source)
        else:
            network = ValueNetwork(label.rules.variant, label.stock == "open", label.width).eval()
            network.set_weights(weights.arrays)
        try:
            inspect.signature(maker).bind(network, **args)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The agent {name} cannot be made as (network, **args): {error}."
            ) from None
        self._name, self._rules = name, label.rules
        self._header = empty_state(self._rules)
        agent = OwnAgent(name, lambda: maker(network.requires_grad_(False), **args))
        self._own = CustomPlayer(agent)
        self._own.sees_stock = self.sees_stock

    def act(self, observations: NDArray[Any], masks: NDArray[Any]) -> NDArray[np.int64]:
        """It has no action for an observation alone."""
        raise InputError(
            f"This run plays through {self._name}; call move(game) or act_batch(turns)."
        )

    @_one_thread()
    def _decide(self, turns: Turns, states: State, masks: NDArray[np.int8]) -> Moves:
        states[:, AUTO_HOME] = self._header[AUTO_HOME]
        return self._own.choose(replace(turns, rules=self._rules, states=states))[:, 0]
