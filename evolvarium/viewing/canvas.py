"""Antialiased drawing with pygame, off screen. Coordinates are pixels, with y down.

Only what pygame-ce shares with plain pygame is used, since other packages install that over it.
"""

import itertools
import math
import os
from collections.abc import Sequence
from functools import cache

import numpy as np

from evolvarium.core.arrays import Array

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

type Colour = tuple[int, int, int]
type Point = tuple[float, float]

PAPER, WHITE = (248, 247, 243), (255, 255, 255)
INK, GREY, MIST = (36, 42, 54), (118, 126, 140), (219, 221, 224)
ALARM, GOLD = (205, 48, 48), (240, 180, 30)
SERIES = ((0, 114, 178), (222, 110, 20), (0, 150, 110), (176, 90, 160), (70, 165, 215))
OVERSAMPLING = 2


def agent_colour(agent: int) -> Colour:
    """Return the colour that gauges and plots give an `agent`, given as its index."""
    return SERIES[agent % len(SERIES)]


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


class Canvas:
    """A picture to draw a task on, off screen, with smooth edges.

    A point is (x, y) in pixels, with (0, 0) at the top left. A colour is red, green and blue from
    0 to 255, or a name such as "gold". Later shapes cover earlier ones.
    `canvas.agent_colour(index)` is the colour that gauges and plots give an agent.

    Args:
        width: in pixels. It is kept as `self.width`.
        height: likewise.
        background: a colour; off-white by default.
    """

    agent_colour = staticmethod(agent_colour)

    def __init__(self, width: int, height: int, background: Colour = PAPER) -> None:
        # A font that outlived other code's pygame.quit() would crash, so each canvas has its own.
        pygame.font.init()
        self._font = cache(lambda size: pygame.font.Font(None, size * OVERSAMPLING))
        self.width, self.height = self._size = width, height
        self._surface = pygame.Surface((width * OVERSAMPLING, height * OVERSAMPLING), depth=32)
        self._surface.fill(background)

    def frame(self) -> Array:
        """Return the picture as an array [height, width, 3] of uint8, which a `Scene` returns."""
        smooth = pygame.transform.smoothscale(self._surface, self._size)
        pixels = np.frombuffer(pygame.image.tobytes(smooth, "RGB"), np.uint8)
        return pixels.reshape(self._size[1], self._size[0], 3).copy()

    def box(self, colour: Colour, corner: Point, opposite: Point, rounding: float = 0) -> None:
        """Fill a rectangle with `colour`, from a `corner` to the `opposite` one.

        `rounding` is the radius of its corners.
        """
        (left, right), (top, bottom) = (
            sorted(round(value * OVERSAMPLING) for value in axis)
            for axis in zip(corner, opposite, strict=True)
        )
        area = (left, top, right - left, bottom - top)
        pygame.draw.rect(self._surface, colour, area, border_radius=round(rounding * OVERSAMPLING))

    def disc(self, colour: Colour, centre: Point, radius: float) -> None:
        """Fill a circle of this `centre` and `radius` with `colour`."""
        pygame.draw.circle(self._surface, colour, _scaled(centre), float(radius) * OVERSAMPLING)

    def polygon(self, colour: Colour, corners: Sequence[Point], opacity: float = 1.0) -> None:
        """Fill the shape of three or more `corners` with `colour`, at an `opacity` from 0 to 1."""
        scaled = [_scaled(corner) for corner in corners]
        if opacity == 1:
            pygame.draw.polygon(self._surface, colour, scaled)
            return
        (left, top), (right, bottom) = np.min(scaled, axis=0), np.max(scaled, axis=0)
        film = pygame.Surface((right - left + 1, bottom - top + 1), pygame.SRCALPHA)
        inside = [(x - left, y - top) for x, y in scaled]
        pygame.draw.polygon(film, (*pygame.Color(colour)[:3], round(255 * opacity)), inside)
        self._surface.blit(film, (left, top))

    def line(self, colour: Colour, points: Sequence[Point], width: float = 1.0) -> None:
        """Draw a line of this `colour` and `width` through the `points`."""
        if width <= 1:
            if len(points) > 1:
                scaled = [_scaled(point) for point in points]
                pygame.draw.lines(self._surface, colour, False, scaled, OVERSAMPLING)
            return
        for (x0, y0), (x1, y1) in itertools.pairwise(points):
            reach = width / 2 / (math.hypot(x1 - x0, y1 - y0) or 1)
            dx, dy = (y1 - y0) * reach, (x0 - x1) * reach
            self.polygon(
                colour,
                [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)],
            )
        for point in points:
            self.disc(colour, point, width / 2)

    def text(
        self, words: str, at: Point, size: int = 22, colour: Colour = INK, anchor: str = "midleft"
    ) -> None:
        """Write one line.

        Args:
            words: the text.
            at: where its `anchor` goes.
            size: the font's, in pixels.
            colour: nearly black by default.
            anchor: "topleft", "midtop", "topright", "midleft", "center", "midright", "bottomleft",
                "midbottom" or "bottomright".
        """
        image = self._font(size).render(str(words), True, colour)
        self._surface.blit(image, image.get_rect(**{anchor: _scaled(at)}))

    def text_width(self, words: str, size: int = 22) -> float:
        """Return the width in pixels that `text` gives these `words` at this `size`."""
        return self._font(size).size(words)[0] / OVERSAMPLING

    def banner(self, words: str, centre: Point, colour: Colour) -> None:
        """Write `words` in white on a rounded label of this `colour`, around `centre`."""
        half_width = self.text_width(words, 24) / 2 + 16
        x, y = centre
        self.box(colour, (x - half_width, y - 17), (x + half_width, y + 17), rounding=17)
        self.text(words, centre, 24, WHITE, "center")


def _scaled(point: Point) -> Point:
    return float(point[0]) * OVERSAMPLING, float(point[1]) * OVERSAMPLING
