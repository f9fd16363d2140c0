"""A report's folder: the page, and the same figures as JSON, CSV, Markdown, LaTeX and charts."""

import csv
import io
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import ft_gym
from agents._folders import prepare_folder
from agents.evaluation.results import Evaluation, Row
from agents.evaluation.stored import RESULTS_FORMAT
from agents.reports import tables
from agents.reports.report import Report, group_pairs
from ft_gym._files import write_together
from ft_gym._outputs import Kind, claim
from ft_gym.rules.deals import deal_label

PAGE = "report.html"

_CHART = rb"(?s)\A<svg .*>deals won, with 95% intervals</text>"
_SIGNATURES = {
    PAGE: rb"<title>Agents compared: ",
    "report.json": rb'\A\{"format": \d+, "release": "[^"]*", "deal_set": ',
    "deals.csv": rb"\Adeal,agent,won,home,verdict\n",
    "summary.csv": rb"\Aformat,agent,variant,capacity,auto_home,",
    "pairs.csv": rb"\Afirst,second,deals,both,only_first,",
    "configs.csv": rb"\Aconfig,seeds,agents,deals,wins,",
    "config_pairs.csv": rb"\Afirst,second,difference,interval_low,",
    "curves.csv": rb"\Aagent,.*\bcpu_seconds\b",
    "forfeits.csv": rb"\Aagent,deal,answer,moves\n",
    "regret.csv": rb"\Aagent,games,total,early,",
    "summary.md": rb"\A.*; seed \d+\n\n\| agent \| wins \| win rate \|",
    "summary.tex": rb"\A% .*; seed \d+\n% It needs",
    "curves.svg": rb"(?s)\A<svg .*>validation deals won, with 95% bands</text>",
    "curves.pdf": rb"(?s)\A%PDF.*/Creator \(ft-gym\)",
    "win-rates.svg": _CHART,
    "thinking-time.svg": _CHART,
}
_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&$~]")
_LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def claim_report(folder: Path, keep: Sequence[str | os.PathLike[str]] = ()) -> None:
    """Make the folder, and refuse it if a report there would destroy a file, or one of `keep`."""
    prepare_folder(folder)
    for name, signature in _SIGNATURES.items():
        claim(folder / name, Kind("part of a report", signature), keep)


def write_report(report: Report, folder: Path) -> Path:
    """Write every file, replacing those of an earlier report, and return the page's path."""
    from agents.reports import charts  # it loads Matplotlib
    from agents.reports.page import render_page

    claim_report(folder)
    evaluation, document = report.evaluation, report_json(report)
    setting, brief = tables.setting(report), tables.brief(report, with_differences=False)
    latex_head = f"% {setting}\n% It needs \\usepackage{{booktabs}}.\n"
    texts: dict[str, Any] = {
        "report.json": json.dumps(document) + "\n",
        "deals.csv": _csv(["deal", "agent", "won", "home", "verdict"], _deal_rows(evaluation)),
        "summary.md": "\n".join([_escaped(setting) + "\n", *map(_markdown, brief)]),
        "summary.tex": "\n".join([latex_head, *map(_latex, brief)]),
        "win-rates.svg": charts.win_rates(report),
        "thinking-time.svg": charts.thinking_time(report),
    }
    if curves := charts.learning_curves(report.groups):
        texts["curves.svg"], texts["curves.pdf"] = curves
    texts[PAGE] = render_page(report, texts)
    for name in ("summary", "pairs", "configs", "config_pairs", "regret", "forfeits", "curves"):
        if flat := [_flat(row) for row in document[name]]:
            columns = list(dict.fromkeys(itertools.chain(*flat)))
            texts[f"{name}.csv"] = _csv(columns, (map(row.get, columns) for row in flat))
    write_together({folder / name: text for name, text in texts.items()})
    for stale in _SIGNATURES.keys() - texts.keys():
        (folder / stale).unlink(missing_ok=True)
    return folder / PAGE


def _labels(deals: Iterable[int]) -> list[int | str]:
    return list(map(deal_label, sorted(deals)))


def report_json(report: Report) -> Row:
    """The contents of `report.json`."""
    evaluation = report.evaluation
    contest, finished = evaluation.contest, evaluation.finished
    return {
        "format": RESULTS_FORMAT,
        "release": ft_gym.__version__,
        "deal_set": contest.deal_set,
        "starts": contest.starts and contest.starts.digest,
        "summary": report.summaries,
        "pairs": evaluation.pairs(),
        "configs": [group.summary() for group in report.groups],
        "config_pairs": group_pairs(report.groups),
        "regret": [{"agent": name, **row} for name, row in report.regrets.items()],
        "forfeits": evaluation.forfeits(),
        "curves": [
            dict.fromkeys(("agent", "method", "seed"))
            | row
            | {"agent": one.row["agent"], "method": group.label, "seed": seed}
            for group in report.groups
            for seed, one in group.seeds.items()
            for row in one.curve
        ],
        "deals": [deal_label(deal) for deal in evaluation.deals],
        "home": {games.name: list(games.home) for games in evaluation.finished},
        "lost": {one.name: _labels(one.lost) for one in finished if one.entrant.gives_verdicts},
        "learned_from": {one.name: _labels(one.entrant.seen) for one in finished},
    }


def _deal_rows(evaluation: Evaluation) -> Iterator[tuple[int, str, int, int, str]]:
    for games in evaluation.finished:
        for deal, home in zip(evaluation.deals, games.home, strict=False):
            won = int(home == evaluation.rules.variant.cards)
            yield deal, games.name, won, home, evaluation.verdicts.get(deal, "unknown")


def _flat(row: Row) -> Row:
    """An interval or a pair of bounds becomes two columns, and another list one cell."""
    flat: Row = {}
    for key, value in row.items():
        if key.endswith(("interval", "bounds")):
            flat[f"{key}_low"], flat[f"{key}_high"] = value or (None, None)
        else:
            flat[key] = " ".join(map(str, value)) if isinstance(value, list) else value
    return flat


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    if not isinstance(value, str):
        return value
    text = value if value.isprintable() else tables.printable(value)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def _csv(columns: list[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def _markdown(table: tables.Listing) -> str:
    figures = len(table.headers) - table.name_columns
    lines = [table.headers, ["---"] * table.name_columns + ["---:"] * figures]
    for heading, rows in table.sections.items():
        lines += [[f"*{heading}*"] + [""] * (len(table.headers) - 1)] * bool(heading)
        lines += [[_escaped(cell) for cell in row] for row in rows]
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return "\n".join([body, *map(_escaped, table.notes)]) + "\n"


def _latex(table: tables.Listing) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(_LATEX_SIGNS) for cell in cells) + r" \\"

    count = len(table.headers)
    columns = "l" * table.name_columns + "r" * (count - table.name_columns)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.headers)]
    for heading, rows in table.sections.items():
        apart = [rf"\multicolumn{{{count}}}{{l}}{{\emph{{{heading}}}}} \\"] * bool(heading)
        lines += [r"\midrule", *apart, *map(line, rows)]
    notes = (f"% {tables.printable(note)}" for note in table.notes)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", *notes]) + "\n"
