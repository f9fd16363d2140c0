"""The agent, the solver and the reference beside the table."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

import agents
from ft_gym import Game
from ft_gym.rules.wording import percent, word
from tests.server.games import (
    CHANCES,
    REVIEW,
    nearly_won_game,
    request_for,
    saved,
    thrown_game,
    won_game,
)
from tests.server.player import parts
from tests.server.whole_game import chosen_moves


def hints_until(api, game, wanted):
    """Follow the server's hints, a move at a time, and return the first that is `wanted`."""
    while not wanted(hint := api.post("/v1/hint", json=request_for(game)).json()):
        game.play(hint["move"])
    return hint


def line_of(hint):
    return word(hint["step_facts"][:1], first_column=1)


def test_a_hint_is_one_line_with_its_move_lit_up_and_the_rest_behind_why(visit, api):
    game = Game(2, capacity="linear", auto_home="aces-twos")
    hint = hints_until(
        api,
        game,
        lambda it: re.fullmatch(r"\d-\d", it["move"]) and it["details"] and it["alternatives"],
    )
    source, target, _ = parts(hint["move"])
    player = visit(stored=saved(game))
    with player.page.expect_request("**/v1/hint") as asked:
        player.press("h")
    assert asked.value.post_data_json == request_for(game)
    expect(player[".hint-from"].first).to_have_attribute("data-pile", source)
    expect(player[".hint-to"]).to_have_attribute("data-pile", target)
    expect(player["#advice > h2:first-child"]).to_have_text(line_of(hint))
    piles = f"from column {int(source) + 1} to column {int(target) + 1}"
    expect(player["#advice .unseen"]).to_contain_text(piles)  # for screen readers
    expect(player[".chance"]).to_contain_text(percent(hint["win_probability"]))
    expect(player["#why"]).to_be_hidden()
    player.button("Why?")
    expect(player["#why > p"].first).to_have_text(word(hint["detail_facts"], first_column=1))
    player[".others button"].first.click()
    expect(player["#advice h2"]).to_have_text(line_of(hint["alternatives"][0]))
    expect(player["#why"]).to_be_visible()


def change_answers(player, route, **changes):
    """The server's answers on `route`, with some of their fields replaced."""
    player.intercept(route, lambda asked: asked.fulfill(json={**asked.fetch().json(), **changes}))


def begin_a_long_plan(visit, api):
    """The player has pressed "Play it", and the game shows the plan's second step. Time stands."""
    game = Game(2, auto_home="aces-twos")
    hint = hints_until(
        api,
        game,
        lambda it: (
            it["chosen"][:3] == [True] * 3
            and "w" not in it["move"]
            and "f" not in "".join(it["plan"][:2])
        ),
    )
    player = visit(stored=saved(game), private=True)
    player.page.clock.install(time=0)
    player.page.clock.pause_at(60)
    player.press("h")
    player.button("Play it")
    game.play(hint["move"])
    player.assert_shows(game)
    expect(player["#advice h2"]).to_have_text(word(hint["step_facts"][1:2], first_column=1))
    return player, game


def test_play_it_shows_each_step_and_makes_the_moves_that_the_hints_would(visit, api):
    player, game = begin_a_long_plan(visit, api)
    player.page.clock.run_for(1600)
    game.play(api.post("/v1/hint", json=request_for(game)).json()["move"])
    player.assert_shows(game)
    player.button("Skip ahead")
    expect(player["#advice h2"]).to_have_count(0)
    game.play(hints_until(api, game, lambda hint: sum(hint["chosen"]) == 1)["move"])
    player.assert_shows(game)


@pytest.mark.parametrize("key", ["Escape", "u"])
def test_escape_or_undo_stops_a_plan(visit, api, key):
    player, game = begin_a_long_plan(visit, api)
    player.press(key)
    player.page.clock.run_for(5000)
    if key == "u":
        game.undo()
    player.assert_shows(game)
    expect(player["#advice h2, .hint-from"]).to_have_count(0)


def test_a_hint_with_next_to_no_chance_offers_the_verdict_and_the_review(visit):
    player = visit(stored=saved(Game(1)))
    change_answers(player, "hint", win_probability=0.004)
    player.intercept("solve", lambda route: route.fulfill(json={"verdict": "unknown"}))
    player.press("h")
    expect(player["#advice"]).to_contain_text("Next to no chance is left.")
    expect(player["#advice [data-command=review]"]).to_be_visible()
    player.button("Can it be won?")
    expect(player["#advice h2"]).to_have_text("Not known")


