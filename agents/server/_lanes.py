"""Threads for one kind of work, so that a slow kind cannot hold up a quick one."""

import asyncio
import contextlib
import math
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException

_Result = TypeVar("_Result")

_BACKGROUND_NICENESS = 10  # about a tenth of a core that other threads also want


def _give_way() -> None:
    """Lower the calling thread's priority. Only Linux keeps one for each thread."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(_BACKGROUND_NICENESS)


class Lane:
    """Runs `threads` tasks at once, lets `waiting` more queue, and refuses the rest.

    The threads of a `background` lane give way to the others when cores are short.
    """

    def __init__(
        self,
        work: str,
        threads: int,
        waiting: int,
        retry_after: float = 1,
        background: bool = False,
    ) -> None:
        self._work, self._retry_after = work, math.ceil(retry_after)
        self._pool = ThreadPoolExecutor(threads, work, _give_way if background else None)
        self._room = threads + waiting
        self._awaited: set[asyncio.Future[Any]] = set()
        self._closed = False

    @property
    def full(self) -> bool:
        """Whether another task would be refused."""
        return len(self._awaited) >= self._room

    def _refusal(self, cause: str) -> HTTPException:
        detail = f"The server {cause}; try again in {self._retry_after} s."
        return HTTPException(429, detail, {"Retry-After": str(self._retry_after)})

    async def run(self, task: Callable[[], _Result]) -> _Result:
        """Run `task` on one of the threads, or refuse it at once.

        If the caller is cancelled, a task that has not started is dropped. One that has started
        gives up its place, so the next task waits for its thread and is not refused.
        """
        if self._closed:
            raise self._refusal("is stopping")
        if self.full:
            raise self._refusal(f"has no room for more {self._work}")
        answer = asyncio.wrap_future(self._pool.submit(task))
        self._awaited.add(answer)
        try:
            return await answer
        except asyncio.CancelledError:
            caller = asyncio.current_task()
            if self._closed and caller and not caller.cancelling():
                raise self._refusal("is stopping") from None
            raise
        finally:
            self._awaited.discard(answer)

    def close(self) -> None:
        """Refuse every task from now on, and those that are still waiting or running."""
        self._closed = True
        for answer in self._awaited:
            answer.cancel()
        self._pool.shutdown(wait=False, cancel_futures=True)
