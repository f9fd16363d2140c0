import pytest

TINY = """
steps = 1536
threads = 1
[env]
variant = "mini"
[network]
width = 32
[ppo]
num_envs = 16
n_steps = 16
batch_size = 128
[validation]
deals = "20001-20020"
times = 3
[compare]
deals = "1-20"
agents = ["greedy"]
solver_deals = 5
"""


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A config that trains in a fraction of a second."""
    path = tmp_path_factory.mktemp("configs") / "tiny.toml"
    path.write_text(TINY)
    return path
