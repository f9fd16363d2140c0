import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, signal
import psutil, torch
import agents
from tests.networks.positions import positions

torch.set_num_threads(4)
observations, masks = (part.numpy() for part in positions("forty-thieves", games=8))
threads = psutil.Process().num_threads()
expected = agents.load("ppo").act(observations, masks).tolist()
print(psutil.Process().num_threads() - threads, torch.get_num_threads(), flush=True)

torch.ones(1 << 22).exp().sum()  # starts torch's threads, which the child will lack
if not os.fork():
    signal.alarm(60)
    agents.load("dqn").act(observations, masks)
    os._exit(agents.load("ppo").act(observations, masks).tolist() != expected)
print(os.wait()[1])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_an_agent_starts_no_threads_and_plays_in_a_forked_child():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["0 4", "0"]
