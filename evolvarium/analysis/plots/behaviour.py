"""Figures of what a controller does: in an episode, from other starts, and when it is harmed."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from evolvarium.analysis.ablation import Ablations
from evolvarium.analysis.mutation import NOTICEABLE, MutationEffects
from evolvarium.analysis.plots.style import GREY, INK, blank_figure, colour, plain, tidy
from evolvarium.analysis.start_angles import AngleMap
from evolvarium.analysis.traces import WINDOW, Correlations, Series, Trace
from evolvarium.core.arrays import Array

MOST_LINES, MOST_CELLS, MOST_BARS = 5, 24, 40
CLOSE_UP_STEPS = 60


def trace_plot(episode: Trace) -> Figure:
    """Figure 8: the agents' state, then the first one's inner values, each with a close-up."""
    agents = [f"agent {agent + 1}" for agent in range(episode.actions.values.shape[1])]
    panels = {name: (values, agents) for name, values in episode.world.items()}
    for name, series in (episode.state | {"actions": episode.actions}).items():
        panels[name] = series.values[:, 0], series.labels
    figure, grid = blank_figure(
        9.6, 0.5 + 1.15 * len(panels), len(panels), 2,
        sharex="col", sharey="row", squeeze=False, width_ratios=[3, 1],
    )  # fmt: skip
    steps = np.arange(len(episode.rewards))
    close_up = steps[max(len(steps) // 2 - CLOSE_UP_STEPS // 2, 0) :][:CLOSE_UP_STEPS]
    for (whole, near), (name, (values, labels)) in zip(grid, panels.items(), strict=True):
        for index, label in enumerate(labels[:MOST_LINES]):
            tint = colour(index)
            whole.plot(values[:, index], ".", color=tint, markersize=1.2, rasterized=True)
            near.plot(close_up, values[close_up, index], color=tint, lw=1, label=plain(label))
        whole.axvspan(close_up[0], close_up[-1], color=GREY, alpha=0.2, linewidth=0)
        whole.set_ylabel(plain(name).replace(" ", "\n"))
        near.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=7)
        tidy(whole)
        tidy(near)
    for axes in grid[-1]:
        axes.set_xlabel("step")
    return figure


def correlation_plot(found: Correlations) -> Figure:
    """Figure 12, for one controller."""
    r = found.r[:MOST_CELLS, :MOST_CELLS]
    figure, axes = blank_figure(max(2.4 + 0.42 * r.shape[1], 5.2), 1.7 + 0.3 * len(r))
    image = axes.imshow(r, "RdBu_r", vmin=-1, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(r):
        tint = "white" if abs(value) > 0.6 else INK
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=7, color=tint)
    sensors = map(plain, found.sensors[:MOST_CELLS])
    axes.set_xticks(range(r.shape[1]), sensors, rotation=40, ha="right")
    axes.set_yticks(range(len(r)), map(plain, found.labels[:MOST_CELLS]))
    figure.colorbar(image, label="r")
    return figure


def sensor_scatter(found: Sequence[Correlations], fitness: Array) -> Figure:
    """Figure 12, for many controllers: a dot for each one's strongest correlation."""
    figure, axes = blank_figure(6.2, 3.6)
    strongest = [np.unravel_index(abs(each.r).argmax(), each.r.shape) for each in found]
    jitter = np.random.default_rng(0).uniform(-0.15, 0.15, len(found))
    r = [each.r[at] for each, at in zip(found, strongest, strict=True)]
    dots = axes.scatter(np.array(strongest)[:, 1] + jitter, r, c=fitness, s=22)
    sensors = found[0].sensors
    axes.set_xticks(range(len(sensors)), map(plain, sensors), rotation=40, ha="right")
    axes.set(ylabel="r", ylim=(-1.05, 1.05), xlim=(-0.5, len(sensors) - 0.5))
    figure.colorbar(dots, label="fitness")
    tidy(axes)
    return figure


