"""The engine answers as the server's routes do, and is a package that others can install."""

import itertools
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import agents
from agents._defaults import HINTS_AGENT
from agents.server import Settings, create_app
from agents.web.exporting import export_js
from benchmarks.engine import ask_node
from benchmarks.odd_requests import compare, is_undecided
from ft_gym import Game, InputError
from ft_gym.rules.variants import AUTO_HOMES, CAPACITIES, VARIANTS
from tests.server.games import request_for, thrown_game, won_game

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def server():
    with TestClient(create_app(Settings(max_seconds=60))) as client:
        yield client


def both(package, server, route, requests):
    """The engine's answer and the server's, for each request."""
    ours = ask_node(package, [(route, request) for request in requests])["answers"]
    theirs = [server.post(f"/v1/{route}", json=request).json() for request in requests]
    return list(zip(ours, theirs, strict=True))


def wanderings(variant):
    """The positions of a game under each rule, played by `greedy` with some random moves."""
    rules, greedy = itertools.product(CAPACITIES, AUTO_HOMES), agents.load("greedy")
    for deal, (capacity, auto_home) in enumerate(rules, 20001):
        game, chooser = (
            Game(deal, variant, capacity=capacity, auto_home=auto_home),
            random.Random(deal),
        )
        while move := greedy.move(game):
            yield game.copy()
            game.play(chooser.choice(game.legal_moves()) if chooser.random() < 0.1 else move)
        yield game


@pytest.mark.parametrize("variant", VARIANTS)
def test_moves_refusals_and_hints_are_pythons_under_every_rule(package, server, variant):
    games, chooser = list(wanderings(variant)), random.Random(0)
    tries = ["d", "w-f", "w-0", "0-f", "0-1", "2-1", "3-0x2", "1-2x3", "11-0"]
    requests = [request_for(game) | {"move": chooser.choice(tries)} for game in games[::3]]
    for ours, theirs in both(package, server, "moves", requests):
        assert ours | {"agents": []} == theirs | {"agents": []}
    hints = both(package, server, "hint", [request_for(game) for game in games[::11]])
    assert len(requests) > 150 and len(hints) > 40
    # The two sum a network's floats in different orders, which may tip a tie.
    assert sum(ours["plan"] != theirs["plan"] for ours, theirs in hints) <= 1
    assert sum(ours == theirs for ours, theirs in hints) > 0.9 * len(hints)


def test_deals_are_pythons(package, server):
    deals = [1, 31465, 2**31 - 1, 2**31, 2**33 + 5, str(2**63 - 1), "ms24"]
    asked = [("deal", deal, {"variant": variant}) for deal in deals for variant in VARIANTS]
    theirs = [server.get(f"/v1/deals/{deal}", params=rules).json() for _, deal, rules in asked]
    assert ask_node(package, asked)["answers"] == theirs


def test_the_order_of_the_stock_changes_no_hint(package):
    (game := Game(20010)).play_line(["d"] * 9)
    positions = game.position(), game.position(stock=False), game.resample_stock(1).position()
    first, *others = ask_node(package, [("hint", {"position": one}) for one in positions])[
        "answers"
    ]
    assert others == [first, first] and first["move"] == agents.hint(game).move


def test_a_game_is_rated_and_reviewed_as_in_python(package, server):
    request = request_for(thrown_game())
    ((ours, theirs),) = both(package, server, "chances", [request])
    assert (
        [drop["reason"] for drop in ours["drops"]] == [d["reason"] for d in theirs["drops"]] != []
    )
    for point, other in zip(ours["points"], theirs["points"], strict=True):
        assert point == pytest.approx(other, abs=2e-4)
    ((ours, theirs),) = both(package, server, "review", [request | {"seconds": 60}])
    keys = "won", "exact", "last_win", "first_loss", "played"
    assert [ours[key] for key in keys] == [theirs[key] for key in keys] and ours["exact"]


def test_the_solver_agrees_and_its_wins_replay(package, server):
    games = [Game(deal, "mini") for deal in range(20001, 20021)] + [Game(1), Game(1, "streets")]
    requests = [request_for(game) | {"positions": 100_000, "seconds": 60} for game in games]
    verdicts = []
    for game, (ours, theirs) in zip(games, both(package, server, "solve", requests), strict=True):
        assert {ours["verdict"], theirs["verdict"]} != {"won", "lost"}
        game.play_line(ours["moves"])
        assert game.won == (ours["verdict"] == "won")
        verdicts.append(ours["verdict"])
    assert verdicts.count("won") > 10 and "lost" in verdicts


def test_a_winnable_deal_is_the_next_that_the_hints_win(package, server):
    (ours,) = ask_node(package, [("winnable", {"after": 7})])["answers"]
    assert ours == server.get("/v1/winnable?after=7").json()
    (row,) = agents.evaluate([HINTS_AGENT], range(8, ours["deal"] + 1), fresh=True)
    assert row["wins"] == 1 == agents.evaluate([HINTS_AGENT], [ours["deal"]])[0]["wins"]
    assert ours["win_probability"] == agents.hint(Game(ours["deal"])).win_probability


