"""Rewrites the tables of results in the README and docs/results.md from evaluations' reports.

`make results` runs the evaluations and then this. It reads a folder of reports: `test`, `test-10k`,
and one for each other variant. A table stands between `<!-- results: NAME -->` and
`<!-- /results -->`, and everything outside those markers is left as it is. So is the table of
the variants, if the folder has no report on any.
"""

import argparse
import json
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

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
    "planner@250": "search with a learned value",
    "planner": "the same, with waiting and a look past the draw",
    "planner-strong": "the same, for longer",
}
# Pairs whose times are alike, or kinder to lookahead, to show what learning adds to search.
EQUAL_TIME = "planner", "lookahead@12000"
EQUAL_TIME_ON_VARIANTS = "planner@100", "lookahead"
DEAL_SETS = "test", "test-10k"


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


def _solver_sentences(report: Row) -> list[str]:
    return [
        f"The solver sees the stock, which no player can. Given {row['budget']} for each of the "
        f"first {row['deals']:,} deals,\nit won {row['wins']:,} ({row['win_rate']:.1%}, "
        f"{_interval(row)}), proved {row['lost']:,} lost and left {row['unknown']:,} undecided."
        for row in report["summary"]
        if row["agent"] == "solver"
    ]


def _rate(row: Row) -> str:
    return f"{row['win_rate']:.1%} ({_interval(row)})"


def _pair(report: Row, agents: tuple[str, str]) -> Row:
    return next(pair for pair in report["pairs"] if {pair["first"], pair["second"]} == {*agents})


def _lead(pair: Row, leader: str) -> str:
    """How many points one of a pair is ahead of the other, with the paired interval."""
    sign = 100 if pair["first"] == leader else -100
    low, high = sorted(sign * end for end in pair["interval"])
    return f"{sign * pair['difference']:.1f} points ({low:.1f} to {high:.1f})"


def _equal_time_sentence(report: Row) -> str:
    times = {row["agent"]: _time(row) for row in report["summary"]}
    (first, second), pair = EQUAL_TIME, _pair(report, EQUAL_TIME)
    p_value = "< 0.001" if pair["p_value"] < 0.001 else f"= {pair['p_value']:.3f}"
    return (
        f"`{first}`, at {times[first]} a game, leads `{second}`, at {times[second]}, by "
        f"{_lead(pair, first)};\np {p_value} in a paired test."
    )


def _undecided_sentence(row: Row) -> str:
    if not row["undecided"] or not row["winnable_bounds"]:
        return ""
    low, high = row["winnable_bounds"]
    return (
        f"\nAnother {row['undecided']:,} are undecided, so of all the deals that can be won, "
        f"`{row['agent']}` wins between {low:.1%} and {high:.1%}."
    )


def headline(reports: Reports) -> list[str]:
    """The README's paragraphs: each shipped agent on the most deals that it played."""
    played = {row["agent"]: row for name in DEAL_SETS for row in _fair_rows(reports[name])}
    header = ["agent", "is", "wins", "win rate (95% interval)", "time for a game"]
    rows = [
        [_name(row), words, f"{row['wins']:,} of {row['deals']:,}", _rate(row), _time(row)]
        for agent, words in HEADLINE_AGENTS.items()
        if (row := played.get(agent))
    ]
    return [_table(header, rows, 2), *_solver_sentences(reports["test"])]


def _agents_table(report: Row, of_winnable: bool) -> str:
    """A row for each fair agent of a report, with its share of the winnable deals if asked."""
    columns: dict[str, Callable[[Row], str]] = {
        "agent": _name,
        f"wins of {len(report['deals']):,}": lambda row: f"{row['wins']:,}",
        "win rate": lambda row: f"{row['win_rate']:.1%}",
        "interval": _interval,
        "of winnable": lambda row: f"{row['winnable_share']:.1%}" if row["winnable"] else "-",
        "cards home": lambda row: f"{row['mean_home']:.1f}",
        "time for a game": _time,
    }
    if not of_winnable:
        del columns["of winnable"]
    rows = [[cell(row) for cell in columns.values()] for row in _fair_rows(report)]
    return _table(list(columns), rows, 1)


def large(reports: Reports) -> list[str]:
    """The table of `test-10k`."""
    return [_agents_table(reports["test-10k"], of_winnable=False)]


def variants(reports: Reports) -> list[str]:
    """Each agent on each other variant, and a quick planner's lead over lookahead."""
    rows, leader = [], EQUAL_TIME_ON_VARIANTS[0]
    for name in sorted(set(reports) - set(DEAL_SETS)):
        lead = _lead(_pair(reports[name], EQUAL_TIME_ON_VARIANTS), leader)
        rows += [
            [
                f"`{name}`",
                _name(row),
                f"{row['wins']:,} of {row['deals']:,}",
                _rate(row),
                _time(row),
                lead if row["agent"] == leader else "",
            ]
            for row in _fair_rows(reports[name])
        ]
    header = ["variant", "agent", "wins", "win rate (interval)", "time for a game"]
    return [_table([*header, f"lead over `{EQUAL_TIME_ON_VARIANTS[1]}`"], rows, 2)]


def agents(reports: Reports) -> list[str]:
    """The paragraphs on `test`, where the map says which deals can be won."""
    report = reports["test"]
    fair = _fair_rows(report)
    return [
        _agents_table(report, of_winnable=True),
        f'"Of winnable" is the share won of the {fair[0]["winnable"]:,} deals that '
        f"[the map](solver.md#the-map) knows a win for.{_undecided_sentence(fair[-1])}",
        *_solver_sentences(report),
        _equal_time_sentence(report),
    ]


def rewrite(text: str, reports: Reports) -> str:
    """A page with each of its marked blocks made anew."""
    writers = {"headline": headline, "large": large, "agents": agents, "variants": variants}

    def block(match: re.Match[str]) -> str:
        if match[2] == "variants" and set(reports) == set(DEAL_SETS):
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
    if missing := [name for name in DEAL_SETS if name not in reports]:
        parser.error(f"{arguments.reports} has no report named {missing[0]}; run `make results`")
    for page in (arguments.root / name for name in PAGES):
        text = page.read_text(encoding="utf-8")
        if not BLOCK.search(text):
            parser.error(f"{page} has lost its markers, `<!-- results: NAME -->`")
        page.write_text(rewrite(text, reports), encoding="utf-8")
    plot = arguments.reports / "test" / "thinking-time.svg"
    shutil.copy(plot, arguments.root / "docs" / "images")
    print(f"Rewrote the tables in {' and '.join(PAGES)}, and the plot.")


if __name__ == "__main__":
    main()
