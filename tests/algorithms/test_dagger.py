import numpy as np
import pytest

from agents.algorithms.common.move_ratings import Effort, rate_moves
from agents.planner.plans import spell_route
from agents.planner.waiting import find_route
from agents.players.registry import load_player, resolve
from ft_gym import InputError
from ft_gym.envs.batch import Batch
from ft_gym.mdp.actions import action_of
from ft_gym.rules.moves import DRAW
from ft_gym.rules.state import STOCK_SIZE, TABLEAU, hide_stock
from ft_gym.search.evaluator import evaluate_position
from ft_gym.search.lines import LINE_SIZE
from ft_gym.search.loops import cut_loops
from ft_gym.search.tree import search_turn
from tests.tiny import tiny_learner

EFFORT = Effort(positions=200, move_positions=12, margin=3.0, move_cost=0.02)


@pytest.fixture(scope="module")
def games():
    """Forty games, three random moves in, while most still have lines to find."""
    batch, rng = Batch(40, auto_home="safe", mask="useful"), np.random.default_rng(0)
    batch.deal(batch.everyone, range(20001, 20041))
    for _ in range(3):
        batch.step((rng.random(batch.masks.shape) * batch.masks).argmax(1))
    return batch


@pytest.fixture(scope="module")
def planner(games):
    return load_player(resolve("planner"), games.rules)


def test_just_the_allowed_moves_are_rated_and_a_draw_by_the_position_as_it_stands(games, planner):
    before = games.states.copy()
    ratings = rate_moves(planner, EFFORT, games.states, games.masks)
    assert np.array_equal(np.isfinite(ratings), games.masks != 0)
    assert np.array_equal(games.states, before)
    values = [evaluate_position(planner.planner.evaluator, state) for state in games.states]
    assert ratings[:, action_of(before[0], DRAW)] == pytest.approx(values, abs=1e-4)


def test_a_move_is_rated_by_the_line_that_it_starts(games, planner):
    alone = EFFORT._replace(positions=1, move_positions=1)
    short, long = (rate_moves(planner, one, games.states, games.masks) for one in (alone, EFFORT))
    gains = long[games.masks != 0] - short[games.masks != 0]
    assert gains.min() > -0.1 and (gains > 0.3).sum() >= 5
    # Whatever the weights, the first move of the best line has that line's value, less its cost.
    player, checked = planner.planner, 0
    for state, ratings in zip(games.states, long, strict=True):
        hide_stock(state := state.copy())
        best = search_turn(player.tree, player.evaluator, state, EFFORT.positions, 1, EFFORT.margin)
        steps, line = find_route(player.tree, best, player.route), np.zeros(LINE_SIZE, np.int16)
        spell_route(player.tree, player.route, -1, steps, player.now, line)
        cut_loops(player.cutter, state, line)
        if (length := line.argmin()) > 1 and np.isfinite(ratings[action_of(state, line[0])]):
            wanted = player.tree.nodes["value"][best] - EFFORT.move_cost * length
            assert ratings[action_of(state, line[0])] == pytest.approx(wanted, abs=1e-4)
            checked += 1
    assert checked > 10


def test_a_move_is_worth_the_position_after_it_less_its_cost_or_what_a_search_adds(games, planner):
    alone = EFFORT._replace(positions=1, move_positions=1)
    short = rate_moves(planner, alone, games.states, games.masks)
    actions = games.masks * (np.arange(games.action_count) != action_of(games.states[0], DRAW))
    after = Batch(40, auto_home="safe", mask="useful")
    after.states[:], after.masks[:] = games.states, games.masks
    movable = np.flatnonzero(actions.any(1))
    after.step(np.where(actions.any(1), actions.argmax(1), -1))
    values = [evaluate_position(planner.planner.evaluator, after.states[at]) for at in movable]
    gains = short[movable, actions.argmax(1)[movable]] + EFFORT.move_cost - values
    assert (np.abs(gains) < 1e-4).sum() > 10 and gains.min() > -3 * EFFORT.move_cost


def test_ratings_do_not_depend_on_the_order_of_the_stock(games, planner):
    shuffled = games.states.copy()
    for state in shuffled:
        np.random.default_rng(1).shuffle(state[TABLEAU - int(state[STOCK_SIZE]) : TABLEAU])
    assert not np.array_equal(shuffled, games.states)
    one, other = (
        rate_moves(planner, EFFORT, rows, games.masks) for rows in (games.states, shuffled)
    )
    assert np.array_equal(one, other)


def test_a_teacher_that_does_not_search_is_refused():
    with pytest.raises(InputError, match=r"must search.*greedy does not"):
        tiny_learner("dagger", "dagger.teacher=greedy")
