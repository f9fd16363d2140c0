"""A real server on loopback, and Chromium to visit it."""

import os
import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from agents.server import Settings, create_app
from agents.server._listening import listen, make_server, url_of
from tests.server.visitor import Visitor

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
WAIT_MS = 60_000


@contextmanager
def running(settings):
    with listen("127.0.0.1", 0) as listener:
        server = make_server(create_app(settings))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=url_of(listener), timeout=120, trust_env=False) as client:
                client.get("/healthz").raise_for_status()
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def api():
    """A client of a server with the default agent, and time enough for any small solve."""
    with running(Settings(max_seconds=60, solvers=2)) as client:
        yield client


@pytest.fixture
def serve():
    """`serve(**settings)` starts another server, and returns its client."""
    with ExitStack() as servers:
        yield lambda **settings: servers.enter_context(
            running(Settings(**{"agent": "greedy", **settings}))
        )


# Playwright occupies its thread's event loop, so it must be gone before another module's tests.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the browser tests need Chromium on PATH (on Debian: apt-get install chromium)")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser, api):
    """`visit(path, stored={...})` opens a page in a new profile. Console errors fail the test."""
    visitors = []

    def open_page(path="/", *, stored=None, script=None, **options):
        origin = str(api.base_url).rstrip("/")
        items = [{"name": f"ft-gym.{key}", "value": text} for key, text in (stored or {}).items()]
        context = browser.new_context(
            base_url=origin,
            storage_state={"cookies": [], "origins": [{"origin": origin, "localStorage": items}]},
            **{**DESKTOP, "reduced_motion": "reduce", **options},
        )
        context.set_default_timeout(WAIT_MS)
        if script:
            context.add_init_script(script)
        visitors.append(Visitor(context.new_page(), origin))
        return visitors[-1].open(path)

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    assert [problem for visitor in visitors for problem in visitor.problems] == []
