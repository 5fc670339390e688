"""The look that all figures share. None uses pyplot, so no window or backend is touched."""

import io
from contextlib import AbstractContextManager
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, GREY, MIST = "#242a36", "#767e8c", "#e4e6ea"
COLOURS = (
    "#0072b2", "#de6e14", "#00966e", "#b05aa0", "#46a5d7", "#c9a000", "#cd3030", "#5a6270",
    "#7a4b1e", "#5b4bd0", "#7fae2a", "#e07a9a",
)  # fmt: skip
TRUE_TYPE = 42  # publishers refuse matplotlib's usual Type 3 fonts


def _with_true_type() -> AbstractContextManager[None]:
    return matplotlib.rc_context({"pdf.fonttype": TRUE_TYPE, "ps.fonttype": TRUE_TYPE})


class PaperFigure(Figure):
    """A figure whose files are fit for a publisher, whoever saves it."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _with_true_type():
            super().savefig(*arguments, **options)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def blank_figure(width: float, height: float, *grid: int, **sharing: Any) -> tuple[Figure, Any]:
    """With its axes, as `Figure.subplots` gives them. The size is in inches."""
    figure = PaperFigure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(*grid, **sharing)


def plain(name: str) -> str:
    """A user's name for a part, kept from being read as mathematics."""
    return name.replace("$", r"\$")


def tidy(axes: Axes, grid: Literal["x", "y"] = "y") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=grid, color=MIST, linewidth=0.8)
    axes.set_axisbelow(True)


def rendered(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    with _with_true_type():  # a user's own analysis gives a plain figure
        figure.savefig(content, format=file_format, dpi=140)
    return content.getvalue()
