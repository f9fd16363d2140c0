"""What each route answers."""

import datetime
import random
import re

import pytest

import agents.hints
from agents._defaults import HINTS_AGENT
from agents.api import routes
from agents.hints import word
from ft_gym import Game
from ft_gym.rules.cards import RANKS, SUITS
from tests.server.games import nearly_won_game, request_for, thrown_game, won_game


def post(client, route, **body):
    answer = client.post(f"/v1/{route}", json=body)
    assert answer.status_code == 200, answer.text
    return answer.json()


def test_a_hint_is_the_one_that_python_gives(api):
    position = Game(2).position(stock=False)
    assert post(api, "hint", position=position) == agents.hint(position).to_json()


def test_a_deal_with_moves_is_advised_as_its_position(api):
    game = Game(2, "streets", capacity="linear", auto_home="aces-twos")
    game.play_line(["d", "d", "d"])
    assert post(api, "hint", **request_for(game)) == post(api, "hint", position=game.position())


def test_hints_ignore_the_order_of_the_stock(api):
    shuffle = random.Random(0)
    for deal in range(1, 6):
        position = Game(deal).position()
        blind = post(api, "hint", position=Game(deal).position(stock=False))
        assert post(api, "hint", position=position) == blind
        shuffle.shuffle(position["stock"])
        assert post(api, "hint", position=position) == blind


def test_a_client_that_knows_no_rules_finishes_a_game_one_hint_at_a_time(api):
    game = {"deal": 3, "variant": "mini", "auto_home": "aces-twos"}
    state = post(api, "moves", **game)
    while state["status"] == "playing":
        assert len(state["line"]) < 500
        hint = post(api, "hint", **game, moves=state["line"], agent="greedy")
        assert hint["agent"] == "greedy"
        assert hint["move"] in state["legal_moves"]
        state = post(api, "moves", **game, moves=state["line"], move=hint["move"])
    last = post(api, "hint", **game, moves=state["line"])
    assert (last["status"], last["move"]) == (state["status"], None)


def test_moves_describe_the_game_without_its_stock(api):
    game = Game(2, auto_home="aces-twos")
    before = request_for(game)
    game.play("1-0")
    state = post(api, "moves", **before, move="1-0")
    assert state["position"] == game.position(stock=False)
    assert state["legal_moves"] == game.legal_moves()
    assert state["line"] == game.line
    assert [state["line"][index] for index in state["chosen"]] == ["1-0"]
    assert len(state["line"]) > 1
    assert (state["home"], state["stock_size"], state["refused"]) == (game.home, 64, None)


def test_an_illegal_move_is_explained_and_changes_nothing(api):
    state = post(api, "moves", deal=1, move="0-1")
    assert "columns build down in suit" in state["refused"]
    assert {**state, "refused": None, "refusal": None} == post(api, "moves", deal=1)


def test_the_longest_run_follows_the_capacity(api):
    game = nearly_won_game(cards=1)
    assert game.position()["columns"].count([]) >= 3
    position = game.position()
    runs = {
        capacity: post(api, "moves", position=position, capacity=capacity)["longest_run"]
        for capacity in ("single", "linear")
    }
    empty = position["columns"].count([])
    assert runs["single"] == {"onto_card": 1, "into_empty": 1}
    assert runs["linear"] == {"onto_card": empty + 1, "into_empty": empty}


def test_a_finish_is_offered_only_when_nothing_is_hidden_and_it_wins(api):
    game, offered = won_game(), 0
    while game.undo():
        finish = post(api, "moves", **request_for(game))["finish"]
        if len(set(game.position()["stock"])) > 1:
            assert finish is None
        elif finish:
            ending = game.copy()
            ending.play_line(finish)
            assert ending.won
            offered += 1
    assert offered > 5


def test_a_game_that_can_only_shuffle_cards_is_stuck(api):
    position = {
        "variant": "ranks=5,columns=2,depth=8,build=suit",
        "columns": [["AC", "2C", "3C", "5C", "4C"], ["AC", "2C", "3C", "4C", "5C"]],
        "foundations": ["5S", "5S", "5H", "5H", "5D", "5D"],
    }
    state = post(api, "moves", position=position)
    assert (state["legal_moves"], state["status"]) == (["0-1"], "stuck")


def test_deals_by_number(api):
    assert api.get("/v1/deals/7").json() == Game(7).position()
    largest = str(10**20 - 1)
    answer = api.get(f"/v1/deals/{largest}", params={"variant": "maria", "capacity": "free"})
    assert answer.json() == Game(largest, "maria", capacity="free").position()
    assert answer.json()["deal"] == largest == post(api, "moves", deal=largest)["deal"]


def test_the_daily_deal_is_the_date_in_utc(api, monkeypatch):
    before = datetime.datetime.now(datetime.UTC).date()
    today = datetime.date.fromisoformat(api.get("/v1/daily").json()["date"])
    assert before <= today <= datetime.datetime.now(datetime.UTC).date()
    monkeypatch.setattr(routes, "today", lambda: datetime.date(2026, 7, 26))
    expected = {"date": "2026-07-26", "deal": 20260726, "position": Game(20260726).position()}
    assert api.get("/v1/daily").json() == expected
    assert api.get("/v1/daily", params={"date": "2026-07-27"}).json()["deal"] == 20260727


def test_the_solver_wins_loses_or_admits_that_it_does_not_know(api):
    game = Game(won_game().deal, "mini")
    found = post(api, "solve", **request_for(game), seconds=60)
    game.play_line(found["moves"])
    assert (found["verdict"], game.won) == ("won", True)
    assert post(api, "solve", **request_for(thrown_game()), seconds=60)["verdict"] == "lost"
    assert post(api, "solve", deal=1, positions=10)["verdict"] == "unknown"


