"""The routes of `agents.api` over HTTP, with their examples and refusals."""

import inspect
import json
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

import ft_gym
from agents.api import requests
from agents.api.routes import ROUTES, Api
from agents.server._lanes import BusyError
from ft_gym import Game, InputError


class Refusal(BaseModel):
    detail: str = Field(description="One sentence that names the field, the cards or the limit.")


class Health(BaseModel):
    status: str = "ok"
    version: str = ft_gym.__version__


_STATUSES = {
    400: "A body that cannot be read.",
    413: "A body over the limit.",
    422: "A malformed or impossible request.",
    429: "No room for this work, or the server is stopping. Retry-After gives the seconds.",
}
# What stopped Python's JSON reader, short of a syntax error. The first kind that fits is meant.
_UNREADABLE = (
    (RecursionError, "The body is nested too deeply to be read."),
    (UnicodeError, "The body is not UTF-8 text."),
    (ValueError, "The body holds a number with too many digits to be read."),
)


def examples() -> dict[str, dict[str, Any]]:
    """The bodies that the OpenAPI document shows for each route that takes one, by their titles."""
    streets = {"deal": 2, "variant": "streets", "auto_home": "aces-twos"}
    return {
        "hint": {
            "A deal and the moves so far": {"deal": 1, "moves": ["7-3", "d"]},
            "A position, with no stock": {"position": Game(2).position(stock=False)},
            "Other rules and another agent": {**streets, "agent": "lookahead"},
        },
        "moves": {
            "The start of a deal": {"deal": 1},
            "Make a move": {"deal": 1, "moves": ["7-3"], "move": "d"},
            "Try an illegal move": {"deal": 1, "move": "0-1", "card_names": {"7D": "the 7♦"}},
        },
        "solve": {
            "A full deal": {"deal": 2, "seconds": 3},
            "A position, with its stock": {"position": Game(1, "mini").position()},
        },
        "review": {"A game of draws alone": {"deal": 2, "variant": "mini", "moves": ["d"] * 32}},
        "chances": {"A game of draws alone": {"deal": 2, "moves": ["d"] * 20, "first_column": 1}},
        "grade": {"A shuffle of your own": {"position": Game(2).resample_stock(0).position()}},
    }


def _reply(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Response:
    # ASCII, because a caller's text may hold lone surrogates, which UTF-8 cannot carry.
    return Response(json.dumps(body, separators=(",", ":")), status, headers, "application/json")


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """The answer that refuses a request."""
    return _reply(status, {"detail": detail}, headers)


def _from_address(model: type[requests.Request], http: Request) -> requests.Request:
    fields: dict[str, Any] = {}
    for key, value in (*http.path_params.items(), *http.query_params.multi_items()):
        fields[key] = [fields[key], value] if key in fields else value  # a list is refused
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise requests.refusal(error.errors()[0]) from None


def _add_route(app: FastAPI, name: str, bodies: dict[str, Any]) -> None:
    model, answer = ROUTES[name]
    shown: Any = {title: {"summary": title, "value": body} for title, body in bodies.items()}

    async def get(http: Request) -> Response:
        return _reply(200, await app.state.service.answer(name, _from_address(model, http)))

    async def post(
        http: Request,
        asked: Annotated[model, Body(openapi_examples=shown)],  # type: ignore[valid-type]
    ) -> Response:
        _from_address(requests.Request, http)
        return _reply(200, await app.state.service.answer(name, asked))

    path = "/v1/deals/{number}" if name == "deal" else f"/v1/{name}"
    parameters = [
        {"name": key, "in": "path" if key in path else "query", "required": key in path}
        | {"description": schema.get("description", ""), "schema": schema}
        for key, schema in model.model_json_schema()["properties"].items()
    ]
    summary, _, description = (inspect.getdoc(getattr(Api, name)) or "").partition(".\n\n")
    app.add_api_route(
        path,
        post if bodies else get,
        methods=["POST" if bodies else "GET"],
        operation_id=name,
        summary=summary,
        description=description,
        response_model=answer,
        responses={
            status: {"model": Refusal, "description": why}
            for status, why in _STATUSES.items()
            if bodies or status >= 422
        },
        openapi_extra=None if bodies else {"parameters": parameters},
    )


def add_routes(app: FastAPI) -> None:
    """Add every route, and turn each kind of error into its refusal."""
    bodies = examples()
    for name in ROUTES:
        _add_route(app, name, bodies.get(name, {}))

    @app.get("/healthz", summary="Check health", operation_id="health")
    async def health() -> Health:
        """The server answers nothing, not even this, until its agents and its solver are warm."""
        return Health()

    @app.exception_handler(400)
    async def unreadable(_: Request, error: HTTPException) -> Response:
        causes = (words for kind, words in _UNREADABLE if isinstance(error.__cause__, kind))
        return refusal(400, next(causes, "The body cannot be read."))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        if not (place := fault["loc"][1:]):
            return refusal(422, "The body must be a JSON object, with the Content-Type of JSON.")
        if fault["type"] == "json_invalid":
            return refusal(422, f"The body is not valid JSON at character {place[0]}.")
        return refusal(422, str(requests.refusal(fault | {"loc": place})))

    @app.exception_handler(InputError)
    async def impossible(_: Request, error: InputError) -> Response:
        return refusal(422, str(error))

    @app.exception_handler(BusyError)
    async def busy(_: Request, error: BusyError) -> Response:
        return refusal(429, str(error), {"Retry-After": str(error.retry_after)})
