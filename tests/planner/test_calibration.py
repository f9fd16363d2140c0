"""A planner's chances are fitted to its own games, as part of its run."""

import numpy as np
import pytest

import agents
from agents.planner.calibration import UNCALIBRATED, fit_calibration
from agents.runs.folder import read_weights
from ft_gym import Game
from tests.tiny import tiny_config


def test_the_fit_finds_the_weights_that_made_the_results():
    rng, truth = np.random.default_rng(0), np.array([0.7, 1.2, 0.4, -0.5, 0.2])
    evidence = np.column_stack([np.ones(40_000), rng.normal(size=(40_000, 4))])
    won = rng.random(40_000) < 1 / (1 + np.exp(-evidence @ truth))
    games = list(zip(np.split(evidence, 4000), np.split(won, 4000), strict=True))
    assert fit_calibration(games) == pytest.approx(truth, abs=0.06)


def test_a_run_ends_calibrated_and_can_be_calibrated_again(tmp_path, cli):
    run = agents.train(tiny_config("planner"), runs=tmp_path)
    first = read_weights(run.best_weights()).label.calibration
    before = agents.hint(Game(1, "mini"), run).win_probability
    assert len(first) == len(UNCALIBRATED) and tuple(first) != UNCALIBRATED
    unfitted = agents.hint(Game(1, "mini"), run.folder / "latest.safetensors")
    assert before and unfitted.move and unfitted.win_probability is None
    assert cli("calibrate", run.folder, "--deals", "20101-20140", "--workers", 1).code == 0
    assert agents.hint(Game(1, "mini"), run).win_probability != before
    planners = read_weights(run.best_weights()).label.calibration
    assert (
        cli("calibrate", run.folder, "--deals", "20141-20160", "--workers", 1, "--coach").code == 0
    )
    label = read_weights(run.best_weights()).label
    assert label.calibration_for(False) == planners != label.calibration_for(True)
    outcome = cli("calibrate", run.folder, "--deals", "1-40")
    assert outcome.code == 2 and "is a test deal" in outcome.stderr
