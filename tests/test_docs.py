"""The Python examples in the README and the docs run, and their links lead somewhere.

A page's blocks run in order, as one program in an empty folder. A block whose first line is
`# name.py` is also saved under that name, so that later blocks can import it.

What a block prints stands in a `text` block right after it, in which `...` matches anything.
With `REWRITE_OUTPUTS=1`, the test writes the outputs that differ into the pages.
"""

import doctest
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^( *)```python\n(.*?)^\1```(\n\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
END_OF_BLOCK = "\f\n"
FILE_NAME = re.compile(r"# (\w+\.py)\n")
LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)")


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.name
)
def test_the_examples_print_what_they_show(page, tmp_path):
    text, program = text_of(page), ""
    for match in BLOCK.finditer(text):
        code = textwrap.dedent(match[2])
        if named := FILE_NAME.match(code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
        # Padded, so that a traceback's line numbers are the page's.
        program += "\n" * (text.count("\n", 0, match.start(2)) - program.count("\n")) + code
        program += f"print(end={END_OF_BLOCK!r}, flush=True)\n"
    script = tmp_path / f"{page.stem}_examples.py"
    script.write_text(program, encoding="utf-8")
    environment = os.environ | {
        "PYTHONPATH": str(ROOT),
        "COLUMNS": "100",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
    }
    done = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    outputs = iter(done.stdout.split(END_OF_BLOCK))

    def with_its_output(block):
        printed = re.sub(r" +$", "", next(outputs), flags=re.MULTILINE)
        if doctest.OutputChecker().check_output(block[4] or "", printed, doctest.ELLIPSIS):
            return block[0]
        return block[0].removesuffix(block[3] or "") + f"\n\n```text\n{printed}```" * bool(printed)

    true_text = BLOCK.sub(with_its_output, text)
    if os.environ.get("REWRITE_OUTPUTS"):
        page.write_text(true_text, encoding="utf-8")
    assert text_of(page) == true_text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_files(page):
    assert [link for link in LINK.findall(text_of(page)) if not (page.parent / link).exists()] == []
