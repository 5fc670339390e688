"""From measurements to a verdict on a claim. docs/reproducing.md gives the rules in words."""

import enum
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evolvarium.analysis.statistics import (
    SIGNIFICANCE_LEVELS,
    Comparison,
    bootstrap_interval,
    compare_pairs,
    estimate,
    rounded,
    share_interval,
    shift_interval,
)
from evolvarium.core.arrays import Array

Interval = tuple[float, float] | None
Pairs = Mapping[str, tuple[Array, Array]]  # by what they differ in, such as "2 carts"

CLOSE, NEAR = 0.1, 0.25  # shares of the paper's value


class Verdict(enum.StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"


class Evidence(NamedTuple):
    text: str
    verdict: Verdict


def exceeds(pairs: Pairs) -> Evidence:
    """That the first of each pair is the greater."""
    return _over_pairs(
        pairs,
        lambda test, *_: _decided(
            holds=_is_significant(test) and test.superiority > 0.5, fails=_is_significant(test)
        ),
    )


def alike(pairs: Pairs, margin: float, or_greater: bool = False) -> Evidence:
    """That each pair differs by less than `margin`. Not finding a difference is not enough."""

    def evaluator(test: Comparison, first: Array, second: Array) -> Verdict:
        gap = shift_interval(first, second)
        differs = _is_significant(test) and not (or_greater and test.superiority > 0.5)
        is_within = _lies_in(gap, -margin, np.inf if or_greater else margin)
        return _decided(holds=is_within and not differs, fails=differs)

    return _over_pairs(pairs, evaluator)


def median_about(target: float, values: Array, or_greater: bool = False) -> Evidence:
    """That the median over runs is the paper's `target`."""
    found = estimate(values)
    text = f"{rounded(found.median)} {found.spread()}".strip()
    return Evidence(text, _near(target, found.median, found.interval, or_greater))


def statistic_about(target: float, runs: Array, statistic: Callable[[Array], Any]) -> Evidence:
    """That another statistic of `runs`, which has a row for each, is the paper's `target`."""
    ours, interval = float(statistic(runs)), bootstrap_interval(statistic, runs)
    spread = f" (bootstrap {' to '.join(map(rounded, interval))})" if interval else ""
    return Evidence(rounded(ours) + spread, _near(target, ours, interval, or_greater=False))


def share_about(target: float, hits: Iterable[bool]) -> Evidence:
    share, interval, text = _share(hits)
    return Evidence(text, _near(target, share, interval, or_greater=False))


def share_between(low: float, high: float, hits: Iterable[bool]) -> Evidence:
    _, interval, text = _share(hits)
    return Evidence(text, _decided(_lies_in(interval, low, high), _misses(interval, low, high)))


def _share(hits: Iterable[bool]) -> tuple[float, Interval, str]:
    found = list(hits)
    if not found:
        return 0.0, None, "no cases"
    count = int(sum(found))
    share, (low, high) = count / len(found), share_interval(count, len(found))
    return share, (low, high), f"{count} of {len(found)}, {share:.0%} [{low:.0%}, {high:.0%}]"


def _near(target: float, ours: float, interval: Interval, or_greater: bool) -> Verdict:
    close, near = (
        (target * (1 - share), np.inf if or_greater else target * (1 + share))
        for share in (CLOSE, NEAR)
    )
    is_close = close[0] <= ours <= close[1] and _lies_in(interval, *near)
    return _decided(holds=is_close, fails=_misses(interval, *close))


def _over_pairs(pairs: Pairs, evaluator: Callable[[Comparison, Array, Array], Verdict]) -> Evidence:
    texts, verdicts = [], set()
    for (name, pair), test in zip(pairs.items(), compare_pairs(list(pairs.values())), strict=True):
        medians = " against ".join(rounded(float(np.median(values))) for values in pair)
        texts.append(f"{name}{': ' if name else ''}{medians} (p = {test.adjusted_p:.2g})")
        verdicts.add(evaluator(test, *pair))
    verdict = _decided(holds=verdicts == {Verdict.HOLDS}, fails=Verdict.FAILS in verdicts)
    return Evidence("; ".join(texts), verdict)


def _is_significant(test: Comparison) -> bool:
    return test.adjusted_p < SIGNIFICANCE_LEVELS[0]


def _lies_in(interval: Interval, low: float, high: float) -> bool:
    return interval is not None and low <= interval[0] and interval[1] <= high


def _misses(interval: Interval, low: float, high: float) -> bool:
    return interval is not None and (interval[1] < low or interval[0] > high)


def _decided(holds: bool, fails: bool) -> Verdict:
    return Verdict.HOLDS if holds else Verdict.FAILS if fails else Verdict.INCONCLUSIVE
