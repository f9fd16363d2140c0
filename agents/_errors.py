"""Errors of the kit beyond plain bad input."""

import traceback

from ft_gym._errors import InputError


class RunError(RuntimeError):
    """A run or a job had to stop, though its input was sound. The message says what was kept."""


class OwnCodeError(InputError):
    """A user's own agent raised an exception.

    `trace` is that exception's traceback as text, which survives the trip from a worker.
    """

    def __init__(self, message: str, cause: BaseException | None = None) -> None:
        super().__init__(message)
        self.trace = "".join(traceback.format_exception(cause)) if cause else ""
