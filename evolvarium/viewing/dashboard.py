"""The panel under a scene that names a controller and shows its live state."""

import itertools
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.policy import Gauge
from evolvarium.viewing.canvas import (
    ALARM,
    GREY,
    INK,
    MIST,
    WHITE,
    Canvas,
    Colour,
    agent_colour,
    mix,
)

MARGIN = 28
NAME_HEIGHT, TITLE_HEIGHT, HINT_HEIGHT, BOTTOM_MARGIN = 38, 30, 24, 8
GAUGE_HEIGHT = 120
NARROWEST_CELL = 150
MOST_ROWS = MOST_GAUGES = 3
REMEMBERED_STEPS = 200


class Dashboard:
    """Each value is a bar for now, beside a trace of its recent steps."""

    def __init__(self, name: str, summary: str) -> None:
        self._name, self._summary = name, summary
        self._recent: deque[dict[str, Gauge]] = deque(maxlen=REMEMBERED_STEPS)

    def note(self, state: dict[str, Gauge]) -> None:
        self._recent.append(dict(itertools.islice(state.items(), MOST_GAUGES)))

    def draw(self, width: int, status: str, hints: Sequence[str]) -> Array:
        state = self._recent[-1] if self._recent else {}
        tops = [NAME_HEIGHT + at * (TITLE_HEIGHT + GAUGE_HEIGHT) for at in range(len(state) + 1)]
        canvas = Canvas(width, tops[-1] + len(hints) * HINT_HEIGHT + BOTTOM_MARGIN, WHITE)
        canvas.line(MIST, [(0, 0), (width, 0)])
        self._draw_name(canvas, status)
        for name, top in zip(state, tops, strict=False):
            self._draw_gauge(canvas, name, top)
        for row, hint in enumerate(hints):
            canvas.text(hint, (MARGIN, tops[-1] + (row + 0.6) * HINT_HEIGHT), 20, GREY)
        return canvas.frame()

    def _draw_name(self, canvas: Canvas, status: str) -> None:
        y, right = NAME_HEIGHT * 0.6, canvas.width - MARGIN
        canvas.text(self._name, (MARGIN, y), 30)
        canvas.text(self._summary, (MARGIN + canvas.text_width(self._name, 30) + 14, y), 20, GREY)
        left = right - canvas.text_width(status, 20) - 14
        canvas.box(WHITE, (left, 2), (canvas.width, NAME_HEIGHT))  # over a summary that is too long
        canvas.text(status, (right, y), 20, anchor="midright")

    def _draw_gauge(self, canvas: Canvas, name: str, top: float) -> None:
        gauge = Gauge.over_time([state[name] for state in self._recent])
        now = gauge.values[-1]
        cells = list(np.ndindex(now.shape))
        most_columns = max((canvas.width - 2 * MARGIN) // NARROWEST_CELL, 1)
        shown = cells[: most_columns * MOST_ROWS]
        title = f"{name} ({gauge.low:g} to {gauge.high:g})"
        if len(shown) < len(cells):
            title += f", the first {len(shown)} of {len(cells)}"
        canvas.text(title, (MARGIN, top + TITLE_HEIGHT / 2 + 3), 22)
        rows = max(math.ceil(len(shown) / most_columns), 1)
        columns = max(math.ceil(len(shown) / rows), 1)
        width, height = (canvas.width - 2 * MARGIN + 12) / columns, GAUGE_HEIGHT / rows
        span = gauge.high - gauge.low
        shares = np.nan_to_num((gauge.values - gauge.low) / span).clip(0, 1)
        zero = min(max(-gauge.low / span, 0), 1)
        for index, (agent, column) in enumerate(shown):
            row, place = divmod(index, columns)
            left, upper = MARGIN + place * width, top + TITLE_HEIGHT + row * height
            label = gauge.labels[column]
            canvas.text(f"{agent + 1}: " * (len(now) > 1) + label, (left, upper + 8), 17, GREY)
            area = (left, upper + 17, left + width - 12, upper + height - 4)
            canvas.text(f"{now[agent, column]:z.2f}", (area[2], upper + 8), 17, INK, "midright")
            _draw_trace(canvas, agent_colour(agent), area, shares[:, agent, column], zero)


def _draw_trace(
    canvas: Canvas, colour: Colour, area: tuple[float, ...], shares: Array, zero: float
) -> None:
    left, top, right, bottom = area
    bar = right - 12
    canvas.box(mix(WHITE, MIST, 0.5), (left, top), (bar - 3, bottom), rounding=3)
    canvas.box(mix(WHITE, MIST, 0.5), (bar, top), (right, bottom), rounding=3)
    heights = bottom - shares * (bottom - top)
    baseline = bottom - zero * (bottom - top)
    canvas.line(MIST, [(left, baseline), (bar - 3, baseline)])
    canvas.box(colour if shares[-1] >= zero else ALARM, (bar, baseline), (right, heights[-1]))
    steps = min(REMEMBERED_STEPS, int((bar - left) / 3))
    places = np.linspace(left + 2, bar - 5, steps)[-len(shares) :]
    canvas.line(colour, list(zip(places, heights[-steps:], strict=True)))
