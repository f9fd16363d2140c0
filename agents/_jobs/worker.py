"""The program of a local worker: it answers tasks until its parent goes, however that goes."""

import functools
import os
import pickle
import queue
import sys
import threading
from typing import Any, BinaryIO

from agents._jobs.processes import kill_group
from agents._jobs.replies import reply

_load = functools.lru_cache(maxsize=1)(pickle.loads)


def call(function: bytes, task: bytes) -> bytes:
    """Run a pickled function, which is unpickled only when it changes, on a pickled task."""
    return reply(lambda: _load(function)(pickle.loads(task)))


def _leave() -> None:
    """End at once, and take along any process that a task has started."""
    kill_group(os.getpid())
    os._exit(0)


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any]) -> None:
    """Read on a thread of its own, so that a closed pipe ends the worker in mid-task."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        _leave()


def serve() -> None:
    """Take over standard input and output; what a task prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    function = b""
    while True:
        sent, task = inbox.get()
        function = sent or function
        try:
            pickle.dump(call(function, task), replies)
            replies.flush()
        except BrokenPipeError:
            _leave()


if __name__ == "__main__":
    serve()
