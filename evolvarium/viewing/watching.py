"""`watch`: an episode in a window, under a person's control, or in a notebook."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.notebook import display, html_image, in_notebook
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task
from evolvarium.training.champion import Location
from evolvarium.viewing.playback import FASTEST, SLOWEST, Playback
from evolvarium.viewing.recording import animation
from evolvarium.viewing.window import NO_DISPLAY, QUIT_KEYS, Window, has_display, is_visible

FRAME_RATE = 50
KEYS = "space: pause", "up, down: speed", "right: step", "r: restart", "q: quit"


class Player:
    def __init__(
        self, window: Window, playback: Playback, speed: float, more_keys: Sequence[str] = ()
    ) -> None:
        self._window, self._playback, self._speed, self._paused = window, playback, speed, False
        rows = [playback.task.disturbance_keys, *more_keys], KEYS
        self._hints = ["     ".join(filter(None, row)) for row in rows if any(row)]

    @property
    def is_open(self) -> bool:
        """Nobody could close an invisible window, so that one closes when the episode ends."""
        return not self._window.dismissed and (self._playback.world.running or is_visible())

    def next_frame(self) -> list[str]:
        """Returns the keys that were pressed."""
        playback = self._playback
        status = f"speed {self._speed:g}x" if playback.world.running else "the end"
        frame = playback.frame("paused" if self._paused else status, self._hints)
        keys = self._window.show(frame, FRAME_RATE)
        for key in keys:
            self._obey(key)
        for stroke in self._window.strokes:
            playback.drag(*stroke)
        if not self._paused:
            playback.play(self._speed * self._window.seconds_per_frame)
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
            case _ if key in QUIT_KEYS:
                self._window.close()
            case _ if self._playback.world.running:
                self._playback.task.disturb(self._playback.world, key)


def watch(
    policy: Policy | Location,
    task: str | Task | None = None,
    *,
    seed: int = 0,
    speed: float | None = None,
    seconds: float | None = None,
    inline: bool | None = None,
    **task_options: Any,
) -> float:
    """Play an episode, with the controller's live state: in a window, or in a notebook's cell.

    Args:
        policy: an object with `reset()` and `act(observation)`, or anything that `load` takes.
        task: a task or its name; by default the one that the policy was trained on.
        seed: picks the episode, as for `evaluate`.
        speed: 1 is real time; by default the task's own.
        seconds: the longest that a notebook's animation plays; 12 by default, and 60 at most.
        inline: False opens a window from a notebook too.
        **task_options: the task's options.

    Returns:
        The episode's fitness, up to when the window was closed, or all of it in a notebook.

    Raises:
        InputError: the task cannot be drawn, an argument does not apply, or there is no display.
    """
    if inline and not in_notebook():
        raise InputError("inline=True needs a notebook. Elsewhere, record() saves a GIF.")
    inline = in_notebook() if inline is None else inline
    if seconds is not None and not inline:
        raise InputError("seconds applies in a notebook. A window plays until it is closed.")
    playback = Playback(policy, task, seed, task_options)
    pace = playback.pace(speed, seconds)
    if inline:
        title = f"{playback.name} on {playback.task.name}"
        display(html_image(animation(playback, pace, finish=True), "gif", title), title)
    else:
        with closing(playback.world):
            _play_in_a_window(playback, pace.speed)
    return float(playback.info["fitness"])


def _play_in_a_window(playback: Playback, speed: float) -> None:
    if not has_display():
        raise InputError(f"{NO_DISPLAY} Record a GIF instead, with --record FILE.gif or record().")
    with closing(Window(f"Evolvarium: {playback.task.name}")) as window:
        player = Player(window, playback, speed)
        while player.is_open:
            player.next_frame()
