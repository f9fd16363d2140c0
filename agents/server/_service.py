"""The threads that each kind of work runs on, so that a slow kind cannot hold up a quick one."""

import asyncio
import contextlib
import functools
import math
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException

from agents.api import requests
from agents.api.routes import Api, Json, is_slow, require_stock
from agents.server._settings import MAX_BODY_BYTES, Settings
from ft_gym import InputError
from ft_gym._children import cores
from ft_gym.rules.variants import VARIANTS
from ft_gym.solver.solve import warm_up

_Result = TypeVar("_Result")
_BACKGROUND_NICENESS = 10  # about a tenth of a core that other threads also want
# Requests hold the GIL for part of their time, so further threads would only queue for it.
_MOST_HINT_THREADS, _MOVE_THREADS = 4, 2
_MAX_WAITING, _MAX_WAITING_SLOW = 256, 32  # requests in the queue of one kind of work
_SOLVER_MEMORY = 256 * 2**20
# How long a solve waits for the hang-up of one on the same deal, which may be still on its way.
_HANG_UP_SECONDS, _HANG_UP_CHECKS = 0.5, 25
_WARMING_POSITIONS = 50_000
_CUT_SHORT = "The server is stopping, so the search was cut short."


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


class Service:
    """Answers the routes of an `Api`, each in the lane of its kind of work."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        limits = {"body_bytes": MAX_BODY_BYTES, "max_seconds": settings.max_seconds}
        self.api = Api(settings.agent, limits)
        self._hints = Lane("hints", min(cores(), _MOST_HINT_THREADS), _MAX_WAITING)
        self._moves = Lane("moves", _MOVE_THREADS, _MAX_WAITING)
        self._other_hints = Lane("hints from other agents", 1, _MAX_WAITING_SLOW)
        self._slow = Lane("slow positions", 1, _MAX_WAITING_SLOW, background=True)
        self._chances = Lane("games to rate", 1, _MAX_WAITING_SLOW)
        self._solves = Lane("solves", settings.solvers, 0, retry_after=settings.max_seconds / 3)
        self._being_solved: list[bytes] = []  # the position that each game began from
        self.stopping = threading.Event()  # once set, searches answer with what they have found

    def warm_up(self) -> None:
        """Run every kernel that the routes need, so that no request waits for the compiler."""
        api, small = self.api, requests.SolveRequest(deal=2, variant="mini", moves=["d"] * 9)
        warm_up()
        for variant in VARIANTS:
            with contextlib.suppress(InputError):  # which says that the agent does not play it
                api.hint(requests.HintRequest(deal=1, variant=variant))
        for agent in api.named:
            api.hint(requests.HintRequest(deal=2, agent=agent))
        # With one card in the stock nothing is hidden, and so the ending is solved.
        api.hint(requests.HintRequest(deal=1, variant="ranks=2,columns=3,depth=5", agent="greedy"))
        api.moves(requests.MovesRequest(position=api.daily(requests.DailyRequest())["position"]))
        for route in (is_slow, api.chances, api.grade):
            route(small)
        for search in (api.solve, api.review):
            search(small, positions=_WARMING_POSITIONS, memory=_SOLVER_MEMORY)

    def close(self) -> None:
        """Refuse all the work that is left."""
        self.stopping.set()
        lanes = self._hints, self._moves, self._other_hints, self._slow, self._chances, self._solves
        for lane in lanes:
            lane.close()

    async def answer(self, route: str, request: Any) -> Json:
        """The answer of a route. If the caller is cancelled, its search stops."""
        work, dropped = functools.partial(getattr(self.api, route), request), threading.Event()
        stoppable = functools.partial(work, stop=lambda: dropped.is_set() or self.stopping.is_set())
        try:
            if route in ("solve", "review"):
                return await self._search(stoppable, request)
            if route in ("chances", "winnable", "grade"):
                return await self._chances.run(work if route == "grade" else stoppable)
            if route not in ("hint", "moves"):
                return dict(work())
            if route == "hint" and self.api.adviser(request) is not self.api.own:
                return await self._other_hints.run(work)
            lane = self._hints if route == "hint" else self._moves
            quick = await lane.run(lambda: None if is_slow(request) else work())
            return quick or await self._slow.run(work)
        except InputError as error:
            raise request.wording.error(error.fact) if error.fact else error from None
        finally:
            dropped.set()

    async def _search(self, work: Callable[..., Json], request: requests.SolveRequest) -> Json:
        """Run the solver's `work` within the server's limits."""
        await self._moves.run(lambda: require_stock(request))
        start = request.start.state.tobytes()
        for _ in range(_HANG_UP_CHECKS):
            if self._solves.full and start in self._being_solved:
                await asyncio.sleep(_HANG_UP_SECONDS / _HANG_UP_CHECKS)
        seconds = min(request.seconds, self.settings.max_seconds)
        budget = {"seconds": seconds, "positions": request.positions, "memory": _SOLVER_MEMORY}
        self._being_solved.append(start)
        try:
            answer = await self._solves.run(functools.partial(work, **budget))
        finally:
            self._being_solved.remove(start)
        decided = answer.get("exact") or answer.get("verdict") in ("won", "lost")
        return answer | {"note": _CUT_SHORT} if self.stopping.is_set() and not decided else answer