def test_a_review_finds_the_slip_and_a_line_that_wins_instead(api):
    lost = thrown_game()
    found = post(api, "review", **request_for(lost), seconds=60)
    assert found["exact"]
    assert found["first_loss"] == found["last_win"] + 1
    game = Game(lost.deal, "mini")
    game.play_line(lost.line[: found["last_win"]] + found["line"])
    assert game.won


def test_the_chances_are_those_that_python_gives_whoever_gives_the_hints(serve):
    game = thrown_game()
    found = post(serve(agent="greedy"), "chances", **request_for(game))
    assert found == agents.hints.chances(game).to_json()
    assert found["points"] and found["drops"]


def test_only_agents_that_can_play_a_game_are_offered(api):
    everyone = api.get("/v1/about").json()
    assert post(api, "moves", deal=1)["agents"] == everyone["agents"]
    assert everyone["variants"][0]["agents"] == everyone["agents"]
    own_variant = post(api, "moves", deal=1, variant="ranks=5,columns=4,depth=3")
    assert own_variant["agents"] == ["random", "greedy", "lookahead"]
    assert "ppo" not in post(api, "moves", deal=1, capacity="free")["agents"]


def test_about_and_health(api):
    about = api.get("/v1/about").json()
    assert about["agent"] == HINTS_AGENT
    assert "solver" not in about["agents"]
    assert {"name": "limited", "columns": 12}.items() <= about["variants"][4].items()
    assert api.get("/healthz").json()["status"] == "ok"


@pytest.mark.parametrize("route", ["hint", "moves", "solve", "review", "chances", "grade"])
def test_every_documented_example_runs(serve, route):
    client = serve(max_seconds=0.05)
    operation = client.get("/openapi.json").json()["paths"][f"/v1/{route}"]["post"]
    examples = operation["requestBody"]["content"]["application/json"]["examples"]
    assert examples
    for example in examples.values():
        post(client, route, **example["value"])


@pytest.mark.parametrize("moves", [[], ["d", "d"]])
def test_a_grade_says_whether_following_the_hints_wins(api, moves):
    outcomes = set()
    for seed in range(8):
        game = Game(1, "mini", auto_home="aces-twos").resample_stock(seed)
        start = game.position()
        game.play_line(moves)
        if strays := [move for move in game.legal_moves() if move[-1].isdigit()]:
            game.play(strays[0])
        found = post(api, "grade", position=start, moves=game.line)
        chance = agents.hint(game).win_probability
        while move := agents.hint(game).move:
            game.play(move)
        grade = "easy" if chance >= 0.5 else "medium" if chance >= 0.3333 else "hard"
        assert found == {"wins": game.won, "win_probability": chance, "grade": grade} | {
            "agent": HINTS_AGENT
        }
        outcomes.add(game.won)
    assert outcomes == {True, False}
    blind = api.post("/v1/grade", json={"position": Game(1).position(stock=False)})
    assert "stock's order is unknown" in blind.text


@pytest.mark.parametrize("grade", ["easy", "medium", "hard"])
def test_a_winnable_deal_is_the_next_of_its_grade_that_the_hints_win(api, grade):
    found = api.get("/v1/winnable", params={"after": 7, "variant": "mini", "grade": grade}).json()
    *earlier, last = (
        post(api, "grade", deal=n, variant="mini") for n in range(8, found["deal"] + 1)
    )
    assert found == last | {"deal": found["deal"], "wins": True, "grade": grade}
    assert not any(one["wins"] and one["grade"] == grade for one in earlier)


def test_the_callers_columns_and_card_names_reach_every_sentence(api):
    names = {rank + suit: f"<{rank}{suit}>" for rank in RANKS for suit in ("", *SUITS)}
    own, game = {"first_column": 1, "card_names": names}, thrown_game()
    hint = post(api, "hint", deal=2, **own)
    review = post(api, "review", **request_for(game), seconds=60, **own)
    drops = post(api, "chances", **request_for(game), **own)["drops"]
    for text, facts in [
        (hint["reason"], hint["facts"]),
        (review["summary"], review["facts"]),
        *((drop["reason"], drop["facts"]) for drop in drops),
    ]:
        assert text == word(facts, names, 1) and not re.search(r"of (hea|spa|clu|dia)|\d-", text)
    assert "<" in review["summary"] and drops
    refused = post(api, "moves", deal=1, move="0-1", **own)["refused"]
    assert refused == "<7D> cannot go on <9S>, as columns build down in suit."
    assert "numbered 1 to 10" in post(api, "moves", deal=1, move="0-12", **own)["refused"]
    for moves, words in (["0-1"], "<7D> cannot go on <9S>"), (["0-1x2"], "cards of column 1 are"):
        assert words in api.post("/v1/hint", json={"deal": 1, "moves": moves, **own}).text


def test_a_move_that_no_position_allows_is_refused_like_any_other(api):
    state = post(api, "moves", deal=1, move="0-99")
    assert (state["refused"], state["line"]) == ("No position allows that move.", [])


def test_players_sentences_are_apart_from_developers_errors(api):
    templates = api.get("/v1/about").json()["templates"]
    assert {"illegal", "not_in_suit", "review_slip"} <= set(templates)
    assert not {"stock_too_large", "recent_is_progress", "wrong_columns"} & set(templates)


def test_the_table_can_be_left_out(serve):
    client = serve(table=False)
    assert [client.get(path).status_code for path in ("/", "/docs", "/v1/about")] == [404, 200, 200]
