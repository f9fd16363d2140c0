"""How a task's result, or its failure, travels from a worker."""

import functools
import pickle
import traceback
from collections.abc import Callable
from typing import Any

import cloudpickle

ATTEMPTS = 3  # how often a task is started, if its workers keep dying

_load = functools.lru_cache(maxsize=1)(pickle.loads)


def reply(work: Callable[[], Any]) -> bytes:
    """Do the work, and pack what it returns or raises."""
    try:
        return cloudpickle.dumps((True, work()))
    except Exception as error:
        trace = "".join(traceback.format_exception(error))
        error.add_note(f"In a worker:\n{trace}")
        try:
            packed = cloudpickle.dumps((False, error))
            pickle.loads(packed)
        except Exception:
            return cloudpickle.dumps((False, RuntimeError(trace)))
        return packed


def call(function: bytes, task: bytes) -> bytes:
    """The `reply` of a pickled function, which is unpickled only when it changes, to a task."""
    return reply(lambda: _load(function)(pickle.loads(task)))


def unpack(packed: bytes) -> Any:
    """Return what the work returned, or raise what it raised."""
    succeeded, value = pickle.loads(packed)
    if not succeeded:
        raise value
    return value
