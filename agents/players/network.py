"""Plays a trained move network, one best move at a time, with no search."""

import numpy as np
import torch
from numpy.typing import NDArray

from agents.networks.move_network import MoveNetwork
from agents.players.protocol import Lines, Turns
from agents.runs.weights import Weights
from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.mdp.actions import action_count, move_of
from ft_gym.mdp.features import feature_size
from ft_gym.mdp.masks import Mask, Trail, fill_mask
from ft_gym.mdp.observations import observe_all
from ft_gym.mdp.places import new_notes
from ft_gym.rules.moves import MAX_MOVES, NO_MOVE, OVER_CAPACITY, Moves, automatic_move, broken_rule
from ft_gym.rules.state import AUTO_HOME, CAPACITY, State, empty_state
from ft_gym.search.lines import MOVE_ROOM, spell_move

# Scores are computed in double precision and rounded to this, so that a tie breaks the same way
# whatever else is in the batch.
_SCORE_STEP = 1e-6


@kernel
def _obvious_moves(states: State, trails: Trail, moves: Moves, masks: Mask, lines: Lines) -> None:
    """Write each move that needs no network, and the mask of each game that does."""
    for game in range(len(states)):
        move = automatic_move(states[game])
        if move == NO_MOVE and fill_mask(states[game], trails[game], True, moves, masks[game]) == 1:
            move = int(moves[0])
        lines[game, 0] = move


@kernel
def _spell_actions(actions: NDArray[np.int64], states: State, lines: Lines) -> None:
    """Turn actions (-1 for none) into moves, and runs over a game's capacity into smaller ones."""
    for game in range(len(states)):
        state, line = states[game], lines[game]
        if actions[game] >= 0:
            line[0] = move_of(state, int(actions[game]))
        if line[0] != NO_MOVE and broken_rule(state, int(line[0])) == OVER_CAPACITY:
            line[spell_move(state, int(line[0]), line, 0)] = NO_MOVE


def load_network(weights: Weights, source: str) -> MoveNetwork:
    label = weights.label
    with torch.random.fork_rng(devices=[]):
        network = MoveNetwork.for_game(label.rules.variant, label.stock == "open", label.width)
    try:
        network.set_weights(weights.arrays)
    except RuntimeError:
        raise InputError(f"The weights of {source} do not fit their network.") from None
    return network.eval()


class NetworkPlayer:
    """Thinks under the house rules that it was trained with, and spells its moves in the game's.

    It always keeps to the useful moves, since a policy that rolls no dice could otherwise circle.
    """

    def __init__(self, weights: Weights, source: str) -> None:
        self.sees_stock = weights.label.stock == "open"
        self._trained = empty_state(weights.label.rules)
        self._network = load_network(weights, source).for_play()

    def act(
        self, observations: NDArray[np.generic], masks: NDArray[np.generic]
    ) -> NDArray[np.int64]:
        """The allowed action with the highest logit in each of a batch of positions."""
        with torch.inference_mode():
            choices = self._network.choices(observations, masks)
            return choices.at((choices.logits / _SCORE_STEP).round().argmax(1)).numpy()

    def choose(self, turns: Turns) -> Lines:
        variant, imagined = turns.rules.variant, turns.states.copy()
        imagined[:, CAPACITY] = self._trained[CAPACITY]
        imagined[:, AUTO_HOME] |= self._trained[AUTO_HOME]
        lines = np.zeros((len(imagined), MOVE_ROOM), np.int16)
        masks = np.zeros((len(imagined), action_count(variant)), np.int8)
        _obvious_moves(imagined, turns.trails, np.empty(MAX_MOVES, np.int16), masks, lines)
        actions = np.full(len(imagined), -1)
        if len(games := np.flatnonzero((lines[:, 0] == NO_MOVE) & masks.any(1))):
            codes = np.empty((len(games), feature_size(variant, self.sees_stock)), np.uint8)
            observe_all(imagined[games], True, self.sees_stock, new_notes(), codes)
            actions[games] = self.act(codes, masks[games])
        _spell_actions(actions, turns.states, lines)
        return lines
