"""A window that shows frames. Each is its own, so closing one leaves the others working."""

import os
import sys

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.viewing.canvas import pygame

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
    def __init__(self, title: str) -> None:
        if not has_display():
            raise InputError(NO_DISPLAY)
        self.dismissed = False
        self.seconds_per_frame = 0.0  # as measured, so that playback keeps time on a slow machine
        self._title = title
        self._window: pygame.Window | None = None
        self._clock = pygame.time.Clock()

    def show(self, frame: Array, frames_per_second: float) -> list[str]:
        """Show an RGB frame, wait until the next is due, and name the keys pressed meanwhile."""
        if self.dismissed:
            return []
        size = (frame.shape[1], frame.shape[0])
        if self._window is None or not pygame.display.get_init():
            pygame.display.init()
            self._window = pygame.Window(self._title, size, resizable=True)
        image = pygame.image.frombuffer(frame.tobytes(), size, "RGB")
        screen = self._window.get_surface()
        place = image.get_rect().fit(screen.get_rect())
        if place.size != size:
            image = pygame.transform.smoothscale(image, place.size)
        screen.fill(frame[0, 0].tolist())
        screen.blit(image, place)
        self._window.flip()
        self.seconds_per_frame = min(self._clock.tick(frames_per_second) / 1000, LONGEST_FRAME)
        return self._keys()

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
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window, self.dismissed = None, True
