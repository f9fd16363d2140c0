"""Bad input gets a 4xx and one sentence."""

import json

import pytest

from agents.api.requests import MAX_MOVES
from agents.server._settings import MAX_BODY_BYTES
from ft_gym import Game

JSON = {"Content-Type": "application/json"}
POSITION = Game(1).position(stock=False)
GET_PATHS = ("winnable", "deals/1", "daily", "about")


def detail(answer, status=422):
    assert answer.status_code == status, answer.text
    assert list(answer.json()) == ["detail"]
    return answer.json()["detail"]


@pytest.mark.parametrize("route", ["hint", "moves", "solve", "review", "chances", "grade"])
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "exactly one of 'deal' and 'position'"),
        ({"deal": 1, "position": POSITION}, "exactly one of"),
        ({"deal": 0}, "whole number from 1"),
        ({"deal": True}, "whole number from 1"),
        ({"deal": 1, "variant": "fourty-thieves"}, "'variant' must be forty-thieves, josephine"),
        ({"deal": 1, "capacity": "huge"}, "one of single, linear, doubling, free, not 'huge'"),
        ({"deal": 1, "mooves": []}, "no field 'mooves'"),
        ({"deal": 1, "moves": ["d", "0-1"]}, "Move 2: 0-1 is illegal"),
        ({"deal": 1, "moves": ["d", 4]}, "'moves[1]'"),
        ({"deal": 1, "moves": ["d"] * (MAX_MOVES + 1)}, "'moves' holds at most 4,000"),
        ({"position": {}}, "'position.columns' is required"),
        ({"position": "deal.json"}, "'position'"),
        ({"position": {**POSITION, "columns": [[1]]}}, "'position.columns[0][0]'"),
        ({"position": {**POSITION, "columns": [[]]}}, "has 1 columns"),
        ({"position": {**POSITION, "waste": ["ZZ"]}}, "'position.waste[0]' must be a card"),
        ({"position": {**POSITION, "waste": ["AS"] * 3}}, "more than two copies of AS"),
        ({"position": {**POSITION, "stock": []}}, "is missing"),
    ],
)
def test_a_bad_game_is_named(api, route, body, words):
    assert words in detail(api.post(f"/v1/{route}", json=body))


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("solve", {"position": POSITION}, "stock's order is unknown"),
        ("review", {"position": POSITION}, "stock's order is unknown"),
        ("solve", {"deal": 1, "seconds": 0}, "'seconds'"),
        ("solve", {"deal": 1, "seconds": float("nan")}, "'seconds'"),
        ("moves", {"deal": 1, "move": "sideways"}, "must be a move"),
        ("moves", {"position": POSITION, "move": "d"}, "give the position a 'stock'"),
        ("hint", {"position": {"columns": [[]] * 10}}, "only 64 are dealt to the stock"),
        ("chances", {"position": {"columns": [[]] * 10}}, "only 64 are dealt to the stock"),
        ("hint", {"deal": 1, "recent": ["sideways"]}, "must be a move"),
        ("hint", {"deal": 1, "variant": "\ud800"}, "variant"),
        ("hint", {"deal": 1, "\ud800": 1}, ""),
    ],
)
def test_what_one_route_cannot_use_is_named(api, route, body, words):
    assert words in detail(api.post(f"/v1/{route}", content=json.dumps(body), headers=JSON))


@pytest.mark.parametrize("name", ["solver", "runs/mine", "agents:hint", "planner "])
def test_a_request_names_only_fair_built_in_agents(api, name):
    assert "'agent' must be an agent that" in detail(
        api.post("/v1/hint", json={"deal": 1, "agent": name})
    )


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/v1/deals/one", "whole number"),
        ("/v1/deals/1?variant=ranks=99", "ranks must be"),
        ("/v1/daily?date=2026-02-30", "'date'"),
        ("/v1/winnable?grade=impossible", "one of easy, medium, hard"),
        ("/v1/winnable?grade=easy&grade=hard", "'grade' must be"),
        *((f"/v1/{path}?gade=easy", "no field 'gade'") for path in GET_PATHS),
    ],
)
def test_a_bad_address_is_named(api, path, words):
    assert words in detail(api.get(path))


def test_a_field_in_the_address_of_a_post_is_not_ignored(api):
    assert "no field 'agent'" in detail(api.post("/v1/hint?agent=greedy", json={"deal": 1}))


def test_a_body_that_is_not_json(api):
    assert "not valid JSON" in detail(api.post("/v1/hint", content="{deal: 1}", headers=JSON))
    assert "Content-Type" in detail(api.post("/v1/hint", data={"deal": "1"}))


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("[" * 50_000, 400, "nested too deeply"),
        ('{"deal": ' + "9" * 50_000 + "}", 400, "too many digits"),
        (b'{"variant": "\xff"}', 400, "not UTF-8"),
        ('{"deal": ' + "9" * 4000 + "}", 422, "whole number"),
        ('{"deal": 1, "seconds": ' + "9" * 4000 + "}", 422, "'seconds'"),
        ('{"deal": 1, "positions": ' + "9" * 4000 + "}", 422, "'positions'"),
        ('{"position": {"columns": [], "format": ' + "9" * 4000 + "}}", 422, "format"),
    ],
    ids=range(7),
)
def test_absurd_bodies_get_a_short_sentence(api, body, status, words):
    sentence = detail(api.post("/v1/solve", content=body, headers=JSON), status)
    assert words in sentence and len(sentence) < 200


@pytest.mark.parametrize("field", ["deal", "variant", "moves"])
def test_no_depth_of_nesting_is_a_server_error(api, field):
    for depth in range(900, 1000, 5):  # around Python's limit on recursion
        body = f'{{"{field}": {"[" * depth}{"]" * depth}}}'
        assert api.post("/v1/hint", content=body, headers=JSON).status_code in (400, 422)


def test_the_limit_on_bodies_holds_whether_or_not_the_length_is_declared(api):
    full = b'{"deal": 1}'.ljust(MAX_BODY_BYTES)
    assert api.post("/v1/moves", content=full, headers=JSON).status_code == 200
    assert "64 KB" in detail(api.post("/v1/moves", content=full + b" ", headers=JSON), 413)
    assert "64 KB" in detail(api.post("/v1/moves", content=iter([full, b" "]), headers=JSON), 413)


def test_a_browser_may_send_the_credentials_that_a_proxy_asks_for(serve):
    asked = {
        "Origin": "https://cards.example",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,x-api-key",
    }
    answer = serve(origins=("https://cards.example",)).options("/v1/hint", headers=asked)
    assert answer.status_code == 200
    # Browsers do not take a `*` here to cover Authorization.
    assert answer.headers["Access-Control-Allow-Headers"] == asked["Access-Control-Request-Headers"]


def test_origins_are_closed_unless_allowed(api, serve):
    def allowed(client, origin):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type",
        }
        return client.options("/v1/hint", headers=headers).headers.get(
            "Access-Control-Allow-Origin"
        )

    opened = serve(origins=("https://Cards.example/",))
    assert allowed(api, "https://cards.example") is None
    assert allowed(opened, "https://cards.example") == "https://cards.example"
    assert allowed(opened, "https://other.example") is None
    refused = opened.post("/v1/hint", json={}, headers={"Origin": "https://cards.example"})
    assert refused.headers["Access-Control-Allow-Origin"] == "https://cards.example"
