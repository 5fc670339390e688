"""The picture of the carts."""

import itertools
import math
from typing import Any

import numpy as np

from evolvarium.envs.pendulums import physics
from evolvarium.viewing.canvas import (
    ALARM,
    GREY,
    INK,
    MIST,
    PAPER,
    WHITE,
    Canvas,
    Point,
    agent_colour,
    mix,
)

WIDTH = 960
TRACK_Y = 288
CHAIN_LINKS = 18
HOOK = -0.012  # metres above the track
LONGEST_CLICK = 8  # pixels
CAUSES = {
    "wall": "a cart hit the wall",
    "collision": "two carts collided",
    "chain": "a chain was pulled tight",
    "spin": "a pendulum spun too fast",
    "speed": "a cart drove too fast",
}


class PendulumScene:
    def __init__(self, left: float, right: float, pole_length: float, chain_length: float) -> None:
        self._ends, self._pole_length, self._chain_length = (left, right), pole_length, chain_length
        self._middle = (left + right) / 2
        self._scale = min((WIDTH - 120) / (right - left), 215 / pole_length)

    def draw(self, canvas: Canvas, world: Any, carts: Any) -> None:
        self._draw_track(canvas)
        for left, right in itertools.pairwise(carts):
            self._draw_chain(canvas, left.x, right.x)
        for index, cart in enumerate(carts):
            self._draw_cart(canvas, index, cart.x, cart.phi)
        canvas.text(f"time {world.steps * physics.DT:.2f} s", (28, 30), 28)
        canvas.text(f"fitness {world.fitness:.3f}", (WIDTH - 152, 30), 28)
        if world.violation:
            canvas.banner(f"Aborted: {CAUSES[world.violation]}", (WIDTH / 2, 30), ALARM)

    def pushed(self, carts: Any, start: Point, end: Point) -> tuple[int, float]:
        """The pole nearest to where the mouse was pressed, and the sign of its shove.

        A drag pushes it the way that the mouse went, and a click away from the pointer.
        """
        pivots, tips = np.array([self._pole(cart.x, cart.phi) for cart in carts]).swapaxes(0, 1)
        poles = tips - pivots
        along = (((start - pivots) * poles).sum(axis=1) / (poles**2).sum(axis=1)).clip(0, 1)
        towards = pivots + along[:, None] * poles - start
        nearest = int(np.linalg.norm(towards, axis=1).argmin())
        is_drag = math.dist(start, end) > LONGEST_CLICK
        x, y = np.subtract(end, start) if is_drag else towards[nearest]
        return nearest, math.copysign(1, poles[nearest, 0] * y - poles[nearest, 1] * x)

    def _at(self, x: float, height: float) -> Point:
        return WIDTH / 2 + (x - self._middle) * self._scale, TRACK_Y - height * self._scale

    def _pole(self, x: float, phi: float) -> tuple[Point, Point]:
        """Its pivot and its tip."""
        length = self._pole_length
        return self._at(x, 0), self._at(x + length * math.sin(phi), length * math.cos(phi))

    def _draw_track(self, canvas: Canvas) -> None:
        left, right = self._ends
        # A cart's edge touches a wall as its centre passes the end.
        reach = physics.SMALLEST_GAP / 2
        canvas.line(MIST, [self._at(left - reach, 0), self._at(right + reach, 0)], 6)
        for end, outwards in ((left - reach, -1), (right + reach, 1)):
            x, _ = self._at(end, 0)
            canvas.box(INK, (x, TRACK_Y - 46), (x + 14 * outwards, TRACK_Y + 46), rounding=4)

    def _draw_chain(self, canvas: Canvas, left: float, right: float) -> None:
        length = self._chain_length
        tension = min(max((right - left) / length - 0.85, 0) / 0.15, 1)
        colour = mix(GREY, ALARM, tension)
        joints = [self._at(left + x, HOOK + y) for x, y in hanging_chain(right - left, length)]
        thickness = max(self._scale * 0.012, 1)
        links = list(itertools.pairwise(joints))
        for link in links[::2]:
            canvas.line(colour, link, thickness * 1.25)
            canvas.line(PAPER, link, thickness * 0.45)
        for link in links[1::2]:
            canvas.line(colour, link, thickness * 0.5)

    def _draw_cart(self, canvas: Canvas, index: int, x: float, phi: float) -> None:
        half, colour = physics.SMALLEST_GAP / 2, agent_colour(index)
        canvas.box(
            mix(colour, INK, 0.45),
            self._at(x - half, 0.034),
            self._at(x + half, -0.034),
            rounding=4,
        )
        pivot, tip = self._pole(x, phi)
        thickness = max(self._scale * 0.017, 2)
        canvas.line(colour, [pivot, tip], thickness)
        canvas.disc(colour, tip, thickness * 1.7)
        canvas.text(str(index + 1), tip, round(thickness * 3.4), WHITE, "center")
        canvas.disc(WHITE, pivot, thickness * 0.5)


def hanging_chain(span: float, length: float) -> list[Point]:
    """Evenly spaced joints of a catenary from (0, 0) to (span, 0)."""
    span = max(span, 1e-3)
    along = np.linspace(-length / 2, length / 2, CHAIN_LINKS + 1)
    if span >= length * 0.9999:
        return [(span * (0.5 + share), 0.0) for share in along / length]
    # The half span over the radius of curvature, z, solves sinh(z) / z = length / span.
    candidates = np.geomspace(1e-3, 20, 400)
    radius = span / 2 / np.interp(length / span, np.sinh(candidates) / candidates, candidates)
    x = span / 2 + radius * np.arcsinh(along / radius)
    y = np.hypot(radius, along) - math.hypot(radius, length / 2)
    return list(zip(x, y, strict=True))
