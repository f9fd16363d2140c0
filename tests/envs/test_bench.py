"""`ft-gym bench` measures what it says. No speed is asserted."""

import numpy as np

from agents._bench import environments


def test_the_recorded_actions_are_allowed_ones():
    masks = np.array([[0, 1, 0, 1], [0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]], np.int8)
    generator = np.random.default_rng(0)
    picks = np.array([environments._random_allowed(masks, generator) for _ in range(30)])
    assert set(picks[:, 0]) == {1, 3} and set(picks[:, 2]) == {0}


def test_each_speed_stands_beside_its_peers(cli, monkeypatch):
    monkeypatch.setattr(environments, "_SINGLE_STEPS", 200)
    outcome = cli("bench", "--games", 4, "--rounds", 1, "--json")
    rows = {row["name"]: row for row in outcome.rows}
    ours, peer = rows["vector, state"], rows["vector CartPole-v1"]
    assert ours["peers"][peer["name"]] == ours["steps_per_second"] / peer["steps_per_second"]
    assert {"vector, features", "single, state", "CartPole-v1"} <= rows.keys()


def test_a_bad_variant_is_refused(cli):
    code, _, stderr = cli("bench", "--variant", "minni")
    assert code == 2 and "did you mean 'mini'" in stderr
