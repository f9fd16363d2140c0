"""A teacher's games, turned into examples for a network to imitate."""

from collections.abc import Sequence

import numpy as np

from agents.players.playing import play_deals
from agents.players.registry import AgentSpec, load_player
from agents.runs.config import Config
from agents.runs.weights import Arrays
from ft_gym._jit import kernel
from ft_gym.envs.batch import Batch
from ft_gym.mdp.actions import action_count, action_of
from ft_gym.mdp.masks import TRAIL_SIZE, Mask, Trail, fill_mask
from ft_gym.mdp.transitions import apply_with_trail
from ft_gym.rules.dealing import dealt
from ft_gym.rules.moves import MAX_MOVES, NO_MOVE, Moves, automatic_move
from ft_gym.rules.state import STATE_SIZE, State, copy_state, empty_state


@kernel
def _record_decisions(
    state: State, trail: Trail, line: Moves, options: Moves, out: tuple[State, Mask, Moves]
) -> int:
    """Replay a line, recording each position where the useful mask had its move among others."""
    (states, masks, actions), count = out, 0
    for move in line:
        if automatic_move(state) == NO_MOVE:
            choices = fill_mask(state, trail, True, options, masks[count])
            actions[count] = action_of(state, int(move))
            if choices > 1 and masks[count, actions[count]]:
                copy_state(state, states[count])
                count += 1
        apply_with_trail(state, trail, int(move), True)
    return count


def demonstrate(config: Config, teacher: AgentSpec, deals: Sequence[int]) -> Arrays:
    """The teacher's decisions on some deals: `observations`, `masks` and `actions`."""
    rules = config.env.rules
    outcomes = play_deals(load_player(teacher, rules), rules, deals, config.seed)
    room, used = sum(len(outcome.moves) for outcome in outcomes), 0
    states, actions = np.empty((room, STATE_SIZE), np.int8), np.empty(room, np.int16)
    masks = np.empty((room, action_count(rules.variant)), np.int8)
    for outcome in outcomes:
        used += _record_decisions(
            dealt(empty_state(rules), outcome.deal),
            np.zeros(TRAIL_SIZE, np.uint64),
            outcome.moves,
            np.empty(MAX_MOVES, np.int16),
            (states[used:], masks[used:], actions[used:]),
        )
    observations = Batch(1, **config.env.arguments()).observe(states[:used])
    return {"observations": observations, "masks": masks[:used], "actions": actions[:used]}
