"""Puts the API, the pages and the guards together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import ft_gym
from agents.api.requests import MAX_MOVES
from agents.server._guards import BodyLimit, DropAbandoned, SecurityHeaders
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
    add_routes(app)
    _add_pages(app, service.settings.table)
    app.add_middleware(DropAbandoned)  # the last one added is the first to see a request
    app.add_middleware(BodyLimit)
    app.add_middleware(SecurityHeaders)
    if service.settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=service.settings.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],  # such as the Authorization that a proxy in front asks for
            expose_headers=["Retry-After"],
        )
    return app
