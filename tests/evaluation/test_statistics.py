import numpy as np
import pytest
from scipy import stats

from agents.evaluation.statistics import (
    difference_over_seeds,
    holm,
    interval_over_seeds,
    paired_difference,
    wilson_interval,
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


def test_figures_over_seeds_equal_scipys():
    first, second = [0.11, 0.14, 0.12], [0.08, 0.1, 0.07, 0.11]
    alone = stats.ttest_1samp(first, 0).confidence_interval()
    assert interval_over_seeds(first) == pytest.approx(tuple(alone))
    welch, ours = (
        stats.ttest_ind(first, second, equal_var=False),
        difference_over_seeds(first, second),
    )
    assert ours.p_value == pytest.approx(welch.pvalue)
    assert ours.interval == pytest.approx(tuple(welch.confidence_interval()))


def test_too_few_seeds_give_no_figure():
    assert interval_over_seeds([0.1]) is None
    assert difference_over_seeds([0.1], [0.1, 0.2]) is None
    assert difference_over_seeds([0.0, 0.0], [0.0, 0.0]) is None
