"""A report on standard output, as tables or as JSON Lines."""

import json

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from agents.evaluation.results import RESULTS_FORMAT
from agents.reports import tables
from agents.reports.report import Report

_UNLIMITED_WIDTH = 1000


def print_report(report: Report, as_json: bool, *, differences: bool = True) -> None:
    """JSON Lines come in the order that the agents were named, and then the configs, if any."""
    if as_json:
        rows = {row["agent"]: row for row in report.summaries}
        lines = [rows[result.name] for result in report.evaluation.results]
        if report.has_seeds:
            lines += [{"format": RESULTS_FORMAT, **group.summary()} for group in report.groups]
        for line in lines:
            print(json.dumps(line), flush=True)
        return
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(tables.printable(report.setting), style="bold", soft_wrap=True)
    _print_table(console, tables.win_rates(report))
    if report.has_seeds:
        _print_table(console, tables.configs(report))
        _print_table(console, tables.config_differences(report))
    elif differences:
        _print_table(console, tables.differences(report, report.evaluation.neighbours()))


def _print_table(console: Console, table: tables.Table) -> None:
    if not table.sections:
        return
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for index, header in enumerate(table.headers):
        drawn.add_column(header, justify="left" if index < table.name_columns else "right")
    for heading, rows in table.sections.items():
        if heading:
            drawn.add_section()
            drawn.add_row(Text(f"{heading}:", "italic"))
        for row in rows:
            drawn.add_row(*map(Text, row))
    console.print()
    # A narrow window wraps the lines; squeezing the table would cut names and figures short.
    Console(width=_UNLIMITED_WIDTH).print(drawn)
    for note in table.notes:
        console.print(note, style="dim")
