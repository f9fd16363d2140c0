"""The exported page, on a plain host under some path, and then with that host gone."""

import functools
import json
import os
import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import agents
from agents._defaults import HINTS_AGENT
from agents.api.requests import WinnableRequest
from agents.api.routes import Api
from agents.runs.folder import SHIPPED
from agents.web.exporting import export_page
from ft_gym import Game
from tests.server.conftest import DESKTOP
from tests.server.firefox import firefox_tab
from tests.server.games import results, saved, settings
from tests.server.player import Player
from tests.server.test_page_firefox import FIREFOX

_UNTIL = """async ([selector, text]) => {
  const found = () => [...document.querySelectorAll(selector)].find(
    (one) => one.checkVisibility() && one.textContent.includes(text));
  for (let waited = 0; !found(); waited += 20) {
    if (waited > 60000) throw new Error(`No ${selector} ${text} in: ${document.body.innerText}`);
    await new Promise((next) => setTimeout(next, 20));
  }
  if (selector === "button") found().click();
}"""
_SKIP_AHEAD = """async () => {
  const skip = () => [...document.querySelectorAll("button")].find(
    (one) => one.textContent === "Skip ahead");
  for (skip()?.click(); skip(); ) await new Promise((next) => setTimeout(next, 20));
}"""
_UPDATE = """async () => {
  const kept = await navigator.serviceWorker.getRegistration();
  const { installing } = await kept.update();
  while (installing.state === "installing") await new Promise((next) => setTimeout(next, 20));
  return installing.state;
}"""
_STORE = "(items) => { for (const name in items) localStorage[`ft-gym.${name}`] = items[name]; }"
_KEPT = """async () => {
  while (!navigator.serviceWorker.controller) await new Promise((next) => setTimeout(next, 20));
}"""


class Host(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def hosting(root):
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Host, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/games/thieves/"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    export_page(folder / "games" / "thieves")
    return folder


@pytest.fixture(params=["chromium"])
def tab(request, tmp_path):
    if request.param == "chromium":
        browser = request.getfixturevalue("browser")
        with browser.new_context(**DESKTOP, reduced_motion="reduce") as context:
            page, errors = context.new_page(), []
            page.on("pageerror", errors.append)
            yield page
        assert errors == []
    elif not FIREFOX:
        pytest.skip("needs Firefox on PATH")
    else:
        with firefox_tab(FIREFOX, tmp_path) as page:
            yield page
        assert page.errors == []


class Guest(Player):
    def until(self, selector, text=""):
        self.page.evaluate(_UNTIL, [selector, text])

    def button(self, text):
        self.until("button", text)
        self.wait()

    def open(self, url):
        self.page.goto(url)
        self.until("body[data-ready]")
        return self


@pytest.mark.parametrize("tab", ["chromium", "firefox"], indirect=True)
def test_offline_a_game_is_won_by_hints_reloaded_half_way_and_reviewed(root, tab):
    deal = Api(HINTS_AGENT, {}).winnable(WinnableRequest(auto_home="aces-twos"))["deal"]
    with hosting(root) as url:
        player = Guest(tab).open(f"{url}?deal={deal}")
        tab.evaluate(_KEPT)
    game, reloaded = Game(deal, auto_home="aces-twos"), False
    while not game.won:
        player.button("Hint")
        player.button("Play it")
        tab.evaluate(_SKIP_AHEAD)
        game = Game(deal, auto_home="aces-twos")
        game.play_line(player.stored("game")["line"])
        if game.home > 40 and not reloaded:
            reloaded = player.open(url)
            player.assert_shows(game)
    assert reloaded and player.text("#ending-title") == "Won, with help"
    player.button("Review")
    player.until(".graph .curve")


def test_a_new_export_is_picked_up_whole_without_losing_the_game(root, tab, tmp_path):
    shutil.copytree(root, host := tmp_path / "host")
    export_page(newer := tmp_path / "newer", "planner@100", ["forty-thieves"])
    site = host / "games" / "thieves"
    with hosting(host) as url:
        player = Guest(tab).open(f"{url}?deal=1")
        player.until("#notice", "works offline")
        tab.evaluate("void (navigator.storage.persist = () => (window.askedToKeep = true))")
        player.press("d", "d")
        assert tab.evaluate("window.askedToKeep")
        shutil.copytree(newer, site, dirs_exist_ok=True)
        for name in "engine/data/weights-forty-thieves.bin", "static/main.js":
            whole = (site / name).read_bytes()
            (site / name).write_bytes(whole[: len(whole) // 2])  # the upload is half done
            assert tab.evaluate(_UPDATE) == "redundant"
            player.open(url).press("h")
            player.until("#advice", "%")
            assert tab.evaluate(_UPDATE) == "redundant"
            half = (site / name).stat()
            (site / name).write_bytes(whole)
            # In the same second, so that the host tells the browser that its half is up to date.
            os.utime(site / name, (half.st_atime, half.st_mtime))
        with tab.expect_event("load"):
            tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        player.until("body[data-ready]")
    assert player.stored("game")["line"] == ["d", "d"]
    player.press("w")
    player.until("#watch-agent", "@100")
    assert len(tab.evaluate("caches.keys()")) == 1


def test_two_exports_on_one_host_keep_their_own_games_and_what_was_stored_before(
    root, tab, tmp_path
):
    shutil.copytree(root, host := tmp_path / "host")
    export_page(host / "games" / "small", str(SHIPPED / "planner-mini"))
    (game := Game(2, auto_home="aces-twos")).play("d")
    earlier = saved(game) | results({"won": True}) | settings(four_colours=True)
    with hosting(host) as url:
        tab.goto(f"{url}manifest.json")
        tab.evaluate(_STORE, earlier)
        player = Guest(tab).open(url.replace("thieves", "small"))
        assert player.text("#variant-name") == "Mini"
        player.press("d", "d", "h")
        player.until("#advice", "%")
        small = player.stored("game")
        player.open(url).assert_shows(game)
        assert player.stored("settings") == json.loads(earlier["settings"])
        assert [result["won"] for result in player.stored("results")["games"]] == [True]
        player.press("d")
        player.open(url.replace("thieves", "small"))
        assert player.stored("game")["line"] == small["line"]
        assert "server" not in tab.evaluate("document.body.textContent").lower()


def test_a_deal_that_can_be_won_is_offered_and_counted_apart(root, tab):
    with hosting(root) as url:
        player = Guest(tab).open(f"{url}?deal=1")
        player.press("n")
        player.button("A deal that can be won")
        tab.wait_for_function("JSON.parse(localStorage['ft-gym.game@/games/thieves/']).winnable")
        record = player.stored("game")
        player.press("d", "n")
        player.button("Leave and deal")
        tab.wait_for_function("localStorage['ft-gym.results@/games/thieves/']")
    results = agents.evaluate([HINTS_AGENT], [int(record["deal"])], auto_home="aces-twos")
    assert results[0]["wins"] == 1
    assert [game.get("winnable") for game in player.stored("results")["games"]] == [True]
