"""Every refusal is `{"detail": "One sentence."}` with a status that says what kind it is."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from agents.server._lanes import BusyError
from ft_gym._errors import InputError, quote

# What stopped Python's JSON reader, short of a syntax error. The first kind that fits is meant.
_UNREADABLE = (
    (RecursionError, "The body is nested too deeply to be read."),
    (UnicodeError, "The body is not UTF-8 text."),
    (ValueError, "The body holds a number with too many digits to be read."),
)


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """The answer that refuses a request."""
    # ASCII, because a quoted value may hold lone surrogates, which UTF-8 cannot carry.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def _sentence(fault: Mapping[str, Any]) -> str:
    """One of pydantic's findings, with the field named and the value left out."""
    path = fault["loc"][1:]
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON at character {path[0]}."
    if not path:
        return "The body must be a JSON object, sent with Content-Type: application/json."
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    field = quote(name.removeprefix("."))
    if fault["type"] == "extra_forbidden":
        return f"There is no field {field}."
    if fault["type"] == "missing":
        return f"The field {field} is required."
    if fault["type"] == "too_long":
        sizes = fault["ctx"]
        return f"{field} holds at most {sizes['max_length']:,} items."
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"In {field}, {message[0].lower()}{message[1:]}."


def install_refusals(app: FastAPI) -> None:
    """Make the application turn each kind of error into its refusal."""

    @app.exception_handler(400)
    async def unreadable(_: Request, error: HTTPException) -> Response:
        causes = (words for kind, words in _UNREADABLE if isinstance(error.__cause__, kind))
        return refusal(400, next(causes, "The body cannot be read."))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, _sentence(error.errors()[0]))

    @app.exception_handler(InputError)
    async def impossible(_: Request, error: InputError) -> Response:
        return refusal(422, str(error))

    @app.exception_handler(BusyError)
    async def busy(_: Request, error: BusyError) -> Response:
        return refusal(429, str(error), {"Retry-After": str(error.retry_after)})
