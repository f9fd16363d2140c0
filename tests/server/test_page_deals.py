"""Choosing deals and rules on the page: settings, numbers, links and the daily deal."""

import datetime
import json
import re

import pytest
from playwright.sync_api import expect

from agents.api import routes
from ft_gym import Game
from tests.server.games import (
    game_with_a_run_to_move,
    nearly_won_game,
    results,
    saved,
    settings,
    thrown_game,
    won_game,
)

RULES = ("variant", "capacity", "auto_home")


@pytest.fixture(autouse=True)
def fixed_day(monkeypatch):
    monkeypatch.setattr(routes, "today", lambda: datetime.date(2026, 7, 26))


def rules_shown(player):
    return [player[f"#settings [name={name}]"].input_value() for name in RULES]


def deal_by_number(player, text):
    player.button("Daily")
    player["#deal-number"].fill(text)
    player.button("Deal it")


def test_settings_apply_at_once_when_that_costs_nothing(visit):
    player = visit("/?deal=2")
    assert player.stored("game")["auto_home"] == "aces-twos"
    player.button("Settings")
    player.choose("auto_home", "off", "in force now")
    player.choose("variant", "maria", "in force now")
    player["[name=four_colours]"].check()
    player.assert_shows(Game(2, "maria"))
    player.close_dialog()
    player.press("d")
    expect(player["#move-count"]).to_have_text("1")
    player.button("Settings")
    player.choose("capacity", "free", "in force now")
    expect(player["#capacity"]).to_have_text("13")
    player.choose("variant", "mini", "next deal")
    expect(player.open("/")["#variant-name"]).to_have_text("Maria")
    expect(player["body"]).to_have_class("four-colours")
    player.leave_for_a_new_deal()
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
    friend = player.afresh(saved(Game(1)), player.page.evaluate("navigator.clipboard.readText()"))
    friend.button("Leave and deal")
    expect(friend["#deal-name"]).to_have_text(f"Deal {number}")
    friend.assert_shows(game)


def test_a_bad_link_is_explained_as_text(visit):
    player = visit("/?deal=<i>7</i>")
    expect(player["#notice"]).to_contain_text("not '<i>7</i>'")
    expect(player[".card"]).to_have_count(40)
    player.forgive("422")


def test_the_daily_deal_and_its_calendar(visit):
    past = results(
        {"won": False, "daily": "2026-07-02"},
        {"won": True, "daily": "2026-07-03"},
        {"won": True, "daily": "2026-07-04", "helped": True},
        {"won": True, "daily": "2026-06-30"},
    )
    player = visit(stored=past, timezone_id="Pacific/Kiritimati")
    player.button("Daily")
    expect(player["#calendar button:enabled"]).to_have_count(26)
    player.button("Play today's")
    expect(player["#deal-name"]).to_have_text("Daily, 26 Jul 2026")
    player.assert_shows(Game(20260726, auto_home="aces-twos"))
    player.press("d")
    player.button("Daily")
    player.button("25 July 2026: not played")
    expect(player["#deal-name"]).to_have_text("Daily, 25 Jul 2026")
    player.button("Daily")
    expect(player["[data-outcome='in progress']"]).to_have_attribute("data-day", "2026-07-26")
    expect(player["[data-outcome=lost]"]).to_have_attribute("data-day", "2026-07-02")
    expect(player["[data-outcome=won]"]).to_have_attribute("data-day", "2026-07-03")
    expect(player["[data-outcome='won with help']"]).to_have_attribute("data-day", "2026-07-04")
    player.button("Previous month")
    expect(player["[data-outcome]"]).to_have_attribute("data-day", "2026-06-30")


def test_todays_deal_is_the_one_after_midnight(visit, monkeypatch):
    player = visit("/?deal=20250726")
    expect(player["#deal-name"]).to_have_text("Daily, 26 Jul 2025")
    player.button("Daily")
    monkeypatch.setattr(routes, "today", lambda: datetime.date(2026, 7, 27))
    player.button("Play today's")
    expect(player["#deal-name"]).to_have_text("Daily, 27 Jul 2026")
    player.button("Daily")
    monkeypatch.setattr(routes, "today", lambda: datetime.date(2026, 8, 1))
    player.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(player["#calendar [aria-current]"]).to_have_attribute("data-day", "2026-08-01")


