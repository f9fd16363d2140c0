"""Moving cards on the page."""

import re
from itertools import cycle

import pytest
from playwright.sync_api import expect

from ft_gym import Game
from ft_gym.rules.cards import card_words, parse_card
from tests.server.games import game_with_a_run_to_move, nearly_won_game, saved, won_game
from tests.server.visitor import parts

PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}


def chosen_moves(game):
    """The moves of `game` that were not automatic. The game is left at its start."""
    moves, line = [], game.line
    while game.undo():
        moves.insert(0, line[len(game.line)])
    return moves


def test_a_whole_game_is_won_by_dragging_tapping_and_keys(visit):
    game = won_game("forty-thieves", "aces-twos")
    moves = chosen_moves(game)
    player = visit(f"/?deal={game.deal}")
    ways = cycle([player.by_dragging, player.by_tapping] * 3 + [player.by_keys])
    for number, move in enumerate(moves):
        next(ways)(move)
        game.play(move)
        if number % 10 == 0:
            player.assert_shows(game)
    player.assert_shows(game)
    expect(player["#ending"]).to_contain_text("You won!")
    expect(player["#move-count"]).to_have_text(str(len(moves)))
    figures = player.figures()
    assert figures.pop("Best time") == player["#clock"].inner_text()
    assert figures == {
        "Played": "1",
        "Won": "1",
        "Win rate": "100%",
        "Streak": "1",
        "Best streak": "1",
    }


def test_a_finger_taps_and_drags_on_a_phone(visit):
    game = Game(1)
    player = visit(stored=saved(game), **PHONE)
    touch = player.page.context.new_cdp_session(player.page)
    start, end = (dict(zip("xy", player.point(pile), strict=True)) for pile in "73")
    for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(player["#move-count"]).to_have_text("1")
    player.page.touchscreen.tap(*player.point("s"))
    expect(player["#move-count"]).to_have_text("2")
    game.play_line(["7-3", "d"])
    player.assert_shows(game)


def test_every_card_and_button_stays_on_screen_at_any_size(visit):
    game = Game(1, "limited")
    game.play_line(["d"] * 68)
    player = visit(stored=saved(game))
    outside = """() => [...document.querySelectorAll(".card, .slot, header *, #tools button")]
      .filter((element) => {
        const box = element.getBoundingClientRect();
        return box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight;
      }).map((element) => element.outerHTML.slice(0, 80))"""
    frames = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    for width, height in [(320, 568), (390, 740), (667, 340), (820, 1100), (1920, 1000)]:
        player.page.set_viewport_size({"width": width, "height": height})
        player.page.evaluate(frames)
        assert player.page.evaluate(outside) == [], (width, height)


@pytest.mark.parametrize("way", ["by_dragging", "by_tapping", "by_keys"])
def test_a_run_moves_as_one(visit, way):
    game, move = game_with_a_run_to_move()
    player = visit(stored=saved(game))
    expect(player["#capacity"]).to_have_text("13")
    getattr(player, way)(move)
    game.play(move)
    player.assert_shows(game)


def test_a_run_over_the_capacity_is_refused_with_the_reason(visit):
    game, move = game_with_a_run_to_move()
    player = visit(stored=saved(game, capacity="linear"))
    expect(player["#capacity"]).to_have_text("1")
    player.by_dragging(move)
    expect(player["#notice"]).to_contain_text("A run of 2 is over the capacity of 1")
    player.assert_shows(game)


def test_a_refused_card_goes_back_and_the_reason_is_in_words(visit):
    player = visit(stored=saved(Game(1)))
    before = player.point("0")
    player.by_dragging("0-1")
    pattern = r"^The \w+ of \w+ cannot go on the \w+ of \w+, as columns build down in suit\.$"
    expect(player["#notice"]).to_have_text(re.compile(pattern))
    assert player.point("0") == before
    player.double_tap("0")
    expect(player["#notice"]).to_contain_text("has nowhere to go")
    expect(player["#move-count"]).to_have_text("0")


def test_a_double_tap_finds_a_column_or_a_foundation(visit):
    game = Game(2)
    player = visit(stored=saved(game))
    for move in ("1-0", "1-f"):
        player.double_tap(parts(move)[0])
        game.play(move)
        player.assert_shows(game)


def test_a_selection_shows_where_it_can_go_and_escape_drops_it(visit):
    player = visit(stored=saved(Game(1)))
    player.tap("7")
    expect(player[".selected"]).to_have_attribute("data-pile", "7")
    expect(player[".welcoming"]).to_have_attribute("data-pile", "3")
    player.press("Escape")
    expect(player[".selected, .welcoming"]).to_have_count(0)


def test_quick_keys_apply_in_order_through_undo_redo_and_restart(visit):
    game = Game(2, auto_home="aces-twos")
    player = visit("/?deal=2", reduced_motion="no-preference")
    player.press(*"dddddddd", "Space", "u", "z", "Control+z", "r")
    for _ in range(7):
        game.play("d")
    player.assert_shows(game)
    player.button("Restart")
    player.assert_shows(Game(2, auto_home="aces-twos"))
    expect(player["#tools [data-command=undo]"]).to_be_disabled()
    player.press(*"rrrrrrr")
    player.assert_shows(game)
    player.button("Undo")
    player.press("Space")
    player.assert_shows(game)
    expect(player["#tools [data-command=redo]"]).to_be_disabled()


def test_auto_finish_waits_for_a_certain_win(visit):
    player = visit(stored=saved(Game(1)))
    expect(player["#finish"]).to_be_hidden()
    player.press("a")
    expect(player["#notice"]).to_contain_text("until the win is certain")
    player = visit(stored=saved(nearly_won_game()), reduced_motion="no-preference")
    expect(player["#finish"]).to_be_visible()
    player.press("a")
    player.assert_shows(won_game())
    expect(player["#ending-title"]).to_have_text("You won!")


def test_the_clock_starts_with_the_first_move(visit):
    player = visit("/?deal=1")
    player.page.clock.install()
    player.open("/")
    player.page.clock.fast_forward("30:00")
    player.press("d")
    assert player.stored("game")["seconds"] == 0
    player.page.clock.fast_forward("02:00:00")
    expect(player["#clock"]).to_have_text(re.compile(r"^2:0\d:\d\d$"))


def test_full_screen(visit):
    player = visit()
    for key, count in (("f", 1), ("Escape", 0)):
        player.press(key)
        expect(player["html:fullscreen"]).to_have_count(count)


def test_screen_readers_get_cards_piles_and_moves_by_name(visit):
    player = visit(stored=saved(Game(1)))
    column = [card_words(parse_card(card)) for card in Game(1).position()["columns"][7]]
    expect(player.page.get_by_role("img", name=f"{column[-1]}, column 8")).to_be_visible()
    pile = player.page.get_by_role("button", name=f"Column 8: {', '.join(column)} on top")
    pile.evaluate("button => button.click()")
    player.page.get_by_role("button", name="Column 4:").evaluate("button => button.click()")
    expect(player["#announcer"]).to_have_text(f"{column[-1]} to column 4")
