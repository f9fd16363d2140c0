"""The API's routes. Their docstrings are its documentation."""

import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request

import ft_gym
from agents.hints import MAX_RECENT, TEMPLATES
from agents.players.registry import FAIR_AGENTS
from agents.server import _answers as answers
from agents.server import _examples as examples
from agents.server._requests import (
    CAPACITY_HELP,
    VARIANT_HELP,
    AutoHome,
    Capacity,
    GameRequest,
    HintRequest,
    MovesRequest,
    SolveRequest,
)
from agents.server._service import Json, Service, game_review, verdict
from agents.server._settings import MAX_BODY_BYTES, MAX_MOVES
from ft_gym import Game
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.variants import DEFAULT_VARIANT, VARIANTS, make_rules


def _refusals(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": answers.Refusal, "description": why} for code, why in meanings.items()}


_BAD_INPUT = {422: "A malformed or impossible request."}
_NO_ROOM = "No room for this work, or the server is stopping. Retry-After gives the seconds."
_GET = _refusals(_BAD_INPUT)
_POST = _refusals(
    {
        400: "A body that cannot be read.",
        413: "A body over the limit.",
        **_BAD_INPUT,
        429: _NO_ROOM,
    }
)
VARIANT_KEYS = ("name", "ranks", "columns", "depth", "build", "capacity")

router = APIRouter()


def _service(request: Request) -> Service:
    return request.app.state.service


def today() -> datetime.date:
    """The date in UTC."""
    return datetime.datetime.now(datetime.UTC).date()


@router.post("/v1/hint", response_model=answers.Hint, responses=_POST, summary="Get a hint")
async def hint(asked: Annotated[HintRequest, examples.HINT], request: Request) -> Json:
    """The move to make, the plan that it starts, and why. Hints never use the stock's order.

    Following whole plans always ends the game. So does asking after every move, if you send
    `moves` or `recent`.
    """
    return await _service(request).hint(asked)


@router.post(
    "/v1/moves", response_model=answers.Moves, responses=_POST, summary="List or try moves"
)
async def moves(asked: Annotated[MovesRequest, examples.MOVES], request: Request) -> Json:
    """The position after `moves` and `move`, with its legal moves and without its stock.

    An illegal `move` is an ordinary answer, with `refused` set. An illegal move within `moves`
    is a 422.
    """
    return await _service(request).moves(asked)


@router.post("/v1/solve", response_model=answers.Verdict, responses=_POST, summary="Solve a game")
async def solve(asked: Annotated[SolveRequest, examples.SOLVE], request: Request) -> Json:
    """Whether the game can still be won by a player who sees the stock.

    Solves never queue: when every solver is busy the answer is 429. Hanging up stops the search.
    """
    return await _service(request).search(verdict, asked)


@router.post("/v1/review", response_model=answers.Review, responses=_POST, summary="Review a game")
async def review(asked: Annotated[SolveRequest, examples.REVIEW], request: Request) -> Json:
    """The last point at which the game could be won, and a move that kept the win.

    The budget is for the whole review, which takes a solver as a solve does.
    """
    return await _service(request).search(game_review, asked)


@router.post(
    "/v1/chances", response_model=answers.Chances, responses=_POST, summary="Chart a game's chances"
)
async def chances(asked: Annotated[GameRequest, examples.CHANCES], request: Request) -> Json:
    """The chance of winning over the game so far, and whether each large drop was a move or luck.

    Each position is rated as a hint rates it, without the order of the stock. It takes no solver.
    """
    return await _service(request).chances(asked)


@router.get(
    "/v1/deals/{number}", response_model=answers.DealtPosition, responses=_GET, summary="Get a deal"
)
async def deal(
    number: Annotated[str, Path(description="1 to 10^20 - 1.", examples=["1"])],
    variant: Annotated[str, Query(description=VARIANT_HELP)] = DEFAULT_VARIANT,
    capacity: Annotated[Capacity | None, Query(description=CAPACITY_HELP)] = None,
) -> Json:
    """The opening position, with its stock. It equals PySolFC's game of the same number."""
    return Game(number, variant, capacity=capacity).position()


@router.get("/v1/daily", response_model=answers.Daily, responses=_GET, summary="Get today's deal")
async def daily(
    date: Annotated[datetime.date | None, Query(description="Another day, as YYYY-MM-DD.")] = None,
) -> Json:
    """One Forty Thieves deal for everyone, which changes at midnight UTC."""
    day = date or today()
    number = day.year * 10_000 + day.month * 100 + day.day
    return {"date": day, "deal": number, "position": Game(number).position()}


@router.get(
    "/v1/winnable",
    response_model=answers.Winnable,
    responses=_refusals({**_BAD_INPUT, 429: _NO_ROOM}),
    summary="Get a deal that can be won",
)
async def winnable(
    request: Request,
    after: Annotated[str, Query(description="The deal to look on from.", examples=["7"])] = "0",
    variant: Annotated[str, Query(description=VARIANT_HELP)] = DEFAULT_VARIANT,
    capacity: Annotated[Capacity | None, Query(description=CAPACITY_HELP)] = None,
    auto_home: Annotated[AutoHome | None, Query(description="`off` by default.")] = None,
) -> Json:
    """The next deal that the planner wins without seeing the stock, graded by its opening chance.

    Following the hints from its start wins it, under the same rules.
    """
    number = 0 if after == "0" else parse_deal(after)
    return await _service(request).winnable(number, make_rules(variant, capacity, auto_home))


@router.get("/v1/about", response_model=answers.About, summary="List agents, variants and limits")
async def about(request: Request) -> Json:
    """What this server offers."""
    settings, advisers = _service(request).settings, _service(request).advisers
    return {
        "version": ft_gym.__version__,
        "agent": advisers.own.name,
        "agents": FAIR_AGENTS,
        "variants": [
            {key: getattr(variant, key) for key in VARIANT_KEYS}
            | {"agents": advisers.able_to_play(make_rules(variant))}
            for variant in VARIANTS.values()
        ],
        "limits": {
            "body_bytes": MAX_BODY_BYTES,
            "moves": MAX_MOVES,
            "recent": MAX_RECENT,
            "max_seconds": settings.max_seconds,
        },
        "templates": TEMPLATES,
    }


@router.get("/healthz", response_model=answers.Health, summary="Check health")
async def health() -> Json:
    """The server answers nothing, not even this, until its agent and solver are warm."""
    return {"status": "ok", "version": ft_gym.__version__}
