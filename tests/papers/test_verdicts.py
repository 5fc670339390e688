import numpy as np
import pytest
from scipy import stats

from evolvarium.papers import verdicts
from evolvarium.papers.verdicts import Verdict

HOLDS, FAILS, OPEN = Verdict


def sample(middle, spread=0.01, count=30):
    return middle + spread * stats.norm.ppf((np.arange(count) + 0.5) / count)


@pytest.mark.parametrize(
    ("middles", "expected"),
    [([0.6], HOLDS), ([0.4], FAILS), ([0.5], OPEN), ([0.6, 0.5], OPEN), ([0.6, 0.5, 0.4], FAILS)],
)
def test_a_lead_must_be_significant_in_every_case(middles, expected):
    pairs = {str(middle): (sample(middle), sample(0.5)) for middle in middles}
    assert verdicts.exceeds(pairs).verdict == expected


def test_evidence_gives_medians_and_the_rank_sum_p():
    first, second = np.array([4, 5, 6, 7.0]), np.array([0, 1, 2, 3.0])
    assert verdicts.exceeds({"": (first, second)}) == ("5.500 against 1.500 (p = 0.029)", HOLDS)


@pytest.mark.parametrize(
    ("first", "or_greater", "expected"),
    [
        (sample(0.5), False, HOLDS),
        (sample(0.5, spread=0.4), False, OPEN),
        (sample(0.5, count=3), False, OPEN),
        (sample(0.6), False, FAILS),
        (sample(0.6), True, HOLDS),
        (sample(0.4), True, FAILS),
    ],
)
def test_no_difference_needs_a_narrow_interval(first, or_greater, expected):
    second = sample(0.5, count=len(first))
    assert verdicts.alike({"": (first, second)}, 0.05, or_greater).verdict == expected


@pytest.mark.parametrize(
    ("values", "or_greater", "expected"),
    [
        (sample(1.05), False, HOLDS),
        (sample(1, spread=2), False, OPEN),
        (sample(1, count=2), False, OPEN),
        (sample(1.2), False, FAILS),
        (sample(3), True, HOLDS),
        (sample(0.8), True, FAILS),
    ],
)
def test_a_figure_must_be_met_closely(values, or_greater, expected):
    assert verdicts.median_about(1, values, or_greater=or_greater).verdict == expected


def test_only_an_exact_interval_stands_in_square_brackets():
    assert verdicts.median_about(1, np.ones(6)) == ("1.000 [1.000, 1.000]", HOLDS)
    assert verdicts.median_about(1, np.ones(5)) == ("1.000 (range 1.000 to 1.000)", OPEN)
    assert verdicts.statistic_about(1, np.ones(29), np.mean) == ("1.000", OPEN)
    text, verdict = verdicts.statistic_about(1, sample(1), np.mean)
    assert (text.startswith("1.000 (bootstrap 0.99"), verdict) == (True, HOLDS)


def test_shares_have_exact_intervals():
    # With no hit in n, the upper end is 1 - 0.025^(1/n).
    assert verdicts.share_between(0, 0.15, [False] * 30) == ("0 of 30, 0% [0%, 12%]", HOLDS)
    assert verdicts.share_between(0, 0.15, [False] * 5).verdict == OPEN
    assert verdicts.share_about(0.8, [True] * 32 + [False] * 8).verdict == HOLDS
    assert verdicts.share_about(0.8, [True] * 10 + [False] * 30).verdict == FAILS
    assert verdicts.share_about(0.8, []) == ("no cases", OPEN)
