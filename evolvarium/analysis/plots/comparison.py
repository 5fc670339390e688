"""Figures that compare methods: boxes with significance marks, and learning curves with bands."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from evolvarium.analysis.plots.style import INK, PaperFigure, blank_figure, colour, tidy
from evolvarium.core.arrays import Array

WIDTH = 4.8  # inches
CURVE_POINTS = 120
LOG_SCALE_FROM = 30  # the ratio of the longest curve to the shortest
MOST_DOTS = 100


class Band(NamedTuple):
    x: Array
    quartiles: Array  # [lower, median, upper; x]


class Series(NamedTuple):
    label: str
    colour: str


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    kept = np.unique(np.linspace(0, len(x) - 1, 2 * CURVE_POINTS).round().astype(int))
    return x[kept], y[kept]


def quartile_band(curves: Sequence[tuple[Array, Array]]) -> Band:
    """From where all runs have begun until the last ends. One that has ended keeps its value."""
    grid = np.linspace(max(x[0] for x, _ in curves), max(x[-1] for x, _ in curves), CURVE_POINTS)
    values = [y[np.searchsorted(x, grid, side="right") - 1] for x, y in curves]
    return Band(grid, np.percentile(values, [25, 50, 75], axis=0))


def box_plot(
    series: Sequence[Series],
    samples: Sequence[Array],
    marks: Iterable[tuple[int, int, str]],
    measure: str,
) -> Figure:
    """`marks` are brackets between two boxes, with their text."""
    figure = PaperFigure(figsize=(WIDTH, 1.0 + 0.5 * max(len(series), 2)), layout="constrained")
    brackets = sorted(marks, key=lambda mark: abs(mark[0] - mark[1]))
    margin_width = min(0.06 * len(brackets), 0.6) + 0.001
    axes, margin = figure.subplots(1, 2, sharey=True, width_ratios=[1, margin_width])
    for row, (own, values) in enumerate(zip(series, samples, strict=True)):
        _draw_box(axes, values, row, 0.6, own.colour, "horizontal")
    for place, (first, second, text) in enumerate(brackets):
        margin.plot(
            [place, place + 0.3, place + 0.3, place],
            [first, first, second, second],
            color=INK,
            lw=0.8,
        )
        margin.text(place + 0.8, (first + second) / 2, text, rotation=90, ha="center", va="center")
    margin.set_xlim(-0.1, max(len(brackets), 1))
    margin.set_axis_off()
    axes.set_yticks(
        range(len(series)), [_wrapped(own.label, 24) for own in series], parse_math=False
    )
    axes.set(xlabel=measure, ylim=(len(series) - 0.4, -0.6))
    tidy(axes, grid="x")
    return figure


def grouped_boxes(samples: Mapping[str, Mapping[Any, Array]], across: str, measure: str) -> Figure:
    """`samples[label][place]`: a group of boxes at each place, with a colour for each label."""
    places = list(dict.fromkeys(place for own in samples.values() for place in own))
    figure, axes = blank_figure(max(1.5 + 0.42 * len(places) * len(samples), 4), 3.3)
    width = 0.8 / len(samples)
    for index, (label, own) in enumerate(samples.items()):
        shift = (index - (len(samples) - 1) / 2) * width
        for place, values in own.items():
            _draw_box(axes, values, places.index(place) + shift, 0.85 * width, colour(index))
        axes.plot([], "s", color=colour(index), label=label)
    axes.set_xticks(range(len(places)), map(str, places))
    axes.set(xlabel=across, ylabel=measure, xlim=(-0.6, len(places) - 0.4))
    if len(samples) > 1:
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    tidy(axes)
    return figure


def _draw_box(
    axes: Axes,
    values: Array,
    place: float,
    width: float,
    tint: str,
    orientation: Literal["vertical", "horizontal"] = "vertical",
) -> None:
    axes.boxplot(
        values,
        positions=[place],
        orientation=orientation,
        widths=width,
        patch_artist=True,
        showfliers=len(values) > MOST_DOTS,
        boxprops={"facecolor": (tint, 0.25), "edgecolor": tint},
        medianprops={"color": INK, "linewidth": 2},
        whiskerprops={"color": tint},
        capprops={"color": tint},
    )
    if len(values) <= MOST_DOTS:
        jittered = place + np.random.default_rng(0).uniform(-1, 1, len(values)) * width / 3
        dots = (jittered, values) if orientation == "vertical" else (values, jittered)
        axes.plot(*dots, ".", color=tint, markersize=4)


def curve_plot(
    series: Sequence[Series], bands: Sequence[Band], unit: str, measure: str = "best so far"
) -> Figure:
    figure, axes = blank_figure(WIDTH, 3.0 + 0.12 * len(series))
    lines = []
    for own, (x, (lower, median, upper)) in zip(series, bands, strict=True):
        axes.fill_between(x, lower, upper, color=own.colour, alpha=0.18, linewidth=0)
        lines += axes.plot(x, median, color=own.colour, marker="o" if x[0] == x[-1] else "")
    ends = [band.x[-1] for band in bands]
    if max(ends) > LOG_SCALE_FROM * min(ends) > 0:
        axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(xlabel=unit, ylabel=measure)
    labels = [_wrapped(own.label, 26) for own in series]
    legend = figure.legend(
        lines, labels, loc="outside upper center", ncols=2, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    tidy(axes)
    return figure


def _wrapped(label: str, width: int) -> str:
    return textwrap.fill(label, width, max_lines=3, placeholder="...")
