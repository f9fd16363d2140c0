"""The look past the draw: what a position is worth after each card that could come.

After a card, a short search finds the best *reply*. A *rollout* goes on like that through further
draws, whose cards are sampled. The samples depend only on the cards that are unseen, so rival
positions meet the same luck.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.endings import GLANCE, decide_ending, finds_a_win, is_a_win
from agents.planner.waiting import Route, new_route, write_drawing_position
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import mix, random_bits, visible_hash
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import (
    STATE_SIZE,
    STOCK_SIZE,
    TABLEAU,
    TALON_SLOTS,
    UNSEEN,
    State,
    copy_state,
    stock_card,
)
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.tables import write_position
from ft_gym.search.tree import Tree, new_tree, search_turn, sigmoid
from ft_gym.solver.endings import Ending, new_ending, nothing_hidden

_REMEMBERED = 512  # positions
_NOT_MET = -1.0


class Look(NamedTuple):
    """How far to look: past so many `draws`, with replies of so many `positions`.

    A `thorough` look decides an ending just as play would, and any other only glances at it.
    """

    draws: int
    positions: int
    thorough: bool


class Replies(NamedTuple):
    """One thread's working memory for looking past the draw.

    Attributes:
        tree: That of the search after each card.
        ending: For the solver.
        state: Room for the position that is being played on.
        route: For the moves that wait.
        orders: The cards to draw: a row for each card alone, and then one for each rollout.
        keys: The hashes of recent positions, each of which gives way to the next in its slot.
        results: Their values and chances after each of the `orders` so far. The searches of one
            turn have most of their positions in common.
    """

    tree: Tree
    ending: Ending
    state: State
    route: Route
    orders: NDArray[np.int8]
    keys: NDArray[np.uint64]
    results: NDArray[np.float32]


def new_replies(budget: SearchBudget) -> Replies:
    """The working memory that a budget needs."""
    orders = np.zeros((CARD_CODES + budget.laps * TALON_SLOTS, TALON_SLOTS), np.int8)
    orders[:CARD_CODES, 0] = range(CARD_CODES)
    return Replies(
        new_tree(budget.endgame),
        new_ending(budget.solver),
        np.zeros(STATE_SIZE, np.int8),
        new_route(),
        orders,
        np.zeros(_REMEMBERED, np.uint64),
        np.zeros((_REMEMBERED, len(orders), 2), np.float32),
    )


@inlined
def draw_card(state: State, card: int) -> None:
    """Draw an unseen card of our choosing from a sorted stock, which stays sorted."""
    first = TABLEAU - int(state[STOCK_SIZE])
    for slot in range(TABLEAU - 1, first, -1):
        state[slot] = state[slot - 1] if state[slot] <= card else state[slot]
    state[first] = card
    apply_move(state, DRAW)


@outlined
def sample_orders(replies: Replies, state: State, rollouts: int, draws: int) -> None:
    """Write the `orders` of some rollouts from a sorted stock.

    Each lap is a Latin square: every card comes once at each draw, and so its luck cancels.
    """
    size, shuffled = int(state[STOCK_SIZE]), replies.state
    for rollout in range(rollouts):
        stream = np.uint64(TALON_SLOTS * rollout + size)
        for last in range(0 if rollout % size else size):
            other = np.int64(random_bits(stream, last) % np.uint64(last + 1))
            shuffled[last] = shuffled[other]
            shuffled[other] = last
        for draw in range(draws):
            place = shuffled[(rollout + shuffled[draw]) % size]
            replies.orders[CARD_CODES + rollout, draw] = stock_card(state, place)


@inlined
def _play_on(
    evaluator: Evaluator, budget: SearchBudget, replies: Replies, look: Look, luck: int
) -> tuple[float, float]:
    tree, state, best = replies.tree, replies.state, 0
    for draw in range(look.draws):
        if draw and budget.rollouts_wait:
            write_drawing_position(tree, best, replies.route, state)
        elif draw:
            write_position(tree.start, tree.tables[best], state)
        draw_card(state, replies.orders[luck, draw])
        if nothing_hidden(state):
            if look.thorough:
                won = is_a_win(decide_ending(tree, replies.ending, budget, state))
            else:
                won = finds_a_win(tree, state, GLANCE)
            return 1.0 * won, 1.0 * won
        best = search_turn(tree, evaluator, state, look.positions, budget.stretch, budget.margin)
    return sigmoid(tree.nodes[best]["value"]), sigmoid(tree.counts[0]["odds"])


@inlined
def key_of(state: State, look: Look) -> np.uint64:
    """What the results of a look at a position are remembered by."""
    return visible_hash(state) + mix(
        np.uint64(look.positions << 9 | look.draws << 1 | look.thorough)
    )


@outlined
def meet_card(
    evaluator: Evaluator,
    budget: SearchBudget,
    replies: Replies,
    look: Look,
    state: State,
    key: np.uint64,
    luck: int,
) -> tuple[float, float]:
    """The value and the network's chance of winning, from 0 to 1, after a card and the look.

    `key` is the `key_of` the position, whose stock is sorted. `luck` is a row of `orders`: a
    card's code, or `CARD_CODES` plus the number of a rollout.
    """
    slot = np.int64(key >> np.uint64(32)) % _REMEMBERED
    if replies.keys[slot] != key:
        replies.keys[slot], replies.results[slot, :, 0] = key, _NOT_MET
    result = replies.results[slot, luck]
    if result[0] == _NOT_MET:
        copy_state(state, replies.state)
        result[0], result[1] = _play_on(evaluator, budget, replies, look, luck)
    return float(result[0]), float(result[1])


@outlined
def rate_position(
    evaluator: Evaluator, budget: SearchBudget, replies: Replies, look: Look, state: State
) -> tuple[float, float]:
    """The means of `meet_card` over all the cards that could come."""
    key, values, chances = key_of(state, look), 0.0, 0.0
    for card in range(CARD_CODES):
        copies = state[UNSEEN + card]
        if copies:
            value, chance = meet_card(evaluator, budget, replies, look, state, key, card)
            values, chances = values + copies * value, chances + copies * chance
    return values / state[STOCK_SIZE], chances / state[STOCK_SIZE]
