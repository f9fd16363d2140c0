"""Rewrites the tables of results in the README and docs/results.md from evaluations' reports.

`make results` runs the evaluations and then this. It reads a folder of reports: `test`, `test-10k`,
`test-safe`, and one for each other variant. A table stands between `<!-- results: NAME -->` and
`<!-- /results -->`, and everything outside those markers is left as it is. So is the table of
the variants, if the folder has no report on any. The first three reports also become the package's
stored baselines.
"""

import argparse
import json
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from agents.evaluation.stored import as_baseline

Row = dict[str, Any]
Reports = dict[str, Row]  # by the name of each one's folder

PAGES = ("README.md", "docs/results.md")
BLOCK = re.compile(r"(<!-- results: (\w+) -->\n).*?(<!-- /results -->)", re.DOTALL)
# The agents in the README's table, with what it says of each.
HEADLINE_AGENTS = {
    "greedy": "one move ahead",
    "lookahead": "search, no learning",
    "dqn": "a network, no search",
    "taught": "a network, no search",
    "ppo": "a network, no search",
    "coach": "the planner as it gives hints",
    "planner": "search with a learned value",
    "planner-strong": "the same, for longer",
}
# A pair that shows what learning and looking past the draw add to search.
LEARNED_AND_NOT = "planner", "lookahead@2500"
DEAL_SETS = "test", "test-10k"
# The last has the rules of the default run, which then need not play its rivals.
BASELINES = *DEAL_SETS, "test-safe"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    rule = "|" + "---|" * text_columns + "---:|" * (len(header) - text_columns)
    head, *body = (f"| {' | '.join(cells)} |" for cells in [header, *rows])
    return "\n".join([head, rule, *body])


def _interval(row: Row) -> str:
    low, high = row["interval"]
    return f"{100 * low:.1f}-{high:.1%}"


def _time(row: Row) -> str:
    seconds = row["seconds"] / row["deals"]
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.01 else 1}f} ms"


def _name(row: Row) -> str:
    return f"`{row['agent']}`" + f" (teacher: `{row['teacher']}`)" * bool(row["teacher"])


def _fair_rows(report: Row) -> list[Row]:
    return [row for row in report["summary"] if not row["sees_stock"]]


def _solver_sentence(report: Row) -> str:
    (row,) = (row for row in report["summary"] if row["agent"] == "solver")
    return (
        f"The solver sees the stock, which no player can. By its stored map it wins "
        f"{row['wins']:,} of the {row['deals']:,} `test` deals,\nwhich is {_rate(row)}; "
        f"{row['lost']:,} are proved lost and {row['unknown']:,} are undecided."
    )


def _rate(row: Row) -> str:
    return f"{row['win_rate']:.1%} ({_interval(row)})"


def _pair(report: Row, agents: tuple[str, str]) -> Row:
    return next(pair for pair in report["pairs"] if {pair["first"], pair["second"]} == {*agents})


def _lead(pair: Row, leader: str) -> str:
    """How many points one of a pair is ahead of the other, with the paired interval."""
    sign = 100 if pair["first"] == leader else -100
    low, high = sorted(sign * end for end in pair["interval"])
    return f"{sign * pair['difference']:.1f} points ({low:.1f} to {high:.1f})"


def _paired_sentence(report: Row, leader: str, other: str) -> str:
    pair = _pair(report, (leader, other))
    p_value = "< 0.001" if pair["p_value"] < 0.001 else f"= {pair['p_value']:.3f}"
    return f"`{leader}` leads `{other}` by {_lead(pair, leader)}, with p {p_value}."


def _undecided_sentence(row: Row) -> str:
    if not row["undecided"] or not row["winnable_bounds"]:
        return ""
    low, high = row["winnable_bounds"]
    return f"\nOf all the deals that can be won, `{row['agent']}` wins {low:.1%} to {high:.1%}."


def headline(reports: Reports) -> list[str]:
    """The README's paragraphs: each shipped agent on the most deals that it played."""
    played = {row["agent"]: row for name in DEAL_SETS for row in _fair_rows(reports[name])}
    rows = [
        [_name(row), words, f"{row['wins']:,} of {row['deals']:,}", _rate(row)]
        for agent, words in HEADLINE_AGENTS.items()
        if (row := played.get(agent))
    ]
    header = ["agent", "is", "wins", "win rate (95% interval)"]
    return [_table(header, rows, 2), _solver_sentence(reports["test"])]


def _wins(row: Row) -> str:
    return f"{row['wins']:,}: {_rate(row)}"


def agents(reports: Reports) -> list[str]:
    """Each agent on `test`, where the map says which deals can be won, and on `test-10k`."""
    report, large = reports["test"], reports["test-10k"]
    fair, on_large = _fair_rows(report), {row["agent"]: _wins(row) for row in _fair_rows(large)}
    header = [
        "agent",
        f"wins of {len(large['deals']):,}",
        f"wins of {len(report['deals']):,}",
        "of winnable",
        "time for a game",
    ]
    rows = [
        [
            _name(row),
            on_large.get(row["agent"], ""),
            _wins(row),
            f"{row['winnable_share']:.1%}",
            _time(row),
        ]
        for row in fair
    ]
    pairs = [("solver", fair[-1]["agent"]), LEARNED_AND_NOT]
    return [
        _table(header, rows, 1),
        _solver_sentence(report) + _undecided_sentence(fair[-1]),
        "In paired tests on `test`, "
        + "\n".join(_paired_sentence(report, *pair) for pair in pairs),
    ]


def variants(reports: Reports) -> list[str]:
    """A row for each other variant, with a column for each agent."""
    names = sorted(set(reports) - set(BASELINES))
    cells = {
        name: {row["agent"]: _wins(row) for row in _fair_rows(reports[name])} for name in names
    }
    players = list(cells[names[0]])
    rows = [[f"`{name}`", *(cells[name][agent] for agent in players)] for name in names]
    return [_table(["variant", *(f"`{agent}`" for agent in players)], rows, 1)]


def rewrite(text: str, reports: Reports) -> str:
    """A page with each of its marked blocks made anew."""
    writers = {"headline": headline, "agents": agents, "variants": variants}

    def block(match: re.Match[str]) -> str:
        if match[2] == "variants" and set(reports) == set(BASELINES):
            return match[0]
        return "\n\n".join([match[1].rstrip(), *writers[match[2]](reports), match[3]])

    return BLOCK.sub(block, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, help="the folder that holds the reports")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="a checkout")
    arguments = parser.parse_args()

    reports = {
        file.parent.name: json.loads(file.read_text(encoding="utf-8"))
        for file in arguments.reports.glob("*/report.json")
    }
    if missing := [name for name in BASELINES if name not in reports]:
        parser.error(f"{arguments.reports} has no report named {missing[0]}; run `make results`")
    for page in (arguments.root / name for name in PAGES):
        text = page.read_text(encoding="utf-8")
        if not BLOCK.search(text):
            parser.error(f"{page} has lost its markers, `<!-- results: NAME -->`")
        page.write_text(rewrite(text, reports), encoding="utf-8")
    baselines = arguments.root / "agents" / "evaluation" / "baselines"
    baselines.mkdir(parents=True, exist_ok=True)
    for name in BASELINES:
        (baselines / f"{name}.json.gz").write_bytes(as_baseline(reports[name]))
    plot = arguments.reports / "test" / "thinking-time.svg"
    shutil.copy(plot, arguments.root / "docs" / "images")
    print(f"Rewrote the tables in {' and '.join(PAGES)}, the baselines and the plot.")


if __name__ == "__main__":
    main()
