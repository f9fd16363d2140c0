"""Takes an algorithm through a run. Start with `train`, which is also `agents.train`.

`starting` makes a learner ready for a new run or a resumed one, `trainer` validates, saves and
stops it, `replicas` runs its copies on further cores, and `display` shows how it goes.
"""

from agents.training.api import train
from agents.training.trainer import Callback

__all__ = ["Callback", "train"]
