"""The picture of a network (modular paper, Figure 10)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from evolvarium.analysis.plots.style import GREY, INK, MIST, blank_figure, colour, plain
from evolvarium.analysis.wiring import Link, Module, Network

Place = tuple[float, float]

INPUT_HEIGHT, OUTPUT_HEIGHT, SINK_HEIGHT = 4.0, 1.0, 0.0
INNER_HEIGHTS = (2.9, 2.3, 1.7)  # they stand aside and staggered, so that links stay visible
NODE_RADIUS = 15  # points
STYLES = {
    "excitatory": (INK, "-"),
    "inhibitory": (colour(6), "-"),
    "modulatory": (colour(3), (0, (3, 1.5))),
}
FILLS = {"out": "#cfe5f3", "mod": "#ecd5e8"}


def network_plot(network: Network) -> Figure:
    """Each module has its own copies of the inputs that it uses. Thicker links are stronger."""
    drawn = [(number, own) for number, own in enumerate(network.modules, 1) if own.neurons]
    layouts = [_rows(network, module) for _, module in drawn]
    widths = [max(1.5, *map(len, rows)) + 0.6 * bool(rows[1]) for rows in layouts]
    total = sum(widths) + 0.5 * max(len(widths) - 1, 0)
    figure, axes = blank_figure(min(max(0.72 * total + 0.6, 5), 30), 4.8)
    sinks = sorted(
        {link.target for link in network.links} - {n for _, m in drawn for n in m.neurons}
    )
    sink_places = _spread(sinks, 0, total, (SINK_HEIGHT,))
    strongest = max((abs(link.weight) for link in network.links if not link.modulates), default=1)
    left = 0.0
    for (number, module), (inputs, inner, outputs), width in zip(
        drawn, layouts, widths, strict=True
    ):
        box = (left, OUTPUT_HEIGHT - 0.4), width, INPUT_HEIGHT - OUTPUT_HEIGHT + 0.8
        axes.add_patch(FancyBboxPatch(*box, "round,pad=0.1", color=MIST, alpha=0.45, linewidth=0))
        axes.text(
            left + width / 2, INPUT_HEIGHT + 0.62, f"module {number}", ha="center", color=GREY
        )
        places = (
            _spread(inputs, left, width, (INPUT_HEIGHT,))
            | _spread(inner, left + width / 2, width / 2, INNER_HEIGHTS)
            | _spread(outputs, left, width, (OUTPUT_HEIGHT,))
        )
        for link in network.links:
            if link.target in module.neurons or link.source in module.neurons:
                _draw_link(axes, link, places | sink_places, strongest)
        _draw_nodes(axes, network, places)
        left += width + 0.5
    _draw_nodes(axes, network, sink_places)
    if not drawn:
        axes.text(0, 2, "No neuron joins an input to an output.", ha="center")
    keys = [
        Line2D([], [], color=tint, ls=dash, label=kind) for kind, (tint, dash) in STYLES.items()
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    axes.set(xlim=(-0.4, total + 0.4), ylim=(SINK_HEIGHT - 0.4, INPUT_HEIGHT + 0.9))
    axes.set_axis_off()
    return figure


def _rows(network: Network, module: Module) -> tuple[list[int], list[int], list[int]]:
    sources = {link.source for link in network.links if link.target in module.neurons}
    outputs = [neuron for neuron in module.neurons if network.names[neuron].startswith("out")]
    inner = [neuron for neuron in module.neurons if neuron not in outputs]
    return sorted(sources - set(module.neurons)), inner, outputs


def _spread(
    nodes: list[int], left: float, width: float, rows: tuple[float, ...]
) -> dict[int, Place]:
    return {
        node: (left + (index + 0.5) * width / len(nodes), rows[index % len(rows)])
        for index, node in enumerate(nodes)
    }


def _draw_link(axes: Axes, link: Link, places: dict[int, Place], strongest: float) -> None:
    kind = "modulatory" if link.modulates else "excitatory" if link.weight > 0 else "inhibitory"
    tint, dash = STYLES[kind]
    strength = 0.5 if link.modulates else np.sqrt(abs(link.weight) / strongest)
    start, end, bend, shrink = places[link.source], places[link.target], 0.15, NODE_RADIUS
    if link.source == link.target:
        x, y = start
        start, end, bend, shrink = (x + 0.27, y + 0.13), (x + 0.27, y - 0.13), -1.9, 0
    axes.add_patch(
        FancyArrowPatch(
            start,
            end,
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=11,
            shrinkA=shrink,
            shrinkB=shrink,
            color=tint,
            linestyle=dash,
            linewidth=0.3 + 2 * strength,
            alpha=0.35 + 0.6 * strength,
        )
    )


def _draw_nodes(axes: Axes, network: Network, places: dict[int, Place]) -> None:
    for node, place in places.items():
        name, is_neuron = network.names[node], node >= network.numbering.first_neuron
        fill = FILLS.get(name.split()[0], "white") if is_neuron else "white"
        size = 2 * NODE_RADIUS + 4 * (not is_neuron)
        axes.plot(*place, "o" if is_neuron else "s", ms=size, mfc=fill, mec=GREY, zorder=3)
        axes.text(
            *place, plain(name).replace(" ", "\n"), ha="center", va="center", size=7, zorder=4
        )
