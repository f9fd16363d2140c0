"""`Pool.map`: one function over many tasks, with the same results wherever they run."""

import contextlib
import itertools
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Literal, TypeVar

import cloudpickle

from agents._errors import RunError
from agents._jobs.journal import Journal
from agents._jobs.replies import ATTEMPTS, call, unpack
from ft_gym._children import Child, Link, cores
from ft_gym._errors import InputError, quote

MAX_WORKERS = 1024

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
# How far the workers may run ahead of a slow task, which bounds the results held in memory.
_AHEAD_PER_WORKER = 256
_WAKE_SECONDS = 0.2


class Pool(contextlib.AbstractContextManager["Pool"]):
    """Local processes or a Ray cluster to run tasks on.

    Use it in a `with` block: leaving that, as on Ctrl-C, stops every worker at once.

    Args:
        workers: How many local processes, by default one for each core. A single worker is this
            process. On a cluster, it caps the tasks that run at once.
        ray: The address of a Ray cluster to use in place of local processes.
        cpus: How many of a cluster's CPUs each task reserves.
        gpus: How many of a cluster's GPUs each task reserves, which may be a fraction. `auto` is
            one if the cluster has any. Local processes reserve nothing.
    """

    def __init__(
        self,
        workers: int | None = None,
        ray: str | None = None,
        *,
        cpus: int = 1,
        gpus: float | Literal["auto"] = 0,
    ) -> None:
        if workers is not None and workers not in range(1, MAX_WORKERS + 1):
            raise InputError(
                f"The number of workers must be 1 to {MAX_WORKERS}, not {quote(workers)}."
            )
        self._workers: Any  # `LocalWorkers`, or `RayWorkers`, which has the same methods
        if ray is None:
            self._workers = LocalWorkers(workers or cores())
        else:
            from agents._jobs.cluster import RayWorkers

            self._workers = RayWorkers(ray, workers, cpus, gpus)
        self.local = ray is None

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop every worker, whatever it is doing."""
        self._workers.close()

    @property
    def size(self) -> int:
        """How many tasks run at once."""
        return self._workers.slots()

    def map(
        self,
        function: Callable[[_Task], _Result],
        tasks: Iterable[_Task],
        *,
        journal: Journal | None = None,
        ahead: int | None = None,
    ) -> Iterator[_Result]:
        """Yield `function(task)` for each task, in order, or raise what it raises.

        `function` reaches each worker once. Whatever a worker could not import, such as a lambda
        or a class from a notebook, travels by value.
        A `journal` gets each result, a JSON value, as it arrives, and answers for those it has.
        Task n + `ahead` is not taken from `tasks` until result n has been yielded.
        """
        if self.local and (self.size == 1 or (isinstance(tasks, Sized) and len(tasks) == 1)):
            yield from _map_here(function, tasks, journal)
            return
        start = self._workers.bind(cloudpickle.dumps(function))
        waiting = enumerate(tasks)
        order: deque[int] = deque()
        running: dict[Future[Any], int] = {}
        arrived: dict[int, Any] = {}
        while True:
            size = self._workers.window()
            while len(running) < size and len(order) < (ahead or _AHEAD_PER_WORKER * size):
                if (taken := next(waiting, None)) is None:
                    break
                index, task = taken
                order.append(index)
                if journal is not None and index in journal:
                    arrived[index] = journal.read(index)
                else:
                    running[start(task)] = index
            if not order:
                return
            ready = order[0] in arrived
            done = wait(running, 0 if ready else _WAKE_SECONDS, FIRST_COMPLETED).done
            # Results are recorded before a failure that came with them is raised.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                index, result = running.pop(future), future.result()
                arrived[index] = result if journal is None else journal.write(index, result)
            if ready:
                yield arrived.pop(order.popleft())


def _map_here(
    function: Callable[[Any], Any], tasks: Iterable[Any], journal: Journal | None
) -> Iterator[Any]:
    for index, task in enumerate(tasks):
        if journal is not None and index in journal:
            yield journal.read(index)
            continue
        with contextlib.redirect_stdout(sys.stderr):
            result = function(task)
        yield result if journal is None else journal.write(index, result)


def batches(items: Iterable[_Task], size: int) -> Iterator[list[_Task]]:
    """`items` in lists of `size`, for work too quick to be sent one item at a time."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def worker(parent: Link) -> None:
    """A worker's program. Each task comes with its function, or with `None` for the last one's."""
    function = b""
    while True:
        sent, task = parent.receive()
        parent.send(call(function := sent or function, task))


class LocalWorkers:
    """Up to `count` processes, each started and fed by a thread of this one.

    A task may start processes of its own, which end with their worker.
    """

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
