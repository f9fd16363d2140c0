"""The planner's close calls: gaps that are means over every next card."""

import numpy as np
import pytest
import torch

import agents
from agents.algorithms.common.expected_gaps import rate_close_calls
from agents.algorithms.common.self_play import RoundSettings, play_games
from agents.players.planning import SearchBudget, search_turn, sigmoid
from agents.players.registry import resolve
from ft_gym import Game, InputError
from ft_gym.rules.moves import DRAW, apply_move
from ft_gym.rules.state import STOCK_SIZE, TABLEAU, hide_stock, stock_cards
from ft_gym.rules.variants import make_rules
from ft_gym.search.evaluator import make_evaluator
from ft_gym.search.tree import new_tree
from tests.tiny import tiny_config, tiny_learner

RULES = make_rules("mini", auto_home="safe")
BUDGET = SearchBudget(40, 4.0, 200)
REPLY = 6


@pytest.fixture(scope="module")
def weights():
    return resolve("planner").weights_for(RULES).arrays


def test_close_calls_leave_the_other_examples_alone(weights):
    plain = RoundSettings(BUDGET, 0.5, 0.0, rival_rate=0.5, decided_share=0.5)
    without, together = (
        play_games(RULES, weights, settings, range(20001, 20051))
        for settings in (plain, plain._replace(close_call_rate=1.0, close_call_reply=REPLY))
    )
    assert all((without[name] == together[name]).all() for name in without)
    assert len(together["close_present"]) > 20 and together["close_present"][:, :2].all()


def test_a_candidate_is_worth_the_mean_over_the_stock_whatever_its_order(weights):
    evaluator, tree, checked = make_evaluator(RULES.variant, weights), new_tree(40), 0
    for deal in range(20001, 20031):
        game = Game(deal, "mini", auto_home="safe")
        rated, shuffled = (
            rate_close_calls(evaluator, each.state[None].copy(), BUDGET, REPLY)
            for each in (game, game.resample_stock(deal))
        )
        assert all(np.array_equal(rated[name], shuffled[name]) for name in rated)
        if not len(rated["close_expected"]):
            continue
        best = tree.states[search_turn(tree, evaluator, game.state.copy(), 40, 4.0)].copy()
        values = []
        for card in stock_cards(best).tolist():
            state = best.copy()
            state[TABLEAU - int(state[STOCK_SIZE])] = card
            apply_move(state, DRAW)
            hide_stock(state)
            values.append(sigmoid(tree.values[search_turn(tree, evaluator, state, REPLY, 4.0)]))
        assert rated["close_expected"][0, 0] == pytest.approx(np.mean(values), abs=1e-6)
        checked += 1
    assert checked >= 5


def test_the_loss_is_blind_to_an_error_that_all_candidates_share():
    learner = tiny_learner("planner", "planner.close_call_rate=1")
    learner.store(learner.example_maker()(range(20001, 20005)))
    batch = {name: torch.as_tensor(rows) for name, rows in learner.sample().items()}
    present = batch["close_present"]
    values, _ = learner.network(batch["close_codes"][present], batch["close_priors"][present])
    exact = torch.zeros(present.shape).masked_scatter(present, values.detach().sigmoid())

    def loss(change):
        return learner.loss(batch | {"close_expected": (exact + change) * present}).item()

    assert loss(torch.tensor(-0.01)) == pytest.approx(loss(torch.tensor(0.0)), abs=1e-5)
    assert loss(torch.tensor([0, -0.05, 0, 0])) > loss(torch.tensor(0.0)) + 0.05


def test_a_run_with_close_calls_and_muon_resumes_and_gets_the_newest_search(tmp_path):
    config = tiny_config("planner", "planner.close_call_rate=0.5", "planner.muon_factor=3")
    run = agents.train(config, runs=tmp_path)
    run = agents.train(resume=run, overrides={"steps": 2 * run.info["steps"]})
    assert run.status == "finished"
    assert resolve(run).weights[0].label.search == "search-2"


def test_close_calls_are_refused_with_an_open_stock():
    with pytest.raises(InputError, match="close_call_rate must be 0"):
        tiny_config("planner", "planner.close_call_rate=0.5", "env.stock=open")