@pytest.mark.parametrize("proof", ["hint", "solve"])
def test_hint_and_watch_agree_once_the_game_is_proved_lost(visit, proof):
    player = visit(stored=saved(Game(1)))
    if proof == "hint":
        change_answers(player, "hint", lost=True)
    else:
        player.intercept("solve", lambda route: route.fulfill(json={"verdict": "lost"}))
        player.button("Can this still be won?")
        expect(player["#advice h2"]).to_have_text("No, it cannot be won")
    player.press("d")
    for key in "hw":
        player.press(key)
        expect(player["#advice h2"]).to_have_text("This game is lost")
        expect(player["#advice"]).to_contain_text("To play on: ")
        expect(player[".chance"]).to_have_count(0)
    if proof == "solve":
        player.leave_for_a_new_deal()
        player.press("h")
        expect(player[".chance"]).to_be_visible()


def test_watch_says_the_hint_for_the_move_that_comes_next(visit, api):
    game = Game(2, auto_home="aces-twos")
    player = visit(stored=saved(game))
    player.press("w")
    for moves in range(3):
        hint = api.post("/v1/hint", json=request_for(game)).json()
        expect(player["#advice h2"]).to_have_text(line_of(hint))
        expect(player["#move-count"]).to_have_text(str(moves))
        player.button("Step")
        game.play(hint["move"])
        player.assert_shows(game)


@pytest.mark.parametrize("order", ["step", "toggle"])
def test_closing_watch_cancels_the_move_that_is_on_its_way(visit, order):
    player = visit(stored=saved(Game(1)))
    player.press("w")
    with player.answers_held_back():
        player[f"#watch-{order}"].click()
        player["#watch-close"].click()
    player.assert_shows(Game(1))
    assert not player.stored("game")["helped"]
    expect(player["#advice h2, .hint-from"]).to_have_count(0)
    expect(player["#notice"]).to_be_empty()


def test_watch_offers_only_agents_that_can_play_the_game(visit, api):
    player = visit()
    offered = []
    for variant in ("forty-thieves", "ranks=5,columns=5,depth=3,build=suit"):
        player.open(f"/?deal=1&variant={variant}").press("w")
        able = api.post("/v1/moves", json={"deal": 1, "variant": variant}).json()["agents"]
        offered.append({name.lower() for name in player["#watch-agent option"].all_inner_texts()})
        assert offered[-1] == set(able)
    assert offered[1] < offered[0]
    expect(player["#watch-agent"]).to_have_value("lookahead")
    player.press("h")
    expect(player[".hint-from"].first).to_be_visible()
    assert not re.search("weights|doubling|linear|ranks=", player["#advice"].inner_text())


def test_the_page_words_facts_as_python_does_but_counts_columns_from_one(visit):
    translate = "async (facts) => (await import('/static/game/about.js')).inWords(facts)"
    game, facts = Game(20002), []
    while (advice := agents.hint(game)).move:
        facts += advice.detail_facts + advice.step_facts
        game.play_line(advice.plan)
    assert len({fact["code"] for fact in facts}) > 4
    assert visit().page.evaluate(translate, facts) == word(facts, first_column=1)


def test_a_chosen_agent_steps_plays_and_pauses(visit, api):
    game = Game(2, auto_home="aces-twos")
    hint = api.post("/v1/hint", json={**request_for(game), "agent": "greedy"}).json()
    player = visit("/?deal=2", private=True)
    player.button("Watch")
    with player.page.expect_request("**/v1/hint") as asked:
        player["#watch-agent"].select_option("greedy")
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
    player = visit(stored=saved(nearly_won_game(), started=False, helped=True))
    player.press("w")
    player["#watch-speed"].select_option(label="Fast")
    player.button("Play")
    expect(player["#ending-title"]).to_have_text("The agent won")
    expect(player["#watch-toggle"]).to_have_text("Play")
    assert player.figures()["Played"] == player.figures(helped=True)["Played"] == "0"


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
    expect(player["#advice > p"].first).to_contain_text("would have kept the win.")
    player.button("Go back there")
    while len(game.line) > found["last_win"]:
        game.undo()
    player.assert_shows(game)
    player.intercept("solve", lambda route: route.abort())
    for _ in range(2):
        made = game.play(found["line"][len(game.line) - found["last_win"]])
        player.by_dragging(made[0])
        expect(player["#advice"]).to_contain_text("This move keeps the win.")
    player.button("Can this still be won?")
    expect(player["#advice h2"]).to_have_text("Yes, it can be won")


