"""Workers on this machine. A task may start processes of its own; they end with their worker."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cloudpickle

from agents._errors import RunError
from agents._jobs.replies import ATTEMPTS, call, unpack
from ft_gym._children import Child, Link


def worker(parent: Link) -> None:
    """A worker's program. Each task comes with its function, or with `None` for the last one's."""
    function = b""
    while True:
        sent, task = parent.receive()
        parent.send(call(function := sent or function, task))


class LocalWorkers:
    """Up to `count` processes, each started and fed by a thread of this one."""

    def __init__(self, count: int) -> None:
        self._count, self._threads = count, ThreadPoolExecutor(count)
        self._children: dict[int, Child] = {}  # by thread
        self._functions: dict[Child, bytes] = {}  # the last that each was sent
        self._lock = threading.Lock()
        self._closed = False

    def slots(self) -> int:
        """How many tasks run at once."""
        return self._count

    window = slots  # how many to hand over at once

    def bind(self, function: bytes) -> Callable[[Any], Future[Any]]:
        """Share a pickled function with the workers, and return what starts it on one task."""
        return lambda task: self._threads.submit(self._run, function, cloudpickle.dumps(task))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                child.close()
        self._threads.shutdown(cancel_futures=True)

    def _run(self, function: bytes, task: bytes) -> Any:
        thread = threading.get_ident()
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                child = self._children[thread] = self._children.get(thread) or Child(worker)
            child.send((None if function is self._functions.get(child) else function, task))
            self._functions[child] = function
            try:
                packed = child.receive()
            except EOFError:
                with self._lock:
                    self._children.pop(thread).close()
            else:
                return unpack(packed)
        raise RunError(
            f"A worker died {ATTEMPTS} times on one task; if memory ran out, use fewer --workers."
        )
