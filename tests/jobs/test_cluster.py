"""What a Python program gets from a real Ray cluster, whose node shares no folder with it."""

import os
import subprocess
import sys

import pytest

from agents import LoopbackCluster

pytest.importorskip("ray")

PARTS = """
import torch
from agents.networks import Network

class Linear(Network):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.layer = torch.nn.Linear(observation_space.shape[0], int(action_space.n) + 1)

    def forward(self, observations, masks):
        outputs = self.layer(observations.float())
        return outputs[:, 1:], outputs[:, 0]

def tops(states):
    return states.tops
"""

PROGRAM = """
import os, signal, sys, time
import ray
import agents
from agents._jobs.pool import Pool

address, handler = sys.argv[1], signal.getsignal(signal.SIGTERM)
settings = {"steps": 256, "ppo.num_envs": 32, "ppo.n_steps": 8, "ppo.batch_size": 128, "threads": 1}
settings |= {"network.class": "parts:Linear", "env.observation": "parts:tops"}
run = agents.train("mini-ppo", settings | {"validation.deals": "20001-20002"})
entrants = [run, lambda turn: turn.moves[0]]
there, here = (agents.evaluate(entrants, "1-8", ray=place) for place in (address, None))
assert [home.tolist() for home in there.home.values()] == [h.tolist() for h in here.home.values()]
assert signal.getsignal(signal.SIGTERM) == handler and sys.stdout is sys.__stdout__

ray.init(address, log_to_driver=False)
reserved = lambda task: ray.get_runtime_context().get_assigned_resources().get("GPU", 0)
for gpus, expected in ((0, 0), (0.5, 0.5), ("auto", 1)):
    with Pool(ray=address, gpus=gpus) as pool:
        assert list(pool.map(reserved, [1])) == [expected]
with Pool(ray=address, cpus=0, gpus=0.25) as pool:
    assert pool.size == 4

def second_is_queued(task):  # on a node with room for one task
    deadline = time.monotonic() + 30
    while not os.path.exists(queued) and time.monotonic() < deadline:
        time.sleep(0.01)
    return os.path.exists(queued)

def tasks():
    yield 1
    open(queued, "w").close()
    yield 2

queued = os.path.abspath("queued")
with Pool(ray=address) as pool:
    assert pool.size == 1 and all(pool.map(second_is_queued, tasks()))
assert ray.is_initialized()
"""


def test_own_parts_travel_gpus_are_reserved_and_the_caller_is_left_as_it_was(tmp_path):
    (tmp_path / "parts.py").write_text(PARTS)
    with LoopbackCluster() as cluster:
        cluster.add_node(cpus=1, gpus=1)
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, cluster.address],
            cwd=tmp_path,
            env=os.environ | cluster.environment,
            capture_output=True,
            text=True,
        )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
