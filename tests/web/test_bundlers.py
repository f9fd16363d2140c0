"""The packed package in each setting that its README names, with the README's own code."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

import agents
from agents.web.exporting import export_js
from ft_gym import Game
from tests.web.test_site import hosting

pytestmark = pytest.mark.bundlers

TOOLS = ["vite7@npm:vite@7.3.8", "vite8@npm:vite@8.4.6", "esbuild@0.28.2", "webpack@5.114.5"]
VITE_7 = 'export default { optimizeDeps: { exclude: ["ft-gym-engine"] } };'
PAGE = '<!doctype html><body><script {}src="./{}"></script>'
GAME = """
import { load } from "ft-gym-engine";
(async () => {
  LOAD
  const hint = await engine.hint({ deal: 7 });
  const solved = await engine.solve({ deal: 1, moves: Array(64).fill("d"), seconds: 60 });
  return `${hint.move} ${solved.verdict}`;
})().catch((error) => error.message).then((text) => (document.body.dataset.shown = text));
"""
IN_A_WORKER = """
const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const ask = (call) => (request) => new Promise((resolve, reject) => {
  worker.onmessage = ({ data }) => (data.error ? reject(Error(data.error)) : resolve(data.answer));
  worker.postMessage({ id: 1, call, request });
});
const engine = { hint: ask("hint"), solve: ask("solve") };
"""
USUAL = "const engine = await load();"


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    export_js(package := tmp_path_factory.mktemp("engine"), variants=["forty-thieves"])
    (folder := tmp_path_factory.mktemp("app")).joinpath("package.json").write_text("{}")
    packed = run(folder, "npm", "pack", package).split()[-1]
    run(folder, "npm", "install", "--no-audit", "--ignore-scripts", f"./{packed}", *TOOLS)
    return folder


@pytest.fixture
def app(installed):
    """The installed packages, and none of an earlier test's files."""
    for name in ("games", "node_modules/.vite"):
        shutil.rmtree(installed / name, ignore_errors=True)
    (installed / "vite.config.mjs").write_text("export default {};")
    (installed / "worker.js").write_text(from_the_readme(installed, "// worker.js"))
    (installed / "index.html").write_text(PAGE.format('type="module" ', "game.js"))
    (installed / "games" / "thieves").mkdir(parents=True)
    return installed


def from_the_readme(app, start):
    readme = (app / "node_modules" / "ft-gym-engine" / "README.md").read_text("utf-8")
    return re.search(f"```js\n({start}.*?)```", readme, re.DOTALL)[1]


def write_game(app, load):
    (app / "game.js").write_text(GAME.replace("LOAD", load))


def shown(browser, url):
    with browser.new_page() as page:
        page.goto(url)
        return page.locator("body[data-shown]").get_attribute("data-shown")


def assert_plays(browser, url):
    assert shown(browser, url) == f"{agents.hint(Game(7)).move} lost"


def assert_built_game_plays(browser, app, page=None):
    if page:
        (app / "games" / "thieves" / "index.html").write_text(page)
    with hosting(app) as url:
        assert_plays(browser, url)


@contextmanager
def dev_server(app, vite):
    script = f"""
      const server = await (await import("{vite}")).createServer({{ logLevel: "silent" }});
      await new Promise((listening) => server.httpServer.listen(0, "127.0.0.1", listening));
      console.log(server.httpServer.address().port);"""
    command = ["node", "--input-type=module", "--eval", script]
    with subprocess.Popen(command, cwd=app, stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/"
        finally:
            process.kill()


@pytest.mark.parametrize("load", [USUAL, IN_A_WORKER], ids=["page", "worker"])
@pytest.mark.parametrize("vite", ["vite7", "vite8"])
def test_vite_serves_and_builds_it(app, browser, vite, load):
    write_game(app, load)
    build = f"node_modules/{vite}/bin/vite.js", "build", "--base=./", "--outDir=games/thieves"
    run(app, "node", *build)
    assert_built_game_plays(browser, app)
    if vite == "vite7":
        (app / "vite.config.mjs").write_text(VITE_7)
    with dev_server(app, vite) as url:
        assert_plays(browser, url)


def test_vite_7_without_its_setting_gets_an_error_and_no_hint(app, browser):
    write_game(app, USUAL)
    with dev_server(app, "vite7") as url:
        assert shown(browser, url).startswith("The engine cannot use kernels.bin")


def test_webpack_builds_it(app, browser):
    write_game(app, USUAL)
    config = {"entry": "./game.js", "mode": "production", "performance": False}
    config["output"] = {"path": str(app / "games" / "thieves")}
    report = "(error, stats) => console.log(error ?? stats.toString('errors-warnings'))"
    said = run(app, "node", "-e", f"require('webpack')({json.dumps(config)}, {report})")
    assert said.strip() == "webpack compiled successfully"
    assert_built_game_plays(browser, app, PAGE.format("", "main.js"))


def test_esbuild_builds_it_with_a_base_url(app, browser):
    write_game(app, 'const engine = await load({ baseUrl: "/games/data/" });')
    shutil.copytree(app / "node_modules" / "ft-gym-engine" / "data", app / "games" / "data")
    run(app, "npx", "esbuild", "game.js", "--bundle", "--outfile=games/thieves/bundle.js")
    assert_built_game_plays(browser, app, PAGE.format("", "bundle.js"))


def test_a_page_on_file_plays_from_one_bundle(app, browser):
    write_game(app, code := from_the_readme(app, "// esbuild"))
    run(app, "npx", *code.splitlines()[0].removeprefix("// ").split())
    (app / "index.html").write_text(PAGE.format("", "bundle.js"))
    assert_plays(browser, (app / "index.html").as_uri())


def test_a_plain_page_needs_no_build(app, browser):
    site = app / "games" / "thieves"
    shutil.copytree(app / "node_modules" / "ft-gym-engine", site / "engine")
    game = GAME.replace("LOAD", USUAL).replace("ft-gym-engine", "./engine/index.js")
    (site / "game.js").write_text(game)
    assert_built_game_plays(browser, app, PAGE.format('type="module" ', "game.js"))
