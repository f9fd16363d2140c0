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
from agents.planner.turns import LINE_SIZE, plan_turn, sigmoid, stakes
from agents.planner.waiting import play_until_draw
from agents.runs.weights import Arrays
from ft_gym._jit import inlined, kernel
from ft_gym.formats.starts import Starts, opening
from ft_gym.mdp.features import Codes, write_features
from ft_gym.nn.simd import Floats
from ft_gym.rules.hashing import mix, position_hash, random_bits
from ft_gym.rules.moves import DRAW, Moves, apply_move
from ft_gym.rules.state import STOCK_SIZE, State, copy_state, empty_state, is_won
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import POINT, Evaluator, make_evaluator
from ft_gym.search.heuristic import score
from ft_gym.search.tree import BEST, NO_NODE, NODES, Tree, new_tree

_HOPELESS = 3  # a final score of this many times par earns no consolation
_RIVAL_TEMPERATURE = 0.15  # in log odds
_GOES_ON, _BRANCHES = -2, -3  # places in a turn's random stream, apart from those of its nodes


class RoundSettings(NamedTuple):
    """How one round is played and judged. `Planner.Settings` describes the fields."""

    budget: SearchBudget
    td_lambda: float
    consolation: float
    rival_rate: float = 0.0
    rival_turns: float = 1.0
    decided_share: float = 1.0


class Line(NamedTuple):
    """The positions that the search chose to draw from in one game, with a row for each turn."""

    codes: Codes
    priors: Floats  # the hand-written evaluator's value


class Record(NamedTuple):
    """A game and its rivals, with a row for each turn.

    Attributes:
        game: The game itself.
        rival: Its rival, in the turns in which it has one.
        values: The value that the game reached, from 0 to 1. A further row has its result.
        ages: For how many turns that rival has been playing, this one included; 0 for no rival.
        replies: The value that the rival reached in the next turn.
        stakes: How open the game is, from 0 to 1.
    """

    game: Line
    rival: Line
    values: Floats
    ages: NDArray[np.int64]
    replies: Floats
    stakes: Floats


@inlined
def _uniform(stream: np.uint64, index: int) -> float:
    """A random number strictly between 0 and 1."""
    return (float(random_bits(stream, index) >> np.uint64(12)) + 0.5) / (1 << 52)


class _Side(NamedTuple):
    """A game or its rival: where it stands, the position that it aims at, and working memory."""

    state: State
    aim: State
    path: Moves


@kernel
def _go_for(tree: Tree, node: int, waits: bool, side: _Side) -> None:
    copy_state(tree.states[node], side.aim)
    copy_state(side.aim, side.state)
    if waits and side.aim[STOCK_SIZE]:
        play_until_draw(tree, node, side.path, side.state)


@kernel
def _rejected_node(tree: Tree, stream: np.uint64) -> int:
    """A good node other than the tree's best, or `NO_NODE`.

    It is sampled by the Gumbel-max trick. Nodes that only rearrange each other's runs share their
    noise, or their sheer number would crowd out the choices that cannot be taken back.
    """
    chosen, highest, best = NO_NODE, -np.inf, tree.values[tree.counts[BEST]]
    for node in range(tree.counts[NODES]):
        noise = -math.log(-math.log(_uniform(stream, kind_of(tree, node))))
        noisy = tree.values[node] + _RIVAL_TEMPERATURE * noise
        if tree.values[node] < best and noisy > highest:
            chosen, highest = node, noisy
    return chosen


@kernel
def _play_turn(side: _Side, tree: Tree, evaluator: Evaluator, settings: RoundSettings) -> float:
    """Play up to the next draw. Returns the value of the aim, or at the end the game's result.

    Wins are rare at first, so a loss is graded by the score that it ends on.
    """
    node = plan_turn(tree, evaluator, side.state, settings.budget)
    _go_for(tree, node, settings.budget.waits, side)
    if side.aim[STOCK_SIZE]:
        return sigmoid(tree.values[node])
    closeness = max(1 - score(side.aim) / (_HOPELESS * evaluator.par), 0)
    return 1.0 if is_won(side.aim) else settings.consolation * closeness


