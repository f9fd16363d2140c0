"""The learning algorithms. Each is one file, which declares its settings and what it plays with.

- `ppo` and `dqn` learn from reward alone, on stable-baselines3.
- `planner` learns a value network from games that its own search plays.
- `distil` learns a teacher's moves, and `dagger` how a searching teacher rates its own.

Start with `Learner`, the base class of them all and of your own. `common` holds what they share.
A module that is added here becomes an algorithm: its `Learner` is the class named like the module.
These modules import torch only inside their methods, so that reading a config is quick.
"""

from agents.algorithms.common.learner import Learner

__all__ = ["Learner"]
