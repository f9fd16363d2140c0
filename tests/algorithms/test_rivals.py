"""The planner's rivals: games that branch off at a rejected position and meet the same cards."""

import numpy as np
import pytest
import torch

import agents
from agents.planner.budgets import SearchBudget
from agents.planner.self_play import RoundSettings, gap_returns, network_inputs, play_games
from agents.players.registry import resolve
from ft_gym.rules.variants import make_rules
from tests.tiny import tiny_config, tiny_learner

RULES = make_rules("mini", auto_home="safe")
DEALS = range(20001, 20201)


def play(td_lambda=0.5, waits=False, **settings):
    weights = resolve("planner").weights_for(RULES).arrays
    round_settings = RoundSettings(
        SearchBudget(40, 4.0, 200, waits=waits), td_lambda, 0.0, **settings
    )
    return play_games(RULES, weights, round_settings, DEALS)


def test_a_gap_takes_in_later_gaps_only_while_the_same_rival_plays():
    gaps = np.array([0.1, 0.3, -0.5, 0.2, 0.7], np.float32)
    gap_returns(gaps, np.array([1, 2, 3, 1, 0]), 0.5)
    assert gaps[:4] == pytest.approx([0.0, -0.1, -0.5, 0.2], abs=1e-6)


def test_rivals_leave_the_games_themselves_alone():
    alone, paired = play(), play(rival_rate=1.0, rival_turns=3.0)
    assert all((alone[key] == paired[key]).all() for key in ("states", "targets", "won", "first"))
    assert alone["first"].sum() == len(DEALS) and len(alone["won"]) == 32 * len(DEALS)


def test_self_play_that_waits_wins_more_games():
    def wins(waits):
        examples = play(waits=waits)
        return examples["won"][examples["first"]].sum()

    assert wins(True) > wins(False)


def test_a_rival_is_another_position_and_does_worse_on_average():
    examples = play(rival_rate=1.0, rival_turns=1.0)
    paired = examples["has_rival"]
    assert 0.05 < paired.mean() < 0.9
    assert (examples["states"] != examples["rival_states"])[paired].any(1).all()
    gaps = examples["gaps"][paired]
    assert gaps.mean() < -3 * gaps.std() / len(gaps) ** 0.5


def test_a_rival_that_plays_to_the_end_gives_the_difference_of_the_results():
    examples = play(td_lambda=1.0, rival_rate=1.0, rival_turns=1e9)
    paired = examples["has_rival"]
    rivals_result = (examples["won"] + examples["gaps"])[paired]
    assert set(np.round(rivals_result, 4)) == {0, 1}
    assert (examples["gaps"][paired] < -0.5).any()


def test_thinning_out_decided_games_keeps_each_games_first_example():
    whole, thinned = play(), play(decided_share=0.1)
    assert len(thinned["won"]) < 0.8 * len(whole["won"])
    assert (thinned["won"][thinned["first"]] == whole["won"][whole["first"]]).all()


def test_a_decided_game_may_end_early_on_its_chance():
    whole, cut = play(), play(early_end=1.0)
    assert len(cut["won"]) < 0.9 * len(whole["won"])
    results, chances = whole["won"][whole["first"]], cut["won"][cut["first"]]
    assert np.abs(results - chances).mean() < 0.02 and not set(chances) <= {0, 1}


def test_the_gap_loss_moves_the_difference_of_two_values_toward_the_gap():
    def learned_gap(gap):
        learner = tiny_learner("planner", "planner.rival_rate=1", "planner.rival_weight=10")
        examples = learner.example_maker()(range(20001, 20005))
        paired = examples["has_rival"]
        learner.buffer.add(examples | {"gaps": np.full_like(examples["gaps"], gap)})
        with learner.seeded():
            for _ in range(30):
                learner.update()
        chosen, rival = (
            learner.network(
                *map(torch.tensor, network_inputs(RULES.variant, False, examples[key][paired]))
            )[0].sigmoid()
            for key in ("states", "rival_states")
        )
        return (rival - chosen).mean().item()

    assert learned_gap(0.3) > learned_gap(-0.3) + 0.01


def test_a_run_with_rivals_and_muon_resumes(tmp_path):
    config = tiny_config("planner", "planner.rival_rate=0.5", "planner.muon_factor=3")
    run = agents.train(config, runs=tmp_path)
    run = agents.train(resume=run, overrides={"steps": 2 * run.info["steps"]})
    assert run.status == "finished"
