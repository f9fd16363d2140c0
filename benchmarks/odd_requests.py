"""Holds the engine against the server on requests that are odd, and mostly wrong in some way.

python -m benchmarks.odd_requests --count 5000

They leave out only what the two are meant to differ in: the agents and the custom variants that
the engine lacks, and which win each solver finds.
"""

import copy
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import typer
from starlette.testclient import TestClient

from agents.api.routes import ROUTES
from agents.server import create_app
from agents.web.exporting import export_js
from benchmarks.engine import ask_node
from ft_gym import Game
from ft_gym.rules.variants import AUTO_HOMES, CAPACITIES

Json = dict[str, Any]

_ANY: list[Any] = [
    None,
    True,
    0,
    -1,
    1.5,
    1e300,
    "",
    " ",
    "x",
    "é\n'" * 30,
    [],
    [None],
    {},
    {"a": 1},
]
_MOVES = ["d", " D ", "w-f", "W-0", "0-f", "0 - 1", "01-2x1", "1-0x2", "2-3x9", "12-0", "0-99"]
_MOVES += ["w-1x2", "0-1x0", "0-0", "1-", "d d", "٣-1", "1\u00a0-2", "\ufeffd", "constructor"]
_CARDS = ["AS", "as", "10d", "T♦", "2♡", "3 C", "6♣\ufe0f", "KH", "1S", "ZZ", "A", "toString"]
_DEALS = [1, "7", " #ms24", "# 5", "MS32000", 32000, 2**53, str(2**53 + 1), "9" * 20, "9" * 21]
_DEALS += ["0", "1e3", "1 2", 7.0, "٣"]
_VALUES: dict[str, list[Any]] = {
    "deal": _DEALS,
    "number": _DEALS,
    "after": _DEALS,
    "variant": ["mini", " MINI", "Forty Thieves", "forty_thieves", "streets", "spider"],
    "capacity": [*CAPACITIES, "Linear ", "huge"],
    "auto_home": [*AUTO_HOMES, "Aces Twos", "on"],
    "move": _MOVES,
    "moves": [["d"] * 70, ["d"] * 4001, "d d", *([move] for move in _MOVES)],
    "recent": [[], ["0-1"] * 1001, *([move] for move in _MOVES)],
    "agent": ["lookahead", "Lookahead", "solver"],
    "first_column": [0, 1, 1.0, 2, "1"],
    "card_names": [
        {"AS": "{the} ß$&", "6": "\U0001f0a1"},
        {"as": "a"},
        {"AS": 1},
        {"2C": "x" * 61},
    ],
    "seconds": [60, 10**13],
    "positions": [10**6, 10**13],
    "grade": ["easy", " Hard", "tough"],
    "date": ["2026-07-26", "2026-02-30", "20260726", "0000-01-01", "0001-01-01", "2026-7-6"],
    "format": [1, 2, "1"],
    "waste": [["AS"] * 3, ["AS"] * 200, *([card] for card in _CARDS)],
    "foundations": [[], ["AS"] * 3, *([card] for card in _CARDS)],
    "stock": [[], ["AS"]],
    "columns": [[[]] * 4, [[]] * 10, [[]] * 14, [_CARDS[:4]] * 4],
    "mvoes": [[]],
}
_OF_SOLVERS = ("seconds", "positions", "method", "moves", "line", "better_move", "facts", "summary")


def _game(rng: random.Random, small: bool) -> Json:
    """A sound request for a game that has been played at random."""
    variant = "mini" if small else rng.choice(["mini", "forty-thieves", "streets"])
    rules = {"capacity": rng.choice(CAPACITIES), "auto_home": rng.choice(AUTO_HOMES)}
    game, starts = Game(rng.randint(20001, 22000), variant, **rules), []
    for _ in range(rng.choice([0, 5, 40, 150])):
        starts.append((game.position(stock=rng.random() < 0.7), len(game.line)))
        if not game.over:
            game.play(rng.choice(game.legal_moves()))
    if starts and rng.random() < 0.5:
        position, made = rng.choice(starts)
        return {"position": position, "moves": rng.choice([[], game.line[made:]])}
    line = rng.choice([game.line, [game.line[index] for index in game.chosen]])
    return {"deal": game.deal, "variant": variant, **rules, "moves": line}


