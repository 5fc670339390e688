"""The look that all figures share. None uses pyplot, so no window or backend is touched."""

import io
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = (
    "#0072b2", "#de6e14", "#00966e", "#b05aa0", "#46a5d7", "#c9a000", "#cd3030", "#5a6270",
    "#7a4b1e", "#5b4bd0", "#7fae2a", "#e07a9a",
)  # fmt: skip


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def tidy(axes: Axes, grid: Literal["x", "y"] = "y") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=grid, color="#e4e6ea", linewidth=0.8)
    axes.set_axisbelow(True)


def rendered(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=file_format, dpi=140)
    return content.getvalue()
