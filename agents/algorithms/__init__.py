"""The learning algorithms, one to a file: `ppo`, `dqn`, `planner` and `distil`."""
