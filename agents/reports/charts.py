"""A report's charts, as SVG whose text stays text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter, PercentFormatter

from agents.evaluation.results import Row
from agents.evaluation.statistics import interval_over_seeds
from agents.players.registry import without_budget
from agents.reports.report import Group, Report
from agents.reports.svg import COLOURS, DASHES, INK, new_figure, render, render_svg, styled
from agents.reports.tables import label

_FAIR, _PEEKING = "#2f7d5b", "#c3c9c6"
_ROW_HEIGHT = 0.36  # inches
_LONGEST_LABEL = 48
_MOST_POINTS = 100  # of a mean curve


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


@styled
def win_rates(report: Report) -> str:
    """A bar for each agent, with its interval."""
    rows = report.summaries
    figure = new_figure(0.7 + _ROW_HEIGHT * len(rows))
    axes = figure.subplots()
    for place, row in enumerate(rows):
        axes.barh(place, row["win_rate"], 0.62, color=_PEEKING if row["sees_stock"] else _FAIR)
        axes.plot(row["interval"], [place, place], "|-", color=INK, linewidth=1.2)
        end = (row["interval"][1], place)
        text = f"{row['win_rate']:.1%}"
        axes.annotate(text, end, (6, 0), textcoords="offset points", va="center")
    _name_rows(axes, [_short(label(row)) + " (sees the stock)" * row["sees_stock"] for row in rows])
    axes.set_xlim(0, min(1.1 * max(row["interval"][1] for row in rows), 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("deals won, with 95% intervals")
    return render_svg(figure)


def _milliseconds(row: Row) -> float:
    return float(1000 * max(row["seconds"], 0.001) / row["deals"])


@styled
def thinking_time(report: Report) -> str:
    """Win rate against the mean time for a game. A line joins the budgets of one agent.

    Stored games took no time here, so a row that has any is left out.
    """
    families: dict[str, list[Row]] = {}
    timed = [row for row in report.summaries if not row.get("stored_deals")]
    for row in sorted(timed, key=_milliseconds):
        name = label(row | {"agent": without_budget(row["agent"])})
        families.setdefault(_short(name) + " (sees the stock)" * row["sees_stock"], []).append(row)
    figure = new_figure(4.8)
    axes = figure.subplots()
    for index, (name, rows) in enumerate(families.items()):
        colour = COLOURS[index % len(COLOURS)]
        times, rates = list(map(_milliseconds, rows)), [row["win_rate"] for row in rows]
        marker, dash = ("s", "--") if rows[0]["sees_stock"] else ("o", "-")
        axes.plot(times, rates, color=colour, marker=marker, linestyle=dash)
        axes.vlines(times, *zip(*(row["interval"] for row in rows), strict=True), color=colour)
        end = (times[-1], rates[-1])
        axes.annotate(name, end, (7, 0), textcoords="offset points", color=colour, va="center")
    axes.set(xscale="log", xlabel="milliseconds for a game, on one core", ylim=(-0.02, None))
    axes.set_xlim(right=8 * max(map(_milliseconds, timed), default=1))
    axes.set_ylabel("deals won, with 95% intervals")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid()
    return render_svg(figure)


@styled
def cards_home(report: Report) -> str | None:
    """A histogram for each player. The solver has none, as it plays only the deals that it wins."""
    cards = report.evaluation.rules.variant.cards
    players = [
        (row, np.bincount(games.home, minlength=cards + 1) / len(games.home))
        for row, games in zip(report.summaries, report.evaluation.ranked(), strict=True)
        if not games.entrant.gives_verdicts
    ]
    if not players:
        return None
    figure = new_figure(0.7 + 1.5 * _ROW_HEIGHT * len(players))
    axes = figure.subplots()
    edges = np.arange(cards + 1) - 0.5
    for place, (row, shares) in enumerate(players):
        floor = place + 0.42
        heights = 0.84 * shares[:-1] / (shares[:-1].max() or 1)
        colour = _PEEKING if row["sees_stock"] else _FAIR
        axes.stairs(floor - heights, edges, baseline=floor, fill=True, color=colour)
        axes.plot([-0.5, cards], [floor, floor], color=_PEEKING, linewidth=0.6)
        axes.text(1.02 * cards, floor, f"{shares[-1]:.1%} won", va="bottom")
    _name_rows(axes, [_short(label(row)) for row, _ in players])
    axes.set_xlim(-0.5, cards)
    axes.set_xlabel(f"cards home, of {cards}, in the games lost (each row to its own scale)")
    return render_svg(figure)


def _curve_name(group: Group) -> str:
    """The agent's name, as in the table of win rates. Several seeds go by their method's name."""
    first, *others = group.seeds.values()
    return f"{label(group.summary())} ({len(group.seeds)} seeds)" if others else label(first.row)


def over_seeds(curves: Sequence[Sequence[Row]], key: str) -> tuple[Any, Any, Any]:
    """The values of `key` that all the curves cover, and the mean win rate and interval at each."""
    xs = [np.array([row[key] for row in curve]) for curve in curves]
    grid = np.unique(np.clip(np.concatenate(xs), max(map(min, xs)), min(map(max, xs))))
    grid = np.unique(np.quantile(grid, np.linspace(0, 1, _MOST_POINTS), method="nearest"))
    ys = ([row["win_rate"] for row in curve] for curve in curves)
    rates = np.array([np.interp(grid, x, y) for x, y in zip(xs, ys, strict=True)]).T
    bands = [interval_over_seeds(list(seeds)) or (seeds[0], seeds[0]) for seeds in rates]
    return grid, rates.mean(1), np.transpose(bands)


@styled
def learning_curves(groups: Sequence[Group]) -> tuple[str, bytes] | None:
    """As SVG and PDF: each method's mean win rate on `validation`, against steps and CPU time."""
    methods = [
        (_short(_curve_name(group)), [over_seeds(curves, key) for key in ("steps", "cpu_seconds")])
        for group in groups
        if (curves := [one.curve for one in group.seeds.values() if one.curve])
    ]
    if not methods:
        return None
    figure = new_figure(3.4 + 0.12 * len(methods))
    by_steps, by_time = panels = figure.subplots(1, 2, sharey=True)
    for index, (_, means) in enumerate(methods):
        dash, colour = divmod(index, len(COLOURS))
        style = {"color": COLOURS[colour], "linestyle": DASHES[dash % len(DASHES)]}
        for axes, unit, (x, mean, band) in zip(panels, (1, 60), means, strict=True):
            axes.plot(x / unit, mean, marker="." * (len(x) == 1), **style)
            axes.fill_between(x / unit, *band, color=COLOURS[colour], alpha=0.18, linewidth=0)
    for axes, name in ((by_steps, "steps"), (by_time, "CPU minutes")):
        axes.set(xlabel=name, xlim=(0, None))
        axes.grid()
    by_steps.set(ylabel="validation deals won, with 95% bands", ylim=(0, None))
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_steps.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        by_steps.lines, [name for name, _ in methods], loc="outside lower center", ncols=2
    )
    return render_svg(figure), render(figure, "pdf")
