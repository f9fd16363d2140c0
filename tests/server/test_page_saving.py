"""What the browser keeps: the game and the statistics."""

import json

import pytest
from playwright.sync_api import expect

from ft_gym import Game
from tests.server.games import nearly_won_game, request_for, results, saved, thrown_game, won_game
from tests.server.visitor import BLANK_PAGE

# A browser need not tell a frozen tab afterwards what was stored meanwhile.
DEAF_TO_OTHER_TABS = "addEventListener('storage', (event) => event.stopImmediatePropagation())"
NOTE_THE_ANSWER = """() => {
  const dialog = document.getElementById("question");
  window.answered = new Promise((done) => (dialog.onclose = () => done(dialog.returnValue)));
}"""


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
    second = first.second_tab()
    second.press("d", "d")
    expect(first["#move-count"]).to_have_text("2")
    first.page.close()
    expect(second.open("/")["#move-count"]).to_have_text("2")


def open_in_two_tabs(visit):
    """A tab with deal 2 in progress, and a second tab in which its clock is running."""
    first = visit("/?deal=2")
    first.press("d")
    return first, first.second_tab()


def play_deal_5(player):
    player.open("/?deal=5").button("Leave and deal")
    expect(player["#deal-name"]).to_have_text("Deal 5")
    player.press("d", "d")


def test_a_tab_that_failed_to_follow_overwrites_nothing_when_it_closes(visit):
    first, second = open_in_two_tabs(visit)
    second.intercept("moves", lambda route: route.abort())
    play_deal_5(first)
    expect(second["#notice"]).to_contain_text("cannot be reached")
    second.page.goto(BLANK_PAGE)
    assert (second.stored("game")["deal"], second.stored("game")["line"][-2:]) == ("5", ["d", "d"])
    first.forgive("ERR_FAILED")


def test_a_frozen_tab_overwrites_nothing_and_catches_up(visit):
    first, second = open_in_two_tabs(visit)
    second.page.add_init_script(DEAF_TO_OTHER_TABS)
    lifecycle = second.open("/").page.context.new_cdp_session(second.page)
    lifecycle.send("Page.setWebLifecycleState", {"state": "frozen"})
    play_deal_5(first)
    lifecycle.send("Page.setWebLifecycleState", {"state": "active"})
    second.page.wait_for_function("() => JSON.parse(localStorage['ft-gym.game']).deal === '5'")
    second.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(second["#deal-name"]).to_have_text("Deal 5")
    expect(second["#move-count"]).to_have_text("2")

    first.press("d")
    second.page.wait_for_function('() => localStorage[\'ft-gym.game\'].includes(\'"d","d","d"\')')
    second.press("u")
    expect(second["#notice"]).to_contain_text("changed in another tab, so that was not done")
    for player in (first, second):
        expect(player["#move-count"]).to_have_text("3")

    first.press("u", "u", "u")
    second.page.wait_for_function("() => JSON.parse(localStorage['ft-gym.game']).undone.length > 2")
    second.page.goto(BLANK_PAGE)
    assert len(second.stored("game")["undone"]) == 3
    assert [game["deal"] for game in first.stored("results")["games"]] == ["2"]


def test_agreeing_to_leave_one_game_drops_no_other(visit):
    first, second = open_in_two_tabs(visit)
    second.press("n")
    play_deal_5(first)
    expect(second["#deal-name"]).to_have_text("Deal 5")
    second.button("Leave and deal")
    second.button("Keep playing")
    expect(second["#deal-name"]).to_have_text("Deal 5")


def test_a_server_that_hangs_shows_and_can_be_given_up(visit):
    game = Game(1)
    player = visit(stored=saved(game))
    hung = []
    player.intercept("moves", lambda route: hung.append(route))
    player.drag(player.point("7"), player.point("3"))
    player.page.keyboard.press("d")
    player.drag(player.point("0"), player.point("1"))
    expect(player["#waiting"]).to_contain_text("Waiting for an answer")
    player.button("Stop waiting")
    expect(player["#waiting"]).to_be_hidden()
    expect(player["#notice"]).to_contain_text("Your game is safe")
    expect(player[".held"]).to_have_count(0)
    assert len(hung) == 1
    player.page.unroute("**/v1/moves")
    player.press("d")
    game.play("d")
    player.assert_shows(game)


@pytest.mark.parametrize("key", ["Space", "Enter"])
def test_a_key_of_the_game_after_n_throws_nothing_away(visit, key):
    game = Game(1)
    game.play("d")
    player = visit(stored=saved(game))
    player.press("n")
    expect(player["#question"]).to_be_visible()
    player.page.evaluate(NOTE_THE_ANSWER)
    player.press(key)
    assert player.page.evaluate("answered") == "stay"
    player.assert_shows(game)


