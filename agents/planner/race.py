"""Races the best positions of a turn against each other, by looking past the draw.

The candidates play the same rollouts, and one that falls well behind drops out. So most of the
time goes to the calls that are close. The planner searches again after its first progress, so the
race also ends once all who are left agree on the way there.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.replies import Look, Replies, key_of, meet_card, sample_orders
from agents.planner.waiting import DRAWING, Route, find_route, put_off, write_drawing_position
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.card_sets import ACES, count_bits
from ft_gym.rules.cards import CARD_CODES
from ft_gym.rules.hashing import mix
from ft_gym.rules.moves import is_progress
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State
from ft_gym.search.evaluator import Evaluator
from ft_gym.search.macros import LONGEST_MACRO, move_in
from ft_gym.search.tables import table_hash, write_position
from ft_gym.search.tree import Tree, pop, queue_rated, stakes

CLOSE_CALL = 0.35
"""How far below the best position, in log odds, a candidate may be."""

_BETWEEN_STANDINGS = 4  # rollouts
_KINDS_FOR_A_CANDIDATE = 4
_CANDIDATE = np.dtype(
    [
        ("node", np.int64),
        ("key", np.uint64),
        ("opening", np.uint64),  # a hash of its route as far as the first progress
        ("total", np.float64),  # of its values after the rollouts so far
        ("running", np.bool_),
    ]
)


class Race(NamedTuple):
    """One thread's working memory.

    Attributes:
        candidates: A record for each, best first.
        states: Their positions.
        kinds: The kinds of the nodes that have been considered.
    """

    candidates: NDArray[np.void]
    states: State
    kinds: NDArray[np.int64]


def new_race(candidates: int) -> Race:
    """The working memory for so many candidates."""
    states, kinds = (candidates, STATE_SIZE), _KINDS_FOR_A_CANDIDATE * candidates
    return Race(
        np.zeros(candidates, _CANDIDATE), np.zeros(states, np.int8), np.zeros(kinds, np.int64)
    )


@inlined
def kind_of(tree: Tree, node: int) -> int:
    """A number that nodes share if they only rearrange each other's runs."""
    table = tree.tables[node]
    return int(
        tree.nodes[node]["kind"] ^ table["higher"] + (count_bits(table["lower"] - ACES) << 24)
    )


@inlined
def _opening(tree: Tree, steps: NDArray[np.int32]) -> np.uint64:
    key = np.uint64(0)
    for node in steps:
        key, macro = mix(key + np.uint64(node)), tree.tables[node]["macro"]
        for ago in range(LONGEST_MACRO):
            if move_in(macro, ago) and is_progress(move_in(macro, ago)):
                return key
    return key


@outlined
def pick_candidates(
    tree: Tree, route: Route, race: Race, most: int, gap: float, waits: bool
) -> int:
    """Write up to `most` nodes that are within `gap` of the best, best first. Returns how many.

    Only the first of a kind is taken. If the player `waits`, so is only the first of those that
    differ in nothing but moves that wait.
    """
    queue_rated(tree, gap)
    count = kinds = 0
    while tree.queue[0] and count < most and kinds < len(race.kinds):
        node, _ = pop(tree.queue)
        race.kinds[kinds] = kind_of(tree, node)
        is_new = race.kinds[kinds] not in race.kinds[:kinds]
        kinds += is_new
        race.candidates[count]["opening"] = node
        if is_new and waits:
            early = put_off(tree, node, route, find_route(tree, node, route))
            race.candidates[count]["opening"] = _opening(tree, route.nodes[:early])
            key = race.candidates[count]["key"] = table_hash(tree.start, route.tables[DRAWING])[1]
            for earlier in race.candidates[:count]:
                is_new &= earlier["key"] != key
        if is_new:
            write_position(tree.start, tree.tables[node], race.states[count])
            race.candidates[count]["node"], count = node, count + 1
    return count


@kernel
def _drop_out(candidates: NDArray[np.void], behind: float) -> tuple[int, bool]:
    """Stop the candidates that are further than this behind.

    Returns:
        The leader's place, and whether any that run on open in another way.
    """
    leader, is_open = 0, False
    for place, one in enumerate(candidates):
        leader = place if one["total"] > candidates[leader]["total"] else leader
    for one in candidates:
        one["running"] = one["running"] and one["total"] >= candidates[leader]["total"] - behind
        is_open |= one["running"] and one["opening"] != candidates[leader]["opening"]
    return leader, is_open


@outlined
def run_race(
    tree: Tree,
    evaluator: Evaluator,
    budget: SearchBudget,
    route: Route,
    race: Race,
    replies: Replies,
) -> int:
    """The node of a searched turn to aim at. Its stock must hide something."""
    at_stake, stock = stakes(tree.counts[0]["odds"]), int(tree.start[STOCK_SIZE])
    most = max(int(budget.candidates * at_stake), 1)
    count = pick_candidates(tree, route, race, most, CLOSE_CALL, budget.waits)
    candidates, look = race.candidates[:count], Look(min(budget.draws, stock), budget.reply, False)
    for place, one in enumerate(candidates):
        if budget.rollouts_wait:
            write_drawing_position(tree, one["node"], route, race.states[place])
        one["total"], one["running"] = 0.0, True
        one["key"] = key_of(race.states[place], look) if count > 1 else 0
    leader, is_open = _drop_out(candidates, 0.0)
    played, length = 0, stock * budget.laps
    sample_orders(replies, tree.start, length * is_open, look.draws)
    while is_open and played < length:
        for place, one in enumerate(candidates):
            if one["running"]:
                state, luck = race.states[place], CARD_CODES + played
                value, _ = meet_card(evaluator, budget, replies, look, state, one["key"], luck)
                one["total"] += value
        played += 1
        if played % _BETWEEN_STANDINGS == 0 or played == length:
            # The standard error of a sum, when a sample is drawn without replacement.
            error = math.sqrt((1 - played / length) * played)
            behind = budget.patience * at_stake * error if played < length else 0.0
            leader, is_open = _drop_out(candidates, behind)
    return int(candidates[leader]["node"])
