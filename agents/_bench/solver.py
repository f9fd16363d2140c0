"""How many deals the solver decides against time, on one core.

The solver's order of work does not depend on its budget, so one run gives the whole curve.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agents._jobs.progress import progress
from agents.solving.deals import Row, SolverLimits, solve_deals
from ft_gym._outputs import Kind
from ft_gym.rules.variants import Rules

PLOT = Kind("a plot of the solver", rb">The solver on [\d,]+ deals of ", ".svg")

_MARKS = (0.01, 0.03, 0.1, 0.5, 2.0, 5.0, 10.0, 30.0, 60.0, 100.0, 300.0, 1000.0)
_SHORTEST_PLOTTED = 0.003
_COLOURS = {"won": "#2f7d5b", "lost": "#d55e00"}


@dataclass(frozen=True)
class Curve:
    """Each deal's verdict and the time that it took, within a budget of `seconds`."""

    rules: Rules
    seconds: float
    outcomes: list[tuple[str, float]]

    def within(self, seconds: float, verdict: str) -> int:
        """How many deals had `verdict` by then."""
        return sum(found == verdict and took <= seconds for found, took in self.outcomes)

    def rows(self) -> list[Row]:
        """The counts at round times up to the budget, and the mean time spent by then."""
        rows, deals = [], len(self.outcomes)
        for mark in [*(mark for mark in _MARKS if mark < self.seconds), self.seconds]:
            won, lost = self.within(mark, "won"), self.within(mark, "lost")
            mean = sum(min(took, mark) for _, took in self.outcomes) / deals
            rows.append(
                {"seconds": mark, "deals": deals, "won": won, "lost": lost}
                | {"unknown": deals - won - lost, "mean_seconds": mean}
            )
        return rows


def measure(rules: Rules, deals: Sequence[int], seconds: float, journal: Path | None) -> Curve:
    """Solve each deal in this process, on one thread."""
    outcomes = []
    with progress(len(deals)) as advance:
        for row in solve_deals(rules, deals, SolverLimits(seconds), workers=1, journal=journal):
            outcomes.append((row["verdict"], row["seconds"]))
            advance(f"deal {row['deal']}", 1)
    return Curve(rules, seconds, outcomes)


def plot(curve: Curve) -> str:
    """The shares won and proved lost against time, as SVG."""
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, PercentFormatter

    from agents.reports.svg import render_svg

    deals = len(curve.outcomes)
    times = np.geomspace(min(_SHORTEST_PLOTTED, curve.seconds / 10), curve.seconds, 120)
    shares = [[curve.within(time, verdict) / deals for time in times] for verdict in _COLOURS]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.stackplot(
            times, shares, labels=("won", "proved lost"), colors=list(_COLOURS.values()), alpha=0.85
        )
        axes.set(xscale="log", xlim=(times[0], times[-1]), ylim=(0, 1))
        axes.set(xlabel="seconds for each deal, on one core", ylabel="deals decided")
        axes.set_title(f"The solver on {deals:,} deals of {curve.rules.variant.name}")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        axes.legend(loc="upper left")

    return render_svg(draw, height=3.8, width=7.5)
