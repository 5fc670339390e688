"""Medians with intervals, and rank-sum tests."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from evolvarium.core.arrays import Array

RESAMPLES = 2000
SIGNIFICANCE_LEVELS = (0.05, 0.01, 0.001)


class Estimate(NamedTuple):
    median: float
    interval: tuple[float, float] | None  # 95%; None for a single value


class Comparison(NamedTuple):
    p: float  # two-sided Wilcoxon rank-sum
    adjusted_p: float  # by Holm's method, over the whole family
    superiority: float  # Vargha and Delaney's A: the chance that the first beats the second

    @property
    def stars(self) -> str:
        return "*" * sum(self.adjusted_p < level for level in SIGNIFICANCE_LEVELS)


def estimate(values: Array) -> Estimate:
    """The median, with a percentile bootstrap interval."""
    if len(values) < 2:
        return Estimate(float(values[0]), None)
    interval = stats.bootstrap(
        (values,), np.median, n_resamples=RESAMPLES, batch=250, method="percentile", rng=0
    ).confidence_interval
    return Estimate(float(np.median(values)), (float(interval.low), float(interval.high)))


def interval_of(statistic: Callable[..., Any], *samples: Array) -> tuple[float, float]:
    """A 95% percentile bootstrap interval. Each sample is resampled along its first axis."""

    def of_rows(*rows: Array) -> float:
        return float(statistic(*(sample[own] for sample, own in zip(samples, rows, strict=True))))

    rows = [np.arange(len(sample)) for sample in samples]
    found = stats.bootstrap(rows, of_rows, n_resamples=RESAMPLES, method="percentile", rng=0)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)


def share_interval(hits: int, count: int) -> tuple[float, float]:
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


def rounded(value: float) -> str:
    """A score, to about three figures."""
    return f"{value:.3f}" if abs(value) < 10 else f"{value:.1f}"
