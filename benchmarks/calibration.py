"""Measures how true a planner's chances are, in each variant.

python benchmarks/calibration.py --deals 1-300 --picture docs/images/calibration.svg

Its plans are sorted by their stated chances into ten groups of one size. What a group really won is
the mean result of its games, less the luck of the later draws, whose expectation is exactly 0.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray

from agents.planner.budgets import planner_budget
from agents.planner.calibration import UNCALIBRATED, calibrated
from agents.players.registry import plays, resolve
from agents.reports.svg import new_figure, render_svg, styled
from agents.training.calibrating import play_for_calibration
from ft_gym._outputs import Kind, claim, write_output
from ft_gym.formats.deal_files import load_deals
from ft_gym.rules.facts import CERTAIN
from ft_gym.rules.variants import VARIANTS, make_rules

PLOT = Kind("a plot of calibration", rb">chance that the hint gave ", ".svg")
GROUPS = 10

Groups = NDArray[np.float64]  # a row for each group: the chance that was stated, and the share won


def measure(agent: str, variant: str, deals: Sequence[int]) -> Groups:
    """Have a planner play some deals, and group the chances that it stated."""
    weights = (spec := resolve(agent)).weights_for(make_rules(variant))
    assert weights is not None
    games = play_for_calibration(weights, spec.budget, deals)
    calibration = weights.label.calibration_for(planner_budget(spec.budget).worth > 0)
    evidence, won = (np.concatenate(part) for part in zip(*games, strict=True))
    said = np.array([calibrated(np.array(calibration or UNCALIBRATED), row) for row in evidence])
    groups = np.array_split(np.argsort(said, kind="stable"), GROUPS)
    return np.array([(said[group].mean() / CERTAIN, won[group].mean()) for group in groups])


def error(groups: Groups) -> float:
    """The mean distance between what was stated and what was won."""
    return float(np.abs(groups[:, 0] - groups[:, 1]).mean())


@styled
def plot(found: Mapping[str, Groups]) -> str:
    """Each variant's stated chances against its real ones, as SVG."""
    figure = new_figure(height=4.4, width=4.6)
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.7", linestyle="--", label="perfect")
    for variant, groups in found.items():
        axes.plot(*(100 * groups.T), marker=".", label=variant)
    axes.set(xlabel="chance that the hint gave (%)", ylabel="games then won (%)")
    axes.legend()
    return render_svg(figure)


def main(agent: str = "coach", deals: str = "1-300", picture: Path | None = None) -> None:
    """Print how far off the chances are in each variant that the agent has learned."""
    if picture:
        claim(picture, PLOT)
    found = {}
    for variant in (name for name in VARIANTS if plays(resolve(agent), make_rules(name))):
        found[variant] = measure(agent, variant, load_deals(deals))
        print(f"{variant}: off by {100 * error(found[variant]):.1f} points.", flush=True)
    if picture:
        write_output(picture, PLOT, plot(found))


if __name__ == "__main__":
    typer.run(main)
