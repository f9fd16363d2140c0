"""What the browser keeps: the game, the settings, the statistics and the calendar."""

import datetime
import json

import pytest
from playwright.sync_api import expect

from agents.server import _routes
from ft_gym import Game
from tests.server.games import nearly_won_game, saved, won_game
from tests.server.visitor import Visitor


def results(*games):
    rows = [
        {"id": str(at), "variant": "forty-thieves", "daily": None, "seconds": None, **game}
        for at, game in enumerate(games)
    ]
    return {"results": json.dumps({"format": 1, "games": rows})}


def test_a_reload_loses_nothing(visit):
    game = Game(2, auto_home="aces-twos")
    player = visit(stored=saved(game))
    player.by_dragging("1-0")
    player.press("d", "d", "u")
    player.open("/")
    game.play("1-0")
    game.play("d")
    player.assert_shows(game)
    expect(player["#move-count"]).to_have_text("2")
    assert player.stored("game")["seconds"] > 65
    player.press("r")
    game.play("d")
    player.assert_shows(game)
    player.press("u", "u", "u")
    player.assert_shows(Game(2, auto_home="aces-twos"))
    assert player.figures()["Played"] == "0"


@pytest.mark.parametrize(
    "text",
    [
        '{"format": 1, "deal": "1", "li',
        "null",
        saved(Game(1), format=2)["game"],
        saved(Game(1), undone=7)["game"],
        saved(Game(1), line=["d", "0-1"])["game"],
    ],
    ids=["cut short", "null", "a later format", "a wrong type", "an illegal move"],
)
def test_a_damaged_game_is_set_aside_and_the_statistics_survive(visit, text):
    player = visit(stored={"game": text, **results({"won": True}, {"won": False})})
    expect(player["#advice"]).to_contain_text("saved game could not be read")
    assert player.page.evaluate("localStorage['ft-gym.game.damaged']") == text
    assert player.figures()["Win rate"] == "50%"
    player.press("d")
    expect(player["#move-count"]).to_have_text("1")
    player.forgive("422")


def test_damaged_statistics_and_settings_spare_the_game(visit):
    player = visit(stored={**saved(Game(1)), "results": "{", "settings": '{"format": 1}'})
    expect(player["#advice"]).to_contain_text("statistics could not be read")
    expect(player["#advice"]).to_contain_text("settings could not be read")
    player.assert_shows(Game(1))


def test_a_browser_that_will_not_save_still_plays(visit):
    full = "Storage.prototype.setItem = () => { throw new Error('full'); }"
    player = visit("/?deal=1", script=full)
    expect(player["#notice"]).to_contain_text("not saving")
    player.press("d")
    expect(player["#move-count"]).to_have_text("1")


def test_a_lost_connection_loses_no_game(visit):
    game = Game(1)
    player = visit(stored=saved(game))
    player.page.route("**/v1/moves", lambda route: route.abort())
    player.by_dragging("7-3")
    expect(player["#notice"]).to_contain_text("cannot be reached")
    player.assert_shows(game)
    player.open("/")
    expect(player["#advice"]).to_contain_text("Nothing was lost")
    player.page.unroute("**/v1/moves")
    player.open("/").assert_shows(game)
    player.forgive("ERR_FAILED")


def test_two_tabs_share_one_game(visit):
    first = visit(stored=saved(Game(1)))
    second = Visitor(first.page.context.new_page(), "http://127.0.0.1").open("/")
    second.press("d", "d")
    expect(first["#move-count"]).to_have_text("2")
    first.page.close()
    expect(second.open("/")["#move-count"]).to_have_text("2")


def test_a_new_deal_asks_first_and_only_a_game_in_progress_is_a_loss(visit):
    player = visit("/?deal=1")
    player.press("n")
    player.button("Deal")
    expect(player["#deal-name"]).not_to_have_text("Deal 1")
    deal = player["#deal-name"].inner_text()
    player.press("d", "n")
    expect(player["#question"]).to_contain_text("counts as a loss")
    player.button("Keep playing")
    assert player.figures()["Played"] == "0"
    player.press("n", "Enter")
    expect(player["#deal-name"]).not_to_have_text(deal)
    assert list(player.figures().values())[:3] == ["1", "0", "0%"]


