"""Answers each route in Python. The docstrings of the routes are the API's documentation."""

import datetime
import functools
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

import ft_gym
from agents._defaults import HINTS_AGENT
from agents.api import answers, grading, requests
from agents.api.positions import answer_deal, answer_moves, needs_long_search
from agents.hints import MAX_RECENT, TEMPLATES, Adviser
from agents.hints.workspace import workspace
from agents.planner.following import first_recent
from agents.players.registry import FAIR_AGENTS
from ft_gym import Game, solve
from ft_gym.rules.deals import LAST_DEAL, deal_label
from ft_gym.rules.facts import take
from ft_gym.rules.moves import NO_MOVE, Moves
from ft_gym.rules.notation import move_name
from ft_gym.rules.positions import Position
from ft_gym.rules.state import State
from ft_gym.rules.variants import VARIANTS, Rules, Variant, make_rules
from ft_gym.rules.wording import ENGLISH
from ft_gym.solver.review import review

Json = dict[str, Any]


class Route(NamedTuple):
    """What a route takes and answers. `Api` has a method of its name."""

    request: type[requests.Request]
    answer: type[BaseModel]


ROUTES = {
    "hint": Route(requests.HintRequest, answers.Hint),
    "moves": Route(requests.MovesRequest, answers.Moves),
    "solve": Route(requests.SolveRequest, answers.Verdict),
    "review": Route(requests.SolveRequest, answers.Review),
    "chances": Route(requests.GameRequest, answers.Chances),
    "grade": Route(requests.GameRequest, answers.Grade),
    "deal": Route(requests.DealRequest, answers.DealtPosition),
    "daily": Route(requests.DailyRequest, answers.Daily),
    "winnable": Route(requests.WinnableRequest, answers.Winnable),
    "about": Route(requests.Request, answers.About),
}

_RULES_REMEMBERED = 128
_LONG_GAME, _LONG_RECENT = 1000, 8  # a request with more moves than these to go through is slow


def today() -> datetime.date:
    """The date in UTC."""
    return datetime.datetime.now(datetime.UTC).date()


def _take(request: requests.Request, start: Position, **texts: Any) -> Json:
    rules, deal = start.rules, start.deal and deal_label(start.deal)
    texts |= {"variant": rules.variant.name, "capacity": rules.capacity, "deal": deal}
    return dict(take(workspace().notes.output, request.wording, auto_home=rules.auto_home, **texts))


def _question(request: requests.GameRequest) -> tuple[State, Moves]:
    """The position to advise on, and the moves since the last progress."""
    state, line = request.played
    if request.position and not request.moves:  # its sender has yet to make any automatic moves
        state, line = request.start.state, line[:0]
    if (recent := getattr(request, "recent", None)) is not None:
        return state.copy(), np.array(recent, np.int16)
    return state.copy(), line[first_recent(line) :]


def is_slow(request: requests.GameRequest) -> bool:
    """Whether a request for `hint` or `moves` may take much longer than most."""
    state, recent = _question(request)
    long_recent = isinstance(request, requests.HintRequest) and len(recent) > _LONG_RECENT
    return len(request.moves) > _LONG_GAME or long_recent or needs_long_search(workspace(), state)


def require_stock(request: requests.GameRequest) -> None:
    """Refuse a game that is impossible, or whose stock is in no known order."""
    if request.played and not request.start.stock_known:
        raise ENGLISH.error({"code": "unknown_stock"})


def _game(request: requests.GameRequest) -> Game:
    require_stock(request)
    game, line = Game.starting_at(request.start), request.played[1].tolist()
    game.play_line(map(move_name, line), from_start=True)
    return game


