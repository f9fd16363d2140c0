"""A report on standard output, as tables or as JSON Lines."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import IO

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from agents import _printing
from agents.evaluation.results import Evaluation
from agents.evaluation.stored import RESULTS_FORMAT
from agents.reports import tables
from agents.reports.report import Report

_UNLIMITED_WIDTH = 1000
_console = partial(_printing.console, force_jupyter=False)  # a notebook gets plain text too


def print_report(
    report: Report, as_json: bool, file: IO[str] | None = None, *, differences: bool = True
) -> None:
    """Print tables, or JSON Lines: the agents in the order given, and then the configs, if any."""
    if as_json:
        groups = report.groups if report.has_seeds else []
        configs = ({"format": RESULTS_FORMAT, **group.summary()} for group in groups)
        for row in (*report.in_given_order(), *configs):
            _printing.print_json(row)
        return
    console = _console(file=file)
    console.print(tables.setting(report), style="bold", soft_wrap=True)
    for table in tables.brief(report, with_differences=differences):
        _print_table(console, table)


def print_headline(report: Report, names: Sequence[str]) -> None:
    """Print the end of a training run: one sentence on the runs with these names, and one table."""
    console = _console()
    console.print()
    console.print(tables.headline(report, names), style="bold")
    _print_table(console, tables.configs(report) if report.has_seeds else tables.outline(report))


def print_stopped(evaluation: Evaluation, as_json: bool, resumes: bool) -> None:
    """Print the agents that had finished when Ctrl-C came, and how to go on."""
    if rows := [evaluation.summary(games) for games in evaluation.ranked()]:
        print_report(Report(evaluation, rows), as_json, differences=False)
    advice = "the same command resumes" if resumes else "--journal lets a job resume"
    print(f"Stopped; {advice}.", file=sys.stderr)


def _print_table(console: Console, table: tables.Listing) -> None:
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
    _console(file=console.file, width=_UNLIMITED_WIDTH).print(drawn)
    for note in table.notes:
        console.print(note, style="dim")
