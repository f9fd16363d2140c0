"""Kernels that deal and step many games at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.functional.kernels import shuffle_stock
from ft_gym.functional.parts import Rewards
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


class Games(NamedTuple):
    """The arrays of a batch.

    Attributes:
        settings: `USEFUL`, `STEP_LIMIT` and `SKIP_FORCED`.
        weights: Those of a built-in reward, which a step pays without copying the states.
        states: A row for each game, laid out as `ft_gym.rules.state` describes.
        ledgers: Each game's counters.
        trails: Each game's recent history, for the `useful` mask.
        masks: Each game's present mask, int8.
    """

    settings: Integers
    weights: Weights
    states: State
    ledgers: Integers
    trails: Trail
    masks: Mask


@inlined
def start_game(games: Games, game: int, moves: Moves) -> None:
    """Begin an episode from the position that a game holds."""
    state, ledger, trail = games.states[game], games.ledgers[game], games.trails[game]
    settle(state)
    ledger[STEPS] = ledger[FLAGS] = trail[0] = 0
    fill_mask(state, trail, games.settings[USEFUL] != 0, moves, games.masks[game])


@outlined
def deal_game(
    games: Games, game: int, pool: Integers, starts: State, moves: Moves, words: Words
) -> None:
    """Begin an episode on a game's next deal: any training deal, or else a row of `pool`.

    Such a row has the two parts of a number. If there are `starts`, it has one for each, with that
    one's label and whether its stock is to be shuffled.
    """
    state, ledger = games.states[game], games.ledgers[game]
    bits, pick = random_bits(np.uint64(ledger[STREAM]), int(ledger[DEALT])), 0
    ledger[DEALT] += 1
    if len(pool):
        pick = int(np.int64(bits % np.uint64(len(pool))))
        ledger[DEAL_LOW], ledger[DEAL_HIGH] = pool[pick, 0], pool[pick, 1]
    else:
        number = _FIRST_TRAINING_DEAL + np.int64(bits % np.uint64(_TRAINING_DEALS))
        ledger[DEAL_LOW], ledger[DEAL_HIGH] = number & 0xFFFFFFFF, number >> 32
    if len(starts):
        copy_state(starts[pick], state)
        if pool[pick, 2]:
            shuffle_stock(state, bits)
    else:
        deal_cards(state, int(ledger[DEAL_LOW]), int(ledger[DEAL_HIGH]), words)
    start_game(games, game, moves)


@kernel
def deal_games(
    games: Games, chosen: Integers, pool: Integers, starts: State, moves: Moves, words: Words
) -> None:
    """`deal_game` for each of the `chosen`."""
    for game in chosen:
        deal_game(games, game, pool, starts, moves, words)


@inlined
def _step_game(games: Games, game: int, action: int, moves: Moves) -> float:
    """Play an action in range, set the ledger's flags, and return the reward."""
    settings, weights = games.settings, games.weights
    state, ledger, mask = games.states[game], games.ledgers[game], games.masks[game]
    useful, skip_forced = settings[USEFUL] != 0, settings[SKIP_FORCED] != 0
    flags, choices, gain = 0, 0, 0.0
    if mask[action]:
        before, move = potential(state, weights), move_of(state, action)
        choices = advance(state, games.trails[game], move, useful, skip_forced, moves, mask)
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
    games: Games, start: int, stop: int, actions: Integers, moves: Moves, rewards: Rewards
) -> None:
    """Play the actions of the games from `start` to `stop`. An action of -1 leaves a game out."""
    for game in range(start, stop):
        action = int(actions[game])
        rewards[game] = _step_game(games, game, action, moves) if action >= 0 else 0.0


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

    Reading those out of arrays would take Python longer than the step takes. The fields of `Games`
    come one by one, since Numba is slower to unpack a tuple.
    """
    reward = _step_game(Games(settings, weights, states, ledgers, trails, masks), 0, action, moves)
    return reward, int(ledgers[0, FLAGS]), int(states[0, HOME_COUNT]), int(states[0, STOCK_SIZE])