def _spoil(rng: random.Random, request: Json, fields: list[str]) -> None:
    """Replace, add or remove one value, at any depth."""
    if isinstance(position := request.get("position"), dict) and rng.random() < 0.4:
        request, fields = position, [*position, "stock", "format", "deal"]
    key = rng.choice([*fields, "mvoes"] if rng.random() < 0.2 else fields or ["mvoes"])
    part, values = request.get(key), _VALUES.get(key, _ANY) if rng.random() < 0.8 else _ANY
    if isinstance(part, list) and part and rng.random() < 0.6:
        part = rng.choice(part) if key == "columns" else part
        if isinstance(part, list) and part:
            item = rng.choice(_MOVES if key in ("moves", "recent") else _CARDS)
            part[rng.randrange(len(part))] = rng.choice([item, item, part[0], rng.choice(_ANY)])
    elif rng.random() < 0.1:
        request.pop(key, None)
    else:
        request[key] = copy.deepcopy(rng.choice(values))


def odd_requests(count: int, seed: int = 0) -> Iterator[tuple[str, Json]]:
    """Routes with their requests. Those of a GET hold only text, as an address does."""
    rng, routes = random.Random(seed), [*ROUTES, *["hint", "moves"] * 6]
    for route in rng.choices(routes, k=count):
        fields = list(ROUTES[route].request.model_fields)
        request = _game(rng, small=route not in ("hint", "moves")) if "moves" in fields else {}
        request |= {"deal": {"number": "1"}, "winnable": {"variant": "mini"}}.get(route, {})
        if route == "moves":
            request["move"] = rng.choice(_MOVES[:10])
        for _ in range(rng.choice([0, 1, 1, 2, 3])):
            _spoil(rng, request, fields)
        if route == "deal":
            request["number"] = str(request.get("number")).strip("# \n") or "0"
        yield route, request if "moves" in fields else {k: str(v) for k, v in request.items()}


def _from_server(server: TestClient, route: str, request: Json) -> Any:
    if "moves" in ROUTES[route].request.model_fields:
        headers = {"Content-Type": "application/json"}
        reply = server.post(f"/v1/{route}", content=json.dumps(request), headers=headers)
    else:
        query = dict(request)
        path = f"deals/{quote(query.pop('number'))}" if route == "deal" else route
        reply = server.get(f"/v1/{path}", params=query)
    return {"InputError": reply.json()["detail"]} if reply.status_code == 422 else reply.json()


def _comparable(route: str, answer: Json) -> Json:
    apart = {"moves": ("agents",), "about": ("agents", "variants", "limits")}
    dropped = _OF_SOLVERS if route in ("solve", "review") else apart.get(route, ())
    return {key: value for key, value in answer.items() if key not in dropped}


def compare(
    package: Path, server: TestClient, count: int
) -> Iterator[tuple[str, Json, Json, Json]]:
    """Each route and request, with the engine's answer and the server's."""
    asked = list(odd_requests(count))
    questions = [
        (route, request["number"], request) if route == "deal" else (route, request)
        for route, request in asked
    ]
    for (route, request), ours in zip(asked, ask_node(package, questions)["answers"], strict=True):
        theirs = _from_server(server, route, request)
        yield route, request, _comparable(route, ours), _comparable(route, theirs)


def is_undecided(answer: Json) -> bool:
    """Whether a solver ran out of time, which the engine's does sooner, having no prover."""
    return answer.get("verdict") == "unknown" or answer.get("exact") is False


def main(count: int = 5000) -> None:
    """Send COUNT requests to both, and show each that they answer differently."""
    with tempfile.TemporaryDirectory() as folder, TestClient(create_app()) as server:
        export_js(Path(folder))
        rows = list(compare(Path(folder), server, count))
    different = [row for row in rows if row[2] != row[3]]
    for route, request, ours, theirs in different:
        keys = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
        print(route, json.dumps(request)[:300])
        print(*(f"  {key}: {ours.get(key)!s:.200} | {theirs.get(key)!s:.200}" for key in keys))
    refused = sum("InputError" in row[3] for row in rows)
    undecided = sum(is_undecided(row[2]) or is_undecided(row[3]) for row in different)
    print(f"Of {count:,} requests, the server refused {refused:,}.")
    print(f"{len(different)} differ, {undecided} of them where a solver ran out of time.")


if __name__ == "__main__":
    typer.run(main)
