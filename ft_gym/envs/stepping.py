"""Kernels that deal and step many games at once. Game `i` is row `i` of each array."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.actions import move_of
from ft_gym.mdp.masks import Mask, Trail, fill_mask
from ft_gym.mdp.rewards import STEP_COST, Weights, potential
from ft_gym.mdp.transitions import advance
from ft_gym.rules.dealing import Words, deal_cards
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.moves import Moves, settle
from ft_gym.rules.state import State, is_won

Integers = NDArray[np.int64]

# Settings, shared by all games.
USEFUL, STEP_LIMIT, SKIP_FORCED = range(3)
# A game's ledger holds its counters: its steps, the flags of its last step, its deal number in two
# parts (zeros for none), its random stream and how many deals that has given. Checkpoints store it.
STEPS, FLAGS, DEAL_LOW, DEAL_HIGH, STREAM, DEALT = range(6)
LEDGER_SIZE = DEALT + 1
TERMINATED, TRUNCATED, ILLEGAL, WON = 1, 2, 4, 8
ENDED = TERMINATED | TRUNCATED

_FIRST_TRAINING_DEAL, _TRAINING_DEALS = TRAINING_DEALS.start, len(TRAINING_DEALS)


@inlined
def _draw_number(ledger: Integers, pool: Integers) -> None:
    bits = random_bits(np.uint64(ledger[STREAM]), int(ledger[DEALT]))
    ledger[DEALT] += 1
    if len(pool):
        pick = np.int64(bits % np.uint64(len(pool)))
        ledger[DEAL_LOW], ledger[DEAL_HIGH] = pool[pick, 0], pool[pick, 1]
    else:
        number = _FIRST_TRAINING_DEAL + np.int64(bits % np.uint64(_TRAINING_DEALS))
        ledger[DEAL_LOW], ledger[DEAL_HIGH] = number & 0xFFFFFFFF, number >> 32


@kernel
def draw_numbers(games: Integers, ledgers: Integers, pool: Integers) -> None:
    """Give each of `games` its next number: from `pool`, or any training deal if that is empty."""
    for game in games:
        _draw_number(ledgers[game], pool)


@kernel
def deal_games(games: Integers, ledgers: Integers, states: State, words: Words) -> None:
    """Lay out the deals that the ledgers name."""
    for game in games:
        deal_cards(states[game], int(ledgers[game, DEAL_LOW]), int(ledgers[game, DEAL_HIGH]), words)


@kernel
def start_games(
    games: Integers,
    settings: Integers,
    states: State,
    ledgers: Integers,
    trails: Trail,
    masks: Mask,
    moves: Moves,
) -> None:
    """Begin an episode from the position that each of `games` holds."""
    for game in games:
        settle(states[game])
        ledgers[game, STEPS] = ledgers[game, FLAGS] = trails[game, 0] = 0
        fill_mask(states[game], trails[game], settings[USEFUL] != 0, moves, masks[game])


@kernel
def step_games(
    actions: Integers,
    settings: Integers,
    weights: Weights,
    states: State,
    ledgers: Integers,
    trails: Trail,
    masks: Mask,
    moves: Moves,
    rewards: NDArray[np.float64],
) -> None:
    """Play an action in range in each game, and set its reward and flags. -1 leaves a game out."""
    useful, skip_forced = settings[USEFUL] != 0, settings[SKIP_FORCED] != 0
    for game in range(len(actions)):
        action, state, mask = int(actions[game]), states[game], masks[game]
        rewards[game] = 0.0
        if action < 0:
            continue
        flags, choices = 0, 0
        if mask[action]:
            before, move = potential(state, weights), move_of(state, action)
            choices = advance(state, trails[game], move, useful, skip_forced, moves, mask)
            rewards[game] = potential(state, weights) - before
        else:
            flags = ILLEGAL
            for allowed in mask:
                choices += int(allowed)
        rewards[game] -= weights[STEP_COST]
        ledgers[game, STEPS] += 1
        if not choices:
            flags |= TERMINATED | WON * is_won(state)
        if 0 < settings[STEP_LIMIT] <= ledgers[game, STEPS]:
            flags |= TRUNCATED
        ledgers[game, FLAGS] = flags
