"""Workers on this machine: fresh interpreters that take pickles through a pipe.

They are never forked, as a fork copies the locks that torch's and Numba's threads hold, and they
do not import the caller's main module, as `multiprocessing` would. A task may start processes
of its own; they end with their worker.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cloudpickle

from agents._errors import RunError
from agents._jobs.processes import OWN_GROUP, kill_group
from agents._jobs.replies import ATTEMPTS, unpack

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class _Worker:
    """One process, started on its first task."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._function: bytes | None = None

    def start(self) -> None:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "agents._jobs.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                **OWN_GROUP,
            )

    def call(self, function: bytes, task: bytes) -> bytes:
        """The pickled reply. A process that dies first raises `EOFError`."""
        process = self._process
        if process is None or process.stdin is None or process.stdout is None:
            raise EOFError
        try:
            pickle.dump((None if function is self._function else function, task), process.stdin)
            process.stdin.flush()
            self._function = function
            return pickle.load(process.stdout)
        except (OSError, ValueError, pickle.UnpicklingError):
            raise EOFError from None

    def stop(self) -> None:
        process, self._process, self._function = self._process, None, None
        if process is not None:
            kill_group(process.pid)
            with contextlib.suppress(OSError), process:
                pass


class LocalWorkers:
    """Up to `count` processes, each fed by a thread of this one."""

    def __init__(self, count: int) -> None:
        self._all = [_Worker() for _ in range(count)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count)
        self._lock = threading.Lock()
        self._closed = False

    def slots(self) -> int:
        return len(self._all)

    def bind(self, function: bytes) -> Callable[[Any], Future[Any]]:
        return lambda task: self._threads.submit(self._run, function, cloudpickle.dumps(task))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._all:
                worker.stop()
        self._threads.shutdown(cancel_futures=True)

    def _run(self, function: bytes, task: bytes) -> Any:
        worker = self._idle.get()
        try:
            return unpack(self._call(worker, function, task))
        finally:
            self._idle.put(worker)

    def _call(self, worker: _Worker, function: bytes, task: bytes) -> bytes:
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                worker.start()
            try:
                return worker.call(function, task)
            except EOFError:
                with self._lock:
                    worker.stop()
        raise RunError(
            f"A worker died {ATTEMPTS} times on one task; if memory ran out, use fewer --workers."
        )
