import math

import numpy as np
import pytest
from scipy import stats

from evolvarium.analysis.plots.comparison import quartile_band
from evolvarium.analysis.statistics import (
    bootstrap_interval,
    compare_pairs,
    estimate,
    holm,
    shift_interval,
)


def test_holms_method_worked_by_hand():
    assert holm(np.array([0.01, 0.04, 0.03, 0.6])) == pytest.approx([0.04, 0.09, 0.09, 0.6])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


def test_rank_sum_tests_worked_by_hand():
    low, high, same = np.arange(5.0), np.arange(5.0) + 10, np.ones(5)
    apart, tied = compare_pairs([(high, low), (same, same)])
    # Two of the 252 ways to split ten ranks are this extreme.
    assert apart == pytest.approx((2 / 252, 4 / 252, 1.0))
    assert (apart.stars, tied, tied.stars) == ("*", (1, 1, 0.5), "")


@pytest.mark.parametrize("count", [*range(1, 41), 1000])
def test_a_medians_interval_is_the_narrowest_that_covers_95_times_in_100(count):
    def coverage(rank):
        return sum(math.comb(count, below) for below in range(rank, count - rank + 1)) / 2**count

    found = estimate(np.random.default_rng(0).permutation(count) + 1)
    assert found.median == (count + 1) / 2
    if count < 6:
        assert found.interval is None
        assert coverage(1) < 0.95
    else:
        low, high = map(int, found.interval)
        assert high == count + 1 - low
        assert coverage(low + 1) < 0.95 <= coverage(low)


def test_too_few_runs_give_their_range_under_that_name():
    spreads = [estimate(np.arange(count)).spread() for count in (1, 3, 10)]
    assert spreads == ["", "(range 0.000 to 2.000)", "[1.000, 8.000]"]


@pytest.mark.parametrize(
    ("sizes", "critical"), [((4, 4), 0), ((5, 8), 6), ((10, 10), 23), ((20, 20), 127)]
)
def test_a_shifts_interval_follows_the_printed_critical_values_of_u(sizes, critical):
    first, second = np.split(np.random.default_rng(0).normal(size=sum(sizes)), [sizes[0]])
    gaps = sorted(a - b for a in first for b in second)
    assert shift_interval(first, second) == (gaps[critical], gaps[-1 - critical])
    assert shift_interval(first[:3], second[:3]) is None


def test_a_bootstrap_needs_thirty_runs():
    values = stats.norm.ppf((np.arange(30) + 0.5) / 30)
    assert bootstrap_interval(np.mean, values) == pytest.approx((-0.358, 0.358), abs=0.03)
    assert bootstrap_interval(np.mean, values[1:]) is None


def test_a_band_holds_each_runs_last_value():
    curves = [(np.array([1.0, end]), np.array([0.0, top])) for end, top in ((2, 1), (3, 2), (9, 3))]
    x, quartiles = quartile_band(curves)
    assert (x[0], x[-1], quartiles[:, -1].tolist()) == (1, 9, [1.5, 2, 2.5])
    assert quartiles[1, np.searchsorted(x, 5)] == 1
