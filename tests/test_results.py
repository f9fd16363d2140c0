"""`make results` rebuilds the published tables from an evaluation, and touches nothing else."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ("README.md", "docs/results.md")
MARKED = re.compile(r"<!-- results: \w+ -->(.*?)<!-- /results -->", re.DOTALL)


def test_the_tables_follow_the_evaluation(cli, tmp_path):
    (tmp_path / "docs" / "images").mkdir(parents=True)
    for page in PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    played = cli(
        *("evaluate", "greedy", "lookahead@12000", "planner", "solver", "--variant", "mini"),
        *("--deals", "1-12", "--solver-deals", 5, "--workers", 1, "--json"),
        *("--report", tmp_path / "report"),
    )
    rows = {row["agent"]: row for row in played.rows}
    script = [sys.executable, ROOT / "scripts" / "results.py"]
    subprocess.run([*script, tmp_path / "report", "--root", tmp_path], check=True)

    blocks = {}
    for page in PAGES:
        before, after = ((root / page).read_text(encoding="utf-8") for root in (ROOT, tmp_path))
        assert MARKED.sub("", after) == MARKED.sub("", before)
        (block,) = MARKED.findall(after)
        assert "wins of 12 " in block and "`ppo`" not in block
        for agent in ("greedy", "planner"):
            (line,) = re.findall(rf"^\| `{agent}` .*", block, re.MULTILINE)
            assert f"| {rows[agent]['wins']} | {rows[agent]['win_rate']:.1%}" in line
        assert f"first 5 deals,\nit won {rows['solver']['wins']} " in block
        assert "| `solver`" not in block
        blocks[page] = block
    gap = abs(rows["planner"]["wins"] - rows["lookahead@12000"]["wins"]) / 12
    assert f" is {100 * gap:.1f} points ahead" in blocks["docs/results.md"]
    assert (tmp_path / "docs" / "images" / "thinking-time.svg").is_file()
