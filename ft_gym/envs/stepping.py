"""Kernels that deal and step many games at once. Game `i` is row `i` of each array."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.functional.kernels import shuffle_stock
from ft_gym.mdp.actions import move_of
from ft_gym.mdp.masks import Mask, Trail, fill_mask
from ft_gym.mdp.rewards import STEP_COST, Weights, potential
from ft_gym.mdp.transitions import advance
from ft_gym.rules.dealing import Words, deal_cards
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.moves import Moves, settle
from ft_gym.rules.state import HOME_COUNT, STOCK_SIZE, State, copy_state, is_won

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
def _deal_next(ledger: Integers, pool: Integers, starts: State, state: State, words: Words) -> None:
    """Lay out a game's next deal: any training deal, or else a row of `pool`.

    Such a row has the two parts of a number. If there are `starts`, it has one for each, with that
    one's label and whether its stock is to be shuffled.
    """
    bits, pick = random_bits(np.uint64(ledger[STREAM]), int(ledger[DEALT])), 0
    ledger[DEALT] += 1
    if len(pool):
        pick = int(np.int64(bits % np.uint64(len(pool))))
        ledger[DEAL_LOW], ledger[DEAL_HIGH] = pool[pick, 0], pool[pick, 1]
    else:
        number = _FIRST_TRAINING_DEAL + np.int64(bits % np.uint64(_TRAINING_DEALS))
        ledger[DEAL_LOW], ledger[DEAL_HIGH] = number & 0xFFFFFFFF, number >> 32
    if not len(starts):
        deal_cards(state, int(ledger[DEAL_LOW]), int(ledger[DEAL_HIGH]), words)
        return
    copy_state(starts[pick], state)
    if pool[pick, 2]:
        shuffle_stock(state, bits)


@kernel
def deal_next_games(
    games: Integers, ledgers: Integers, pool: Integers, starts: State, states: State, words: Words
) -> None:
    """Lay out the next deal of each of `games`."""
    for game in games:
        _deal_next(ledgers[game], pool, starts, states[game], words)


@kernel
def deal_games(games: Integers, ledgers: Integers, states: State, words: Words) -> None:
    """Lay out the deals that the ledgers name."""
    for game in games:
        deal_cards(states[game], int(ledgers[game, DEAL_LOW]), int(ledgers[game, DEAL_HIGH]), words)


@inlined
def _start_game(
    settings: Integers, state: State, ledger: Integers, trail: Trail, mask: Mask, moves: Moves
) -> None:
    settle(state)
    ledger[STEPS] = ledger[FLAGS] = trail[0] = 0
    fill_mask(state, trail, settings[USEFUL] != 0, moves, mask)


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
        _start_game(settings, states[game], ledgers[game], trails[game], masks[game], moves)


@inlined
def _step_game(
    action: int,
    settings: Integers,
    weights: Weights,
    state: State,
    ledger: Integers,
    trail: Trail,
    mask: Mask,
    moves: Moves,
) -> float:
    """Play an action in range, set the ledger's flags, and return the reward."""
    useful, skip_forced = settings[USEFUL] != 0, settings[SKIP_FORCED] != 0
    flags, choices, gain = 0, 0, 0.0
    if mask[action]:
        before, move = potential(state, weights), move_of(state, action)
        choices = advance(state, trail, move, useful, skip_forced, moves, mask)
        gain = potential(state, weights) - before
    else:
        flags = ILLEGAL
        for allowed in mask:
            choices += int(allowed)
    ledger[STEPS] += 1
    if not choices:
        flags |= TERMINATED | WON * is_won(state)
    if 0 < settings[STEP_LIMIT] <= ledger[STEPS]:
        flags |= TRUNCATED
    ledger[FLAGS] = flags
    return gain - weights[STEP_COST]


@outlined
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
    for game in range(len(actions)):
        action, state, ledger = int(actions[game]), states[game], ledgers[game]
        rewards[game] = 0.0
        if action >= 0:
            trail, mask = trails[game], masks[game]
            rewards[game] = _step_game(action, settings, weights, state, ledger, trail, mask, moves)


@outlined
def deal_idle_games(
    actions: Integers,
    settings: Integers,
    pool: Integers,
    starts: State,
    states: State,
    ledgers: Integers,
    trails: Trail,
    masks: Mask,
    moves: Moves,
    words: Words,
) -> None:
    """Begin an episode on the next deal in each game whose action is -1."""
    for game in range(len(actions)):
        if actions[game] < 0:
            state, ledger = states[game], ledgers[game]
            _deal_next(ledger, pool, starts, state, words)
            _start_game(settings, state, ledger, trails[game], masks[game], moves)


@kernel
def step_only_game(
    action: int,
    settings: Integers,
    weights: Weights,
    states: State,
    ledgers: Integers,
    trails: Trail,
    masks: Mask,
    moves: Moves,
) -> tuple[float, int, int, int]:
    """Step game 0, and return its reward, flags, cards home and stock size.

    Reading those out of arrays would take Python longer than the step takes.
    """
    state, ledger = states[0], ledgers[0]
    reward = _step_game(action, settings, weights, state, ledger, trails[0], masks[0], moves)
    return reward, int(ledger[FLAGS]), int(state[HOME_COUNT]), int(state[STOCK_SIZE])
