import json

import numpy as np
import pytest

from ft_gym import Game

minari = pytest.importorskip("minari")

MINI = ("--variant", "mini", "--workers", 1, "--json")


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


def replay(dataset_id):
    """Check every step of a dataset against the environment, and count the games won."""
    dataset = minari.load_dataset(dataset_id)
    env, wins = dataset.recover_environment(strict=True), 0
    details = dataset.storage.get_episode_metadata(dataset.episode_indices)
    for episode, detail in zip(dataset, details, strict=True):
        observation, info = env.reset(options=detail["options"])
        for step in range(len(episode) + 1):
            assert np.array_equal(observation, episode.observations[step])
            assert np.array_equal(info["action_mask"], episode.infos["action_mask"][step])
            if step < len(episode):
                observation, reward, terminated, _, info = env.step(episode.actions[step])
                assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
        assert episode.terminations[-1] != episode.truncations[-1]
        wins += info.get("is_success", False)
    return dataset.total_episodes, wins


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("random", []),
        ("lookahead", ["--observation", "features", "--reward", "shaped"]),
        ("solver", ["--stock", "open", "--capacity", "free"]),
        ("greedy", ["--wins-only", "--variant", "ranks=5,columns=4,depth=3"]),
    ],
)
def test_minari_loads_the_games_and_the_environment_replays_them(cli, agent, options):
    (written,) = cli("export", agent, "ft-gym/games-v0", "--count", 10, *MINI, *options).rows
    assert replay("ft-gym/games-v0") == (written["episodes"], written["wins"])
    only_wins = agent == "solver" or "--wins-only" in options
    assert written["episodes"] == (written["wins"] if only_wins else 10)
    assert list(minari.list_local_datasets()) == ["ft-gym/games-v0"]


def test_deal_numbers_beyond_64_bits_survive(cli):
    cli("export", "greedy", "big-v1", "--deals", 10**20 - 1, *MINI)
    assert replay("big-v1")[0] == 1


def test_a_run_into_any_empty_column_is_recorded_as_the_leftmost():
    from agents.datasets import Contents, _environment, record_episode
    from ft_gym.rules.variants import make_rules

    variant, rng, renamed = "ranks=5,columns=8,depth=1", np.random.default_rng(0), 0
    env = _environment(make_rules(variant, "free"), Contents())
    for deal in range(1, 9):
        game = Game(deal, variant, capacity="free")
        while len(game.line) < 150 and (moves := game.legal_moves()):
            game.play(str(rng.choice(moves)))
        record_episode(env, deal, game.line)
        ours, theirs = env.unwrapped.position(), game.position()
        assert sorted(ours["columns"]) == sorted(theirs["columns"])
        assert ours["foundations"] == theirs["foundations"]
        renamed += ours["columns"] != theirs["columns"]
    assert renamed


@pytest.mark.parametrize("dataset_id", ["ft/games-v0", "a/b/games-v1"])
def test_any_id_that_minari_takes_is_taken(cli, dataset_id):
    assert cli("export", "greedy", dataset_id, "--count", 1, *MINI).code == 0
    assert list(minari.list_local_datasets()) == [dataset_id]


def test_test_deals_go_only_into_a_dataset_that_is_marked(cli, datasets):
    command = ["export", "greedy", "games-v0", "--deals", "10000-10001", *MINI]
    outcome = cli(*command)
    assert outcome.code == 2 and "test deals, and 1 of these" in outcome.stderr
    assert cli(*command, "--holds-test-deals").code == 0
    metadata = minari.load_dataset("games-v0").storage.metadata
    assert metadata["ft_gym"]["test_deals"] == 1 and "do not train" in metadata["description"]


def test_a_dataset_is_never_overwritten(cli, datasets):
    cli("export", "greedy", "games-v0", "--count", 2, *MINI)
    outcome = cli("export", "random", "games-v0", "--count", 3, *MINI)
    assert outcome.code == 2
    metadata = json.loads((datasets / "games-v0/data/metadata.json").read_text())
    assert (metadata["algorithm_name"], metadata["total_episodes"]) == ("greedy", 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["../out-v0"], "looks like"),
        (["games"], "looks like"),
        (["games-v0", "--reward", "card"], "did you mean"),
        (["games-v0", "--deals", "1"], "not both"),
        (["games-v0", "--wins-only"], "nothing to export"),
    ],
)
def test_bad_input_leaves_nothing_behind(cli, datasets, arguments, message):
    outcome = cli("export", "random", *arguments, "--count", 2, "--workers", 1)
    assert outcome.code == 2
    assert message in outcome.stderr
    assert not list(datasets.glob("*"))


def test_a_full_disk_names_the_dataset_and_leaves_nothing(cli, tmp_path, monkeypatch, small_disk):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "full"))
    with small_disk(300_000):
        outcome = cli("export", "greedy", "big-v0", "--count", 16, "--workers", 1)
    assert outcome.code == 1
    assert outcome.stderr == f"Error: {tmp_path / 'full/big-v0'}: File too large.\n"
    assert not any((tmp_path / "full").iterdir())