def test_a_deal_that_is_won_does_not_count_again(visit):
    deal = won_game().deal
    player = visit(stored=saved(nearly_won_game()))
    player.press("a", "u", "n")
    expect(player["#question"]).to_contain_text("Your win has been counted")
    counted = {"results": json.dumps(player.stored("results"))}
    player.afresh(counted, f"/?deal={deal}&variant=mini")
    expect(player["#notice"]).to_contain_text("won this deal before")
    player.press("d", "n")
    expect(player["#question"]).to_contain_text("will not count against you")
    player.button("Leave and deal")
    expect(player["#move-count"]).to_have_text("0")
    assert player.stored("results") == json.loads(counted["results"])
    player.afresh(counted | saved(nearly_won_game(), id="again", seconds=1)).press("a")
    expect(player["#ending-meaning"]).to_contain_text("does not count again")
    assert list(player.figures().values()) == ["1", "1", "100%", "1", "1", "1:05"]


def test_a_win_of_format_1_is_known_as_a_won_deal_if_it_is_on_the_table(visit):
    game = won_game()
    player = visit(stored=saved(game) | results({"id": "saved", "variant": "mini", "won": True}))
    player.open(f"/?deal={game.deal}&variant=mini")
    expect(player["#notice"]).to_contain_text("won this deal before")


def test_new_pressed_twice_deals_one_game(visit):
    player = visit(stored=saved(won_game()))
    with player.answers_held_back():
        player["#ending [data-command=new]"].dblclick()
    expect(player["#notice"]).to_have_text("The new deal is Forty Thieves, as your settings say.")
    player.wait()
    expect(player["#question"]).to_be_hidden()


def test_a_win_under_any_run_counts_apart(visit):
    player = visit(stored=saved(nearly_won_game(), capacity="free"))
    expect(player["#deal-name"]).to_contain_text("any run")
    player.press("a")
    expect(player["#ending-meaning"]).to_contain_text("among your games under “Any run”")
    assert player.figures()["Won"] == "1"
    player.open(f"/?deal={won_game().deal}&variant=mini")
    expect(player["#notice"]).to_be_empty()
    assert player.figures()["Played"] == "0"
    assert player["#statistics-variant option"].all_text_contents() == ["Mini", "Mini, any run"]
    player.open("/?deal=1&variant=josephine&capacity=free")  # its usual rule
    expect(player["#deal-name"]).to_have_text("Deal 1")


@pytest.mark.parametrize("winner", ["an agent", "help, after a loss"])
def test_a_win_that_was_not_counted_is_not_said_to_be(visit, winner):
    loss = results({"id": "saved", "variant": "mini", "won": False})
    by_agent = winner == "an agent"
    game = saved(won_game(), started=not by_agent, helped=True)
    player = visit(stored=game if by_agent else game | loss)
    player.press("u", "n")
    words = "It will not count against you" if by_agent else "It has been counted as a loss,"
    expect(player["#question"]).to_contain_text(words)


def test_results_of_format_1_become_format_2_whole(visit):
    old = [
        {"id": "a", "variant": "forty-thieves", "daily": "2026-07-03", "won": True, "seconds": 9.5},
        {
            "id": "b",
            "variant": "mini",
            "daily": None,
            "won": False,
            "seconds": None,
            "helped": True,
        },
    ]
    cleared = {**old[1], "id": "c"}
    log = json.dumps({"format": 1, "games": old, "cleared": cleared})
    player = visit(stored=saved(nearly_won_game()) | {"results": log})
    player.press("a")
    new = player.stored("results")
    assert (new["format"], new["cleared"]) == (2, cleared | {"deal": None, "eased": False})
    assert new["games"][:2] == [
        old[0] | {"deal": "20260703", "eased": False, "helped": False},
        old[1] | {"deal": None, "eased": False},
    ]
    # A tab left open since before an upgrade sets this format aside, and begins a log of its own.
    player.afresh({"results.damaged": json.dumps(new), **results({"id": "d", "won": True})})
    assert [game["id"] for game in player.stored("results")["games"]] == ["a", "b", "saved", "d"]
    assert player.page.evaluate("localStorage['ft-gym.results.damaged']") is None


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
    player.leave_for_a_new_deal()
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
    expect(player["#move-count"]).not_to_have_text("0")
    assert player.stored("game")["helped"] == (way != "another move")


def test_a_game_with_help_sets_no_best_time_and_mends_no_loss(visit):
    game = saved(nearly_won_game(), helped=True)
    player = visit(stored=game)
    player.press("a")
    assert player.figures()["Best time"] == "\N{EN DASH}"
    player.afresh(game | results({"id": "saved", "variant": "mini", "won": False})).press("a")
    expect(player["#ending-meaning"]).to_contain_text("counted as a loss before")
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
    expect(player["#deal-name"]).to_have_text("Daily, 26 Jul 2026")
    expect(player["body"]).to_have_class("four-colours")
    assert list(player.figures().values()) == ["3", "2", "67%", "1", "1", "10:12"]
    player.press("r", "r")
    game.play_line(["d"] * 3)
    player.assert_shows(game)
    assert player.stored("game")["seconds"] > 71.5
    player.press("n")
    expect(player["#question"]).to_contain_text("The new deal is Streets")
    player.button("Deal")
    expect(player["#variant-name"]).to_have_text("Streets")
    assert list(player.figures().values())[:2] == ["0", "0"]
    assert [game["id"] for game in player.stored("dailies")["games"]] == ["1x9k"]
    assert [player.stored("game")[rule] for rule in ("capacity", "auto_home")] == ["linear", "safe"]
