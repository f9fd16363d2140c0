"""The two players that do not search: `random` and `greedy`. Both keep to the useful moves."""

from dataclasses import dataclass

import numpy as np

from agents.players.protocol import Lines, Turns
from ft_gym._jit import kernel
from ft_gym.mdp.masks import Trail, list_useful_moves
from ft_gym.rules.hashing import position_hash, random_bits
from ft_gym.rules.moves import DRAW, MAX_MOVES, Moves, play
from ft_gym.rules.state import STATE_SIZE, State, copy_state
from ft_gym.search.heuristic import score

_ABOVE_ANY_SCORE = 1 << 30


@kernel
def noise(state: State, seed: int) -> np.uint64:
    """Random bits that depend on the seed and on what a player sees, and on nothing else."""
    return random_bits(position_hash(state), seed)


@kernel
def _pick_at_random(states: State, trails: Trail, seed: int, moves: Moves, lines: Lines) -> None:
    for game in range(len(states)):
        count = list_useful_moves(states[game], trails[game], moves)
        if count:
            lines[game, 0] = moves[noise(states[game], seed) % np.uint64(count)]


@kernel
def _pick_greedily(states: State, trails: Trail, moves: Moves, after: State, lines: Lines) -> None:
    for game in range(len(states)):
        state, lowest = states[game], _ABOVE_ANY_SCORE
        for index in range(list_useful_moves(state, trails[game], moves)):
            copy_state(state, after)
            if moves[index] != DRAW:
                play(after, int(moves[index]))
            points = score(after)
            if points < lowest:  # a draw is first, and so wins ties
                lines[game, 0], lowest = moves[index], points


@dataclass
class SimplePlayer:
    """Plays any useful move, with equal chances.

    If it is `greedy`, it plays the one that lowers the hand-written score most, or else draws.
    """

    greedy: bool
    sees_stock = False

    def choose(self, turns: Turns) -> Lines:
        """One move for each game, or none if it has no useful move."""
        lines, moves = np.zeros((len(turns.states), 1), np.int16), np.empty(MAX_MOVES, np.int16)
        if self.greedy:
            _pick_greedily(turns.states, turns.trails, moves, np.empty(STATE_SIZE, np.int8), lines)
        else:
            _pick_at_random(turns.states, turns.trails, turns.seed, moves, lines)
        return lines
