import pytest
import torch


@pytest.fixture(autouse=True)
def usual_threads():
    usual = torch.get_num_threads()
    yield
    torch.set_num_threads(usual)


def test_both_passes_are_timed_both_ways(cli):
    rows = cli("bench", "network", "--positions", 4, "--rounds", 1, "--json").rows
    assert [row["pass"] for row in rows] == ["forward", "forward and backward"]
    assert all(row["compiled_ms"] > 0 and row["plain_ms"] > 0 for row in rows)


def test_the_policy_and_the_trainer_play_the_same_deals(cli):
    rows = cli("bench", "policy", "--steps", 100, "--deals", "20001-20010", "--json").rows
    assert [(row["agent"], row["deals"]) for row in rows] == [("train.py", 10), ("MaskablePPO", 10)]
