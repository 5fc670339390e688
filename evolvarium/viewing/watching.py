"""`watch`: an episode in a window, under the keyboard's control."""

from typing import Any, Self

from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task
from evolvarium.training.champion import Location
from evolvarium.viewing.playback import FASTEST, SLOWEST, Pace, Playback
from evolvarium.viewing.window import NO_DISPLAY, Window, has_display, is_visible

FRAME_RATE = 50
KEYS = "space: pause", "up, down: speed", "right: step", "r: restart", "q: quit"


class Player:
    def __init__(self, playback: Playback, speed: float | None, *more_keys: str) -> None:
        task = playback.task
        self._speed = Pace(speed=task.playback_speed if speed is None else speed).speed
        if not has_display():
            raise InputError(
                f"{NO_DISPLAY} Record a GIF instead, with --record FILE.gif or record()."
            )
        self._playback, self._paused = playback, False
        self._hint = "    ".join(filter(None, (task.disturbance_keys, *more_keys, *KEYS)))
        self.window = Window(f"Evolvarium: {task.name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.window.close()
        self._playback.world.close()

    @property
    def is_open(self) -> bool:
        """Nobody could close an invisible window, so that one closes when the episode ends."""
        return not self.window.dismissed and (self._playback.world.running or is_visible())

    def next_frame(self) -> list[str]:
        """Returns the keys that were pressed."""
        playback = self._playback
        status = f"speed {self._speed:g}x" if playback.world.running else "the end"
        frame = playback.frame("paused" if self._paused else status, self._hint)
        keys = self.window.show(frame, FRAME_RATE)
        for key in keys:
            self._obey(key)
        if not self._paused:
            playback.play(self._speed * self.window.seconds_per_frame)
        return keys

    def _obey(self, key: str) -> None:
        match key:
            case "space":
                self._paused = not self._paused
            case "up" | "+" | "=":
                self._speed = min(self._speed * 2, FASTEST)
            case "down" | "-":
                self._speed = max(self._speed / 2, SLOWEST)
            case "right":
                self._paused = True
                self._playback.step()
            case "r":
                self._playback.restart()
            case "q" | "escape":
                self.window.close()
            case _ if self._playback.world.running:
                self._playback.task.disturb(self._playback.world, key)


def watch(
    policy: Policy | Location,
    task: str | Task | None = None,
    *,
    seed: int = 0,
    speed: float | None = None,
    **task_options: Any,
) -> float:
    """Play an episode in a window until that is closed, and return its fitness so far."""
    playback = Playback(policy, task, seed, task_options)
    with Player(playback, speed) as player:
        while player.is_open:
            player.next_frame()
    return float(playback.info["fitness"])
