"""What training reads and writes. Nothing here needs torch.

Start with `Run`, a run folder. `config` reads and checks configs, `weights` holds the format of
weights files, and `parts` finds a user's own network, observation, reward or algorithm by name.
"""

from agents.runs.config import Config, load_config
from agents.runs.folder import Run, read_weights
from agents.runs.weights import Label, Weights

__all__ = ["Config", "Label", "Run", "Weights", "load_config", "read_weights"]
