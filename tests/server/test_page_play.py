"""Moving cards on the page."""

import re
import time

import pytest
from playwright.sync_api import expect

from ft_gym import Game
from ft_gym.rules.cards import card_words, parse_card
from tests.server.games import (
    game_where,
    game_with_a_run_to_move,
    nearly_won_game,
    saved,
    settings,
    won_game,
)
from tests.server.player import parts
from tests.server.whole_game import win_a_whole_game

PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}
TWO_TAPS = settings(one_tap=False)


def test_a_whole_game_is_won_by_dragging_tapping_and_keys(visit):
    player = win_a_whole_game(visit, "forty-thieves")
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
    expect(player["#notice"]).to_have_text(
        "A run of 2 is too long: only 1 can move at once with 0 empty columns to spare."
    )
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


@pytest.mark.parametrize("selected", ["7", "0"], ids=["the same card", "a card that does not fit"])
def test_a_double_click_sends_its_card_whatever_was_selected(visit, selected):
    game = Game(1)
    player = visit(stored=saved(game) | TWO_TAPS)
    player.tap(selected)
    player.double_tap("7")
    game.play("7-3")
    player.assert_shows(game)
    expect(player["#notice"]).to_be_empty()


def test_a_double_click_on_a_card_that_would_take_the_selected_one(visit):
    def onto_a_card_that_can_go_home(game):
        legal = game.legal_moves()
        moves = (move for move in legal if re.fullmatch(r"\d-\d", move))
        return next((move for move in moves if f"{move[2]}-f" in legal), None)

    game, move = game_where(onto_a_card_that_can_go_home)
    player = visit(stored=saved(game) | TWO_TAPS)
    player.tap(move[0])
    player.double_tap(move[2])
    game.play(f"{move[2]}-f")
    player.assert_shows(game)
    assert player.stored("game")["undone"] == []

    game = Game(1)  # here the card that is clicked cannot move, so it can only be meant as a place
    player.afresh(saved(game) | TWO_TAPS).tap("7")
    player.double_tap("3")
    game.play("7-3")
    player.assert_shows(game)


def test_a_double_click_on_a_columns_only_card_does_not_deny_the_empty_columns(visit):
    def lone_card(game):
        columns = game.position()["columns"]
        empty = [f"{at}" for at, cards in enumerate(columns) if not cards]
        for at, cards in enumerate(columns):
            targets = [parts(move)[1] for move in game.legal_moves() if move.startswith(f"{at}-")]
            if len(cards) == 1 and empty and targets == empty:
                return str(at)
        return None

    game, column = game_where(lone_card)
    player = visit(stored=saved(game))
    player.double_tap(column)
    expect(player["#notice"]).to_contain_text("could only move to another empty column")
    player.assert_shows(game)


def test_a_double_tap_on_a_run_that_is_too_long_says_so(visit):
    game, move = game_with_a_run_to_move()
    player = visit(stored=saved(game, capacity="linear"))
    source, _, count = parts(move)
    player.double_tap(source, count)
    expect(player["#notice"]).to_contain_text("A run of 2 is too long: only 1 can move at once")
    player.assert_shows(game)


def test_a_double_tap_tells_a_covered_card_from_a_run_with_no_place(visit):
    player = visit(stored=saved(Game(2)))
    player.double_tap("1", 2)  # an Ace
    expect(player["#notice"]).to_have_text(
        re.compile(r"^The Ace of \w+ is covered\. The top 2 cards of column 2 are not a run\.$")
    )
    player.by_dragging("1-0")
    player.double_tap("0", 2)
    expect(player["#notice"]).to_contain_text("has nowhere to go")


def test_one_tap_moves_a_card_that_has_one_place_and_a_tap_on_that_place_does_nothing(visit):
    game = Game(2)
    player = visit(stored=saved(game))
    for move in ("1-0", "1-f"):
        source, target, _ = parts(move)
        player.tap(source)
        game.play(move)
        player.assert_shows(game)
        player.tap(target)
        expect(player[".selected"]).to_have_count(0)
        expect(player["#notice"]).to_be_empty()
    player.press("u", "u")
    player.button("Settings")
    player["[name=one_tap]"].uncheck()
    player.open("/").tap("1")
    expect(player[".selected"]).to_have_attribute("data-pile", "1")
    player.assert_shows(Game(2))


def test_one_tap_leaves_a_choice_of_places_to_the_player(visit):
    def with_two_places(game):
        moves = [move for move in game.legal_moves() if move.startswith("w-")]
        return len(moves) == 2 and moves

    game, moves = game_where(with_two_places)
    player = visit(stored=saved(game))
    player.tap("w")
    expect(player[".welcoming"]).to_have_count(2)
    player.tap(parts(moves[1])[1])
    game.play(moves[1])
    player.assert_shows(game)


def test_a_tap_repeated_on_a_slow_connection_moves_no_second_card(visit):
    game = Game(2)
    player = visit(stored=saved(game))
    x, y = player.point("1")
    with player.answers_held_back():
        player.page.mouse.click(x, y)
        player.page.mouse.click(x, y + 20)
    game.play("1-0")  # and not the Ace under it
    player.assert_shows(game)


