"""The loops under `ft_gym.functional`. Game `i` is row `i` of each array, and all are trusted."""

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.actions import move_of
from ft_gym.mdp.masks import Mask, Trail, fill_mask, list_useful_moves
from ft_gym.mdp.transitions import advance, play_with_trail
from ft_gym.rules.cards import CARD_CODES, NO_CARD
from ft_gym.rules.dealing import Words, deal_cards
from ft_gym.rules.hashing import random_bits, visible_hash
from ft_gym.rules.moves import DRAW, LEGAL, NO_MOVE, Moves, broken_rule, settle
from ft_gym.rules.state import STOCK_SIZE, TABLEAU, UNSEEN, State, hide_stock

Integers = NDArray[np.int64]

STAY = -1  # the action that leaves a game as it is
NO_GAME = -1


@kernel
def deal_all(numbers: Integers, words: Words, states: State) -> None:
    """Lay out the deals whose numbers `split_number` has split, and make their automatic moves."""
    for game in range(len(states)):
        deal_cards(states[game], int(numbers[game, 0]), int(numbers[game, 1]), words)
        settle(states[game])


@inlined
def _playable(state: State, stock_known: bool, move: int) -> bool:
    return move != NO_MOVE and broken_rule(state, move) == LEGAL and (stock_known or move != DRAW)


@kernel
def step_all(
    actions: Integers,
    stock_known: NDArray[np.bool_],
    states: State,
    trails: Trail,
    moves: Moves,
) -> int:
    """Play an action in each game; return the first that cannot play its own, or `NO_GAME`.

    A game with no useful move left has ended, and stays as it is if its action cannot be played.
    """
    for game in range(len(states)):
        if actions[game] != STAY:
            move = move_of(states[game], int(actions[game]))
            if _playable(states[game], stock_known[game], move):
                play_with_trail(states[game], trails[game], move)
            elif list_useful_moves(states[game], trails[game], moves):
                return game
    return NO_GAME


@kernel
def play_forced(actions: Integers, states: State, trails: Trail, moves: Moves, mask: Mask) -> None:
    """In each game that has had an action, play on while there is a single useful move."""
    for game in range(len(states)):
        if actions[game] != STAY and list_useful_moves(states[game], trails[game], moves) == 1:
            advance(states[game], trails[game], int(moves[0]), True, True, moves, mask)


@kernel
def mask_all(states: State, trails: Trail, useful: bool, moves: Moves, masks: Mask) -> None:
    """Write each game's mask."""
    for game in range(len(states)):
        fill_mask(states[game], trails[game], useful, moves, masks[game])


@kernel
def hide_all(states: State) -> None:
    """Sort each stock."""
    for game in range(len(states)):
        hide_stock(states[game])


@kernel
def shuffle_stock(state: State, stream: np.uint64) -> None:
    """Sort a stock, and then shuffle it (Fisher and Yates) by a random stream."""
    hide_stock(state)
    first = TABLEAU - int(state[STOCK_SIZE])
    for last in range(1, state[STOCK_SIZE]):
        other = first + np.int64(random_bits(stream, last) % np.uint64(last + 1))
        state[first + last], state[other] = state[other], state[first + last]


@kernel
def shuffle_all(streams: NDArray[np.uint64], states: State) -> None:
    """Shuffle each stock by its own stream."""
    for game in range(len(states)):
        shuffle_stock(states[game], streams[game])


@kernel
def draw_all(cards: Integers, states: State, trails: Trail) -> int:
    """Draw a card of the caller's choosing in each game, and keep the others in their order.

    Returns the first game whose stock lacks its card, or `NO_GAME`.
    """
    for game in range(len(states)):
        state, card = states[game], cards[game]
        if card != NO_CARD:
            if not (0 < card < CARD_CODES and state[UNSEEN + card]):
                return game
            slot, held = TABLEAU - int(state[STOCK_SIZE]), card
            while state[slot] != card:
                state[slot], held, slot = held, state[slot], slot + 1
            state[slot] = held
            play_with_trail(state, trails[game], DRAW)
    return NO_GAME


@kernel
def hash_all(states: State, keys: NDArray[np.uint64]) -> None:
    """Write each game's `visible_hash`."""
    for game in range(len(states)):
        keys[game] = visible_hash(states[game])
