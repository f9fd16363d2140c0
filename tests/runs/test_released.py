"""The runs that releases really wrote, if `FT_GYM_RELEASED` names a folder for each release."""

import json
import os
import shutil
from pathlib import Path

import pytest

import agents

RELEASES = sorted(Path(at).iterdir()) if (at := os.environ.get("FT_GYM_RELEASED")) else []
RUNS = [run for release in RELEASES for run in sorted(release.glob("runs/*"))]


def lines_of(path, agent):
    games = map(json.loads, path.read_text().splitlines())
    return [game["moves"] for game in games if game.get("agent", "").endswith(agent)]


@pytest.mark.parametrize("stored", RUNS, ids=lambda run: f"{run.parents[1].name}-{run.name}")
def test_a_run_plays_serves_init_and_resumes(stored, tmp_path):
    run = agents.Run.open(shutil.copytree(stored, tmp_path / "runs" / stored.name))
    agents.evaluate(run, "1-30", auto_home="safe", games=(games := tmp_path / "games.jsonl"))
    played = lines_of(games, stored.name)
    assert len(played) == 30
    if run.config.algorithm != "planner":  # whose search may improve
        assert played == lines_of(stored.parents[1] / "games.jsonl", f"runs/{stored.name}")
    assert agents.train(run.config, {"init": run, "steps": 1}, runs=tmp_path).status == "finished"
    longer = agents.train(resume=run, overrides={"steps": run.info["steps"] + 1})
    assert longer.status == "finished" and longer.info["steps"] > run.info["steps"]


@pytest.mark.parametrize("path", [path for one in RELEASES for path in one.glob("*.toml")])
def test_a_users_config_trains(path, tmp_path):
    settings = agents.train(path, {"threads": 1}, runs=tmp_path).config.ppo
    assert (settings.num_envs, settings.ent_coef) == (64, 0.02)
