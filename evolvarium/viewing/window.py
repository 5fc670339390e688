"""A window that shows frames. Each is its own, so closing one leaves the others working."""

import os
import sys
import weakref
from typing import Any, ClassVar

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.viewing.canvas import Point, pygame

# isort: split
from pygame._sdl2 import video  # the only windows that plain pygame has too

NO_DISPLAY = "There is no display to open a window on."
DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
LONGEST_FRAME = 0.1
TALLEST = 0.88  # of the screen, which leaves room for a title and a task bar
QUIT_KEYS = {"q", "escape"}
CLICKS = pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP


def has_display() -> bool:
    """SDL falls back on an invisible driver in silence; that counts only if it was asked for."""
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return is_visible() or bool(os.environ.get("SDL_VIDEODRIVER"))


def is_visible() -> bool:
    return pygame.display.get_driver() not in ("offscreen", "dummy")


def _on_screen(size: tuple[int, int]) -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    scale = min(1, width / size[0], TALLEST * height / size[1])
    return round(size[0] * scale), round(size[1] * scale)


class Window:
    _all: ClassVar[weakref.WeakSet["Window"]] = weakref.WeakSet()
    _remains: ClassVar[list[Any]] = []  # freeing these could free what now lies in their place

    def __init__(self, title: str) -> None:
        if not has_display():
            raise InputError(NO_DISPLAY)
        self.dismissed = False
        self.seconds_per_frame = 0.0  # as measured, so that playback keeps time on a slow machine
        self.frame_size: tuple[int, int] | None = None
        self.strokes: list[tuple[Point, Point]] = []  # from press to release, in the frame's pixels
        self._pressed_at: Point | None = None
        self._title = title
        self._renderer: Any = None
        self._window: Any = None
        self._clock = pygame.time.Clock()
        self._all.add(self)

    def show(self, frame: Array, frames_per_second: float) -> list[str]:
        """Show an RGB frame, wait until the next is due, and name the keys pressed meanwhile.

        What the mouse did meanwhile is then in `strokes`.
        """
        if self.dismissed:
            return []
        size = (frame.shape[1], frame.shape[0])
        self._forget_lost_windows()
        if self._window is None:
            pygame.display.init()
            self._window = video.Window(self._title, _on_screen(size), resizable=True)
            self._renderer = video.Renderer(self._window, accelerated=0)
        elif self.frame_size and self.frame_size != size:
            self._resize(_on_screen(self.frame_size), _on_screen(size))
        self.frame_size = size
        image = pygame.image.frombuffer(frame.tobytes(), size, "RGB")
        place = image.get_rect().fit(pygame.Rect((0, 0), self._window.size))
        if place.size != size:
            image = pygame.transform.smoothscale(image, place.size)
        self._renderer.draw_color = (*frame[0, 0].tolist(), 255)
        self._renderer.clear()
        video.Texture.from_surface(self._renderer, image).draw(dstrect=place)
        self._renderer.present()
        self.seconds_per_frame = min(self._clock.tick(frames_per_second) / 1000, LONGEST_FRAME)
        return self._read_events(place, size[0] / max(place.width, 1))

    def _resize(self, old: tuple[int, int], new: tuple[int, int]) -> None:
        """About its middle, unless a person has given it another size."""
        if self._window.size == old:
            x, y = self._window.position
            self._window.position = x + int((old[0] - new[0]) / 2), y + int((old[1] - new[1]) / 2)
            self._window.size = new
            pygame.event.pump()

    @classmethod
    def _forget_lost_windows(cls) -> None:
        """Other code's `pygame.quit()` ends every window, and only their titles tell of it."""
        for each in cls._all:
            if each._window is not None and each._window.title != each._title:
                cls._remains.append((each._renderer, each._window))
                each._renderer = each._window = None

    def _read_events(self, place: pygame.Rect, scale: float) -> list[str]:
        keys, self.strokes = [], []
        for event in pygame.event.get():
            window = getattr(event, "window", None)
            if event.type == pygame.WINDOWCLOSE and window is not self._window:
                if window is not None:
                    pygame.event.post(event)
            elif event.type in (pygame.WINDOWCLOSE, pygame.QUIT):
                self.close()
            elif event.type == pygame.KEYDOWN:
                keys.append(pygame.key.name(event.key))
            elif event.type in CLICKS and event.button == pygame.BUTTON_LEFT:
                point = (event.pos[0] - place.x) * scale, (event.pos[1] - place.y) * scale
                if event.type == pygame.MOUSEBUTTONUP and self._pressed_at:
                    self.strokes.append((self._pressed_at, point))
                self._pressed_at = point if event.type == pygame.MOUSEBUTTONDOWN else None
        return keys

    def close(self) -> None:
        self._forget_lost_windows()
        self._renderer = None
        if self._window is not None:
            self._window.destroy()
        self._window, self.dismissed = None, True
