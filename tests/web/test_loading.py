"""Where the engine's files come from, and that none but the export's own is taken."""

import json
import re
import shutil
import subprocess

import pytest

import agents
from agents.web.exporting import export_js
from benchmarks.engine import download_bytes
from ft_gym import Game
from tests.web.test_site import hosting

_READER = """
import { readFile } from "node:fs/promises";
const { load } = await import("./index.js");
const read = (name) => readFile(`data/${name}`);
const hint = async (options, request = { deal: 1 }) =>
  load(options).then((engine) => engine.hint(request)).catch((error) => error.message);
"""


def in_node(package, expression):
    """The value of an expression, which may use `load`, `read` and `hint(options, request)`."""
    script = f"{_READER}console.log(JSON.stringify(await ({expression})));"
    command = ["node", "--input-type=module", "--eval", script]
    return json.loads(subprocess.run(command, cwd=package, check=True, stdout=-1).stdout)


@pytest.mark.parametrize("name", ["weights-forty-thieves.bin", "kernels.bin"])
@pytest.mark.parametrize(
    "wrong",
    [
        "bytes.subarray(0, bytes.length / 2)",
        "Buffer.from('<!doctype html><title>Not found</title>')",
        "await read('weights-streets.bin')",
        "(bytes[bytes.length >> 1] ^= 1, bytes)",
        "new Uint8Array()",
    ],
    ids=["half", "a page", "another", "one bit", "empty"],
)
def test_wrong_bytes_are_refused_by_their_files_name(package, name, wrong):
    reader = f"""async (name) => {{
      const bytes = await read(name);
      return name === "{name}" ? {wrong} : bytes;
    }}"""
    assert in_node(package, f"hint({{ read: {reader} }})").startswith(
        f"The engine cannot use {name}"
    )


def test_files_come_from_beside_the_code_from_a_base_url_or_from_a_reader(package, tmp_path):
    usual = in_node(package, "hint()")
    assert usual["move"] and in_node(package, "hint({ read })") == usual
    shutil.copytree(package, moved := tmp_path / "code", ignore=shutil.ignore_patterns("data"))
    shutil.copytree(package / "data", tmp_path / "games" / "thieves")
    assert "cannot use kernels.bin" in in_node(moved, "hint()")
    with hosting(tmp_path) as url:
        options = [{"baseUrl": one} for one in (url, url.rstrip("/"), f"{url}x")]
        *found, missing = in_node(moved, f"Promise.all({json.dumps(options)}.map((o) => hint(o)))")
    assert found == [usual, usual] and "answered 404" in missing
    assert in_node(package, "hint({ baseURL: 'x' })") == "There is no field 'baseURL'."


def test_a_file_that_failed_is_read_again(package):
    flaky = "(name) => name.includes('mini') && !globalThis.mended ? new Uint8Array(9) : read(name)"
    twice = """async (engine) => {
      const ask = () => engine.hint({ deal: 1, variant: "mini" }).catch((error) => error.message);
      return [await ask(), (globalThis.mended = true) && (await ask())];
    }"""
    first, second = in_node(package, f"load({{ read: {flaky} }}).then({twice})")
    assert "weights-mini.bin" in first and second["move"]


def test_one_variant_is_small_and_plays_no_other(package, tmp_path, monkeypatch):
    monkeypatch.setenv("MALLOC_PERTURB_", "165")  # glibc then fills what `np.empty` returns
    export_js(tmp_path, variants=["forty-thieves"])
    assert [path.name for path in tmp_path.glob("data/weights*")] == ["weights-forty-thieves.bin"]
    for name in ("weights-forty-thieves.bin", "solver.bin"):
        assert (tmp_path / "data" / name).read_bytes() == (package / "data" / name).read_bytes()
    assert (tmp_path / "data" / "tables.bin").stat().st_size < 1000
    assert sum(path.stat().st_size for path in tmp_path.glob("**/*.*")) < 2e6
    assert download_bytes(tmp_path) < 0.7e6
    assert in_node(tmp_path, "hint()") == in_node(package, "hint()")
    planned = in_node(tmp_path, "hint({}, { deal: 1, agent: 'planner' })")
    assert (planned["agent"], planned["plan"]) == ("planner", agents.hint(Game(1), "planner").plan)
    refusal = in_node(tmp_path, "hint({}, { deal: 1, variant: 'mini' })")
    assert refusal == "This engine was exported for forty-thieves, and not for mini."
    assert in_node(tmp_path, "hint({}, { deal: 1, capacity: 'free' })")["agent"] == "lookahead"


def test_a_host_with_its_own_auto_play_follows_the_readme_to_the_end_of_a_game(package):
    readme = (package / "README.md").read_text("utf-8")
    advice = re.search(r"```js\n(const \{ plan, chosen.*?)```", readme, re.DOTALL)[1]
    play = """async (engine) => {
      const host = { deal: 7, auto_home: "aces-twos", moves: [] };
      let [{ position, line }, skipped] = [await engine.moves(host), 0];
      for (;;) {
        ADVICE
        if (!plan.length) return [line.length, skipped];
        skipped += plan.length - toMake.length;
        for (const move of toMake) {
          const answer = await engine.moves({ ...host, moves: line, move });
          if (answer.refused) return answer.refused;
          ({ position, line } = answer);
        }
      }
    }""".replace("ADVICE", advice)
    moves, skipped = in_node(package, f"load().then({play})")
    assert moves > 64 and skipped > 0
