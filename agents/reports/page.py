"""A report as one HTML page that needs no other file and no network."""

import jinja2

import ft_gym
from agents.evaluation.stored import RESULTS_FORMAT
from agents.reports import charts, tables
from agents.reports.replays import choose_replays
from agents.reports.report import Report

_PAIRS_SHOWN = 21  # all pairs of seven agents; a longer table starts folded
# Every value is escaped, unless a template marks it `safe`, as it does our own SVG.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("agents.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(report: Report, drawn: dict[str, str]) -> str:
    """The page's text, given the charts that are files too. Empty sections are left out."""
    pairs = report.evaluation.pairs()
    configs = [tables.configs, tables.config_differences] if report.has_seeds else []
    return _TEMPLATES.get_template("report.html").render(
        setting=tables.printable(report.setting),
        win_rates=tables.win_rates(report),
        configs=[table(report) for table in configs],
        differences=tables.differences(report, pairs, holm=True),
        regrets=tables.regrets(report),
        folded_pairs=len(pairs) if len(pairs) > _PAIRS_SHOWN else 0,
        charts=drawn | {"cards-home.svg": charts.cards_home(report)},
        replays=choose_replays(report.evaluation),
        release=ft_gym.__version__,
        report_format=RESULTS_FORMAT,
    )


def render_tables(report: Report) -> str:
    """The terminal's tables as a piece of HTML, for a notebook."""
    template = _TEMPLATES.get_template("notebook.html")
    return template.render(setting=tables.printable(report.setting), tables=tables.brief(report))