def test_an_unfinished_daily_deal_is_kept_while_another_game_is_played(visit):
    game = Game(20260726)
    game.play_line(["d", "d"])
    player = visit(stored=saved(game, daily="2026-07-26"))
    player.press("u", "n")
    expect(player["#question"]).to_contain_text("will be kept")
    player.button("Deal")
    expect(player["#notice"]).to_contain_text("daily deal is kept")
    player.press("d")
    player.open("/").button("Daily")
    player.button("26 July 2026: in progress")
    player.button("Leave and deal")
    expect(player["#notice"]).to_contain_text("as you left it")
    player.press("r")
    player.assert_shows(game)
    assert player.stored("game")["seconds"] > 65
    assert player.stored("dailies")["games"] == []
    assert [result["daily"] for result in player.stored("results")["games"]] == [None]


def test_a_kept_daily_deal_that_is_damaged_spares_the_others(visit):
    sound, damaged = (
        json.loads(saved(Game(20260700 + day), daily=f"2026-07-{day}", line=[move])["game"])
        for day, move in [(25, "d"), (26, "w-f")]
    )
    kept = json.dumps({"format": 1, "games": [sound, damaged]})
    player = visit("/?deal=20260726", stored={"dailies": kept})
    expect(player["#notice"]).to_contain_text("could not be read")
    assert player.stored("dailies")["games"] == [sound]
    assert player.stored("dailies.damaged") == json.loads(kept)
    player.forgive("422")


def test_days_won_alone_make_a_streak_that_a_replay_does_not_end(visit, monkeypatch):
    days = ["06-29", "06-30", "07-01", "07-24", "07-25"]
    wins = [{"won": True, "daily": f"2026-{day}"} for day in days]
    helped = {"won": True, "daily": "2026-07-23", "helped": True}
    player = visit("/?deal=20260725", stored=results(*wins, helped))
    player.press("d", "n")
    player.button("Deal")
    expect(player["#move-count"]).to_have_text("0")
    assert player.figures()["Streak"] == "5"
    for day, streak in [(26, "2 days"), (27, "0 days")]:
        monkeypatch.setattr(routes, "today", lambda day=day: datetime.date(2026, 7, day))
        player.button("Daily")
        expect(player["#daily-streak"]).to_have_text(f"Your streak: {streak}. Your best: 3 days.")
        player.close_dialog()
    for capacity, words in [("free", "Any run"), (None, "A streak of 3 daily deals.")]:
        game = saved(nearly_won_game(), daily="2026-07-26", capacity=capacity)
        player.afresh(game | results(*wins)).press("a")
        assert ("streak" in player.text("#ending-meaning")) == (capacity is None)
        expect(player["#ending-meaning"]).to_contain_text(words)


def test_deal_it_keeps_the_variant_on_the_table_unless_another_is_chosen(visit):
    player = visit("/?deal=1&variant=streets", stored=settings(variant="maria"))
    deal_by_number(player, "7")
    expect(player["#deal-name"]).to_have_text("Deal 7")
    expect(player["#variant-name"]).to_have_text("Streets")
    player.button("Daily")
    player["#deal-variant"].select_option(label="Mini")
    player.button("Deal it")
    expect(player["#variant-name"]).to_have_text("Mini")


def test_a_change_of_capacity_keeps_redo_or_waits_for_the_next_deal(visit):
    game, move = game_with_a_run_to_move()
    game.play(move)
    player = visit(stored=saved(game, capacity=None))
    player.button("Restart")
    player.button("Settings")
    player.choose("capacity", "free", "in force now")
    player.choose("capacity", "single", "next deal")
    expect(player["[data-remark=capacity]"]).to_contain_text("This game keeps: Any run")
    player.close_dialog()
    player.press(*"r" * len(game.line))
    player.assert_shows(game)
    player.forgive("422")


def test_a_change_of_auto_home_never_rewrites_the_move_count(visit):
    game = Game(2, auto_home="aces-twos")
    assert len(game.play("1-0")) > 1
    player = visit(stored=saved(game))
    player.button("Settings")
    player.choose("auto_home", "off", "next deal")
    expect(player["#move-count"]).to_have_text("1")
    player.button("Start this deal again under these rules")
    player.button("Leave and deal")
    expect(player["#move-count"]).to_have_text("0")
    player.by_dragging("1-0")
    game = Game(2)
    game.play("1-0")
    player.assert_shows(game)


@pytest.mark.parametrize("moment", ["a dead end", "a replay", "an agent's game"])
def test_no_moves_are_dropped_without_a_question(visit, moment):
    game = thrown_game() if moment == "a dead end" else won_game()
    if moment != "a dead end":
        game.undo()
    flags = {"a replay": {"won": True}, "an agent's game": {"started": False, "helped": True}}
    player = visit(stored=saved(game, **flags.get(moment, {})))
    player.button("Settings")
    player.choose("variant", "maria", "next deal")
    player.close_dialog()
    player.press("n")
    player.button("Keep playing")
    player.assert_shows(game)


