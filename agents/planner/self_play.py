"""The planner's games against the stock, turned into examples for its value network.

A search needs to know which of two close positions is the better, and one game says little about
that: its result is mostly luck. So a game may have a *rival*, a second game that branches off at a
position which the search rejected and then meets the same cards for a few turns. Their luck largely
cancels, and what is left of the *gap* between them is the worth of the choice.

An example is the position that a search aimed at. If the budget waits, the game goes on without the
moves that can wait, as it does in real play.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planner.budgets import SearchBudget
from agents.planner.race import kind_of
from agents.planner.waiting import Route, new_route, write_drawing_position
from agents.runs.weights import Arrays
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.formats.starts import Starts, opening
from ft_gym.mdp.features import FIELDS_2, Codes, feature_size
from ft_gym.mdp.observations import write_observations
from ft_gym.mdp.places import new_notes
from ft_gym.nn.simd import Floats
from ft_gym.rules.hashing import mix, position_hash, random_bits
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import STATE_SIZE, STOCK_SIZE, State, copy_state, empty_state, is_won
from ft_gym.rules.variants import Rules, Variant
from ft_gym.search.evaluator import Evaluator, make_evaluator, par_score, prior
from ft_gym.search.heuristic import score
from ft_gym.search.tables import write_position
from ft_gym.search.tree import (
    NO_NODE,
    NOT_RATED,
    Tree,
    new_tree,
    search_ending,
    search_turn,
    sigmoid,
    stakes,
)

_HOPELESS = 3  # a final score of this many times par earns no consolation
_RIVAL_TEMPERATURE = 0.15  # in log odds
_AS_GOOD_AS_LOST, _AS_GOOD_AS_WON = 0.01, 0.995  # chances of winning
_GOES_ON, _BRANCHES, _ENDS = -2, -3, -4  # places in a turn's random stream, apart from its nodes'


class RoundSettings(NamedTuple):
    """How one round is played and judged. `Planner.Settings` describes the fields."""

    budget: SearchBudget
    td_lambda: float
    consolation: float
    rival_rate: float = 0.0
    rival_turns: float = 1.0
    decided_share: float = 1.0
    early_end: float = 0.0


class Record(NamedTuple):
    """A game and its rivals, with a row for each turn.

    Attributes:
        aims: The position that the game aimed at.
        rival_aims: That of its rival, in the turns in which it has one.
        values: The value that the game reached, from 0 to 1. A further row has its result.
        ages: For how many turns that rival has been playing, this one included; 0 for no rival.
        replies: The value that the rival reached in the next turn.
        stakes: How open the game is, from 0 to 1.
    """

    aims: State
    rival_aims: State
    values: Floats
    ages: NDArray[np.int64]
    replies: Floats
    stakes: Floats


@inlined
def _uniform(stream: np.uint64, index: int) -> float:
    """A random number strictly between 0 and 1."""
    return (float(random_bits(stream, index) >> np.uint64(12)) + 0.5) / (1 << 52)


class _Player(NamedTuple):
    """The working memory that a game and its rivals share."""

    tree: Tree
    evaluator: Evaluator
    route: Route


@outlined
def _go_for(player: _Player, node: int, waits: bool, aim: State, state: State) -> None:
    """Write a node's position to `aim`, and the one that the game then draws from to `state`."""
    write_position(player.tree.start, player.tree.tables[node], aim)
    copy_state(aim, state)
    if waits and aim[STOCK_SIZE]:
        write_drawing_position(player.tree, node, player.route, state)


@outlined
def _rejected_node(tree: Tree, stream: np.uint64) -> int:
    """A good node other than the tree's best, or `NO_NODE`.

    It is sampled by the Gumbel-max trick. Nodes that only rearrange each other's runs share their
    noise, or their sheer number would crowd out the choices that cannot be taken back.
    """
    chosen, highest, best = NO_NODE, -np.inf, tree.nodes[tree.counts[0]["best"]]["value"]
    for node in range(tree.counts[0]["nodes"]):
        value = tree.nodes[node]["value"]
        if NOT_RATED < value < best:
            noise = -math.log(-math.log(_uniform(stream, kind_of(tree, node))))
            noisy = value + _RIVAL_TEMPERATURE * noise
            if noisy > highest:
                chosen, highest = node, noisy
    return chosen


@outlined
def _play_turn(player: _Player, settings: RoundSettings, aim: State, state: State) -> float:
    """Play up to the next draw. Returns the value of the aim, or at the end the game's result.

    Wins are rare at first, so a loss is graded by the score that it ends on.
    """
    tree, (positions, margin, endgame) = player.tree, settings.budget[:3]
    if state[STOCK_SIZE]:
        node = search_turn(
            tree, player.evaluator, state, positions, settings.budget.stretch, margin
        )
    else:
        node = search_ending(tree, state, endgame)
    _go_for(player, node, settings.budget.waits, aim, state)
    if aim[STOCK_SIZE]:
        return sigmoid(tree.nodes[node]["value"])
    closeness = max(1 - score(aim) / (_HOPELESS * par_score(aim)), 0)
    return 1.0 if is_won(aim) else settings.consolation * closeness


