"""Runs that train in a process for each core."""

import os
import subprocess
import sys
import tempfile

import numpy as np
import psutil
import pytest
import torch

from agents._errors import RunError
from agents.algorithms import Learner
from agents.algorithms.common.team import Team, team_size
from agents.runs import Run, load_config
from agents.runs.folder import LATEST
from agents.runs.weights import Weights
from agents.training.replicas import start_learner
from agents.training.starting import prepare_new
from agents.training.validation import play_validation, validate
from tests.tiny import tiny_config, tiny_learner

OWN_NETWORK = "network.class=tests.own_parts:Mlp"


def test_a_team_takes_every_core_that_gets_a_fair_share():
    assert [team_size(cores, 512, 1024) for cores in (1, 2, 3, 5, 64)] == [1, 2, 3, 5, 8]
    assert [team_size(3, games, 1024) for games in (1, 31, 33, 48)] == [1, 1, 2, 3]


def test_the_members_parts_make_up_the_whole():
    parts = [Team(rank, 3).part(50) for rank in range(3)]
    assert parts == [range(16), range(16, 33), range(33, 50)]


def test_the_members_act_as_one_learner(tmp_path, monkeypatch):
    """One team serves all of these checks, since starting it takes seconds."""

    def averaged(learner, max_norm):
        parameters = list(learner.network.parameters())
        for parameter in parameters:
            parameter.grad = torch.full_like(parameter, 1.0 + 2 * learner.team.rank)
        if learner.team.rank:
            parameters[0].grad = None  # as for a layer that this member's samples did not use
        learner.team.average_gradients(parameters, max_norm)
        return [parameter.grad.clone() for parameter in parameters]

    def shared_out(learner, start):
        tensors = [torch.full((2, size), float(start + size)) for size in (1, 2, 3)]
        results = learner.team.share_out(lambda tensor: 10 * tensor + learner.team.rank, tensors)
        return [result[1].tolist() for result in results]

    def fail_in_the_replica(learner):
        1 / (1 - learner.team.rank)
        learner.team.gather(None)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    config = tiny_config("dqn", "threads=2", "dqn.num_envs=32", OWN_NETWORK)
    with start_learner(config) as replicas:
        label = prepare_new(replicas)
        for gradients in replicas.call(averaged, np.inf):
            assert [set(one.flatten().tolist()) for one in gradients[:2]] == [{0.5}, {2.0}]
        for gradients in replicas.call(averaged, 3.0):
            assert torch.nn.utils.get_total_norm(gradients) == pytest.approx(3, 1e-4)

        for start in range(3):  # the last digit tells which member computed each result
            expected = [[10 * start + 10], [10 * start + 21] * 2, [10 * start + 30] * 3]
            assert replicas.call(shared_out, start) == [expected, expected]

        assert not list(tmp_path.glob("ft-gym*"))  # so a killed run leaves nothing

        before = replicas.learner.get_weights()
        assert all("train/loss" in metrics for metrics in replicas.call(Learner.iterate))
        ours, theirs = replicas.call(Learner.get_weights)
        assert all(np.array_equal(ours[name], theirs[name]) for name in ours)
        assert not np.array_equal(ours["layers.1.weight"], before["layers.1.weight"])
        assert replicas.call(lambda learner: learner.steps) == [1024, 1024]

        state = replicas.call(Learner.state_dict)[0]
        assert len({game.tobytes() for game in state["games.states"]}) == 32
        alone = tiny_learner("dqn", "dqn.num_envs=32", OWN_NETWORK)
        alone.load_state_dict(state)
        assert np.array_equal(alone.env.batch.states, state["games.states"])

        games = play_validation(Weights(label, ours), None, range(20001, 20021))
        assert validate(replicas, label)["mean_home"] == np.mean([home for _, home in games])

        replica = psutil.Process(replicas.call(lambda _: os.getpid())[1])
        with pytest.raises(ZeroDivisionError) as caught:
            replicas.call(fail_in_the_replica)
        assert "fail_in_the_replica" in caught.value.__notes__[0]
        replica.kill()
        with pytest.raises(RunError, match="processes died"):
            replicas.call(Learner.iterate)
    assert not replica.is_running()


def test_a_script_with_no_guard_trains_on_two_cores_and_resumes_exactly(tmp_path):
    (tmp_path / "tiny.toml").write_text(tiny_config("ppo", "threads=2").to_toml())
    (tmp_path / "script.py").write_text(
        """
import agents, psutil, torch
from agents.networks import MoveNetwork

class Mine(MoveNetwork):
    pass

print("started")
parts = {"network": {"class": Mine, "args": {"width": 32}}}
parts["env.reward"] = lambda before, after: after.home - before.home
threads = torch.get_num_threads()
agents.train("tiny.toml", parts)
alone = lambda *_: not psutil.Process().children()  # so a run with a replica stops at once
stopped = agents.train("tiny.toml", parts, callback=alone)
print(stopped.status, agents.train(resume=stopped).status)
print(psutil.Process().children(), torch.get_num_threads() == threads)
"""
    )
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    printed = subprocess.check_output(
        [sys.executable, "script.py"], cwd=tmp_path, env=os.environ | path, text=True
    )
    assert printed.splitlines() == ["started", "stopped finished", "[] True"]
    whole, resumed = (tmp_path / "runs" / name for name in ("ppo", "ppo-2"))
    assert (whole / LATEST).read_bytes() == (resumed / LATEST).read_bytes()
    assert load_config(Run.open(whole).config).network.name == "__main__:Mine"


def test_members_that_find_unequal_numbers_of_examples_stay_in_step():
    settings = ("threads=2", "dagger.num_envs=32", "dagger.teacher=planner@30")
    with start_learner(tiny_config("dagger", *settings)) as replicas:
        prepare_new(replicas)
        before = replicas.learner.get_weights()
        replicas.call(Learner.iterate)
        assert len(set(replicas.call(lambda learner: len(learner.buffer)))) == 2
        ours, theirs = replicas.call(Learner.get_weights)
    assert all(np.array_equal(ours[name], theirs[name]) for name in ours)
    assert not np.array_equal(ours["kinds"], before["kinds"])


def test_three_members_share_games_and_minibatches_that_three_does_not_divide():
    settings = ("ppo.num_envs=50", "ppo.batch_size=100", "ppo.sample_fraction=0.5")
    settings += ("ppo.double_num_envs_at=[400]",)
    with start_learner(tiny_config("ppo", "threads=3", *settings)) as replicas:
        before = replicas.learner.get_weights()
        assert replicas.call(lambda learner: learner.env.num_envs) == [16, 17, 17]
        for _ in range(2):
            replicas.call(Learner.iterate)
        assert replicas.call(lambda learner: learner.steps) == [(50 + 100) * 8] * 3
        ours, *others = replicas.call(Learner.get_weights)
        state = replicas.call(Learner.state_dict)[0]
    assert all(np.array_equal(ours[name], theirs[name]) for theirs in others for name in ours)
    assert not np.array_equal(ours["kinds"], before["kinds"])
    assert len({game.tobytes() for game in state["games.states"]}) == 100
