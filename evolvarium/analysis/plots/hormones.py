"""Figures of a hormone controller's curves and dynamics."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch

from evolvarium.analysis.hormone_maps import Bifurcation, Mappings, VectorField
from evolvarium.analysis.plots.style import (
    GREY,
    INK,
    PaperFigure,
    blank_figure,
    colour,
    plain,
    tidy,
)
from evolvarium.controllers.hormones.tabulation import GRID
from evolvarium.core.arrays import Array

MOST_SENSORS, MOST_HORMONES = 24, 4  # in a diagram
JOINED_STEPS = 12  # of a trajectory; fast oscillations would cover the plane with lines


def mapping_plot(curves: Mappings, source: int = 0, target: int = 0) -> Figure:
    """Figure 4a and b: how one hormone changes another, rule by rule and with equation 7's term."""
    figure, (summed, surface) = blank_figure(8.4, 3.2, 1, 2)
    summed.plot(GRID, curves.rules[:, source, target].T, color=colour(0), alpha=0.45, linewidth=0.9)
    summed.plot(GRID, curves.offset[source, target], "--", color=INK, label="the sum")
    summed.set(xlabel=f"H{source}", ylabel=f"change of H{target}, linear part")
    summed.legend(frameon=False)
    tidy(summed)
    change = curves.offset[source, target] + GRID[:, None] * curves.slope[source, target]
    reach = max(abs(change).max(), 1e-9)
    image = surface.imshow(
        change, "RdBu_r", vmin=-reach, vmax=reach, origin="lower", extent=(0, 1, 0, 1)
    )
    surface.set(xlabel=f"input H{source}", ylabel=f"output H{target}")
    figure.colorbar(image, label=f"change of H{target}")
    return figure


def generations_plot(by_generation: dict[int, Mappings]) -> Figure:
    """Figure 4c: the first hormone's whole effect on itself."""
    figure, axes = blank_figure(5.2, 3.2)
    shades = colormaps["viridis"](np.linspace(0.9, 0, len(by_generation)))
    for (generation, curves), shade in zip(by_generation.items(), shades, strict=True):
        axes.plot(GRID, _feedback(curves, 0, 0), color=shade, label=str(generation))
    axes.set(xlabel="H0", ylabel="change of H0")
    figure.legend(title="generation", loc="outside right center", frameon=False)
    tidy(axes)
    return figure


def _feedback(curves: Mappings, source: int, target: int) -> Array:
    """Another hormone's effect depends on the target's level too, which is taken as a half."""
    level = GRID if source == target else 0.5
    return curves.offset[source, target] + level * curves.slope[source, target]


def controller_diagram(curves: Mappings) -> Figure:
    """Figure 9: sensors above, hormones in the middle, actuators below. A row shares its scale."""
    body, shown = curves.body, range(min(len(curves.decay), MOST_HORMONES))
    feedback = np.array([[_feedback(curves, source, h) for source in shown] for h in shown])
    genes = "H{}\n" + r"$\alpha$ {:.2f}, $\mu$ {:.2f}, D {:.2f}"
    hormones = [
        genes.format(h, curves.production[h], curves.decay[h], curves.diffusion[h]) for h in shown
    ]
    rows = [
        ([plain(sensor.name) for sensor in body.sensors[:MOST_SENSORS]], curves.sensing),
        (hormones, feedback),
        ([plain(actuator.name) for actuator in body.actuators[:MOST_SENSORS]], curves.actuating),
    ]
    figure = PaperFigure(figsize=(max(0.95 * len(rows[0][0]) + 1, 8), 6))
    sensors, middle, actuators = (
        _draw_row(figure, names, tables[: len(names), : len(shown)], bottom, height)
        for (names, tables), bottom, height in zip(
            rows, (0.76, 0.36, 0.05), (0.17, 0.2, 0.15), strict=True
        )
    )
    for h in shown:
        middle[h].title.set_color(colour(h))
        for axes, table in zip(sensors, curves.sensing[:, h], strict=False):
            _join(axes, middle[h], abs(table).max() / (abs(curves.sensing).max() or 1), h, 1.42)
        for axes, table in zip(actuators, curves.actuating[:, h], strict=False):
            _join(middle[h], axes, abs(table).max() / (abs(curves.actuating).max() or 1), h, 1.25)
    return figure


def _draw_row(
    figure: Figure, names: list[str], tables: Array, bottom: float, height: float
) -> list[Axes]:
    pitch, reach = min(0.9 / len(names), 0.23), 1.1 * abs(tables).max() or 1
    row = []
    for index, (name, table) in enumerate(zip(names, tables, strict=True)):
        left = 0.53 + (index - len(names) / 2 + 0.08) * pitch
        axes = figure.add_axes((left, bottom, 0.84 * pitch, height))
        axes.axhline(0, color=GREY, linewidth=0.6)
        for hormone, curve in enumerate(table):
            axes.plot(GRID, curve, color=colour(hormone), linewidth=1.2)
        axes.set(xticks=[], xlim=(0, 1), ylim=(-reach, reach))
        axes.set_title(name, fontsize=9)
        axes.tick_params(labelsize=8, labelleft=index == 0)
        row.append(axes)
    return row


def _join(upper: Axes, lower: Axes, strength: float, hormone: int, above_title: float) -> None:
    """A mapping that is zero everywhere gets no arrow."""
    if strength:
        ends = (0.5, 0), (0.5, above_title), upper.transAxes, lower.transAxes
        width = 0.3 + 1.7 * strength
        upper.figure.add_artist(
            ConnectionPatch(*ends, arrowstyle="-|>", color=colour(hormone), alpha=0.5, lw=width)
        )


def bifurcation_plot(diagram: Bifurcation, usual_doses: Array | None = None) -> Figure:
    """Figure 10. The shade covers the middle 90% of `usual_doses`."""
    figure, axes = blank_figure(5.2, 3.2)
    doses = diagram.doses.repeat(diagram.levels.shape[1])
    axes.plot(doses, diagram.levels.ravel(), ".", color=INK, markersize=1, rasterized=True)
    if usual_doses is not None:
        low, high = np.percentile(usual_doses, [5, 95])
        axes.axvspan(low, high, color=colour(1), alpha=0.2, linewidth=0, label="in an episode")
        figure.legend(loc="outside upper right", frameon=False)
    axes.set(xlabel="the sensors' constant dose", ylabel="hormone level", ylim=(-0.03, 1.03))
    tidy(axes)
    return figure


def vector_field_plot(field: VectorField) -> Figure:
    """Figure 13a. Arrows show the direction, and their shade the size, of a step."""
    figure, axes = blank_figure(5.2, 4.2)
    middle = field.trajectory[len(field.trajectory) // 2 :][:JOINED_STEPS]
    axes.plot(*middle.T, color=colour(1), alpha=0.6, linewidth=0.7)
    axes.plot(*field.trajectory.T, ".", color=colour(1), markersize=3, rasterized=True)
    sizes = np.linalg.norm(field.changes, axis=-1)
    directions = field.changes / np.where(sizes > 0, sizes, math.inf)[..., None]
    arrows = axes.quiver(
        *field.points.T, *directions.T, sizes.T, cmap="viridis_r", pivot="middle", zorder=3,
        scale=24,
    )  # fmt: skip
    figure.colorbar(arrows, label="size of a step")
    axes.set(xlabel=field.axes[0], ylabel=field.axes[1], aspect="equal")
    return figure