def test_the_clock_runs_during_a_replay(visit):
    player = visit(stored=saved(won_game()))
    expect(player["#clock"]).to_have_text("1:05")
    player.press("u")
    expect(player["#clock"]).not_to_have_text("1:05")
    player.press("r")
    assert player.figures()["Best time"] == "1:05"


def test_a_daily_deal_is_one_however_it_is_opened(visit):
    player = visit("/?deal=20260725")
    expect(player["#deal-name"]).to_have_text("Daily, 25 Jul 2026")
    player.button("Settings")
    player.choose("variant", "streets", "in force now")
    expect(player["#deal-name"]).to_have_text("Deal 20260725")
    player.choose("variant", "forty-thieves", "in force now")
    expect(player["#deal-name"]).to_have_text("Daily, 25 Jul 2026")
    player.close_dialog()
    for number, name in [
        ("20260726", "Daily, 26 Jul 2026"),
        ("20260727", "Deal 20260727"),  # tomorrow
        ("20260230", "Deal 20260230"),
    ]:
        deal_by_number(player, number)
        expect(player["#deal-name"]).to_have_text(name)


def test_a_link_carries_all_of_its_rules_and_settings_shows_them(visit):
    sender = visit("/?deal=5&variant=streets&auto_home=off")
    sender.button("Daily")
    link = sender["#share-link"].input_value()
    usual = Game(5, "streets").capacity
    assert link.endswith(f"?deal=5&variant=streets&capacity={usual}&auto_home=off")
    own = '{"format": 1, "variant": "mini", "capacity": "free", "auto_home": "safe"}'
    friend = sender.afresh({"settings": own}, link)
    friend.button("Settings")
    assert rules_shown(friend) == ["streets", usual, "off"]
    expect(friend["[data-remark=variant]"]).to_contain_text("Next deal: Mini.")
    friend["[data-remark=auto_home] button"].click()
    assert [friend.stored("settings")[name] for name in RULES] == ["mini", "free", "off"]
    friend.open("/?deal=6")
    expect(friend["#capacity"]).to_have_text("1")


def test_settings_shows_a_variant_of_ones_own(visit):
    player = visit("/?deal=1&variant=ranks=8,columns=6,depth=4,build=suit")
    player.button("Settings")
    expect(player["[name=variant] :checked"]).to_have_text("Custom game")


def test_a_link_to_the_game_in_play_resumes_it_unless_a_rule_differs(visit):
    game = Game(1)
    game.play("d")
    player = visit(f"/?deal=001&capacity={game.capacity}", stored=saved(game, capacity=None))
    expect(player["#move-count"]).to_have_text("1")
    assert player.page.url.endswith("/")
    player.open("/?deal=1&capacity=free").button("Leave and deal")
    expect(player["#capacity"]).to_have_text("13")


@pytest.mark.parametrize("failing", ["about", "moves"])
def test_a_link_outlives_a_failed_request(visit, failing):
    player = visit()
    player.intercept(failing, lambda route: route.abort())
    player.open("/?deal=77")
    player.page.unroute(f"**/v1/{failing}")
    player["#advice button"].click()
    expect(player["#deal-name"]).to_have_text("Deal 77")
    player.forgive("ERR_FAILED")


def test_pysolfcs_names_for_deals_are_taken_or_refused_by_the_server(visit):
    player = visit("/?deal=#ms24&variant=streets")
    player.assert_shows(Game(24, "streets", auto_home="aces-twos"))
    expect(player.open("/?deal=%23ms25")["#deal-name"]).to_have_text("Deal 25")
    deal_by_number(player, " #ms26 ")
    expect(player["#deal-name"]).to_have_text("Deal 26")
    player.press("d")
    deal_by_number(player, "#ms32000")
    expect(player["#deal-note"]).to_contain_text(re.compile("32,?000"))
    expect(player["#question"]).to_be_hidden()
    player.forgive("422")


def test_two_tabs_keep_each_others_settings(visit):
    first = visit("/?deal=1")
    second = first.second_tab()
    for player in (first, second):
        player.button("Settings")
    first["[name=four_colours]"].check()
    expect(second["body"]).to_have_class("four-colours")
    second.choose("capacity", "linear", "in force now")
    expect(first["[name=capacity]"]).to_have_value("linear")
    first.choose("auto_home", "safe", "in force now")
    kept = first.stored("settings")
    assert [kept["four_colours"], kept["capacity"], kept["auto_home"]] == [True, "linear", "safe"]
