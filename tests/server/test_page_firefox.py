"""The main play test, in Firefox."""

import shutil

import pytest

from tests.server.firefox import firefox_tab
from tests.server.player import Player
from tests.server.whole_game import win_a_whole_game

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(
    not FIREFOX, reason="needs Firefox on PATH (on Debian: apt-get install firefox-esr)"
)

_READY = """async () => {
  while (!("ready" in document.body.dataset)) await new Promise((next) => setTimeout(next, 50));
}"""


def test_a_whole_game_is_won_in_firefox(api, tmp_path):
    with firefox_tab(FIREFOX, tmp_path) as tab:

        def visit(path):
            tab.goto(str(api.base_url.join(path)))
            tab.evaluate(_READY)
            return Player(tab)

        win_a_whole_game(visit, "mini")
        assert tab.errors == []
