"""The planner's games against the stock, turned into examples for its value network."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.players.planning import SearchBudget, plan_turn, sigmoid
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


class RoundSettings(NamedTuple):
    """How one round is played and judged."""

    budget: SearchBudget
    td_lambda: float
    consolation: float  # the most that a loss is worth, a win being 1


class Examples(NamedTuple):
    """Positions that the search chose to draw from."""

    codes: Codes
    priors: Floats  # the hand evaluator's value
    targets: Floats  # what the game was worth, as later searches and its end had it
    won: Floats


@kernel
def _play_game(
    state: State, tree: Tree, evaluator: Evaluator, budget: SearchBudget, out: Examples
) -> None:
    """Play to the end, writing each turn's choice with its own value as the target."""
    for turn in range(len(out.targets) + 1):
        # With one candidate the search needs no second tree and no spare state.
        node = plan_turn(tree, tree, evaluator, state, budget, state)
        copy_state(tree.states[node], state)
        if state[STOCK_SIZE]:
            write_features(state, evaluator.open_stock, evaluator.notes, out.codes[turn])
            out.priors[turn] = POINT * (evaluator.par - score(state))
            out.targets[turn] = sigmoid(tree.values[node])
            apply_move(state, DRAW)


@kernel
def td_lambda_returns(targets: Floats, result: float, td_lambda: float) -> None:
    """Replace each turn's own value with its TD(λ) return."""
    target = result
    for turn in range(len(targets) - 1, -1, -1):
        value = float(targets[turn])
        targets[turn] = target
        target = td_lambda * target + (1 - td_lambda) * value


def play_games(
    rules: Rules, weights: dict[str, Floats], settings: RoundSettings, deals: Sequence[int]
) -> dict[str, NDArray[Any]]:
    """Play `deals`, and return the fields of `Examples`, with equally many rows for each game.

    Wins are rare at first, so a loss is graded by the score that it ends on.
    """
    evaluator = make_evaluator(rules.variant, weights)
    tree = new_tree(max(settings.budget.positions, settings.budget.endgame))
    shape = (len(deals), rules.variant.stock)
    codes = np.zeros((*shape, len(evaluator.codes)), np.uint8)
    arrays: list[NDArray[Any]] = [codes, *np.zeros((3, *shape), np.float32)]
    for game, deal in enumerate(deals):
        state, out = dealt(empty_state(rules), deal), Examples(*(array[game] for array in arrays))
        _play_game(state, tree, evaluator, settings.budget, out)
        out.won[:] = won = is_won(state)
        closeness = max(1 - score(state) / (_HOPELESS * evaluator.par), 0)
        td_lambda_returns(
            out.targets, 1.0 if won else settings.consolation * closeness, settings.td_lambda
        )
    return Examples(*(array.reshape(-1, *array.shape[2:]) for array in arrays))._asdict()