def test_the_solvers_line_is_kept_while_the_player_follows_it(visit):
    game = won_game()
    line = game.line
    player = visit(stored=saved(Game(game.deal, "mini")))
    solves = []

    def solve(route):
        solves.append(route)
        route.fulfill(json={"verdict": "won", "moves": line} if len(solves) == 1 else {})

    player.intercept("solve", solve)
    player.button("Can this still be won?")
    player.button("Show a move")
    player.by_dragging(line[0])
    player.button("Play it")
    player.press("u")
    player.button("Can this still be won?")
    player.button("Show a move")
    player.button("Play it")
    expect(player["#advice"]).to_contain_text(f"has {len(line) - 2} moves left")
    assert (player.stored("game")["line"], len(solves)) == (line[:2], 1)
    game = Game(game.deal, "mini")
    game.play_line(line[:2])
    while not (strays := set(game.legal_moves()) - {line[len(game.line)]}):
        player.by_dragging(game.play(line[len(game.line)])[0])
    player.by_dragging(min(strays))
    expect(player[".hint-from"]).to_have_count(0)
    expect(player["#advice h2"]).to_have_text("You have left the solver's line")
    player.button("Can this still be won?")
    expect(player["#advice h2"]).to_have_text("Not known")
    player.press("u")
    expect(player["#advice"]).to_contain_text("This move keeps the win.")
    player.by_dragging(min(strays))
    player.button("Undo to return to it")
    player.assert_shows(game)
    expect(player["#advice"]).to_contain_text("This move keeps the win.")


def test_the_solver_counts_moves_as_the_page_does(visit):
    game = won_game("mini", "aces-twos")
    line, chosen = game.line, len(chosen_moves(game))
    win = line[len(game.line) :]
    assert chosen < len(win)
    player = visit(stored=saved(game))
    player.intercept("solve", lambda route: route.fulfill(json={"verdict": "won", "moves": win}))
    player.button("Can this still be won?")
    expect(player["#advice"]).to_contain_text(f"wins in {chosen} moves")
    player.button("Show a move")
    player.button("Play it")
    expect(player["#advice"]).to_contain_text(f"has {chosen - 1} moves left")


def test_a_search_shows_progress_outlives_a_second_press_and_can_be_longer(visit):
    player = visit()
    solves = []
    player.intercept("solve", lambda route: solves.append(route))
    for seconds, button in [(3, "Can this still be won?"), (12, "Think longer")]:
        player.button(button)
        expect(player[".thinking"]).to_contain_text(f"up to {seconds} seconds")
        player.button("Can this still be won?")
        expect(player[".thinking progress"]).not_to_have_attribute("value", "0")
        (route,) = solves
        assert route.request.post_data_json["seconds"] == seconds
        solves.pop().fulfill(json={"verdict": "unknown", "moves": []})
        expect(player["#advice"]).to_contain_text(f"no answer in {seconds} seconds")
    player.button("Think longer")
    player.button("Stop")
    expect(player[".thinking"]).to_have_count(0)


def test_a_busy_solver_is_reported_and_can_be_asked_again(visit):
    player = visit(stored=saved(won_game()))
    player.press("u")
    busy = {"status": 429, "json": {"detail": "No room."}}
    player.intercept("solve", lambda route: route.fulfill(**busy), times=1)
    player.button("Can this still be won?")
    expect(player["#advice"]).to_contain_text("No room.")
    player.button("Try again")
    expect(player["#advice h2"]).to_have_text("Yes, it can be won")
    player.forgive("429")


@pytest.mark.parametrize("solver", ["undecided", "busy"])
def test_the_review_tells_a_mistake_from_bad_luck_with_no_proof(visit, solver):
    game = Game(1)
    game.play_line(["d"] * 8)
    player = visit(stored=saved(game))
    reviews = []
    player.intercept("chances", lambda route: route.fulfill(json=CHANCES))
    player.intercept("review", lambda route: reviews.append(route))
    player.press("n")
    player.button("Review it first")
    expect(player[".graph .marker"]).to_have_count(2)  # before the solver has answered
    expect(player[".thinking progress"]).not_to_have_attribute("value", "0")
    if solver == "busy":
        reviews[0].fulfill(status=429, json={"detail": "No room."})
        expect(player["#advice h2"]).to_have_text("No answer from the solver")
    else:
        reviews[0].fulfill(json=REVIEW)
        expect(player["#advice h2"]).to_have_text("Still winnable before move 1")
        expect(player["#advice"]).not_to_contain_text("Played:")
        expect(player.page.get_by_role("button", name="Think longer")).to_be_visible()
    expect(player[".drops summary"]).to_have_text(
        ["1Move 6, bad luck: 45% to 15%", "2Move 3, a mistake: 60% to 45%"]
    )
    expect(player[".drops .luck button"]).to_have_count(0)
    player["details.move summary"].click()
    expect(player["details.move"]).to_contain_text("when you drew. Moving the 5 of hearts")
    player.button("Go back to this move")
    expect(player["#move-count"]).to_have_text("2")
    expect(player["#advice"]).to_contain_text("Redo replays what you did.")
    expect(player[".chance"]).to_be_visible()
    player.forgive("429")


