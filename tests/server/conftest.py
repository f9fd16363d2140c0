"""A real server on loopback, and Chromium to visit it."""

import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from agents.server import Settings, create_app
from agents.server._listening import listen, make_server, url_of
from tests.conftest import WAIT_MS
from tests.server.visitor import BLANK_PAGE, Visitor

DESKTOP = {"viewport": {"width": 1280, "height": 800}}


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


def new_tab(browser, api, **options):
    """A tab in a profile of its own."""
    options = {**DESKTOP, "reduced_motion": "reduce", **options}
    context = browser.new_context(base_url=str(api.base_url), **options)
    context.set_default_timeout(WAIT_MS)
    return context.new_page()


@pytest.fixture(scope="module")
def shared_tab(browser, api):
    """A new profile costs three times as much as loading the page, so tests take turns in one."""
    return new_tab(browser, api)


@pytest.fixture
def visit(browser, api, shared_tab):
    """`visit(path, stored={...})` opens the page with only that stored. Console errors fail.

    Other keywords are Playwright's options for a profile. A test that changes the profile itself,
    as by installing a clock or closing its tab, asks for its own with `private=True`.
    """
    visitors = []

    def open_page(path="/", *, stored=None, script=None, private=False, **options):
        private = private or script or options or visitors
        tab = new_tab(browser, api, **options) if private else shared_tab
        if script:
            tab.add_init_script(script)
        visitors.append(Visitor(tab, str(api.base_url).rstrip("/")))
        return visitors[-1].afresh(stored or {}, path)

    yield open_page
    for visitor in visitors:
        visitor.leave()
        if visitor.page is not shared_tab:
            visitor.page.context.close()
    for tab in shared_tab.context.pages[1:]:
        tab.close()
    shared_tab.goto(BLANK_PAGE)
    shared_tab.unroute_all(behavior="ignoreErrors")
    shared_tab.emulate_media(reduced_motion="reduce")
    shared_tab.set_viewport_size(DESKTOP["viewport"])
    assert [problem for visitor in visitors for problem in visitor.problems] == []
