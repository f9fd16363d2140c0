"""Threads for one kind of work, so that a slow kind cannot hold up a quick one."""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Result = TypeVar("_Result")


class BusyError(Exception):
    """A lane is full. There should be room in `retry_after` seconds."""

    def __init__(self, work: str, retry_after: int) -> None:
        super().__init__(f"The server has no room for more {work}; try again in {retry_after} s.")
        self.retry_after = retry_after


class Lane:
    """Runs `threads` tasks at once, lets `waiting` more queue, and refuses the rest."""

    def __init__(self, work: str, threads: int, waiting: int, retry_after: float = 1) -> None:
        self._work, self._retry_after = work, math.ceil(retry_after)
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=work)
        self._room = threading.Semaphore(threads + waiting)

    def submit(self, task: Callable[[], _Result]) -> "asyncio.Future[_Result]":
        """Start `task`, or raise `BusyError` at once."""
        if not self._room.acquire(blocking=False):
            raise BusyError(self._work, self._retry_after)
        future = self._pool.submit(task)
        # The place is held until the thread is free, even if the caller has stopped waiting.
        future.add_done_callback(lambda _: self._room.release())
        return asyncio.wrap_future(future)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
