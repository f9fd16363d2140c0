"""Games and statistics in a file, the clock of two windows, and a game that is taken up."""

import json

import pytest
from playwright.sync_api import expect

from ft_gym import Game
from tests.server.games import nearly_won_game, saved, settings

EVERYTHING = "() => ({ ...localStorage })"


def result(id_, won):
    return {"id": id_, "deal": "9", "variant": "forty-thieves", "daily": None, "eased": False} | {
        "helped": False,
        "won": won,
        "seconds": 100 if won else None,
    }


def log(*games):
    return json.dumps({"format": 2, "games": games})


def open_statistics(player):
    player["nav [data-command=statistics]"].click()
    player.page.wait_for_selector("#statistics[open]")


def load(player, text, encoding="utf-8"):
    file = {"name": "mine.json", "mimeType": "application/json", "buffer": text.encode(encoding)}
    player["#backup-file"].set_input_files(file)


@pytest.fixture
def backup(visit):
    """The text of a file with deal 2 after two draws, two results and a setting."""
    stored = {
        "results": log(result("a", True), result("b", True)),
        **settings(variant="streets", auto_home="off"),
    }
    player = visit("/?deal=2", stored=stored)
    player.press("d", "d")
    open_statistics(player)
    with player.page.expect_download() as download:
        player.button("Save to a file")
    return player, download.value.path().read_text()


def test_a_file_brings_its_game_and_adds_its_results_once(backup):
    player, text = backup
    player.afresh({"results": log(result("b", False), result("c", False))}, "/?deal=7")
    open_statistics(player)
    load(player, "\ufeff" + text.replace(",", ",\r\n"))
    expect(player["#backup-note"]).to_have_text("Loaded mine.json, with 1 new result.")
    (game := Game(2)).play_line("d d")
    player.assert_shows(game)
    assert player.stored("settings")["variant"] == "streets"
    wanted = [result("a", True), result("b", True), result("c", False)]
    assert player.stored("results")["games"] == wanted
    player.close_dialog()
    player.press("d")
    open_statistics(player)
    load(player, json.dumps(json.loads(text), indent=2, sort_keys=True), "utf-16")
    player.button("This one")
    expect(player["#backup-note"]).to_contain_text("0 new results")
    assert player.stored("game")["line"] == ["d"] * 3
    assert player.stored("results")["games"] == wanted


def test_a_damaged_or_newer_file_is_refused_by_name_and_changes_nothing(backup):
    player, text = backup
    good, before = json.loads(text), player.page.evaluate(EVERYTHING)

    def changed(name, **fields):
        return json.dumps(good | {"items": good["items"] | {name: good["items"][name] | fields}})

    for bad, words in [
        (text[: len(text) // 2], "is damaged, or was not saved by this game"),
        (json.dumps(good | {"format": 2}), "was saved by a newer version"),
        (changed("results", games=[{"id": 5}]), "is damaged, so"),
        (changed("results", games=[result("c", True) | {"daily": "7/26/2026"}]), "is damaged, so"),
        (changed("results", games=[result("c", True) | {"helped": "false"}]), "is damaged, so"),
        (changed("game", daily="26 Jul 2026"), "is damaged, so"),
        (changed("settings", variant=" Streets"), "is damaged, so"),
        (changed("settings", one_tap="false"), "is damaged, so"),
        (changed("results", format=99), "was saved by a newer version"),
        (json.dumps(good | {"items": None}), "is damaged, so"),
        (changed("game", line=["0-0"]), "holds a game that cannot be played here"),
    ]:
        player["#backup-note"].evaluate("(note) => note.replaceChildren()")
        load(player, bad)
        expect(player["#backup-note"]).to_contain_text(f"mine.json {words}")
        assert player.page.evaluate(EVERYTHING) == before
    player.forgive("422")


def test_a_second_window_never_puts_the_clock_back(visit):
    first = visit("/?deal=2", private=True)
    first.press("d")
    first.page.evaluate("{ const now = performance.now(); performance.now = () => now + 600_000; }")
    expect(first["#clock"]).to_contain_text("10:")
    second = first.second_tab()
    expect(second["#clock"]).to_contain_text("10:")
    second.press("d")
    expect(first["#move-count"]).to_have_text("2")
    assert first.text("#clock").startswith("10:") and first.stored("game")["seconds"] >= 600


def test_a_game_that_is_taken_up_is_shown_at_once(visit):
    game = nearly_won_game()
    player = visit(stored=saved(game), reduced_motion="no-preference")
    assert player.page.evaluate("() => cards.getAnimations({ subtree: true }).length") == 0
    player.assert_shows(game)
