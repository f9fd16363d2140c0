"""The files that releases really wrote, where a folder for each release is at hand."""

import json
import os
import shutil
from pathlib import Path

import pytest

import agents
from ft_gym.formats.files import iter_games

BESIDE = Path(__file__).resolve().parents[3] / "shared" / "released"
RELEASED = Path(os.environ.get("FT_GYM_RELEASED") or BESIDE)


def each(pattern):
    """Runs a test on each such file, as a path within a copy of its release, which is the cwd."""
    found = [str(path.relative_to(RELEASED)) for path in sorted(RELEASED.glob(f"*/{pattern}"))]
    return pytest.mark.parametrize("path", found, indirect=True)


@pytest.fixture
def path(request, tmp_path, monkeypatch):
    release, *rest = Path(request.param).parts
    copy = shutil.copytree(RELEASED / release, tmp_path / release, copy_function=shutil.copyfile)
    for folder in (copy, *filter(Path.is_dir, copy.rglob("*"))):
        folder.chmod(0o700)
    monkeypatch.chdir(copy)
    return Path(*rest)


def lines_of(path, agent):
    games = map(json.loads, Path(path).read_text().splitlines())
    return [game["moves"] for game in games if game.get("agent", "").endswith(str(agent))]


def goes_on(run):
    longer = agents.train(resume=run, overrides={"steps": run.info["steps"] + 1})
    return longer.status == "finished" and longer.info["steps"] > run.info["steps"]


@each("runs/*")
def test_a_run_plays_serves_init_and_resumes(path):
    run = agents.Run.open(path)
    agents.evaluate(run, "1-30", auto_home="safe", games="again.jsonl")
    assert len(played := lines_of("again.jsonl", path)) == 30
    if run.config.algorithm != "planner":  # whose search may improve
        assert played == lines_of("games.jsonl", path)
    brief = {"init": run, "steps": 1, "validation.deals": "20001-20005"}
    assert agents.train(run.config, brief).status == "finished"
    assert goes_on(run)


@each("curriculum")
def test_a_curriculum_resumes_and_knows_its_starts(path):
    run = agents.Run.open(path)
    assert goes_on(run)
    (row,) = agents.evaluate(run, starts=run.config.env.starts)
    assert row.learned_from == row.deals


@each("*.toml")
def test_a_users_config_trains(path):
    settings = agents.train(path, {"threads": 1}).config.ppo
    assert (settings.num_envs, settings.ent_coef) == (64, 0.02)


@each("games.jsonl")
def test_games_replay(path):
    records = map(json.loads, path.read_text().splitlines())
    assert [game.home for game in iter_games(path)] == [record["home"] for record in records]


@each("journal.jsonl")
def test_the_solvers_journal_is_finished(cli, path):
    before, job = path.read_text(), ["--deals", "1-40", "--positions", 10**6, "--workers", 1]
    rows = cli("solve", "--variant", "mini", *job, "--journal", path, "--json").rows
    verdicts = [row.get("verdict") for row in rows]
    assert (verdicts.count("won"), verdicts.count("lost")) == (31, 9)
    assert path.read_text().startswith(before)


@each("evaluation.jsonl")
def test_an_evaluations_journal_is_finished(cli, path):
    job = ["--variant", "mini", "--auto-home", "safe", "--deals", "1-60", "--workers", 1]
    done = cli("evaluate", "runs/ppo", "greedy", *job, "--journal", path, "--json")
    assert [row["wins"] for row in done.rows] == [26, 19] and "Reused" in done.stderr


@each("report/report.json")
def test_a_report_enters_with_its_figures(path):
    rows = json.loads(path.read_text())["summary"]
    results = agents.evaluate(path, "1-30", report="again")
    for key in ("agent", "wins", "deals", "mean_home", "fingerprint", "lost"):
        assert [row.get(key) for row in results] == [row.get(key) for row in rows]


@each("map.jsonl.gz")
def test_a_map_verifies(cli, path):
    done = cli("map", "verify", path)
    assert done.code == 0 and "16" in done.stdout + done.stderr


@each("datasets")
def test_minari_loads_a_dataset_and_recovers_its_environment(path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(path.resolve()))
    dataset = minari.load_dataset("ft-gym/greedy-v0")
    (details,) = dataset.storage.get_episode_metadata([0])
    observation, _ = dataset.recover_environment().reset(options=details["options"])
    assert (observation == dataset[0].observations[0]).all()