def test_streaks_and_best_times(visit):
    wins = [{"won": True, "seconds": seconds} for seconds in (700, 125.7, None, 300)]
    other = {"won": False, "variant": "<b>mini</b>"}
    player = visit(stored=results(*wins[:3], {"won": False}, wins[3], other))
    assert list(player.figures().values()) == ["5", "4", "80%", "1", "3", "2:05"]
    player.button("Statistics")
    expect(player["#statistics-variant"]).to_contain_text("<b>mini</b>")
    player.button("Clear statistics")
    player.button("Clear them")
    expect(player["#figures dd"].first).to_have_text("0")


def test_a_win_counts_once_however_often_it_is_replayed(visit):
    player = visit(stored=saved(nearly_won_game()))
    player.press("a", "u", "r", "u")
    player.open("/").press("a")
    player.assert_shows(won_game())
    assert [game["won"] for game in player.stored("results")["games"]] == [True]


def test_settings_apply_at_once_when_that_costs_nothing(visit):
    player = visit("/?deal=2")
    assert player.stored("game")["auto_home"] == "aces-twos"

    def choose(name, value, note):
        player[f"#settings [name={name}]"].select_option(value)
        expect(player["#settings-note"]).to_contain_text(note)

    player.button("Settings")
    choose("auto_home", "off", "in force now")
    choose("variant", "maria", "in force now")
    player["[name=four_colours]"].check()
    player.assert_shows(Game(2, "maria"))
    player.press("Escape")
    expect(player["#settings"]).to_be_hidden()
    expect(player["[name=four_colours]"]).not_to_be_focused()
    player.press("d")
    expect(player["#move-count"]).to_have_text("1")
    player.button("Settings")
    choose("capacity", "free", "in force now")
    expect(player["#capacity"]).to_have_text("13")
    choose("variant", "mini", "next deal")
    expect(player.open("/")["#variant-name"]).to_have_text("Maria")
    expect(player["body"]).to_have_class("four-colours")
    player.press("n", "Enter")
    expect(player["#variant-name"]).to_have_text("Mini")
    assert player.stored("game")["capacity"] == "free"


def test_a_deal_by_number_has_a_link_that_opens_it_elsewhere(visit):
    number = 10**20 - 1
    game = Game(number, auto_home="aces-twos")
    player = visit(permissions=["clipboard-read", "clipboard-write"])
    player.button("Daily")
    player["#deal-number"].fill(f"{number:,}")
    player.button("Deal it")
    expect(player["#deal-name"]).to_have_text(f"Deal {number}")
    player.button("Daily")
    player.button("Copy")
    expect(player["#copy-note"]).to_have_text("Copied.")
    friend = visit(player.page.evaluate("navigator.clipboard.readText()"), stored=saved(Game(1)))
    friend.button("Leave and deal")
    expect(friend["#deal-name"]).to_have_text(f"Deal {number}")
    friend.assert_shows(game)


def test_a_bad_link_is_explained_as_text(visit):
    player = visit("/?deal=<i>7</i>")
    expect(player["#notice"]).to_contain_text("not '<i>7</i>'")
    expect(player[".card"]).to_have_count(40)
    player.forgive("422")


def test_the_daily_deal_and_its_calendar(visit, monkeypatch):
    monkeypatch.setattr(_routes, "today", lambda: datetime.date(2026, 7, 26))
    past = results({"won": True, "daily": "2026-07-03"}, {"won": True, "daily": "2026-06-30"})
    player = visit(stored=past, timezone_id="Pacific/Kiritimati")
    player.button("Daily")
    expect(player["#calendar button:enabled"]).to_have_count(26)
    player.button("Play today's")
    expect(player["#deal-name"]).to_have_text("Daily, 26 Jul")
    player.assert_shows(Game(20260726, auto_home="aces-twos"))
    player.press("d")
    player.button("Daily")
    player.button("25 July 2026: not played")
    player.button("Leave and deal")
    expect(player["#deal-name"]).to_have_text("Daily, 25 Jul")
    player.button("Daily")
    expect(player["[data-outcome=lost]"]).to_have_attribute("data-day", "2026-07-26")
    expect(player["[data-outcome=won]"]).to_have_attribute("data-day", "2026-07-03")
    player.button("Previous month")
    expect(player["[data-outcome]"]).to_have_attribute("data-day", "2026-06-30")
