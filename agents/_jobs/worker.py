"""The program of a local worker: it answers tasks until its parent goes, however that goes."""

import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any]) -> None:
    """Read on a thread of its own, so that a closed pipe ends the worker in mid-task."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def _failure(error: Exception) -> bytes:
    trace = "".join(traceback.format_exception(error))
    error.add_note(f"In a worker:\n{trace}")
    try:
        reply = pickle.dumps((False, error))
        pickle.loads(reply)
    except Exception:
        reply = pickle.dumps((False, RuntimeError(trace)))
    return reply


def serve() -> None:
    """Take over standard input and output; what a task prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    pickled = b""
    function: Callable[[Any], Any] | None = None
    while True:
        sent, task = inbox.get()
        if sent is not None:
            pickled, function = sent, None
        try:
            function = function or pickle.loads(pickled)
            reply = pickle.dumps((True, function(pickle.loads(task))))
        except Exception as error:
            reply = _failure(error)
        try:
            pickle.dump(reply, replies)
            replies.flush()
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    serve()
