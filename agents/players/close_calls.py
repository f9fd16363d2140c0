"""Settles a close call among the best positions of a turn, by looking past the draw.

Each candidate meets every card that could come next, and a short search replies to it. The
candidates meet the cards in the same order, as in a race, and one that falls well behind drops out.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.players.planning import LINE_SIZE, SearchBudget, chance_after_card, stakes
from agents.players.waiting import hash_at_draw
from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import HOME_COUNT, STATE_SIZE, UNSEEN, State, copy_state
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree, new_tree

Nodes = NDArray[np.int64]

_CARDS_IN_A_LAP = 4  # how many cards pass between two looks at the standings
# Steps of this size reach every card's code once, and mix the ranks and the suits on the way.
_CARD_STRIDE = 23


class Race(NamedTuple):
    """One thread's working memory for looking past the draw.

    Attributes:
        replies: The tree of the search after each card.
        spare: Room for the position that is being played on.
        path: Room for the moves to a candidate.
        hashes: Room for a hash of each candidate.
        nodes: The candidates that are still in the race.
        totals: Each one's chances after the cards so far, a card counting once for each copy.
    """

    replies: Tree
    spare: State
    path: Moves
    hashes: NDArray[np.uint64]
    nodes: Nodes
    totals: NDArray[np.float64]


def new_race(budget: SearchBudget) -> Race:
    """The working memory that a budget needs."""
    return Race(
        new_tree(max(budget.reply, 1)),
        np.empty(STATE_SIZE, np.int8),
        np.empty(LINE_SIZE, np.int16),
        np.empty(budget.candidates, np.uint64),
        np.empty(budget.candidates, np.int64),
        np.empty(budget.candidates),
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
def pick_candidates(tree: Tree, budget: SearchBudget, nodes: Nodes) -> int:
    """Fill `nodes` with the best node and those close to it, best first. Returns how many.

    Nodes of equal value are nearly always one position with twin cards exchanged, so only the
    first of them is taken.
    """
    values = tree.values
    nodes[0] = tree.counts[BEST]
    floor = values[nodes[0]] - budget.close_call
    for count in range(1, len(nodes)):
        found = NO_NODE
        for node in range(tree.counts[NODES]):
            if (
                floor <= values[node] < values[nodes[count - 1]]
                and (found == NO_NODE or values[node] > values[found])
                and not (budget.one_of_a_kind and _kind_is_among(tree, node, nodes[:count]))
            ):
                found = node
        if found == NO_NODE:
            return count
        nodes[count] = found
    return len(nodes)


@kernel
def drop_repeats(tree: Tree, race: Race, count: int) -> int:
    """Of candidates that differ only in moves that wait, keep the first. Returns how many stay."""
    kept = 0
    for place in range(count):
        key, seen = hash_at_draw(tree, race.nodes[place], race.path, race.spare), False
        for earlier in range(kept):
            seen |= race.hashes[earlier] == key
        if not seen:
            race.nodes[kept], race.hashes[kept] = race.nodes[place], key
            kept += 1
    return kept


@kernel
def _meet_card(
    tree: Tree, evaluator: Evaluator, budget: SearchBudget, race: Race, count: int, luck: int
) -> None:
    """Add to the first `count` totals what the card of `luck` does for each candidate."""
    for place in range(count):
        copy_state(tree.states[race.nodes[place]], race.spare)
        copies = int(race.spare[UNSEEN + luck % CARD_CODES])
        chance = chance_after_card(
            race.replies, evaluator, race.spare, budget, luck % CARD_CODES, luck // CARD_CODES
        )
        race.totals[place] += copies * chance


@kernel
def _drop_out(race: Race, count: int, behind: float) -> int:
    """Keep the candidates that are at most this far behind the leader, and return how many."""
    leading, kept = 0.0, 0
    for place in range(count):
        leading = max(leading, race.totals[place])
    for place in range(count):
        if race.totals[place] >= leading - behind:
            race.nodes[kept], race.totals[kept] = race.nodes[place], race.totals[place]
            kept += 1
    return kept


@kernel
def settle_close_call(tree: Tree, evaluator: Evaluator, budget: SearchBudget, race: Race) -> int:
    """The node of a grown tree to draw from. A card must be left to draw."""
    best = int(tree.counts[BEST])
    most = int(budget.candidates * stakes(evaluator, tree.states[best]))
    count = pick_candidates(tree, budget, race.nodes[: max(most, 1)])
    if budget.waits and count > 1:
        count = drop_repeats(tree, race, count)
    for place in range(count):
        race.totals[place] = 0.0
    unseen, length = tree.states[best, UNSEEN : UNSEEN + CARD_CODES], 0
    for copies in unseen:
        length += budget.samples * (copies > 0)
    met = weight = 0
    for step in range(budget.samples * CARD_CODES):
        card = step * _CARD_STRIDE % CARD_CODES
        if count > 1 and unseen[card]:
            _meet_card(tree, evaluator, budget, race, count, step - step % CARD_CODES + card)
            met, weight = met + 1, weight + int(unseen[card])
            if met % _CARDS_IN_A_LAP == 0 and met < length:
                # The standard error of a mean, when a sample is drawn without replacement.
                error = math.sqrt((1 - met / length) / met)
                count = _drop_out(race, count, budget.patience * error * weight)
    _drop_out(race, count, 0.0)
    return int(race.nodes[0])