@kernel
def _note_and_draw(side: _Side, evaluator: Evaluator, line: Line, turn: int) -> None:
    write_features(side.aim, evaluator.open_stock, evaluator.notes, line.codes[turn])
    line.priors[turn] = POINT * (evaluator.par - score(side.aim))
    apply_move(side.state, DRAW)


@kernel
def _play_game(
    game: _Side,
    rival: _Side,
    tree: Tree,
    evaluator: Evaluator,
    settings: RoundSettings,
    out: Record,
) -> None:
    age = 0
    for turn in range(len(out.ages) + 1):
        if age:
            out.replies[turn - 1] = _play_turn(rival, tree, evaluator, settings)
        out.values[turn] = _play_turn(game, tree, evaluator, settings)
        if not game.state[STOCK_SIZE]:
            return
        stream, out.stakes[turn] = mix(position_hash(game.aim)), stakes(evaluator, game.aim)
        apart = age > 0 and position_hash(rival.state) != position_hash(game.state)
        if apart and _uniform(stream, _GOES_ON) * settings.rival_turns > 1:
            age += 1
        else:
            wanted = _uniform(stream, _BRANCHES) < settings.rival_rate * out.stakes[turn]
            node, age = _rejected_node(tree, stream) if wanted else NO_NODE, 0
            if node != NO_NODE:
                _go_for(tree, node, settings.budget.waits, rival)
                age = int(position_hash(rival.state) != position_hash(game.state))
        out.ages[turn] = age
        _note_and_draw(game, evaluator, out.game, turn)
        if age:
            _note_and_draw(rival, evaluator, out.rival, turn)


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


def _new_record(turns: int, size: int) -> Record:
    def line() -> Line:
        return Line(np.zeros((turns, size), np.uint8), np.zeros(turns, np.float32))

    values, ages = np.zeros(turns + 1, np.float32), np.zeros(turns, np.int64)
    return Record(line(), line(), values, ages, *np.zeros((2, turns), np.float32))


def _examples(record: Record, won: bool, settings: RoundSettings) -> Arrays:
    game, rival, values, ages, replies, _ = record
    gaps, targets = replies - values[1:], values[:-1].copy()
    td_lambda_returns(targets, float(values[-1]), settings.td_lambda)
    examples: Arrays = {"codes": game.codes, "priors": game.priors, "targets": targets}
    examples |= {"won": np.full_like(targets, won), "first": np.arange(len(ages)) == 0}
    if settings.rival_rate:
        gap_returns(gaps, ages, settings.td_lambda)
        examples |= {"rival_codes": rival.codes, "rival_priors": rival.priors}
        examples |= {"gaps": gaps, "has_rival": ages > 0}
    return examples


def play_games(
    rules: Rules,
    weights: dict[str, Floats],
    settings: RoundSettings,
    deals: Sequence[int],
    starts: Starts | None = None,
) -> Arrays:
    """Play `deals`, and return examples as arrays with a row for each.

    An example is a position that the search aimed at: its `codes` and `priors`, its TD(λ) return
    as `targets`, whether its game was `won`, and whether it is that game's `first`. With rivals it
    also has `has_rival`, `rival_codes`, `rival_priors`, and in `gaps` the rival's lead.
    """
    evaluator = make_evaluator(rules.variant, weights)
    tree = new_tree(max(settings.budget.positions, settings.budget.endgame))
    path, games = np.empty(LINE_SIZE, np.int16), []
    game, rival = (_Side(empty_state(rules), empty_state(rules), path) for _ in range(2))
    for deal in deals:
        game.state[:] = opening(rules, deal, starts)
        record = _new_record(int(game.state[STOCK_SIZE]), len(evaluator.codes))
        _play_game(game, rival, tree, evaluator, settings, record)
        examples = _examples(record, is_won(game.state), settings)
        chances = np.maximum(record.stakes, settings.decided_share)
        kept = np.random.default_rng(deal).random(len(chances)) < chances
        kept |= examples["first"] | (record.ages > 0)
        games.append({name: rows[kept] for name, rows in examples.items()})
    return {name: np.concatenate([each[name] for each in games]) for name in games[0]}