@kernel
def _play_game(
    player: _Player, settings: RoundSettings, game: State, rival: State, out: Record
) -> tuple[int, float]:
    """Returns how many turns were played, and whether the game was won or else its chance."""
    age = turn = 0
    while True:
        if age:
            out.replies[turn - 1] = _play_turn(player, settings, out.rival_aims[turn], rival)
        out.values[turn] = _play_turn(player, settings, out.aims[turn], game)
        if not game[STOCK_SIZE]:
            return turn, 1.0 * is_won(game)
        stream, odds = mix(position_hash(out.aims[turn])), player.tree.counts[0]["odds"]
        decided = not _AS_GOOD_AS_LOST < sigmoid(odds) < _AS_GOOD_AS_WON
        if turn and decided and _uniform(stream, _ENDS) < settings.early_end:
            return turn, sigmoid(odds)
        out.stakes[turn] = stakes(odds)
        apart = age > 0 and position_hash(rival) != position_hash(game)
        if apart and _uniform(stream, _GOES_ON) * settings.rival_turns > 1:
            age += 1
        else:
            wanted = _uniform(stream, _BRANCHES) < settings.rival_rate * out.stakes[turn]
            node, age = _rejected_node(player.tree, stream) if wanted else NO_NODE, 0
            if node != NO_NODE:
                _go_for(player, node, settings.budget.waits, out.rival_aims[turn], rival)
                age = int(position_hash(rival) != position_hash(game))
        out.ages[turn], turn = age, turn + 1
        apply_move(game, DRAW)
        if age:
            apply_move(rival, DRAW)


@kernel
def td_lambda_returns(targets: Floats, result: float, td_lambda: float) -> None:
    """Replace each turn's own value with its TD(λ) return."""
    target = result
    for turn in range(len(targets) - 1, -1, -1):
        value = float(targets[turn])
        targets[turn] = target
        target = td_lambda * target + (1 - td_lambda) * value


@kernel
def gap_returns(gaps: Floats, ages: NDArray[np.int64], td_lambda: float) -> None:
    """Replace the gap that follows each turn with its TD(λ) return, while one rival lasts."""
    for turn in range(len(gaps) - 2, -1, -1):
        if ages[turn + 1] > 1:
            gaps[turn] += td_lambda * (gaps[turn + 1] - gaps[turn])


def _new_record(turns: int) -> Record:
    aims, rival_aims = np.zeros((2, turns + 1, STATE_SIZE), np.int8)
    values, replies, shares = np.zeros((3, turns + 1), np.float32)
    return Record(aims, rival_aims, values, np.zeros(turns + 1, np.int64), replies, shares)


def _examples(record: Record, turns: int, won: float, settings: RoundSettings, seed: int) -> Arrays:
    aims, rival_aims, targets, ages, replies, shares = Record._make(part[:turns] for part in record)
    gaps, first = replies - record.values[1 : turns + 1], np.arange(turns) == 0
    td_lambda_returns(targets, float(record.values[turns]), settings.td_lambda)
    gap_returns(gaps, ages, settings.td_lambda)
    kept = np.random.default_rng(seed).random(turns) < np.maximum(shares, settings.decided_share)
    examples: Arrays = {"states": aims, "targets": targets, "won": np.full_like(targets, won)}
    examples |= {"first": first, "has_rival": ages > 0, "rival_states": rival_aims, "gaps": gaps}
    return {name: rows[kept | first | (ages > 0)] for name, rows in examples.items()}


def play_games(
    rules: Rules,
    weights: dict[str, Floats],
    settings: RoundSettings,
    deals: Sequence[int],
    starts: Starts | None = None,
) -> Arrays:
    """Play `deals`, and return examples as arrays with a row for each.

    An example has the position that the search aimed at among `states`, its TD(λ) return among
    `targets`, whether its game was `won`, and whether it is that game's `first`. If it `has_rival`,
    that one's aim is among `rival_states`, and its lead among `gaps`.
    """
    budget, rival, games = settings.budget, empty_state(rules), []
    tree = new_tree(max(budget.stretch * budget.positions, budget.endgame))
    player = _Player(tree, make_evaluator(rules.variant, weights), new_route())
    for deal in deals:
        game = opening(rules, deal, starts)
        record = _new_record(int(game[STOCK_SIZE]))
        turns, won = _play_game(player, settings, game, rival, record)
        games.append(_examples(record, turns, won, settings, deal))
    return {name: np.concatenate([each[name] for each in games]) for name in games[0]}


@kernel
def _write_priors(states: State, priors: Floats) -> None:
    for index in range(len(states)):
        priors[index] = prior(states[index])


def network_inputs(variant: Variant, open_stock: bool, states: State) -> tuple[Codes, Floats]:
    """The arguments of a `ValueNetwork` for some positions: their features and priors."""
    codes = np.zeros((len(states), feature_size(variant, open_stock, FIELDS_2)), np.uint8)
    write_observations(states, open_stock, new_notes(FIELDS_2), codes)
    _write_priors(states, priors := np.zeros(len(states), np.float32))
    return codes, priors