class Api:
    """Holds the agents, and keeps nothing about a game beyond its request. Threads may share it.

    Args:
        agent: Who gives hints, as `agents.load` takes or returns it.
        limits: The `body_bytes` and `max_seconds` that `about` states.
        others: The agents that a request may name.
        variants: Those that `about` lists.
    """

    def __init__(
        self,
        agent: Any,
        limits: Json,
        others: Iterable[Any] = FAIR_AGENTS,
        variants: Iterable[Variant] = VARIANTS.values(),
    ) -> None:
        self.own, self._limits, self._variants = Adviser(agent), limits, list(variants)
        advisers = (self.own if other == agent else Adviser(other) for other in others)
        self.named = {adviser.name: adviser for adviser in advisers}
        self.able_to_play = functools.lru_cache(_RULES_REMEMBERED)(self._able_to_play)

    def _able_to_play(self, rules: Rules) -> list[str]:
        everyone = (*self.named.values(), self.own)
        return list(dict.fromkeys(adviser.name for adviser in everyone if adviser.plays(rules)))

    def adviser(self, request: requests.HintRequest) -> Adviser:
        """The agent that a request names, or else our own."""
        return self.named[request.agent] if request.agent else self.own

    def hint(self, request: requests.HintRequest) -> Json:
        """Get a hint.

        The move to make, the plan that it starts, and why. Hints never use the stock's order.
        Following whole plans always ends the game. So does asking after every move, if you send
        `moves` or `recent`.
        """
        return self.adviser(request).answer_hint(
            request.rules, *_question(request), request.wording
        )

    def moves(self, request: requests.MovesRequest) -> Json:
        """List or try moves.

        The position after `moves` and `move`, with its legal moves and without its stock. An
        illegal `move` is an ordinary answer, with `refused` set. One within `moves` is refused.
        """
        start, line = request.start, request.played[1]
        answer_moves(workspace(), start.state, line, start.stock_known, request.move or NO_MOVE)
        answer = _take(request, start, agents=self.able_to_play(start.rules))
        answer["legal_moves"].sort()
        return answer

    def solve(self, request: requests.SolveRequest, **budget: Any) -> Json:
        """Solve a game.

        Whether the game can still be won by a player who sees the stock.
        """
        return asdict(solve(_game(request), **budget))

    def review(self, request: requests.SolveRequest, **budget: Any) -> Json:
        """Review a game.

        The last point at which the game could be won, and a move that kept the win. The budget is
        for the whole review.
        """
        found = review(_game(request), **budget)
        return found.to_json() | {"summary": request.wording.sentences(found.facts), "note": None}

    def chances(self, request: requests.GameRequest, stop: Callable[[], bool] = bool) -> Json:
        """Chart a game's chances.

        The chance of winning over the game so far, and whether each large drop was a move or luck.
        Each position is rated as a hint rates it, without the order of the stock.
        """
        start, line, searcher = request.start, request.played[1], self.own.searcher(request.rules)
        adviser = self.own if searcher and searcher.states_chances else self.named[HINTS_AGENT]
        return adviser.answer_chances(start.rules, start.state, line, request.wording, stop)

    def _grade(self, request: requests.GameRequest, wanted: int) -> Json | None:
        adviser = self.own if self.own.searcher(request.rules) else self.named[HINTS_AGENT]
        searcher = adviser.searcher(request.rules)
        assert searcher is not None
        wins = grading.answer_grade(searcher.planner, workspace(), *_question(request), wanted)
        name = adviser.answering(request.rules).name
        return _take(request, request.start, agent=name) if wins or wanted < 0 else None

    def grade(self, request: requests.GameRequest) -> Json:
        """Grade a game.

        Whether following the hints from here wins, which takes the stock's order; and the chance
        and the grade, which do not.
        """
        require_stock(request)
        return self._grade(request, grading.ANY_GRADE) or {}

    def deal(self, request: requests.DealRequest) -> Json:
        """Get a deal.

        The opening position, with its stock. It equals PySolFC's game of the same number.
        """
        answer_deal(workspace().notes.output, (start := request.dealt(request.number)).state)
        return _take(request, start)

    def daily(self, request: requests.DailyRequest) -> Json:
        """Get today's deal.

        One Forty Thieves deal for everyone, which changes at midnight UTC.
        """
        date = (request.date or today()).isoformat()
        position = self.deal(requests.DealRequest(number=date.replace("-", "")))
        return {"date": date, "deal": position["deal"], "position": position}

    def winnable(self, request: requests.WinnableRequest, stop: Callable[[], bool] = bool) -> Json:
        """Get a deal that can be won.

        The next deal that following the hints from its start wins, under the same rules.
        """
        wanted = requests.GRADES.index(request.grade) if request.grade else grading.ANY_GRADE
        count = grading.DEALS_TRIED_FOR_A_GRADE if request.grade else grading.DEALS_TRIED
        rules = request.model_dump(exclude={"after", "grade"})
        for number in range(request.after, request.after + count):
            game = requests.GameRequest(**rules, deal=(deal := number % LAST_DEAL + 1))
            if (answer := self._grade(game, wanted)) and answer["wins"]:
                return answer | {"deal": deal_label(deal)}
            if stop():
                break
        raise ENGLISH.error({"code": "none_winnable", "count": number + 1 - request.after})

    def about(self, request: requests.Request | None = None) -> Json:
        """List agents, variants and limits.

        With the English of everything that players are told.
        """
        keys = [key for key in answers.VariantRow.model_fields if key != "agents"]
        return {
            "version": ft_gym.__version__,
            "agent": self.own.name,
            "agents": list(self.named),
            "variants": [
                {key: getattr(variant, key) for key in keys}
                | {"agents": self.able_to_play(make_rules(variant))}
                for variant in self._variants
            ],
            "limits": {"moves": requests.MAX_MOVES, "recent": MAX_RECENT, **self._limits},
            "templates": TEMPLATES,
        }
