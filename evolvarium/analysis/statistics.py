"""Medians with intervals, and rank-sum tests."""

import bisect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from evolvarium.core.arrays import Array

RESAMPLES = 2000
FEWEST_TO_RESAMPLE = 30  # a bootstrap of fewer is too narrow
SIGNIFICANCE_LEVELS = (0.05, 0.01, 0.001)
TAIL = SIGNIFICANCE_LEVELS[0] / 2  # the chance that an interval may miss on each side

Interval = tuple[float, float]


def rounded(value: float) -> str:
    """A score, to about three figures."""
    return f"{value:.3f}" if abs(value) < 10 else f"{value:.1f}"


class Estimate(NamedTuple):
    median: float
    interval: Interval | None  # 95%; None for fewer than six values
    extremes: Interval | None  # None for a single value

    def spread(self, spell: Callable[[float], str] = rounded) -> str:
        """The interval in square brackets, or else the range under that name."""
        if self.interval:
            return f"[{', '.join(map(spell, self.interval))}]"
        return f"(range {' to '.join(map(spell, self.extremes))})" if self.extremes else ""


class Comparison(NamedTuple):
    p: float  # two-sided Wilcoxon rank-sum
    adjusted_p: float  # by Holm's method, over the whole family
    superiority: float  # Vargha and Delaney's A: the chance that the first beats the second

    @property
    def stars(self) -> str:
        return "*" * sum(self.adjusted_p < level for level in SIGNIFICANCE_LEVELS)


def estimate(values: Array) -> Estimate:
    """The median, with an interval that holds the true one at least 95 times in 100.

    Its ends are two of the values. How many values fall below the true median is binomial,
    whatever their distribution, and that says which two.
    """
    ordered = np.sort(values).astype(float).tolist()
    rank = int(stats.binom.ppf(TAIL, len(ordered), 0.5))
    return Estimate(
        float(np.median(values)),
        (ordered[rank - 1], ordered[-rank]) if rank else None,
        (ordered[0], ordered[-1]) if len(ordered) > 1 else None,
    )


def shift_interval(first: Array, second: Array) -> Interval | None:
    """How far `first` lies above `second`: the shifts that the rank-sum test does not reject.

    This is the 95% interval of Hodges and Lehmann. None if the test could reject no shift.
    """
    gaps = np.sort(np.subtract.outer(first, second), axis=None)

    def is_plausible(wins: int) -> bool:
        """Whether the test accepts samples without ties where `first` wins so many pairs."""
        beaten = (wins + np.arange(len(first))) // len(first)
        test = stats.mannwhitneyu(
            beaten - np.linspace(0.75, 0.25, len(first)), np.arange(len(second)), alternative="less"
        )
        return test.pvalue > TAIL

    rank = bisect.bisect(range(len(gaps)), False, key=is_plausible)
    return (float(gaps[rank - 1]), float(gaps[-rank])) if rank else None


def bootstrap_interval(statistic: Callable[[Array], Any], runs: Array) -> Interval | None:
    """Of about 95%, for statistics that have no exact one. None for too few rows of `runs`."""
    if len(runs) < FEWEST_TO_RESAMPLE:
        return None
    low, high = stats.bootstrap(
        [np.arange(len(runs))],
        lambda rows: float(statistic(runs[rows])),
        n_resamples=RESAMPLES,
        method="percentile",
        rng=0,
    ).confidence_interval
    return float(low), float(high)


def share_interval(hits: int, count: int) -> Interval:
    """Clopper and Pearson's exact 95% interval."""
    low, high = stats.binomtest(hits, count).proportion_ci()
    return float(low), float(high)


def compare_pairs(pairs: Sequence[tuple[Array, Array]]) -> list[Comparison]:
    tests = [stats.mannwhitneyu(first, second) for first, second in pairs]
    p_values = np.nan_to_num([test.pvalue for test in tests], nan=1.0)  # NaN when all values tie
    return [
        Comparison(float(p), float(adjusted), float(test.statistic) / (len(first) * len(second)))
        for (first, second), test, p, adjusted in zip(
            pairs, tests, p_values, holm(p_values), strict=True
        )
    ]


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return adjusted.clip(max=1)
