import sqlite3

import pytest

from agents.runs.config import load_config

optuna = pytest.importorskip("optuna")

SEARCH = ("--search", "ppo.learning_rate=log:1e-6..1e-2", "--search", "ppo.n_epochs=1,2")


@pytest.fixture
def tune(cli, tiny):
    def run(out, trials, *options):
        fixed = ["--metric", "mean_home", "--workers", 1, "--json"]
        return cli("tune", tiny, "--out", out, "--trials", trials, *fixed, *options)

    return run


def substance(rows):
    return [(row["values"], row["state"], row["mean_home"]) for row in rows]


def test_a_sweep_prunes_resumes_and_keeps_its_best_config(tune, tmp_path, monkeypatch):
    from agents.experiments import sweep

    *straight, best = tune(tmp_path / "straight", 7, *SEARCH).rows
    assert len({row["values"]["ppo.learning_rate"] for row in straight}) == 7
    steps = {row["state"]: row["steps"] for row in straight}
    assert steps == {"complete": 1536, "pruned": 1024}
    complete = [row for row in straight if row["state"] == "complete"]
    assert best["mean_home"] == max(row["mean_home"] for row in complete)
    assert load_config(best["best"]).ppo.learning_rate == best["values"]["ppo.learning_rate"]

    def interrupt(_):
        raise KeyboardInterrupt

    out = tmp_path / "what?%20 #"
    tune(out, 3, *SEARCH)
    with monkeypatch.context() as patch:
        patch.setattr(sweep, "_run_trial", interrupt)
        assert tune(out, 7, *SEARCH).code == 130
    assert substance(tune(out, 7, *SEARCH).rows[:-1]) == substance(straight)
    study = optuna.load_study(study_name="sweep", storage=f"sqlite:///{tmp_path}/straight/study.db")
    assert study.best_trial.number == best["trial"]


def test_another_sweeps_folder_is_refused(tune, tmp_path):
    assert "ppo.learning_rate" in tune(tmp_path, 1).rows[0]["values"]
    for change in (SEARCH, ("--steps", 512)):
        assert "different job" in tune(tmp_path, 2, *change).stderr
    (tmp_path / "study.db").write_text("This is no database, however long it goes on.")
    assert "is damaged" in tune(tmp_path, 2).stderr


@pytest.mark.parametrize("name", ["best.toml", "study.db", "sweep.json"])
def test_a_file_that_no_sweep_wrote_is_left_alone(tune, tiny, tmp_path, name):
    (tmp_path / name).write_text(text := load_config(tiny).to_toml())
    code, _, stderr = tune(tmp_path, 1)
    assert code == 2 and name in stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


def test_a_full_disk_names_the_study(tune, tmp_path, monkeypatch):
    tune(tmp_path, 1)
    connect = sqlite3.connect

    def cramped(*arguments):
        database = connect(*arguments)
        database.execute("PRAGMA query_only = true")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    code, _, stderr = tune(tmp_path, 2)
    assert code == 1 and stderr.startswith(f"Error: Cannot write {tmp_path / 'study.db'}: attempt")


def test_a_trial_that_diverges_fails_alone(tune, tmp_path):
    outcome = tune(tmp_path, 4, "--search", "ppo.learning_rate=0.001,1e30")
    assert outcome.code == 0
    states = {row["values"]["ppo.learning_rate"]: row["state"] for row in outcome.rows}
    assert states == {"0.001": "complete", "1e30": "failed"}


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ("ppo.gamma", "A search is"),
        ("steps=1..1e300", "far too large"),
        ("ppo.gamma=0..inf", "must rise"),
        pytest.param("steps=1," + "9" * 1000, "far too large", id="huge"),
        pytest.param("ppo.gamma=" + "1." * 5000, "longer than 2,000", id="long"),
        pytest.param("a." * 5000 + "a=1,2", "Unknown config key", id="deep"),
        ("env.deals=30001-40000,20001-30000", "in both env.deals and validation.deals"),
        ("ppo.gama=0.9..1", "did you mean"),
        ("ppo.gamma=0.9..1.1", "less than or equal to 1"),
        ("ppo.gamma=1..0.9", "must rise"),
        ("ppo.ent_coef=log:0..1", "above 0"),
        ("ppo.n_epochs=1..2.5", "whole numbers"),
        ("ppo.gamma=a..b", "are numbers"),
        ("network.width=32..128", "multiple of 32"),
        ("dqn.gamma=0.9,0.99", "no bearing"),
        ("validation.deals=1-10,11-20", "cannot be searched"),
    ],
)
def test_a_bad_search_is_refused_before_any_trial(tune, tmp_path, search, message):
    outcome = tune(tmp_path / "out", 2, "--search", search)
    assert outcome.code == 2
    assert message in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_no_sweep_is_judged_on_test_deals(tune, tmp_path):
    assert "for testing" in tune(tmp_path, 1, "--set", "validation.deals=test").stderr
