"""The agent, the solver and the reference beside the table."""

import re

from playwright.sync_api import expect

from ft_gym import Game
from tests.server.games import request_for, saved, thrown_game, won_game
from tests.server.visitor import parts


def test_a_hint_lights_up_its_move_with_the_reason_and_the_chance(visit, api):
    game = Game(2, capacity="linear", auto_home="aces-twos")
    hint = api.post("/v1/hint", json=request_for(game)).json()
    source, target, _ = parts(hint["move"])
    player = visit(stored=saved(game))
    with player.page.expect_request("**/v1/hint") as asked:
        player.press("h")
    assert asked.value.post_data_json == request_for(game)
    expect(player[".hint-from"]).to_have_attribute("data-pile", source)
    expect(player[".hint-to"]).to_have_attribute("data-pile", target)
    expect(player["#advice h2"]).to_contain_text(f"to column {int(target) + 1}")
    expect(player["#advice p"].first).to_contain_text(hint["reason"].split()[0], ignore_case=True)
    expect(player[".chance"]).to_contain_text(f"{hint['win_probability']:.0%}")
    player.button("Play it")
    game.play(hint["move"])
    player.assert_shows(game)
    expect(player[".hint-from"]).to_have_count(0)


def test_the_servers_prose_is_put_in_the_players_terms(visit):
    translate = "async (text) => (await import('/static/page/basics/words.js')).forPlayers(text)"
    page = visit().page
    for text, expected in [
        ("empties column 0", "Empties column 1."),
        ("Empties columns 3, 4 and 9.", "Empties columns 4, 5 and 10."),
        ("Frees the 5 of hearts in column 4", "Frees the 5 of hearts in column 5."),
        (
            "w-3 is illegal: TD cannot go on AS.",
            "The 10 of diamonds cannot go on the Ace of spades.",
        ),
    ]:
        assert page.evaluate(translate, text) == expected


def test_a_chosen_agent_steps_plays_and_pauses(visit, api):
    game = Game(2, auto_home="aces-twos")
    hint = api.post("/v1/hint", json={**request_for(game), "agent": "greedy"}).json()
    player = visit("/?deal=2")
    player.button("Watch")
    player["#watch-agent"].select_option("greedy")
    with player.page.expect_request("**/v1/hint") as asked:
        player.button("Step")
    assert asked.value.post_data_json["agent"] == "greedy"
    game.play(hint["move"])
    player.assert_shows(game)
    player.page.clock.install()
    player.button("Play")
    expect(player["#move-count"]).not_to_have_text(re.compile("^[12]$"))
    player.button("Pause")
    paused_at = player["#move-count"].inner_text()
    player.page.clock.run_for(5000)
    player.wait()
    assert player["#move-count"].inner_text() == paused_at


def test_a_game_that_only_an_agent_played_is_not_counted(visit):
    player = visit("/?deal=3&variant=mini")
    player.press("w")
    player["#watch-speed"].select_option(label="Fast")
    player.button("Play")
    expect(player["#ending"]).to_be_visible()
    expect(player["#watch-toggle"]).to_have_text("Play")
    assert player.figures()["Played"] == "0"


def test_the_solver_says_that_it_sees_the_stock_and_shows_its_win(visit):
    game = won_game()
    while len(game.position()["stock"]) < 3:
        game.undo()
    player = visit(stored=saved(game))
    player.press("w")
    player["#watch-speed"].select_option(label="Fast")
    player.button("Can this still be won?")
    expect(player["#advice"]).to_contain_text("Yes, it can be won")
    expect(player["#advice"]).to_contain_text("looks at the stock")
    player.button("Watch it win")
    expect(player["#ending"]).to_have_attribute("data-status", "won")
    assert player.stored("results")["games"][0]["seconds"] is None


def test_after_a_loss_the_review_leads_back_to_the_slip(visit, api):
    game = thrown_game()
    found = api.post("/v1/review", json={**request_for(game), "seconds": 60}).json()
    player = visit(stored=saved(game))
    expect(player["#ending-title"]).to_have_text("No moves left")
    assert list(player.figures().values())[:2] == ["1", "0"]
    player.button("Can this still be won?")
    expect(player["#advice"]).to_contain_text("No, it cannot be won")
    player.button("Where did it slip?")
    expect(player["#advice h2"]).to_have_text(f"It slipped at move {found['last_win'] + 1}")
    player.button("Go back there")
    while len(game.line) > found["last_win"]:
        game.undo()
    player.assert_shows(game)
    expect(player[".hint-from"].first).to_be_visible()


def test_a_busy_or_undecided_solver_is_reported(visit):
    player = visit()
    busy = {"status": 429, "json": {"detail": "No room; try again."}}
    undecided = {"json": {"verdict": "unknown", "moves": [], "seconds": 3, "positions": 9}}
    for answer, words in ((busy, "No room; try again."), (undecided, "Search longer")):
        player.page.route("**/v1/solve", lambda route, _, answer=answer: route.fulfill(**answer))
        player.button("Can this still be won?")
        expect(player["#advice"]).to_contain_text(words)
    player.forgive("429")


def test_both_copies_of_every_card_are_counted(visit):
    game = Game(2)
    game.play_line(["1-0", "1-f", "d", "d", "d"])
    position = game.position()
    player = visit(stored=saved(game))
    player.press("c")
    counts = {"stock": 61, "waste": 3, "home": 1, "column": 39}
    for place, count in counts.items():
        expect(player[f"#tracker-large td .in-{place}"]).to_have_count(count)
    buried = player[f"#tracker-large [data-card='{position['waste'][0]}']"]
    expect(buried).to_have_attribute("title", re.compile("under 2 cards in the waste"))
    expect(player["#waste-list li"]).to_have_count(3)


def test_the_rules_open_and_keys_rest_while_they_do(visit):
    player = visit()
    player.press("?", "d")
    expect(player["#rules"]).to_contain_text("Columns build down in suit")
    player.press("Escape")
    expect(player["#rules"]).to_be_hidden()
    expect(player["#move-count"]).to_have_text("0")


def test_the_api_docs_need_no_other_site_and_their_examples_run(visit):
    reader = visit("/docs")
    expect(reader[".route"]).to_have_count(8)
    reader["#solve select"].select_option(index=1)
    for route in reader[".route"].all():
        route.get_by_role("button", name="Send").click()
        expect(route.locator("output")).to_have_text(re.compile("^200 "))
    expect(reader["#moves .answer"]).to_contain_text('"legal_moves": ["7-3", "d"]')
    expect(reader["#deal .curl"]).to_contain_text("/v1/deals/1?variant=forty-thieves")
