"""A report as one HTML page that needs no other file and no network."""

import json
from html import escape
from importlib.resources import files

import ft_gym
from agents.evaluation.results import RESULTS_FORMAT
from agents.reports import charts, tables
from agents.reports.replays import choose_replays
from agents.reports.report import Report

_PAIRS_SHOWN = 21
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def _asset(name: str) -> str:
    return files("agents.reports").joinpath(name).read_text(encoding="utf-8")


def _table(table: tables.Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        kinds = ["name"] * table.name_columns + ["figure"] * len(cells)
        inner = (
            f'<{tag} class="{kind}">{escape(cell)}</{tag}>'
            for kind, cell in zip(kinds, cells, strict=False)
        )
        return f"<tr>{''.join(inner)}</tr>\n"

    if not table.sections:
        return ""
    body = ""
    for heading, rows in table.sections.items():
        title = f'<tr><th class="apart" colspan="{len(table.headers)}">{heading}</th></tr>'
        body += f"<tbody>{title * bool(heading)}{''.join(row('td', line) for line in rows)}</tbody>"
    head = f"<thead>{row('th', table.headers)}</thead>"
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in table.notes)
    return f'<div class="wide"><table>{head}{body}</table></div>{notes}'


def _figure(svg: str | None, description: str) -> str:
    opening = f'<div class="wide chart" role="img" aria-label="{description}">'
    return f"{opening}{svg}</div>" if svg else ""


def _differences(report: Report) -> str:
    pairs = report.evaluation.pairs()
    table = _table(tables.differences(report, pairs, holm=True))
    if len(pairs) <= _PAIRS_SHOWN:
        return table
    return f"<details><summary>All {len(pairs):,} pairs of agents</summary>{table}</details>"


def _configs(report: Report) -> str:
    if not report.has_seeds:
        return ""
    return _table(tables.configs(report)) + _table(tables.config_differences(report))


def _replays(report: Report) -> str:
    if not (replays := choose_replays(report.evaluation)):
        return ""
    data = json.dumps(replays, separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'{_asset("replays.html")}<script id="replays" type="application/json">{data}</script>'
        f"<script>{_asset('replays.js')}</script>"
    )


def render_page(report: Report) -> str:
    """The page's text. Sections with nothing to show are left out."""
    sections = {
        "Win rates": _figure(charts.win_rates(report), "The win rates of the table below")
        + _table(tables.win_rates(report)),
        "Configs, over their seeds": _configs(report),
        "Paired differences": _differences(report),
        "Thinking time": _figure(charts.thinking_time(report), "Win rate against time for a game"),
        "How far the lost games got": _figure(charts.cards_home(report), "Cards home by agent"),
        "Learning curves": _figure(charts.learning_curves(report.groups), "Learning curves"),
        "One won, the other lost": _replays(report),
    }
    body = "\n".join(
        f"<section><h2>{title}</h2>\n{content}</section>"
        for title, content in sections.items()
        if content
    )
    setting = escape(tables.printable(report.setting))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>Agents compared: {setting}</title>
<style>{_asset("page.css")}</style>
</head>
<body>
<header><h1>Agents compared</h1><p>{setting}</p></header>
<main>{body}</main>
<footer>ft-gym {ft_gym.__version__}, report format {RESULTS_FORMAT}.
Times are summed over workers. The figures are also in report.json and the CSV files.</footer>
</body>
</html>
"""
