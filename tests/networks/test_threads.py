import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, signal
import gymnasium, psutil, torch
import agents

torch.set_num_threads(4)
threads = psutil.Process().num_threads()
agent = agents.load("ppo")
envs = gymnasium.make_vec("ft_gym:FortyThieves-v0", num_envs=300, **agent.env_kwargs)
observations, info = envs.reset(seed=0)
masks = info["action_mask"]
expected = agent.act(observations, masks).tolist()
print(psutil.Process().num_threads() - threads, torch.get_num_threads(), flush=True)

torch.ones(1 << 22).exp().sum()  # starts torch's threads, which the child will lack
if not os.fork():
    signal.alarm(60)
    agents.load("dqn").act(observations, masks)
    os._exit(agent.act(observations, masks).tolist() != expected)
print(os.wait()[1])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_an_agent_starts_no_threads_and_plays_in_a_forked_child():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["0 4", "0"]
