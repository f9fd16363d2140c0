"""The planner's games against the stock, turned into examples for its value network."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.players.planning import SearchBudget, chance, think
from ft_gym._jit import kernel
from ft_gym.mdp.features import Codes, write_features
from ft_gym.nn.simd import Floats
from ft_gym.rules.dealing import dealt
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import STOCK_SIZE, State, copy_state, empty_state, is_won
from ft_gym.rules.variants import Rules
from ft_gym.search.evaluator import POINT, Evaluator, make_evaluator
from ft_gym.search.heuristic import score
from ft_gym.search.tree import Tree, new_tree

_HOPELESS = 3  # a final score of this many times par earns no consolation


class Lesson(NamedTuple):
    """How one round is played and judged."""

    effort: SearchBudget
    trace: float  # the lambda of TD(lambda)
    consolation: float  # the most that a loss is worth, a win being 1


class Examples(NamedTuple):
    """Positions that the search chose to draw from."""

    codes: Codes
    priors: Floats  # the hand evaluator's value
    targets: Floats  # what the game was worth, as later searches and its end had it
    won: Floats


class Played(NamedTuple):
    examples: Examples
    wins: int
    seconds: float  # of CPU time


@kernel
def _play_game(
    state: State, tree: Tree, evaluator: Evaluator, effort: SearchBudget, out: Examples
) -> None:
    """Play to the end, writing each turn's choice with its own value as the target."""
    for turn in range(len(out.targets) + 1):
        node = think(
            tree, tree, evaluator, state, effort, state
        )  # one candidate needs no more memory
        copy_state(tree.states[node], state)
        if state[STOCK_SIZE]:
            write_features(state, evaluator.open_stock, evaluator.notes, out.codes[turn])
            out.priors[turn] = POINT * (evaluator.par - score(state))
            out.targets[turn] = chance(tree.values[node])
            apply_move(state, DRAW)


@kernel
def _look_back(targets: Floats, result: float, trace: float) -> None:
    """Replace each turn's own value with its TD(lambda) return."""
    target = result
    for turn in range(len(targets) - 1, -1, -1):
        value = float(targets[turn])
        targets[turn] = target
        target = trace * target + (1 - trace) * value


def play_games(
    rules: Rules, weights: dict[str, Floats], lesson: Lesson, deals: Sequence[int]
) -> Played:
    """Play `deals`. Wins are rare at first, so a loss is graded by the score that it ends on."""
    started, evaluator = time.process_time(), make_evaluator(rules.variant, weights)
    tree = new_tree(max(lesson.effort.positions, lesson.effort.endgame))
    shape = (len(deals), rules.variant.stock)
    codes = np.zeros((*shape, len(evaluator.codes)), np.uint8)
    arrays: list[NDArray[Any]] = [codes, *np.zeros((3, *shape), np.float32)]
    for game, deal in enumerate(deals):
        state, out = dealt(empty_state(rules), deal), Examples(*(array[game] for array in arrays))
        _play_game(state, tree, evaluator, lesson.effort, out)
        out.won[:] = won = is_won(state)
        closeness = max(1 - score(state) / (_HOPELESS * evaluator.par), 0)
        _look_back(out.targets, 1.0 if won else lesson.consolation * closeness, lesson.trace)
    examples = Examples(*(array.reshape(-1, *array.shape[2:]) for array in arrays))
    return Played(examples, int(arrays[-1][:, 0].sum()), time.process_time() - started)
