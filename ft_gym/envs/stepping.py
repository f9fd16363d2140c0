"""Kernels that deal and step many games at once. Game `i` is row `i` of each array."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.actions import move_of
from ft_gym.mdp.masks import Mask, Trail, extend_trail, fill_mask
from ft_gym.mdp.rewards import SHAPED, SHAPED_STEP_COST, worth
from ft_gym.rules.dealing import Words, deal_cards
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.hashing import random_bits
from ft_gym.rules.moves import Moves, play, settle
from ft_gym.rules.state import HOME_COUNT, State, is_won

Integers = NDArray[np.int64]

# Settings, shared by all games.
USEFUL, REWARD, STEP_LIMIT, SKIP_FORCED = range(4)
# A game's ledger: its steps, the flags of its last step, its deal number in two parts (zeros for
# none), its random stream and how many deals that has given.
STEPS, FLAGS, DEAL_LOW, DEAL_HIGH, STREAM, DEALT = range(6)
LEDGER_SIZE = DEALT + 1
TERMINATED, TRUNCATED, ILLEGAL, WON = 1, 2, 4, 8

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


@inlined
def _advance(
    move: int, settings: Integers, state: State, trail: Trail, mask: Mask, moves: Moves
) -> int:
    """Play a legal move, and any forced ones if those are skipped; count the choices then left."""
    useful = settings[USEFUL] != 0
    while True:
        home = state[HOME_COUNT]
        if useful:
            extend_trail(state, trail, move)
        play(state, move)
        if state[HOME_COUNT] != home:
            trail[0] = 0
        choices = fill_mask(state, trail, useful, moves, mask)
        # Only under `useful` is a chain of forced moves sure to end.
        if choices != 1 or not (useful and settings[SKIP_FORCED]):
            return choices
        move = int(moves[0])


@kernel
def step_games(
    actions: Integers,
    settings: Integers,
    states: State,
    ledgers: Integers,
    trails: Trail,
    masks: Mask,
    moves: Moves,
    rewards: NDArray[np.float64],
) -> None:
    """Play an action in range in each game, and set its reward and flags. -1 leaves a game out."""
    kind = int(settings[REWARD])
    for game in range(len(actions)):
        action, state, mask = int(actions[game]), states[game], masks[game]
        rewards[game] = 0.0
        if action < 0:
            continue
        flags, choices = 0, 0
        if mask[action]:
            before = worth(state, kind)
            choices = _advance(move_of(state, action), settings, state, trails[game], mask, moves)
            rewards[game] = worth(state, kind) - before
        else:
            flags = ILLEGAL
            for allowed in mask:
                choices += int(allowed)
        if kind == SHAPED:
            rewards[game] -= SHAPED_STEP_COST
        ledgers[game, STEPS] += 1
        if not choices:
            flags |= TERMINATED | WON * is_won(state)
        if 0 < settings[STEP_LIMIT] <= ledgers[game, STEPS]:
            flags |= TRUNCATED
        ledgers[game, FLAGS] = flags