def test_odd_requests_get_the_same_answer_or_the_same_refusal(package, server):
    rows = list(compare(package, server, 400))
    assert 100 < sum("InputError" in theirs for *_, theirs in rows) < 300
    decided = [row for row in rows if not (is_undecided(row[2]) or is_undecided(row[3]))]
    different = [(route, ours, theirs) for route, _, ours, theirs in decided if ours != theirs]
    # The two sum a network's floats in different orders, which may change a last digit.
    assert len(different) <= 1, different
    for route, ours, theirs in different:
        assert route in ("hint", "chances", "grade") and "InputError" not in ours | theirs


def test_a_field_that_a_call_does_not_take_is_refused(package):
    position = Game(1).position()
    asked = [("winnable", {"position": position}), ("deal", 1, {"moves": []}), ("about", {"a": 1})]
    assert [answer["InputError"] for answer in ask_node(package, asked)["answers"]] == [
        f"There is no field '{name}'." for name in ("position", "moves", "a")
    ]


def test_a_bad_request_throws_its_cause_and_leaves_the_engine_sound(package, server):
    position = Game(1).position(stock=False)
    columns = position["columns"]
    causes = {
        "more than two copies of 5H": {"position": position | {"waste": ["5H"] * 3}},
        "has 9 columns": {"position": position | {"columns": columns[:9]}},
        "'ZZ'": {"position": position | {"waste": ["ZZ"]}},
        "at most 104 items": {"position": position | {"waste": ["5H"] * 500}},
        "leaves 104 cards in the stock": {"position": {"columns": [[]] * 10}},
        "0-1 is illegal": {"deal": 1, "moves": ["0-1"]},
        "'0-99'": {"deal": 1, "moves": ["0-99"]},
        "cannot have led": {"deal": 1, "recent": ["0-1"]},
        "not 'spider'": {"deal": 1, "variant": "spider"},
        "no field 'mvoes'": {"deal": 1, "mvoes": []},
        "'moves[0]' must be": {"deal": 1, "moves": [7]},
        "deal": {},
    }
    good = ("hint", {"deal": 1})
    asked = [good, *(one for request in causes.values() for one in (("hint", request), good))]
    first, *answers = ask_node(package, asked)["answers"]
    for (cause, request), answer in zip(causes.items(), answers[::2], strict=True):
        assert cause in answer["InputError"]
        assert server.post("/v1/hint", json=request).status_code == 422
    assert answers[1::2] == [first] * len(causes)


def test_the_packed_engine_runs_the_example_and_has_strict_types(package, tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout

    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", "./" + run("npm", "pack", package).split()[-1])
    shutil.copy(ROOT / "examples" / "own_game.js", tmp_path)
    *hints, last = run("node", "own_game.js").splitlines()
    assert len(hints) >= 64 and "of acorns" in "".join(hints)
    assert last.startswith(("Every card is home", "The game is lost"))
    tsc = ROOT / "node_modules" / ".bin" / "tsc", "--strict", "--noEmit", "--module", "nodenext"
    run(*tsc, "--target", "es2022", "--allowJs", "--checkJs", "own_game.js")
    (tmp_path / "wrong.ts").write_text(
        'import { load } from "ft-gym-engine";\nawait (await load()).hint({ moves: 3 });\n'
    )
    with pytest.raises(AssertionError, match="not assignable"):
        run(*tsc, "--target", "es2022", "wrong.ts")


def test_a_users_own_planner_is_exported_with_its_chances(package, tmp_path):
    export_js(tmp_path, str(ROOT / "agents" / "_shipped" / "planner-mini"))
    request = request_for(won_game()) | {"moves": []}
    ours, about = ask_node(tmp_path, [("hint", request), ("about",)])["answers"]
    theirs = agents.hint(Game(int(request["deal"]), "mini"), "planner")
    assert ours["win_probability"] == theirs.win_probability
    assert [variant["name"] for variant in about["variants"]] == ["mini"]


def test_an_export_replaces_only_an_earlier_export(package, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="ppo is neither"):
        export_js(tmp_path, "ppo")
    with pytest.raises(InputError, match="did you mean 'streets'"):
        export_js(tmp_path, variants=["street"])
    shutil.copytree(package, folder := tmp_path / "engine")
    (folder / "notes.txt").write_text("mine")
    shutil.copy(folder / "data" / "weights-mini.bin", copy := folder / "data" / "my-copy.bin")
    (tmp_path / "agents.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    export_js(folder, "lookahead")
    assert (folder / "notes.txt").exists() and copy.exists()
    assert not list(folder.glob("data/weights*"))
    (folder / "package.json").write_text(json.dumps({"name": "mine"}))
    with pytest.raises(InputError, match=r"package\.json is not a file as ft-gym wrote it"):
        export_js(folder)
    assert "mine" in (folder / "package.json").read_text()
