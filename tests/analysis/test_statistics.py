import numpy as np
import pytest

from evolvarium.analysis.plots.comparison import quartile_band
from evolvarium.analysis.statistics import compare_pairs, estimate, holm


def test_holms_method_worked_by_hand():
    assert holm(np.array([0.01, 0.04, 0.03, 0.6])) == pytest.approx([0.04, 0.09, 0.09, 0.6])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


def test_rank_sum_tests_worked_by_hand():
    low, high, same = np.arange(5.0), np.arange(5.0) + 10, np.ones(5)
    apart, tied = compare_pairs([(high, low), (same, same)])
    # Two of the 252 ways to split ten ranks are this extreme.
    assert apart == pytest.approx((2 / 252, 4 / 252, 1.0))
    assert (apart.stars, tied, tied.stars) == ("*", (1, 1, 0.5), "")


def test_intervals_cover_the_true_median_about_95_times_in_100():
    intervals = [
        estimate(sample).interval for sample in np.random.default_rng(0).normal(size=(200, 30))
    ]
    assert 0.89 < np.mean([low <= 0 <= high for low, high in intervals]) < 0.99
    assert (estimate(np.array([3.0])), estimate(np.ones(4))) == ((3, None), (1, (1, 1)))


def test_a_band_holds_each_runs_last_value():
    curves = [(np.array([1.0, end]), np.array([0.0, top])) for end, top in ((2, 1), (3, 2), (9, 3))]
    x, quartiles = quartile_band(curves)
    assert (x[0], x[-1], quartiles[:, -1].tolist()) == (1, 9, [1.5, 2, 2.5])
    assert quartiles[1, np.searchsorted(x, 5)] == 1