def test_a_win_is_celebrated_once_and_without_motion_if_the_player_asks(visit):
    flying = "document.getAnimations().filter(({ id }) => id === 'celebration').length"
    player = visit(stored=saved(nearly_won_game()), private=True)
    player.press("a")
    expect(player["#ending-meaning"]).to_have_text("Your first win!")
    assert player.page.evaluate("document.getAnimations().length") == 0
    player.page.emulate_media(reduced_motion="no-preference")
    player.page.context.new_cdp_session(player.page).send(
        "Animation.setPlaybackRate", {"playbackRate": 0}
    )
    player.press("u", "a")
    assert player.page.evaluate(flying) == won_game().variant.cards
    player.press("u")
    assert player.page.evaluate(flying) == 0
    player.press("r")
    assert player.page.evaluate(flying) == 0


def test_a_drag_outlives_the_answer_to_the_move_before(visit):
    game = Game(1)
    player = visit(stored=saved(game))
    mouse, start, end = player.page.mouse, player.point("7"), player.point("3")
    with player.answers_held_back():
        mouse.click(*player.point("s"))
        mouse.move(*start)
        mouse.down()
        mouse.move(start[0] - 30, start[1])
    expect(player["#move-count"]).to_have_text("1")
    expect(player[".held"]).to_have_count(1)
    mouse.move(*end)
    mouse.up()
    game.play_line(["d", "7-3"])
    player.assert_shows(game)


def test_drags_made_before_any_answer_take_the_cards_that_are_seen(visit):
    game = Game(2)
    player = visit(stored=saved(game))
    top, uncovered = player.point("1"), player.point("1", 2)
    with player.answers_held_back():
        player.drag(top, player.point("0"))
        player.drag([uncovered[0], top[1] + 20], player.point("f0"))
        expect(player[".held"]).to_have_count(2)
    game.play_line(["1-0", "1-f"])
    player.assert_shows(game)
    expect(player[".held"]).to_have_count(0)


def test_a_drag_that_a_draw_overtakes_says_so(visit):
    game = Game(1)
    game.play("d")
    player = visit(stored=saved(game))
    with player.answers_held_back():
        player.page.mouse.click(*player.point("s"))
        player.drag(player.point("w"), player.point("3"))
    expect(player["#notice"]).to_contain_text("A draw has covered the")
    game.play("d")
    player.assert_shows(game)


@pytest.mark.parametrize("pointer", ["mouse", "finger"])
def test_the_second_tap_on_finish_presses_nothing_that_has_taken_its_place(visit, pointer):
    player = visit(stored=saved(nearly_won_game()), **(PHONE if pointer == "finger" else {}))
    box = player["#finish"].bounding_box()
    x, y = box["x"] + 20, box["y"] + 10
    touch, start = player.page.context.new_cdp_session(player.page), time.time()

    def tap(count):
        if pointer == "mouse":
            player.page.mouse.move(x, y)
            player.page.mouse.down(click_count=count)
            return player.page.mouse.up(click_count=count)
        for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
            event = {"type": kind, "touchPoints": points, "timestamp": start + 0.2 * count}
            touch.send("Input.dispatchTouchEvent", event)

    tap(1)
    expect(player["#ending-title"]).to_have_text("You won!")
    player["#ending [data-command=new]"].evaluate(
        """(button, box) => Object.assign(button.style, {
          position: "fixed", zIndex: 9, left: `${box.x}px`, top: `${box.y}px` })""",
        box,
    )
    tap(2)
    player.assert_shows(won_game())
    tap(5 if pointer == "finger" else 1)
    expect(player["#ending"]).to_be_hidden()


def test_a_selection_shows_where_it_can_go_and_escape_drops_it(visit):
    player = visit(stored=saved(Game(1)) | TWO_TAPS)
    player.tap("7")
    expect(player[".selected"]).to_have_attribute("data-pile", "7")
    expect(player[".welcoming"]).to_have_attribute("data-pile", "3")
    player.press("Escape")
    expect(player[".selected, .welcoming"]).to_have_count(0)


def test_quick_keys_apply_in_order_through_undo_redo_and_restart(visit):
    game = Game(2, auto_home="aces-twos")
    player = visit("/?deal=2")
    player.page.emulate_media(reduced_motion="no-preference")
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
    player.afresh(saved(nearly_won_game()))
    expect(player["#finish"]).to_be_visible()
    player.press("a")
    player.assert_shows(won_game())
    expect(player["#ending-title"]).to_have_text("You won!")


def test_the_clock_starts_with_the_first_move(visit):
    player = visit("/?deal=1", private=True)
    player.page.clock.install()
    player.open("/")
    player.page.clock.fast_forward("30:00")
    player.press("d")
    assert player.stored("game")["seconds"] == 0
    player.page.clock.fast_forward("02:00:00")
    expect(player["#clock"]).to_have_text(re.compile(r"^2:0\d:\d\d$"))


def test_full_screen(visit):
    player = visit(private=True)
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
    expect(player["#announcer"]).to_have_text(f"{column[-1]} from column 8 to column 4")
