"""The ASGI application: the routes of `agents.api` over HTTP, and the pages."""

import asyncio
import inspect
import json
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import ft_gym
from agents.api import requests
from agents.api.routes import ROUTES, Api
from agents.server._service import Service
from agents.server._settings import MAX_BODY_BYTES, Settings
from ft_gym import Game, InputError

PAGE = Path(__file__).parents[1] / "web" / "page"
_DESCRIPTION = f"""\
Hints, rules and a solver for Forty Thieves solitaire. The server keeps no state: each request
carries a `deal` number or a `position`, and the `moves` made since.

A card is rank then suit: `AS`, `TD`, `KH`. Columns count from 0. Moves: `d` draws, `w-f` sends the
waste's top card home, `w-3` puts it on column 3, `3-f` sends a column's card home, `3-7` moves one
card and `3-7x2` a run of two.

A body holds at most {MAX_BODY_BYTES // 1024} KB and {requests.MAX_MOVES:,} moves. A refusal is
`{{"detail": "One sentence."}}`.
"""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    # Browsers must ask before reusing a file, or an upgrade would mix old modules with new.
    "Cache-Control": "no-cache",
}
# Swagger UI's page starts itself by an inline script, and its icons are in its style sheet.
_DOCS_HEADERS = {"Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:"}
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
_HUNG_UP = 499  # a status that only the log shows
_SCHEMAS = "#/components/schemas/{model}"


class Refusal(BaseModel):
    detail: str = Field(description="One sentence that names the field, the cards or the limit.")


class Health(BaseModel):
    status: str = "ok"
    version: str = ft_gym.__version__


def _examples() -> dict[str, dict[str, Any]]:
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


async def _body(http: Request) -> bytes:
    """Refuses a body as soon as it is known to be too large, whether declared or streamed."""
    body, chunks = b"", http.stream()
    while max(len(body), int(http.headers.get("content-length", 0))) <= MAX_BODY_BYTES:
        if not (chunk := await anext(chunks, b"")):
            return body
        body += chunk
    raise HTTPException(413, f"A request's body holds at most {MAX_BODY_BYTES // 1024} KB.")


async def _read(http: Request, model: type[requests.Request]) -> requests.Request:
    body, fields = await _body(http), dict[str, Any]()
    for key, value in (*http.path_params.items(), *http.query_params.multi_items()):
        fields[key] = [fields[key], value] if key in fields else value  # a list is refused
    if http.method == "GET":
        return model.read(fields)
    requests.Request.read(fields)
    if "json" not in http.headers.get("content-type", "").partition(";")[0].lower():
        raise InputError("Send the body with Content-Type: application/json.")
    try:
        fields = json.loads(body)
    except json.JSONDecodeError as error:
        raise InputError(f"The body is not valid JSON at character {error.pos}.") from None
    except (RecursionError, ValueError) as error:
        cause = next(words for kind, words in _UNREADABLE if isinstance(error, kind))
        raise HTTPException(400, cause) from None
    return model.read(fields)


async def _respond(service: Service, route: str, http: Request) -> Response:
    """Answer a request, unless its client hangs up first, which cancels the work."""
    try:
        work = asyncio.create_task(service.answer(route, await _read(http, ROUTES[route].request)))
        hang_up = asyncio.ensure_future(http.receive())
        hang_up.add_done_callback(lambda _: work.cancel())
        await asyncio.wait([work])
        hang_up.cancel()
        status, answer = (_HUNG_UP, None) if work.cancelled() else (200, work.result())
    except ClientDisconnect:
        status, answer = _HUNG_UP, None
    except InputError as error:
        status, answer = 422, {"detail": str(error)}
    # ASCII, because a caller's text may hold lone surrogates, which UTF-8 cannot carry.
    return Response(json.dumps(answer), status, media_type="application/json")


def _add_route(app: FastAPI, service: Service, name: str, bodies: dict[str, Any]) -> None:
    async def endpoint(http: Request) -> Response:
        return await _respond(service, name, http)

    model, answer = ROUTES[name]
    path = "/v1/deals/{number}" if name == "deal" else f"/v1/{name}"
    body = {
        "schema": {"$ref": _SCHEMAS.format(model=model.__name__)},
        "examples": {title: {"summary": title, "value": body} for title, body in bodies.items()},
    }
    parameters = [
        {"name": key, "in": "path" if key in path else "query", "required": key in path}
        | {"description": schema.get("description", ""), "schema": schema}
        # Swagger UI refuses any value of a required parameter that has two types.
        | ({"schema": schema | {"type": "string"}, "example": "1"} if key in path else {})
        for key, schema in model.model_json_schema()["properties"].items()
    ]
    summary, _, description = (inspect.getdoc(getattr(Api, name)) or "").partition(".\n\n")
    posted = {"requestBody": {"required": True, "content": {"application/json": body}}}
    app.add_api_route(
        path,
        endpoint,
        methods=["POST" if bodies else "GET"],
        operation_id=name,
        summary=summary,
        description=description,
        response_model=answer,
        responses={code: {"model": Refusal, "description": why} for code, why in _STATUSES.items()},
        openapi_extra=posted if bodies else {"parameters": parameters},
    )


def _add_routes(app: FastAPI, service: Service) -> None:
    """Add every route, and the schemas of their bodies to the OpenAPI document."""
    bodies, describe = _examples(), app.openapi
    for name in ROUTES:
        _add_route(app, service, name, bodies.get(name, {}))

    @app.get("/healthz", summary="Check health", operation_id="health")
    async def health() -> Health:
        """The server answers nothing, not even this, until its agents and its solver are warm."""
        return Health()

    def openapi() -> dict[str, Any]:
        for model in (ROUTES[name].request for name in bodies):
            schema = model.model_json_schema(ref_template=_SCHEMAS)
            describe()["components"]["schemas"] |= {**schema.pop("$defs"), model.__name__: schema}
        return describe()

    app.openapi = openapi  # type: ignore[method-assign]


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def adding(scope: Scope, receive: Receive, send: Send) -> None:
        extra = _DOCS_HEADERS if scope.get("path") == "/docs" else {}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS | extra)
            await send(message)

        await app(scope, receive, send_with_headers)

    return adding


def create_app(settings: Settings | None = None) -> FastAPI:
    """Make the ASGI application, with its agent loaded and its kernels warm.

    Args:
        settings: The operator's choices; the defaults if left out.

    Returns:
        An application for any ASGI server.

    Raises:
        InputError: If the agent cannot be loaded, or sees the order of the stock.
    """
    service = Service(settings or Settings())
    service.warm_up()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    app = FastAPI(
        title="ft-gym API",
        version=ft_gym.__version__,
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their code from other sites
        redoc_url=None,
        servers=[{"url": "."}],  # relative, like every address here, for a proxy that adds a prefix
        lifespan=lifespan,
    )
    app.state.service = service
    _add_routes(app, service)
    # Windows can map .js to text/plain, and browsers refuse modules of that type.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=PAGE))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    docs = get_swagger_ui_html(
        openapi_url="openapi.json",
        title=app.title,
        swagger_js_url="swagger/swagger-ui-bundle.js",
        swagger_css_url="swagger/swagger-ui.css",
        swagger_favicon_url="swagger/favicon.png",
    )
    app.add_route("/docs", lambda _: Response(docs.body, media_type=docs.media_type))
    if service.settings.table:
        app.add_route("/", lambda _: FileResponse(PAGE / "index.html"))
    app.add_middleware(_with_headers)
    if service.settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=service.settings.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],  # such as the Authorization that a proxy in front asks for
            expose_headers=["Retry-After"],
        )
    return app
