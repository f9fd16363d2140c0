"""The page on small and large screens: everything can be seen, and nothing covers anything."""

import pytest
from playwright.sync_api import expect

from ft_gym import Game
from tests.server.games import nearly_won_game, results, saved, thrown_game

SIZES = [(320, 568), (390, 720), (568, 320), (667, 340), (844, 340), (820, 1100), (1280, 800)]
LONGEST_COLUMN = ["2C", "3D", "4S", *(f"{rank}H" for rank in "KQJT98765432")]
SMALLEST_RANK_PX = 11

_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_OFF_SCREEN = """(selector) => [...document.querySelectorAll(selector)]
  .filter((element) => {
    const box = element.getBoundingClientRect();
    return box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight;
  }).map((element) => element.outerHTML.slice(0, 80))"""
_OVERLAPS = """(selectors) => {
  const [these, those] = selectors.map((selector) => [...document.querySelectorAll(selector)]);
  const meet = (...pair) => {
    const [a, b] = pair.map((element) => element.getBoundingClientRect());
    const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    return across > 0.5 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
  };
  return these.flatMap((a) => those.filter((b) => a !== b && meet(a, b))
    .map((b) => [a, b].map((element) => element.outerHTML.slice(0, 60))));
}"""
_CUT_SHORT = """(selector) => [...document.querySelectorAll(selector)]
  .filter((element) => element.scrollWidth > element.clientWidth + 1)
  .map((element) => element.outerHTML.slice(0, 80))"""
# For each card of a column: its rank's size in pixels, and whether the rank's foot can be seen.
_RANKS = """(pile) => [...document.querySelectorAll(`.card[data-pile="${pile}"]`)].map((card) => {
  const face = card.closest(".small-cards") ? "bold" : "full";
  const rank = card.querySelector(`.${face} .rank`);
  const foot = rank.getStartPositionOfChar(0).matrixTransform(rank.getScreenCTM());
  const seen = document.elementFromPoint(foot.x + 3, foot.y)?.closest(".card") === card;
  return [rank.getAttribute("font-size") * rank.getScreenCTM().d, seen];
})"""


def at_each_size(player):
    for width, height in SIZES:
        player.page.set_viewport_size({"width": width, "height": height})
        player.page.evaluate(_FRAMES)
        yield width, height


def test_every_card_and_button_is_on_screen_and_the_header_fits(visit):
    game = Game(10**12, "limited")
    game.play_line(["d"] * 68)
    player = visit(stored=saved(game, seconds=4000))
    widest = {"variant-name": "Forty Thieves", "move-count": "172", "home-count": "100/104"}
    for name, text in {**widest, "capacity": "13 (8)"}.items():
        player[f"#{name}"].evaluate("(element, text) => (element.textContent = text)", text)
    check, words = player.page.evaluate, "header :is(h1, button, dt, dd)"
    for size in at_each_size(player):
        assert check(_OFF_SCREEN, f".card, .slot, {words}, #tools button") == [], size
        assert check(_OVERLAPS, [words, words]) == [], size
        assert check(_CUT_SHORT, "h1, #tools button") == [], size


def test_every_card_of_the_longest_column_can_be_read_with_advice_on_show(visit):
    def lengthen(route):
        answer = route.fetch().json()
        answer["position"]["columns"][0] = LONGEST_COLUMN
        route.fulfill(json=answer)

    player = visit(stored=saved(Game(1)))
    player.intercept("moves", lengthen)
    player.open("/").press("h")
    expect(player[".chance"]).to_be_visible()
    for size in at_each_size(player):
        sizes, seen = zip(*player.page.evaluate(_RANKS, "0"), strict=True)
        assert seen == (True,) * len(LONGEST_COLUMN), size
        assert min(sizes) >= SMALLEST_RANK_PX, size


@pytest.mark.parametrize("message", ["#ending", "#notice", "#finish"])
def test_no_message_covers_a_card(visit, message):
    game = {"#ending": thrown_game, "#notice": lambda: Game(1), "#finish": nearly_won_game}[message]
    player = visit(stored=saved(game()))
    for size in at_each_size(player):
        if message == "#notice":
            player.by_dragging("0-1")
        expect(player[message]).to_be_in_viewport(ratio=0.99)
        assert player.page.evaluate(_OVERLAPS, [message, ".card, .slot"]) == [], size


def test_the_fullest_news_of_a_win_fits_the_table(visit):
    before = results({"won": True, "variant": "mini", "daily": "2026-07-25", "seconds": 500})
    player = visit(stored=saved(nearly_won_game(), daily="2026-07-26") | before)
    player.press("a")
    assert player.text("#ending-meaning").splitlines() == [
        "Your best time!",
        "2 wins in a row.",
        "A streak of 2 daily deals.",
    ]
    for size in at_each_size(player):
        assert player.page.evaluate(_OFF_SCREEN, "#ending") == [], size
        assert player.page.evaluate(_OVERLAPS, ["#ending", "header, #tools"]) == [], size


def test_advice_on_an_upright_phone_takes_the_empty_table_and_shifts_no_card(visit):
    player = visit(stored=saved(Game(2)), viewport={"width": 390, "height": 720})
    places = "cards => cards.map((card) => card.getBoundingClientRect().y)"
    before = player[".card, .slot"].evaluate_all(places)
    player.press("h")
    player.button("Why?")
    expect(player[".others"]).to_be_visible()
    assert player["#advice"].evaluate("panel => panel.scrollHeight <= panel.clientHeight + 1")
    assert player[".card, .slot"].evaluate_all(places) == before


def test_every_dialog_fits_the_screens_width(visit):
    player = visit("/?deal=1&variant=streets&capacity=linear")
    for command in ("deals", "statistics", "settings", "rules", "cards"):
        player[f":is(nav, #tools) [data-command={command}]"].click()
        expect(player["dialog[open]"]).to_be_visible()
        for size in at_each_size(player):
            assert player.page.evaluate(_OFF_SCREEN, "dialog[open]") == [], (command, size)
            assert player.page.evaluate(_CUT_SHORT, "dialog[open]") == [], (command, size)
        player.close_dialog()
