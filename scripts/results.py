"""Rewrites the tables of results in the README and docs/results.md from an evaluation's report.

`make results` runs the evaluation and then this. A table stands between `<!-- results: NAME -->`
and `<!-- /results -->`, and everything outside those markers is left as it is.
"""

import argparse
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]

PAGES = ("README.md", "docs/results.md")
BLOCK = re.compile(r"(<!-- results: (\w+) -->\n).*?(<!-- /results -->)", re.DOTALL)
# The agents in the README's table, with what it says of each.
HEADLINE_AGENTS = {
    "greedy": "one move ahead",
    "dqn": "a network, no search",
    "lookahead": "search, no learning",
    "ppo": "a network, no search",
    "planner": "search with a learned value",
    "planner-strong": "the same, for longer",
}
# These two think for about as long, so their difference is what learning adds to search.
EQUAL_TIME = {"planner", "lookahead@12000"}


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
    return f"`{row['agent']}`" + " (taught)" * bool(row["teacher"])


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


def _equal_time_sentences(report: Row) -> Iterator[str]:
    times = {row["agent"]: _time(row) for row in report["summary"]}
    for pair in report["pairs"]:
        first, second, (low, high) = pair["first"], pair["second"], pair["interval"]
        if {first, second} == EQUAL_TIME:
            p_value = "< 0.001" if pair["p_value"] < 0.001 else f"= {pair['p_value']:.3f}"
            yield (
                f"`{first}`, at {times[first]} a game, is {100 * pair['difference']:.1f} points "
                f"ahead of `{second}`, at {times[second]} ({100 * low:.1f} to {100 * high:.1f}).\n"
                f"It alone won {pair['only_first']:,} of the deals, against "
                f"{pair['only_second']:,} (p {p_value})."
            )


def _undecided_sentence(row: Row) -> str:
    if not row["undecided"] or not row["winnable_bounds"]:
        return ""
    low, high = row["winnable_bounds"]
    return (
        f"\nAnother {row['undecided']:,} are undecided, so of all the deals that can be won, "
        f"`{row['agent']}` wins between {low:.1%} and {high:.1%}."
    )


def headline(report: Row) -> list[str]:
    """The README's paragraphs: the shipped agents, and the solver apart."""
    header = ["agent", "is", f"wins of {len(report['deals']):,}", "win rate (95% interval)"]
    rows = [
        [
            _name(row),
            HEADLINE_AGENTS[row["agent"]],
            f"{row['wins']:,}",
            f"{row['win_rate']:.1%} ({_interval(row)})",
            _time(row),
        ]
        for row in _fair_rows(report)
        if row["agent"] in HEADLINE_AGENTS
    ]
    return [_table([*header, "time for a game"], rows, 2), *_solver_sentences(report)]


def agents(report: Row) -> list[str]:
    """The paragraphs of docs/results.md: every agent that played."""
    fair = _fair_rows(report)
    header = ["agent", f"wins of {len(report['deals']):,}", "win rate", "interval", "of winnable"]
    rows = [
        [
            _name(row),
            f"{row['wins']:,}",
            f"{row['win_rate']:.1%}",
            _interval(row),
            f"{row['winnable_share']:.1%}" if row["winnable"] else "-",
            f"{row['mean_home']:.1f}",
            _time(row),
        ]
        for row in fair
    ]
    return [
        _table([*header, "cards home", "time for a game"], rows, 1),
        f'"Of winnable" is the share won of the {fair[0]["winnable"]:,} deals that '
        f"[the map](solver.md#the-map) knows a win for.{_undecided_sentence(fair[-1])}",
        *_solver_sentences(report),
        *_equal_time_sentences(report),
    ]


def rewrite(text: str, report: Row) -> str:
    """A page with each of its marked blocks made anew."""
    writers = {"headline": headline, "agents": agents}

    def block(match: re.Match[str]) -> str:
        return "\n\n".join([match[1].rstrip(), *writers[match[2]](report), match[3]])

    return BLOCK.sub(block, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="a folder that `ft-gym evaluate --report` wrote")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="a checkout")
    arguments = parser.parse_args()

    report = json.loads((arguments.report / "report.json").read_text(encoding="utf-8"))
    for page in (arguments.root / name for name in PAGES):
        text = page.read_text(encoding="utf-8")
        if not BLOCK.search(text):
            parser.error(f"{page} has lost its markers, `<!-- results: NAME -->`")
        page.write_text(rewrite(text, report), encoding="utf-8")
    shutil.copy(arguments.report / "thinking-time.svg", arguments.root / "docs" / "images")
    print(f"Rewrote the tables in {' and '.join(PAGES)}, and the plot.")


if __name__ == "__main__":
    main()
