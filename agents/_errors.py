"""The failure of work whose input was sound."""


class RunError(RuntimeError):
    """A run or a job had to stop. The message says why, and what was kept."""
