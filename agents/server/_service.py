"""The work behind the routes, and the threads that each kind of it runs on."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

from agents._jobs.pool import cores
from agents.server._advisers import Advisers
from agents.server._lanes import Lane
from agents.server._requests import HintRequest, MovesRequest, SolveRequest
from agents.server._settings import MAX_WAITING, SOLVER_MEMORY, Settings
from agents.server._standing import standing
from ft_gym import Game, solve
from ft_gym.solver.budget import MIN_MEMORY
from ft_gym.solver.review import review

Json = dict[str, Any]

# Requests hold the GIL for part of their time, so further threads would only queue for it.
_MOST_HINT_THREADS = 4
_WAITING_FOR_OTHER_AGENTS = 32
_WARMING_POSITIONS = 100_000


def verdict(game: Game, **budget: Any) -> Json:
    return asdict(solve(game, **budget))


def game_review(game: Game, **budget: Any) -> Json:
    return review(game, **budget).to_json()


class Service:
    """Holds the agents and the threads, and nothing about any game."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._advisers = Advisers(settings.agent)
        self._hints = Lane("hints", min(cores(), _MOST_HINT_THREADS), MAX_WAITING)
        self._moves = Lane("moves", 2, MAX_WAITING)
        # Another agent may be slow, or still to be loaded.
        self._other_hints = Lane("hints from other agents", 1, _WAITING_FOR_OTHER_AGENTS)
        self._solves = Lane("solves", settings.solvers, 0, retry_after=settings.max_seconds / 3)

    def warm_up(self) -> None:
        """Run every kernel that the routes need, so that no request waits for the compiler."""
        self._advisers.warm_up()
        for game in (Game(1, "mini", auto_home="safe"), Game(2, "mini"), Game(10**12)):
            game.play_line(solve(game, positions=_WARMING_POSITIONS, memory=MIN_MEMORY).moves)
            standing(game, "0-0", self._advisers.get(None))

    def close(self) -> None:
        for lane in (self._hints, self._moves, self._other_hints, self._solves):
            lane.close()

    async def hint(self, asked: HintRequest) -> Json:
        lane = self._hints if asked.agent in (None, self.settings.agent) else self._other_hints
        return await lane.submit(
            lambda: self._advisers.get(asked.agent).hint(*asked.question()).to_json()
        )

    async def moves(self, asked: MovesRequest) -> Json:
        return await self._moves.submit(
            lambda: standing(asked.game(), asked.move, self._advisers.get(None))
        )

    async def search(
        self, work: Callable[..., Json], asked: SolveRequest, hang_up: Callable[[], Awaitable[Any]]
    ) -> Json:
        """Run the solver's `work`, and stop it early if the client hangs up."""
        game = await self._moves.submit(asked.game)
        stop = threading.Event()
        answer = self._solves.submit(
            lambda: work(
                game,
                seconds=min(asked.seconds, self.settings.max_seconds),
                positions=asked.positions,
                memory=SOLVER_MEMORY,
                stop=stop.is_set,
            )
        )
        listening = asyncio.ensure_future(hang_up())
        listening.add_done_callback(lambda _: stop.set())
        try:
            return await answer
        finally:
            listening.cancel()
