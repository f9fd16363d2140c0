"""The work behind the routes, and the threads that each kind of it runs on."""

import asyncio
import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from agents.hints.desk import desk
from agents.hints.standing import needs_long_search
from agents.server._advisers import Advisers
from agents.server._lanes import Lane
from agents.server._requests import GameRequest, HintRequest, MovesRequest, SolveRequest
from agents.server._settings import MAX_WAITING, MAX_WAITING_SLOW, SOLVER_MEMORY, Settings
from agents.server._standing import standing, try_move
from ft_gym import Game, solve
from ft_gym._children import cores
from ft_gym.rules.variants import Rules
from ft_gym.solver.budget import MIN_MEMORY
from ft_gym.solver.review import review

Json = dict[str, Any]

# Requests hold the GIL for part of their time, so further threads would only queue for it.
_MOST_HINT_THREADS, _MOVE_THREADS = 4, 2
# A request with more moves than these to go through is slow work.
_LONG_GAME, _LONG_RECENT = 1000, 8
# How long a solve waits for the hang-up of one on the same deal, which may be still on its way.
_HANG_UP_SECONDS, _HANG_UP_CHECKS = 0.5, 25
_WARMING_POSITIONS = 50_000
_CUT_SHORT = "The server is stopping, so the search was cut short."


def verdict(game: Game, **budget: Any) -> Json:
    """The answer of `/v1/solve`."""
    return asdict(solve(game, **budget))


def game_review(game: Game, **budget: Any) -> Json:
    """The answer of `/v1/review`."""
    return review(game, **budget).to_json()


class Service:
    """Holds the agents and the threads, and keeps nothing about a game beyond its request."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.advisers = Advisers(settings.agent)
        self._hints = Lane("hints", min(cores(), _MOST_HINT_THREADS), MAX_WAITING)
        self._moves = Lane("moves", _MOVE_THREADS, MAX_WAITING)
        # Another agent may be slow, or have its network still to build.
        self._other_hints = Lane("hints from other agents", 1, MAX_WAITING_SLOW)
        self._slow = Lane("slow positions", 1, MAX_WAITING_SLOW, background=True)
        self._chances = Lane("games to rate", 1, MAX_WAITING_SLOW)
        self._solves = Lane("solves", settings.solvers, 0, retry_after=settings.max_seconds / 3)
        self._being_solved: list[bytes] = []  # the position that each game began from
        self._stopping = threading.Event()

    def warm_up(self) -> None:
        """Run every kernel that the routes need, so that no request waits for the compiler."""
        self.advisers.warm_up()
        for game in (Game(1, "mini", auto_home="safe"), Game(2, "mini"), Game(10**12)):
            game.play_line(solve(game, positions=_WARMING_POSITIONS, memory=MIN_MEMORY).moves)
            standing(game, try_move(game, "0-0"))
        needs_long_search(desk(), Game.from_position(game.position()).state)
        review(Game(2, "mini"), positions=_WARMING_POSITIONS, memory=MIN_MEMORY)
        review(Game(1), positions=1, memory=MIN_MEMORY)

    def stop_searches(self) -> None:
        """Make every search, now and later, answer with what it has found so far."""
        self._stopping.set()

    def close(self) -> None:
        """Refuse all the work that is left."""
        self.stop_searches()
        lanes = self._hints, self._moves, self._other_hints, self._slow, self._chances, self._solves
        for lane in lanes:
            lane.close()

    @contextlib.contextmanager
    def _stop_signal(self) -> Iterator[Callable[[], bool]]:
        """A function that tells a search when the server stops, or its request is dropped."""
        dropped = threading.Event()
        try:
            yield lambda: dropped.is_set() or self._stopping.is_set()
        finally:
            dropped.set()

    async def _triage(
        self, lane: Lane, asked: GameRequest, prepare: Callable[[], tuple[Callable[[], Json], bool]]
    ) -> Json:
        """Answer a request in its own `lane`, or in the slow one if it turns out to be slow.

        `prepare` reads the game. It returns the function that answers, and whether that is slow.
        """
        if len(asked.moves) > _LONG_GAME:
            return await self._slow.run(lambda: prepare()[0]())

        def answer_if_quick() -> Json | Callable[[], Json]:
            answer, slow = prepare()
            return answer if slow else answer()

        result = await lane.run(answer_if_quick)
        return await self._slow.run(result) if callable(result) else result

    async def hint(self, asked: HintRequest) -> Json:
        """The answer of `/v1/hint`."""
        adviser = self.advisers.get(asked.agent)

        def prepare() -> tuple[Callable[[], Json], bool]:
            position, recent = asked.question()
            slow = len(recent) > _LONG_RECENT or needs_long_search(desk(), position.state)
            return lambda: adviser.hint(position, recent).to_json(), slow

        if adviser is not self.advisers.own:
            return await self._other_hints.run(lambda: prepare()[0]())
        return await self._triage(self._hints, asked, prepare)

    async def moves(self, asked: MovesRequest) -> Json:
        """The answer of `/v1/moves`."""

        def prepare() -> tuple[Callable[[], Json], bool]:
            game = asked.game()
            refused, agents = try_move(game, asked.move), self.advisers.able_to_play(game.rules)
            slow = needs_long_search(desk(), game.state)
            return lambda: standing(game, refused) | {"agents": agents}, slow

        return await self._triage(self._moves, asked, prepare)

    async def chances(self, asked: GameRequest) -> Json:
        """The answer of `/v1/chances`."""
        with self._stop_signal() as stop:
            return await self._chances.run(
                lambda: self.advisers.chances(asked.game(), stop).to_json()
            )

    async def winnable(self, after: int, rules: Rules) -> Json:
        """The answer of `/v1/winnable`."""
        return await self._chances.run(lambda: self.advisers.get("planner").winnable(after, rules))

    async def search(self, work: Callable[..., Json], asked: SolveRequest) -> Json:
        """Run the solver's `work` on a request's game, within the server's limits."""
        game = await (self._slow if len(asked.moves) > _LONG_GAME else self._moves).run(asked.game)
        start = game.start.state.tobytes()
        for _ in range(_HANG_UP_CHECKS):
            if self._solves.full and start in self._being_solved:
                await asyncio.sleep(_HANG_UP_SECONDS / _HANG_UP_CHECKS)
        seconds = min(asked.seconds, self.settings.max_seconds)
        budget = {"seconds": seconds, "positions": asked.positions, "memory": SOLVER_MEMORY}
        self._being_solved.append(start)
        try:
            with self._stop_signal() as stop:
                answer = await self._solves.run(functools.partial(work, game, stop=stop, **budget))
        finally:
            self._being_solved.remove(start)
        decided = answer.get("exact") or answer.get("verdict") in ("won", "lost")
        return answer | {"note": _CUT_SHORT} if self._stopping.is_set() and not decided else answer
