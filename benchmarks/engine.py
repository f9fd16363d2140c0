"""Holds the engine for JavaScript against Python: its answers, its time, its memory and its size.

python benchmarks/engine.py --deals 1-200
"""

import gzip
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from agents._defaults import HINTS_AGENT
from agents.hints import Adviser
from agents.players.playing import play_deals
from agents.players.registry import load_player, resolve
from agents.web.exporting import export_js
from ft_gym import Game, solve
from ft_gym.formats.deal_files import load_deals
from ft_gym.rules.variants import VARIANTS, make_rules

Question = tuple[Any, ...]

_DRIVER = Path(__file__).with_suffix(".js")
_IN_NODE = """
import { json } from "node:stream/consumers";
const [driver, engine] = process.argv.slice(1);
console.log(JSON.stringify(await (await import(driver)).ask(engine, await json(process.stdin))));
"""
_IN_A_PAGE = """async (questions) =>
    (await (await import("/driver.js")).ask("/index.js", JSON.parse(questions))).seconds"""
_LATE_STOCK, _SOLVER_POSITIONS = 8, 20_000


def ask_node(package: Path, questions: Sequence[Question]) -> dict[str, Any]:
    """The engine's `answers`, the `seconds` that each took, and its memory in `bytes`."""
    urls = _DRIVER.resolve().as_uri(), (package / "index.js").resolve().as_uri()
    command = ["node", "--input-type=module", "--eval", _IN_NODE, *urls]
    done = subprocess.run(
        command, input=json.dumps(questions).encode(), stdout=subprocess.PIPE, check=True
    )
    return dict(json.loads(done.stdout))


def _seconds_in_chromium(package: Path, questions: Sequence[Question]) -> list[float]:
    from playwright.sync_api import Route, sync_playwright

    def from_disk(route: Route) -> None:
        name = route.request.url.removeprefix("http://localhost/")
        route.fulfill(path=_DRIVER if name == "driver.js" else package / name)

    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        page = playwright.chromium.launch(executable_path=path).new_page()
        page.route("**/*", from_disk)
        page.goto("http://localhost/package.json")
        return list(page.evaluate(_IN_A_PAGE, json.dumps(questions)))


def _positions(variant: str, deals: Sequence[int]) -> list[list[Game]]:
    """Every position of the planner's games."""
    rules, games = make_rules(variant), []
    for played in play_deals(load_player(resolve(HINTS_AGENT), rules), rules, deals):
        games.append([Game(played.deal, variant)])
        for move in played.line:
            games[-1].append(games[-1][-1].copy())
            games[-1][-1].play(move)
    return games


def _request(game: Game) -> dict[str, Any]:
    return {"deal": game.deal, "variant": game.variant.name, "moves": game.line}


def _compare(package: Path, variant: str, deals: Sequence[int], every: int) -> None:
    games, adviser = _positions(variant, deals), Adviser()
    starts, positions = [game[0] for game in games], [one for game in games for one in game]
    sample = positions[::every]
    late = [next(g for g in game if len(g.position()["stock"]) <= _LATE_STOCK) for game in games]

    def asked(method: str, some: Sequence[Game], **more: Any) -> list[Any]:
        return list(ask_node(package, [(method, _request(g) | more) for g in some])["answers"])

    dealt = ask_node(package, [("deal", game.deal, {"variant": variant}) for game in starts])
    alike = {
        "deals": [a == b.position() for a, b in zip(dealt["answers"], starts, strict=True)],
        "lists of legal moves": [
            set(answer["legal_moves"]) == set(game.legal_moves())
            for answer, game in zip(asked("moves", sample), sample, strict=True)
        ],
        "verdicts": [
            answer["verdict"] == solve(game, positions=_SOLVER_POSITIONS).verdict
            for answer, game in zip(
                asked("solve", late, positions=_SOLVER_POSITIONS), late, strict=True
            )
        ],
    }
    hints = list(zip(asked("hint", sample), map(adviser.hint, sample), strict=True))
    alike["plans"] = [answer["plan"] == hint.plan for answer, hint in hints]
    alike["whole hints"] = [answer == hint.to_json() for answer, hint in hints]
    counts = (f"{sum(same):,} of {len(same):,} {name}" for name, same in alike.items())
    print(f"{variant}: the same in {', '.join(counts)}.", flush=True)


def _time(package: Path, deals: Sequence[int], every: int) -> None:
    sample = [one for game in _positions("forty-thieves", deals) for one in game][::every]
    (adviser := Adviser()).hint(sample[0])
    started = time.perf_counter()
    for game in sample:
        adviser.hint(game)
    seconds, questions = time.perf_counter() - started, [("hint", _request(g)) for g in sample]
    in_node = ask_node(package, questions)
    print(
        f"A hint takes {1000 * seconds / len(sample):.1f} ms in Python, "
        f"{sum(in_node['seconds']) / seconds:.2f} times that in Node, and "
        f"{sum(_seconds_in_chromium(package, questions)) / seconds:.2f} times in Chromium, "
        f"in {in_node['bytes'] / 1e6:.0f} MB."
    )


def download_bytes(package: Path) -> int:
    """What hints for Forty Thieves need: the scripts, gzipped, and three files that are so."""
    names = "kernels.bin", "tables.bin", "weights-forty-thieves.bin"
    scripts = sum(len(gzip.compress(path.read_bytes())) for path in package.glob("*.js"))
    return scripts + sum((package / "data" / name).stat().st_size for name in names)


def main(deals: str = "1-200", every: int = 20) -> None:
    """Export the engine, and ask it about one in EVERY positions of the planner's games."""
    numbers = load_deals(deals)
    with tempfile.TemporaryDirectory() as folder:
        export_js(package := Path(folder), variants=["forty-thieves"])
        size = sum(path.stat().st_size for path in package.glob("**/*.*"))
        print(f"The package for Forty Thieves takes {size / 1e6:.2f} MB.")
        print(f"Its hints need a download of {download_bytes(package) / 1e6:.2f} MB.")
        export_js(package)
        _time(package, numbers[:40], every // 4 or 1)
        for variant in VARIANTS:
            _compare(package, variant, numbers, every)


if __name__ == "__main__":
    typer.run(main)
