"""Intervals, all at 95%, and tests, all two-sided.

`scipy.stats` takes longer to import than a small evaluation takes to play, so it is imported only
for the figures over seeds. Wilson's interval, which every row needs, is its formula, and the tests
hold it against SciPy's. SciPy has neither Newcombe's interval nor Holm's correction.
"""

import math
import warnings
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

Interval = tuple[float, float]

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Difference(NamedTuple):
    """An estimated difference between two win rates."""

    difference: float
    interval: Interval
    p_value: float


def wilson_interval(wins: int, deals: int) -> Interval:
    """Wilson's score interval, which stays honest at 0 wins and on few deals."""
    middle = (wins + _Z**2 / 2) / (deals + _Z**2)
    half = _Z * math.sqrt(wins * (deals - wins) / deals + _Z**2 / 4) / (deals + _Z**2)
    return (middle - half if wins else 0.0, middle + half if wins < deals else 1.0)


def winnable_bounds(
    winnable: int, winnable_wins: int, undecided: int, undecided_wins: int
) -> Interval | None:
    """The least and the most that an agent can have won of all the winnable deals in a set.

    The least is if every undecided deal is winnable, and the most if only those that the agent won
    are. These are certain limits for this set, and no confidence interval.

    Args:
        winnable: How many deals are known to be winnable.
        winnable_wins: How many of those the agent won.
        undecided: How many deals have no verdict.
        undecided_wins: How many of those the agent won.

    Returns:
        The two shares, or `None` if it may be that no deal is winnable.
    """
    wins, surely_winnable = winnable_wins + undecided_wins, winnable + undecided_wins
    return (wins / (winnable + undecided), wins / surely_winnable) if surely_winnable else None


def paired_difference(both: int, first: int, second: int, neither: int) -> Difference:
    """The first agent's win rate less the second's, from how many deals each alone won.

    The interval is Newcombe's, which joins two Wilson intervals by the agents' correlation. The
    test is McNemar's exact one: is a deal that just one of them wins a fair coin's toss?

    Args:
        both: The deals that both won.
        first: Those that only the first won.
        second: Those that only the second won.
        neither: Those that both lost.
    """
    from scipy.special import bdtr

    deals = both + first + second + neither
    wins, other_wins = both + first, both + second
    rate, other_rate = wins / deals, other_wins / deals
    low, high = wilson_interval(wins, deals)
    other_low, other_high = wilson_interval(other_wins, deals)
    agreement: float = both * neither - first * second
    if agreement > 0:
        agreement = max(agreement - deals / 2, 0)
    spread = math.sqrt(wins * (deals - wins) * other_wins * (deals - other_wins))
    correlation = agreement / spread if spread else 0.0

    def joined(one: float, other: float) -> float:
        return math.sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0))

    difference = rate - other_rate
    interval = (
        difference - joined(rate - low, other_high - other_rate),
        difference + joined(high - rate, other_rate - other_low),
    )
    tail = bdtr(min(first, second), first + second, 0.5) if first != second else 0.5
    return Difference(difference, interval, min(2 * float(tail), 1.0))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the p-values, each raised to allow for having made all the tests."""
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(max(floor, (len(p_values) - rank) * p_values[index]), 1.0)
    return adjusted


def interval_over_seeds(rates: Sequence[float]) -> Interval | None:
    """Student's interval for the mean win rate of a config; seeds that all tie give none."""
    if len(set(rates)) < 2:
        return None
    from scipy import stats

    low, high = stats.ttest_1samp(rates, 0).confidence_interval(CONFIDENCE)
    return max(float(low), 0.0), min(float(high), 1.0)


def difference_over_seeds(first: Sequence[float], second: Sequence[float]) -> Difference | None:
    """Welch's interval and test for two configs, if each has several seeds and any differ."""
    if min(len(first), len(second)) < 2 or len(set(first)) == len(set(second)) == 1:
        return None
    from scipy import stats

    # SciPy warns of lost precision when one config's seeds all tie, though the result is exact.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        welch = stats.ttest_ind(first, second, equal_var=False)
    low, high = welch.confidence_interval(CONFIDENCE)
    interval = max(float(low), -1.0), min(float(high), 1.0)
    return Difference(fmean(first) - fmean(second), interval, float(welch.pvalue))
