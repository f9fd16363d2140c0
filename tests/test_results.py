"""`make results` rebuilds the published tables from evaluations, and touches nothing else."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ("README.md", "docs/results.md")
MARKED = re.compile(r"<!-- results: (\w+) -->(.*?)<!-- /results -->", re.DOTALL)
SCRIPT = [sys.executable, ROOT / "scripts" / "results.py"]
EVALUATIONS = {
    "test": "greedy lookahead@2500 planner planner-strong solver --deals 1-12",
    "test-10k": "greedy planner --deals 1-30",
    "test-safe": "greedy --auto-home safe --deals 1-5",
    "mini": "lookahead planner --deals 1-40",
}


def line_of(agent, block):
    (line,) = re.findall(rf"^\|.* `{agent}` \|(?! *$).*", block, re.MULTILINE)
    return line


def test_the_tables_follow_the_evaluations(cli, tmp_path):
    (tmp_path / "docs" / "images").mkdir(parents=True)
    for page in PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    wins = {}
    for name, arguments in EVALUATIONS.items():
        options = ["--variant", "mini", "--workers", 1, "--json", "--report", tmp_path / "r" / name]
        rows = cli("evaluate", *arguments.split(), *options).rows
        wins[name] = {row["agent"]: row["wins"] for row in rows}
    subprocess.run([*SCRIPT, tmp_path / "r", "--root", tmp_path], check=True)

    blocks = {}
    for page in PAGES:
        before, after = ((root / page).read_text(encoding="utf-8") for root in (ROOT, tmp_path))
        assert MARKED.sub("", after) == MARKED.sub("", before)
        blocks |= dict(MARKED.findall(after))
    assert not any("`ppo`" in block or "| `solver`" in block for block in blocks.values())
    small, large, _, mini = wins.values()
    assert f"| {large['planner']} of 30 |" in line_of("planner", blocks["headline"])
    assert f"| {small['planner-strong']} of 12 |" in line_of("planner-strong", blocks["headline"])
    on_both = f"| {large['greedy']}: {large['greedy'] / 30:.1%} .*| {small['greedy']}: "
    assert re.search(on_both.replace("|", r"\|"), line_of("greedy", blocks["agents"]))
    for block in ("headline", "agents"):
        assert f"it wins {small['solver']} of the 12 " in blocks[block]
    lead = (small["planner"] - small["lookahead@2500"]) / 12
    assert f"leads `lookahead@2500` by {100 * lead:.1f} points" in blocks["agents"]
    assert f"| {mini['planner']}: {mini['planner'] / 40:.1%}" in line_of("mini", blocks["variants"])
    assert (tmp_path / "docs" / "images" / "thinking-time.svg").is_file()
    stored = (tmp_path / "agents" / "evaluation" / "baselines").iterdir()
    assert {file.name.split(".")[0] for file in stored} == set(EVALUATIONS) - {"mini"}

    shutil.rmtree(tmp_path / "r" / "mini")
    subprocess.run([*SCRIPT, tmp_path / "r", "--root", tmp_path], check=True)
    assert blocks["variants"] in (tmp_path / PAGES[1]).read_text(encoding="utf-8")


def test_a_missing_report_is_named(tmp_path):
    ran = subprocess.run([*SCRIPT, tmp_path, "--root", tmp_path], capture_output=True, text=True)
    assert ran.returncode == 2 and "no report named test;" in ran.stderr
