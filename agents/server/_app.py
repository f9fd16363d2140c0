"""Puts the routes and the pages together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import ft_gym
from agents.api.requests import MAX_MOVES
from agents.server._routes import add_routes
from agents.server._service import Service
from agents.server._settings import MAX_BODY_BYTES, Settings

PAGE = Path(__file__).parents[1] / "web" / "page"
_DESCRIPTION = f"""\
Hints, rules and a solver for Forty Thieves solitaire. The server keeps no state: each request
carries a `deal` number or a `position`, and the `moves` made since.

A card is rank then suit: `AS`, `TD`, `KH`. Columns count from 0. Moves: `d` draws, `w-f` sends the
waste's top card home, `w-3` puts it on column 3, `3-f` sends a column's card home, `3-7` moves one
card and `3-7x2` a run of two.

A body holds at most {MAX_BODY_BYTES // 1024} KB and {MAX_MOVES:,} moves. A refusal is
`{{"detail": "One sentence."}}`.
"""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    # Browsers must ask before reusing a file, or an upgrade would mix old modules with new.
    "Cache-Control": "no-cache",
}


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def adding(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return adding


def _add_pages(app: FastAPI, table: bool) -> None:
    # Windows can map .js to text/plain, and browsers refuse modules of that type.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=PAGE))
    app.add_route("/docs", lambda _: FileResponse(PAGE / "docs/index.html"))
    if table:
        app.add_route("/", lambda _: FileResponse(PAGE / "index.html"))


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
        lifespan=lifespan,
    )
    app.state.service = service
    add_routes(app, service)
    _add_pages(app, service.settings.table)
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
