import numpy as np
import pytest
from scipy import stats

from agents.evaluation.statistics import (
    difference_over_seeds,
    holm,
    interval_over_seeds,
    paired_difference,
    wilson_interval,
    winnable_bounds,
)


@pytest.mark.parametrize(("wins", "deals"), [(0, 1), (1, 1), (0, 2000), (168, 2000), (7, 10)])
def test_wilsons_interval_equals_scipys(wins, deals):
    expected = stats.binomtest(wins, deals).proportion_ci(method="wilson")
    assert wilson_interval(wins, deals) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("first", "second"), [(0, 1), (12, 2), (5, 5), (140, 181), (300, 0)])
def test_mcnemars_test_is_the_exact_binomial_test(first, second):
    expected = stats.binomtest(first, first + second).pvalue
    assert paired_difference(40, first, second, 900).p_value == pytest.approx(expected)


def test_agents_that_always_agree_show_no_difference_but_some_doubt():
    difference, (low, high), p_value = paired_difference(0, 0, 0, 50)
    assert (difference, p_value) == (0, 1)
    assert low == -high < 0


@pytest.mark.parametrize("chances", [(0.1, 0.06, 0.03, 0.81), (0.0, 0.2, 0.01, 0.79), (0.25,) * 4])
def test_the_paired_interval_covers_the_truth_95_times_in_100(chances):
    samples = np.random.default_rng(0).multinomial(200, chances, 3000).tolist()
    intervals = [paired_difference(*counts).interval for counts in samples]
    covered = np.mean([low <= chances[1] - chances[2] <= high for low, high in intervals])
    assert 0.935 < covered < 0.975


def test_holm_scales_by_rank_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_figures_over_seeds_agree_with_a_table_of_students_t():
    """The standard errors are 0.01 / √3 and 0.01 √(2/3); t is 4.303 on 2 and 2.776 on 4 degrees."""
    first, second = [0.11, 0.12, 0.13], [0.07, 0.08, 0.09]
    assert interval_over_seeds(first) == pytest.approx((0.0952, 0.1448), abs=1e-4)
    difference, interval, p_value = difference_over_seeds(first, second)
    assert (difference, *interval) == pytest.approx((0.04, 0.0173, 0.0627), abs=1e-4)
    assert p_value == pytest.approx(0.008, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_seeds_that_tie_give_figures_and_no_warning():
    assert interval_over_seeds([0.1] * 3) is None
    assert difference_over_seeds([0.1] * 3, [0.1, 0.3]).p_value == pytest.approx(0.5)


def test_the_bounds_are_the_extremes_over_every_way_to_decide_the_open_deals():
    known, known_wins, undecided, undecided_wins = 10, 4, 7, 2
    shares = [6 / (known + winnable) for winnable in range(undecided_wins, undecided + 1)]
    bounds = winnable_bounds(known, known_wins, undecided, undecided_wins)
    assert bounds == (min(shares), max(shares))
    assert winnable_bounds(10, 4, 0, 0) == (0.4, 0.4)
    assert winnable_bounds(0, 0, 5, 0) is None


def test_too_few_seeds_give_no_figure():
    assert interval_over_seeds([0.1]) is None
    assert difference_over_seeds([0.1], [0.1, 0.2]) is None
    assert difference_over_seeds([0.0, 0.0], [0.0, 0.0]) is None