def period_plot(series: Series, periods: Array, window: int = WINDOW) -> Figure:
    """Figure 14: the first agent's values, above the period of each in each window."""
    figure, (above, below) = blank_figure(5.6, 3.8, 2, 1, sharex=True)
    middles = (np.arange(len(periods)) + 0.5) * window
    for index, label in enumerate(series.labels[:MOST_LINES]):
        tint = colour(index)
        above.plot(series.values[:, 0, index], ".", color=tint, markersize=1.2, rasterized=True)
        below.plot(middles, periods[:, 0, index], "ox+^v"[index], color=tint, label=plain(label))
    above.set(ylabel="value")
    below.set(xlabel="step", ylabel="period in steps", ylim=(1.5, 70), yscale="log")
    below.set_yticks([2, 3, 5, 10, 20, 50])
    below.yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8)
    tidy(above)
    tidy(below)
    return figure


def angle_map_plot(found: AngleMap) -> Figure:
    """Figure 15. The cross marks the paper's start."""
    figure, axes = blank_figure(5.2, 4.2 if found.fitness.ndim == 2 else 3.2)
    angles, start = found.angles / math.pi, np.divide(found.paper_start, math.pi)
    axes.set_xlabel("first pendulum's start angle / π")
    if found.fitness.ndim == 1:
        axes.plot(angles, found.fitness, ".-", color=colour(0))
        axes.plot(start, 0, "x", color="red", clip_on=False)
        axes.set(ylabel="fitness", ylim=(0, 1.02))
        tidy(axes)
        return figure
    mesh = axes.pcolormesh(angles, angles, found.fitness.T, vmin=0, vmax=1, rasterized=True)
    axes.plot(*start, "x", color="red", markersize=9, markeredgewidth=2)
    axes.set(ylabel="second pendulum's start angle / π", aspect="equal")
    figure.colorbar(mesh, label="fitness")
    return figure


def transfer_plot(by_episodes: Mapping[str, Mapping[int, float]]) -> Figure:
    """Figure 16, for one controller, with a line for each kind of episode."""
    figure, axes = blank_figure(5.2, 3.2)
    for index, (label, fitness) in enumerate(by_episodes.items()):
        axes.plot(list(fitness), list(fitness.values()), "o-", color=colour(index), label=label)
        axes.set_xticks(list(fitness))
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel="agents", ylabel="fitness")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    tidy(axes)
    return figure


def ablation_plot(by_episodes: Mapping[str, Ablations]) -> Figure:
    first = next(iter(by_episodes.values())).losses
    parts = sorted(first, key=lambda part: -first[part])[:MOST_BARS]
    figure, axes = blank_figure(5.6, 1.3 + 0.28 * len(parts))
    height = 0.8 / len(by_episodes)
    for index, (label, (intact, losses)) in enumerate(by_episodes.items()):
        places = np.arange(len(parts)) + (index + 0.5) * height - 0.4
        label = f"{label} (intact: {intact:.3g})"
        axes.barh(
            places, [losses[part] for part in parts], height, color=colour(index), label=label
        )
    axes.set_yticks(range(len(parts)), map(plain, parts))
    axes.set(xlabel="fitness lost", ylim=(len(parts) - 0.4, -0.6))
    figure.legend(loc="outside upper center", frameon=False)
    tidy(axes, grid="x")
    return figure


def mutation_plot(effects: MutationEffects) -> Figure:
    """The changes of fitness, and those of the task's characters if it has two."""
    panels = 2 if len(effects.characters) == 2 else 1
    figure, (row,) = blank_figure(0.6 + 4.4 * panels, 3.2, 1, panels, squeeze=False)
    row[0].hist(effects.changes, 30, color=colour(0))
    row[0].set(xlabel="change of fitness", ylabel="mutants")
    if panels == 2:
        across, up = (f"change of {name.replace('_', ' ')}, %" for name in effects.characters)
        tints = np.where(effects.pleiotropic, colour(1), colour(0))
        changes = (100 * change for change in effects.characters.values())
        row[1].scatter(*changes, s=8, c=tints, alpha=0.6, linewidths=0)
        for span in (row[1].axvspan, row[1].axhspan):
            span(-100 * NOTICEABLE, 100 * NOTICEABLE, color=GREY, alpha=0.15, linewidth=0)
        row[1].set(xlabel=across, ylabel=up)
    for axes in row:
        tidy(axes)
    return figure
