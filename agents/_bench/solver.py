"""How many deals the solver decides against time, on one core.

The solver's order of work does not depend on its budget, so one run gives the whole curve.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.ticker import PercentFormatter

from agents._jobs.progress import progress
from agents.reports.svg import new_figure, render_svg, styled
from agents.solving.deals import Row, SolverLimits, solve_deals
from agents.solving.maps import VERDICTS
from ft_gym._outputs import Kind
from ft_gym.rules.variants import Rules

PLOT = Kind("a plot of the solver", rb">The solver on [\d,]+ deals of ", ".svg")

_MARKS = (0.01, 0.03, 0.1, 0.5, 2.0, 5.0, 10.0, 30.0, 60.0, 100.0, 300.0, 1000.0)
_SHORTEST_PLOTTED = 0.003
_LABELS = ("won", "proved lost")
_COLOURS = {"won": "#2f7d5b", "lost": "#d55e00"}


def measure(rules: Rules, deals: Sequence[int], seconds: float, journal: Path | None) -> list[Row]:
    """Solve each deal in this process, on one thread, and return the solver's rows."""
    solved = []
    with progress(len(deals)) as advance:
        for row in solve_deals(rules, deals, SolverLimits(seconds), workers=1, journal=journal):
            solved.append(row)
            advance(f"deal {row['deal']}", 1)
    return solved


def _totals(solved: Sequence[Row], seconds: float) -> Row:
    """The verdicts that had been found after that long on each deal, and the mean time spent."""
    verdicts = [row["verdict"] if row["seconds"] <= seconds else "unknown" for row in solved]
    return {
        "seconds": seconds,
        "deals": len(solved),
        **{verdict: verdicts.count(verdict) for verdict in VERDICTS},
        "mean_seconds": fmean(min(row["seconds"], seconds) for row in solved),
    }


def curve(solved: Sequence[Row], budget: float) -> list[Row]:
    """The totals at round times, up to a budget of that many seconds."""
    return [_totals(solved, mark) for mark in (*(m for m in _MARKS if m < budget), budget)]


@styled
def plot(solved: Sequence[Row], budget: float, variant: str) -> str:
    """The shares won and proved lost against time, as SVG."""
    times = np.geomspace(min(_SHORTEST_PLOTTED, budget / 10), budget, 120)
    totals = [_totals(solved, time) for time in times]
    shares = [[row[verdict] / len(solved) for row in totals] for verdict in _COLOURS]
    figure = new_figure(height=3.8, width=7.5)
    axes = figure.subplots()
    axes.stackplot(times, shares, labels=_LABELS, colors=list(_COLOURS.values()), alpha=0.85)
    axes.set(xscale="log", xlim=(times[0], times[-1]), ylim=(0, 1))
    axes.set(xlabel="seconds for each deal, on one core", ylabel="deals decided")
    axes.set_title(f"The solver on {len(solved):,} deals of {variant}")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    axes.legend(loc="upper left")
    return render_svg(figure)
