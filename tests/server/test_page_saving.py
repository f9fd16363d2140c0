"""What the browser keeps: the game and the statistics."""

import json

import pytest
from playwright.sync_api import expect

from ft_gym import Game
from tests.server.games import nearly_won_game, request_for, results, saved, thrown_game, won_game
from tests.server.visitor import Visitor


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
    player.intercept("moves", lambda route: route.abort())
    player.by_dragging("7-3")
    expect(player["#notice"]).to_contain_text("cannot be reached")
    player.assert_shows(game)
    player.open("/")
    expect(player["#advice"]).to_contain_text("Nothing was lost")
    player.page.unroute("**/v1/moves")
    player.open("/").assert_shows(game)
    player.forgive("ERR_FAILED")


def test_two_tabs_share_one_game(visit):
    first = visit(stored=saved(Game(1)), private=True)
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


def test_a_game_that_an_agent_finishes_counts_apart(visit):
    game = won_game()
    while len(game.position()["stock"]) < 3:
        game.undo()
    own_win = results({"won": True, "variant": "mini", "seconds": 500})
    player = visit(stored={**saved(game, daily="2026-07-03"), **own_win})
    player.press("w")
    player["#watch-speed"].select_option(label="Fast")
    player.button("Can this still be won?")
    player.button("Watch it win")
    expect(player["#ending-title"]).to_have_text("Won, with help")
    assert list(player.figures().values()) == ["1", "1", "100%", "1", "1", "8:20"]
    assert list(player.figures(helped=True).values()) == ["1", "1", "100%"]


def test_an_agents_loss_breaks_no_streak(visit):
    player = visit("/?deal=1", stored=results({"won": True}))
    player.press("d", "w")
    player.button("Step")
    player.press("n")
    expect(player["#question"]).to_contain_text("a loss among your games with help")
    player.button("Leave and deal")
    expect(player["#move-count"]).to_have_text("0")
    assert list(player.figures().values())[:4] == ["1", "1", "100%", "1"]
    assert list(player.figures(helped=True).values()) == ["1", "0", "0%"]


@pytest.mark.parametrize("way", ["Play it", "by hand", "another move"])
def test_following_a_hint_is_help_and_only_seeing_one_is_not(visit, api, way):
    game = Game(1)
    hinted = api.post("/v1/hint", json=request_for(game)).json()["move"]
    (other,) = set(game.legal_moves()) - {hinted}
    player = visit(stored=saved(game))
    player.press("h")
    expect(player[".hint-from"]).to_have_count(1)
    if way == "Play it":
        player.button(way)
    else:
        player.by_dragging(hinted if way == "by hand" else other)
    expect(player["#move-count"]).to_have_text("1")
    assert player.stored("game")["helped"] == (way != "another move")


def test_a_game_with_help_sets_no_best_time_and_mends_no_loss(visit):
    game = saved(nearly_won_game(), helped=True)
    player = visit(stored=game)
    player.press("a")
    assert player.figures()["Best time"] == "\N{EN DASH}"
    player = visit(stored={**game, **results({"id": "saved", "variant": "mini", "won": False})})
    player.press("a")
    assert list(player.figures().values())[:2] == ["1", "0"]


@pytest.mark.parametrize("ended", [won_game, thrown_game])
def test_cleared_statistics_stay_cleared_with_a_finished_game_on_the_table(visit, ended):
    player = visit(stored=saved(ended()))
    assert player.figures()["Played"] == "1"
    for _ in range(2):
        player["nav [data-command=statistics]"].click()
        player.button("Clear statistics")
        player.button("Clear them")
        expect(player["#figures dd"].first).to_have_text("0")
        player.open("/")
    player.press("u", "r", "u", "n")
    player.button("Leave and deal")
    expect(player["#move-count"]).to_have_text("0")
    assert player.stored("results")["games"] == []


def test_what_the_first_release_stored_opens_whole(visit):
    stored = {
        "game": '{"daily":"2026-07-26","deal":"20260726","variant":"forty-thieves",'
        '"capacity":null,"auto_home":"off","line":["d"],"undone":[["d"],["d"]],"seconds":71.5,'
        '"id":"1x9k","started":true,"helped":false,"won":false,"format":1}',
        "results": '{"games":['
        '{"id":"a","variant":"forty-thieves","daily":"2026-07-03","won":true,"seconds":612.4},'
        '{"id":"b","variant":"forty-thieves","daily":null,"won":false,"seconds":null},'
        '{"id":"c","variant":"forty-thieves","daily":null,"won":true,"seconds":null}],"format":1}',
        "settings": '{"variant":"streets","capacity":"linear","auto_home":"safe",'
        '"four_colours":true,"format":1}',
    }
    game = Game(20260726)
    player = visit(stored=stored)
    assert {name: player.stored(name) for name in stored} == {
        name: json.loads(text) for name, text in stored.items()
    }
    expect(player["#deal-name"]).to_have_text("Daily, 26 Jul")
    expect(player["body"]).to_have_class("four-colours")
    assert list(player.figures().values()) == ["3", "2", "67%", "1", "1", "10:12"]
    player.press("r", "r")
    game.play_line(["d"] * 3)
    player.assert_shows(game)
    assert player.stored("game")["seconds"] > 71.5
    player.press("n", "Enter")
    expect(player["#variant-name"]).to_have_text("Streets")
    assert [player.stored("game")[rule] for rule in ("capacity", "auto_home")] == ["linear", "safe"]
