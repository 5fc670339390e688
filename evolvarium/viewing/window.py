"""A window that shows frames. Each is its own, so closing one leaves the others working."""

import os
import sys
import weakref
from typing import Any, ClassVar

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.viewing.canvas import pygame

# isort: split
from pygame._sdl2 import video  # the only windows that plain pygame has too

NO_DISPLAY = "There is no display to open a window on."
DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
LONGEST_FRAME = 0.1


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


class Window:
    _all: ClassVar[weakref.WeakSet["Window"]] = weakref.WeakSet()
    _remains: ClassVar[list[Any]] = []  # freeing these could free what now lies in their place

    def __init__(self, title: str) -> None:
        if not has_display():
            raise InputError(NO_DISPLAY)
        self.dismissed = False
        self.seconds_per_frame = 0.0  # as measured, so that playback keeps time on a slow machine
        self._title = title
        self._renderer: Any = None
        self._window: Any = None
        self._clock = pygame.time.Clock()
        self._all.add(self)

    def show(self, frame: Array, frames_per_second: float) -> list[str]:
        """Show an RGB frame, wait until the next is due, and name the keys pressed meanwhile."""
        if self.dismissed:
            return []
        size = (frame.shape[1], frame.shape[0])
        self._forget_lost_windows()
        if self._window is None:
            pygame.display.init()
            self._window = video.Window(self._title, size, resizable=True)
            self._renderer = video.Renderer(self._window, accelerated=0)
        image = pygame.image.frombuffer(frame.tobytes(), size, "RGB")
        place = image.get_rect().fit(pygame.Rect((0, 0), self._window.size))
        if place.size != size:
            image = pygame.transform.smoothscale(image, place.size)
        self._renderer.draw_color = (*frame[0, 0].tolist(), 255)
        self._renderer.clear()
        video.Texture.from_surface(self._renderer, image).draw(dstrect=place)
        self._renderer.present()
        self.seconds_per_frame = min(self._clock.tick(frames_per_second) / 1000, LONGEST_FRAME)
        return self._keys()

    @classmethod
    def _forget_lost_windows(cls) -> None:
        """Other code's `pygame.quit()` ends every window, and only their titles tell of it."""
        for each in cls._all:
            if each._window is not None and each._window.title != each._title:
                cls._remains.append((each._renderer, each._window))
                each._renderer = each._window = None

    def _keys(self) -> list[str]:
        keys = []
        for event in pygame.event.get():
            window = getattr(event, "window", None)
            if event.type == pygame.WINDOWCLOSE and window is not self._window:
                if window is not None:
                    pygame.event.post(event)
            elif event.type in (pygame.WINDOWCLOSE, pygame.QUIT):
                self.close()
            elif event.type == pygame.KEYDOWN:
                keys.append(pygame.key.name(event.key))
        return keys

    def close(self) -> None:
        self._forget_lost_windows()
        self._renderer = None
        if self._window is not None:
            self._window.destroy()
        self._window, self.dismissed = None, True
