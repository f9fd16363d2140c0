"""A deal that can be won: its label, the way back to it, and its place in the statistics."""

import functools

import pytest
from playwright.sync_api import expect

from agents.hints import Adviser
from benchmarks.hints import follow_hints
from ft_gym import Game
from tests.server.games import game_with_a_run_to_move, request_for, saved

PHONE = {"width": 320, "height": 640}


def hints_win(api, game, **changes):
    return api.post("/v1/grade", json=request_for(game) | changes).json()["wins"]


def winnable_games(api, variant):
    deal = 0
    while True:
        found = api.get("/v1/winnable", params={"after": deal, "variant": variant}).json()
        deal = found["deal"]
        yield Game(deal, variant), found["grade"]


@pytest.fixture(scope="module")
def picked(api):
    """`picked(variant)` is the first game that the hints win, and its grade."""
    first = functools.cache(lambda variant: next(winnable_games(api, variant)))
    return lambda variant="mini": (first(variant)[0].copy(), first(variant)[1])


def test_the_label_goes_with_the_move_that_loses_and_returns_by_the_way_back(visit, api, picked):
    game, grade = picked()
    while (after := game.copy()).play("d") and hints_win(api, after):
        game = after
    player = visit(stored=saved(game, winnable=grade))
    expect(player["#grade"]).to_have_text(f"Winnable, {grade}")
    expect(player["#promise"]).to_be_hidden()
    player.press("d")
    expect(player["#promise"]).to_contain_text("The hints no longer win from here.")
    expect(player["#grade"]).to_be_empty()
    player.open("/")  # the way back needs nothing that a reload forgets
    player.button("Go back")
    player.assert_shows(game)
    expect(player["#grade"]).to_have_text(f"Winnable, {grade}")
    expect(player["#promise"]).to_be_hidden()


def test_a_rule_under_which_the_hints_lose_ends_the_promise_until_it_is_changed_back(visit, api):
    games = winnable_games(api, "josephine")
    game, grade = next(one for one in games if not hints_win(api, one[0], capacity="single"))
    player = visit(stored=saved(game, winnable=grade))
    player["nav [data-command=settings]"].click()
    player.choose("capacity", "single", "in force now")
    player.close_dialog()
    expect(player["#promise"]).to_contain_text("Under your new rules the hints no longer win.")
    expect(player["#grade"]).to_be_empty()
    player.open("/")
    player.button("Change back")
    expect(player["#grade"]).to_have_text(f"Winnable, {grade}")
    assert player.stored("game")["capacity"] == game.capacity


def test_moves_that_the_first_rules_forbid_mean_starting_the_deal_again(visit):
    game, move = game_with_a_run_to_move()
    game.play(move)
    first_rules = {"capacity": "single", "auto_home": "off"}
    player = visit(stored=saved(game, winnable="easy", picked_under=first_rules))
    player.intercept(
        "grade",
        lambda route: route.fulfill(json={"wins": not route.request.post_data_json["moves"]}),
    )
    player.open("/").button("Change back")
    player.button("Leave and deal")
    expect(player["#grade"]).to_have_text("Winnable")
    assert player.stored("game").items() >= {**first_rules, "line": []}.items()
    player.forgive("422")  # for the moves under the first rules


def test_a_link_cannot_promise_a_deal_that_the_hints_lose(visit, api):
    deal = next(deal for deal in range(1, 99) if not hints_win(api, Game(deal, "mini")))
    player = visit(f"/?deal={deal}&variant=mini&auto_home=off&winnable=1")
    expect(player["#promise"]).to_contain_text("The hints do not win this deal.")
    expect(player["#grade"]).to_be_empty()
    player.button("Deal another")
    expect(player["#grade"]).to_contain_text("Winnable")


@pytest.mark.parametrize("way", ["link", "settings", "number"])
def test_the_deal_is_counted_apart_however_it_is_dealt_again(visit, picked, way):
    game, grade = picked()
    player = visit(stored=saved(game, winnable=grade))
    player.press("d")
    if way == "link":
        player["#deal-name"].click()
        expect(player["#deals"]).to_be_visible()
        player.afresh({}, player["#share-link"].input_value())
    elif way == "settings":
        player["nav [data-command=settings]"].click()
        player["#settings [name=variant]"].select_option("streets")
        player["#settings [name=variant]"].select_option("mini")
        player.wait()
        player["#deal-again"].dispatch_event("click")
        player.button("Leave and deal")
    else:
        player.leave_for_a_new_deal()
        player.open(f"/?deal={game.deal}&variant=mini&auto_home=off")
    expect(player["#move-count"]).to_have_text("0")
    expect(player["#grade"]).to_have_text(f"Winnable, {grade}")
    player.press("d")
    player.leave_for_a_new_deal()
    results = player.stored("results")["games"]
    assert len(results) == 1 + (way != "link") and all(one["winnable"] for one in results)


def test_the_grade_fits_a_phone_and_a_win_offers_the_next(visit, picked):
    game, _ = picked()
    list(follow_hints(Adviser(), game, by_move=True))
    game.undo()
    player = visit(stored=saved(game, winnable="medium"), viewport=PHONE)
    expect(player["#grade"]).to_contain_text("Winnable, ")
    player["#grade"].evaluate("grade => (grade.textContent = 'Winnable, medium')")
    assert player["#deal-name"].evaluate("name => name.scrollWidth <= name.clientWidth")
    player.press("a")
    player.button("Next winnable deal")
    expect(player["#move-count"]).to_have_text("0")
    expect(player["#grade"]).to_contain_text("Winnable, ")
    assert player.stored("game")["variant"] == "mini"