def review_eight_draws(visit, chances, found):
    game = Game(1)
    game.play_line(["d"] * 8)
    player = visit(stored=saved(game))
    player.intercept("chances", lambda route: route.fulfill(json=chances))
    player.intercept("review", lambda route: route.fulfill(json=found))
    player.press("n")
    player.button("Review it first")
    expect(player[".graph .undecided"]).to_be_visible()
    return player


@pytest.mark.parametrize(("first_loss", "lost"), [(0, True), (2, True), (3, False)])
def test_going_back_to_a_position_that_is_proved_lost_comes_with_a_warning(visit, first_loss, lost):
    player = review_eight_draws(visit, CHANCES, REVIEW | {"first_loss": first_loss})
    player["details.move summary"].click()
    expect(player["details .proved-lost"]).to_have_count(int(lost))
    player.button("Go back anyway" if lost else "Go back to this move")
    expect(player["#move-count"]).to_have_text("2")
    expect(player["#advice"]).to_contain_text("This game is lost" if lost else "Chance of winning")


def test_a_slip_that_is_also_a_mistake_gets_one_better_move(visit):
    slip = {"last_win": 2, "first_loss": 3, "exact": True}
    player = review_eight_draws(visit, CHANCES, REVIEW | slip)
    expect(player["#advice > p"].first).to_contain_text("fell to 45% when you drew. Moving the 10")
    assert player["#advice"].text_content().count("would have kept") == 2  # and one is for luck
    expect(player["details.move button"]).to_have_count(0)


def test_the_reviews_markers_do_not_overlap_even_in_a_corner(visit):
    drop = CHANCES["drops"][0] | {"moves": 7, "before": 0.2, "after": 0.0}
    player = review_eight_draws(visit, CHANCES | {"drops": [drop] * 5}, REVIEW)
    boxes = [marker.bounding_box() for marker in player[".marker rect"].all()]
    assert len(boxes) == 5
    for one, other in combinations(boxes, 2):
        assert max(abs(one[axis] - other[axis]) for axis in "xy") >= 0.99 * one["width"]


def test_the_review_draws_the_servers_chances(visit, api):
    game = Game(2, auto_home="aces-twos")
    for move in ["1-0", *"d" * 30]:
        game.play(move)
    chances = api.post("/v1/chances", json=request_for(game)).json()
    player = visit(stored=saved(game))
    player.intercept("review", lambda route: None)
    player.press("n")
    player.button("Review it first")
    corners = player[".graph .curve"].get_attribute("points").split()
    assert len(corners) == len(chances["points"])
    assert chances["drops"]
    # The page does not count the cards that went home by themselves.
    chosen = api.post("/v1/moves", json=request_for(game)).json()["chosen"]
    numbers = [re.compile(f"Move {chosen.index(drop['moves']) + 1},") for drop in chances["drops"]]
    expect(player[".drops summary"]).to_have_text(numbers)


def test_the_cards_dialog_follows_a_game_that_is_being_watched(visit):
    player = visit(stored=saved(Game(1)))
    change_answers(player, "hint", move="d", plan=["d"])
    player.press("w")
    player.button("Play")
    player.press("c")
    drawn = player["#waste-list li"].count()
    expect(player["#waste-list li"].nth(drawn)).to_be_visible()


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
    expect(reader[".opblock"]).to_have_count(11)
    for route in reader[".opblock"].all():
        route.locator(".opblock-summary-control").click()
        route.get_by_role("button", name="Try it out").click()
        route.get_by_role("button", name="Execute").click()
        status = route.locator(".live-responses-table tbody .response-col_status")
        expect(status).to_have_text("200")
    expect(reader["#operations-default-deal .curl"]).to_contain_text("/v1/deals/1")
