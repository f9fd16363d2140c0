"""Intervals, all at 95%, and tests, all two-sided."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

Interval = tuple[float, float]

_UPPER_TAIL = 0.975
_Z = NormalDist().inv_cdf(_UPPER_TAIL)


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
    """The p-values, each raised to allow for having made all the tests."""
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(max(floor, (len(p_values) - rank) * p_values[index]), 1.0)
    return adjusted


def interval_over_seeds(rates: Sequence[float]) -> Interval | None:
    """Student's interval for the mean win rate of a config; one seed gives none."""
    from scipy.special import stdtrit

    if len(rates) < 2:
        return None
    half = float(stdtrit(len(rates) - 1, _UPPER_TAIL)) * math.sqrt(variance(rates) / len(rates))
    return max(fmean(rates) - half, 0.0), min(fmean(rates) + half, 1.0)


def difference_over_seeds(first: Sequence[float], second: Sequence[float]) -> Difference | None:
    """Welch's interval and test for two configs, if their seeds show any spread."""
    from scipy.special import stdtr, stdtrit

    if min(len(first), len(second)) < 2:
        return None
    one, other = variance(first) / len(first), variance(second) / len(second)
    if one + other == 0:
        return None
    freedom = (one + other) ** 2 / (one**2 / (len(first) - 1) + other**2 / (len(second) - 1))
    difference, error = fmean(first) - fmean(second), math.sqrt(one + other)
    half = float(stdtrit(freedom, _UPPER_TAIL)) * error
    p_value = 2 * float(stdtr(freedom, -abs(difference) / error))
    return Difference(difference, (max(difference - half, -1), min(difference + half, 1)), p_value)
