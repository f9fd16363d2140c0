"""Rates the best positions of a turn by looking past the draw, and races them for the best one.

A position's *rating* is its mean value over every card that could come next, after a short search
has replied to that card. The candidates meet the cards in the same order, and one that falls well
behind drops out. The same ratings choose the plan and give every chance that is stated.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.turns import LINE_SIZE, sigmoid, stakes, value_after_card
from agents.planner.waiting import play_until_draw
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import position_hash, visible_hash
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import HOME_COUNT, STATE_SIZE, STOCK_SIZE, UNSEEN, State, copy_state
from ft_gym.search.evaluator import Evaluator, evaluate_position
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree, new_tree

Nodes = NDArray[np.int64]

CLOSE_CALL = 0.35
"""How far below the best position, in log odds, a candidate may be."""

_CARDS_IN_A_LAP = 4  # how many cards pass between two looks at the standings
# Steps of this size reach every card's code once, and mix the ranks and the suits on the way.
_CARD_STRIDE = 23
_REMEMBERED = 256  # positions
_NOT_MET = -1.0


class Race(NamedTuple):
    """One thread's working memory for looking past the draw.

    Attributes:
        replies: The tree of the search after each card.
        spare: Room for the position that is being played on.
        path: Room for the moves to a candidate.
        hashes: Room for a hash of each candidate.
        nodes: The candidates that are still in the race.
        totals: Each one's values after the cards so far, a card counting once for each copy.
        keys: The hashes of recent candidates, each of which gives way to the next in its slot.
        values: Their values after each card that they have met. The searches of one turn have most
            of their candidates in common.
    """

    replies: Tree
    spare: State
    path: Moves
    hashes: NDArray[np.uint64]
    nodes: Nodes
    totals: NDArray[np.float64]
    keys: NDArray[np.uint64]
    values: NDArray[np.float64]


def new_race(budget: SearchBudget) -> Race:
    """The working memory that a budget needs."""
    return Race(
        new_tree(budget.reply),
        np.empty(STATE_SIZE, np.int8),
        np.empty(LINE_SIZE, np.int16),
        np.empty(budget.candidates, np.uint64),
        np.empty(budget.candidates, np.int64),
        np.empty(budget.candidates),
        np.zeros(_REMEMBERED, np.uint64),
        np.empty((_REMEMBERED, budget.samples * CARD_CODES)),
    )


@inlined
def kind_of(tree: Tree, node: int) -> int:
    """A number that nodes share if they only rearrange each other's runs."""
    return 128 * int(tree.kinds[node]) + int(tree.states[node, HOME_COUNT])


@inlined
def _kind_is_among(tree: Tree, node: int, others: Nodes) -> bool:
    found = False
    for other in others:
        found |= kind_of(tree, other) == kind_of(tree, node)
    return found


@kernel
def pick_candidates(tree: Tree, nodes: Nodes) -> int:
    """Fill `nodes` with the best node and those close to it, best first. Returns how many.

    Nodes of equal value are nearly always one position with twin cards exchanged, so only the
    first of them is taken. So is only the first of a kind.
    """
    values = tree.values
    nodes[0] = tree.counts[BEST]
    floor = values[nodes[0]] - CLOSE_CALL
    for count in range(1, len(nodes)):
        found = NO_NODE
        for node in range(tree.counts[NODES]):
            if (
                floor <= values[node] < values[nodes[count - 1]]
                and (found == NO_NODE or values[node] > values[found])
                and not _kind_is_among(tree, node, nodes[:count])
            ):
                found = node
        if found == NO_NODE:
            return count
        nodes[count] = found
    return len(nodes)


@outlined
def drop_repeats(tree: Tree, race: Race, count: int) -> int:
    """Of candidates that differ only in moves that wait, keep the first. Returns how many stay."""
    kept = 0
    for place in range(count):
        play_until_draw(tree, race.nodes[place], race.path, race.spare)
        key, seen = position_hash(race.spare), False
        for earlier in range(kept):
            seen |= race.hashes[earlier] == key
        if not seen:
            race.nodes[kept], race.hashes[kept] = race.nodes[place], key
            kept += 1
    return kept


@outlined
def meet_card(
    evaluator: Evaluator, budget: SearchBudget, race: Race, state: State, key: np.uint64, luck: int
) -> float:
    """`value_after_card` for a position whose `visible_hash` is `key`.

    `luck` is the card's code, plus `CARD_CODES` times the number of the sample.
    """
    slot = np.int64(key >> np.uint64(32)) % _REMEMBERED
    if race.keys[slot] != key:
        race.keys[slot], race.values[slot, :] = key, _NOT_MET
    if race.values[slot, luck] == _NOT_MET:
        copy_state(state, race.spare)
        race.values[slot, luck] = value_after_card(
            race.replies, evaluator, race.spare, budget, luck % CARD_CODES, luck // CARD_CODES
        )
    return float(race.values[slot, luck])


@inlined
def rate_position(evaluator: Evaluator, budget: SearchBudget, race: Race, state: State) -> float:
    """The rating, from 0 to 1, of drawing from a position. Before the last card it is its value."""
    if state[STOCK_SIZE] == 1:
        return sigmoid(evaluate_position(evaluator, state))
    key, total = visible_hash(state), 0.0
    for luck in range(budget.samples * CARD_CODES):
        copies = state[UNSEEN + luck % CARD_CODES]
        if copies:
            total += copies * meet_card(evaluator, budget, race, state, key, luck)
    return total / (budget.samples * int(state[STOCK_SIZE]))


@kernel
def _drop_out(race: Race, count: int, behind: float) -> int:
    """Keep the candidates that are at most this far behind the leader, and return how many."""
    leading, kept = 0.0, 0
    for place in range(count):
        leading = max(leading, race.totals[place])
    for place in range(count):
        if race.totals[place] >= leading - behind:
            race.nodes[kept], race.totals[kept] = race.nodes[place], race.totals[place]
            race.hashes[kept] = race.hashes[place]
            kept += 1
    return kept


@outlined
def run_race(tree: Tree, evaluator: Evaluator, budget: SearchBudget, race: Race) -> int:
    """The node of a grown tree to aim at. At least two cards must be left to draw."""
    best = int(tree.counts[BEST])
    most = int(budget.candidates * stakes(evaluator, tree.states[best]))
    count = pick_candidates(tree, race.nodes[: max(most, 1)])
    if budget.waits and count > 1:
        count = drop_repeats(tree, race, count)
    for place in range(count):
        race.totals[place], race.hashes[place] = 0.0, visible_hash(tree.states[race.nodes[place]])
    unseen, length = tree.states[best, UNSEEN : UNSEEN + CARD_CODES], 0
    for copies in unseen:
        length += budget.samples * (copies > 0)
    met = weight = 0
    for step in range(budget.samples * CARD_CODES):
        card = step * _CARD_STRIDE % CARD_CODES
        if count > 1 and unseen[card]:
            luck = step - step % CARD_CODES + card
            for place in range(count):
                state, key = tree.states[race.nodes[place]], race.hashes[place]
                race.totals[place] += unseen[card] * meet_card(
                    evaluator, budget, race, state, key, luck
                )
            met, weight = met + 1, weight + int(unseen[card])
            if met % _CARDS_IN_A_LAP == 0 and met < length:
                # The standard error of a mean, when a sample is drawn without replacement.
                error = math.sqrt((1 - met / length) / met)
                count = _drop_out(race, count, budget.patience * error * weight)
    _drop_out(race, count, 0.0)
    return int(race.nodes[0])
