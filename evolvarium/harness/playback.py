"""`watch` and `record`: one episode, drawn with the controller's live state."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import Field

from evolvarium.core.errors import InputError
from evolvarium.core.lanes import Array
from evolvarium.core.options import Options
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.core.window import NO_DISPLAY, Window, has_display, is_visible
from evolvarium.envs.viewer import scene_of
from evolvarium.harness.champion import Location, live_state
from evolvarium.harness.dashboard import Dashboard
from evolvarium.harness.evaluation import as_policy, controller_of, task_for
from evolvarium.harness.files import write_atomically
from evolvarium.harness.rollout import reset_policy

WINDOW_RATE, GIF_RATE = 50, 20  # frames a second
SLOWEST, FASTEST = 1 / 64, 256
GIF_WIDTH = 720
LAST_FRAME_MILLISECONDS = 1500
KEYS = "space: pause    up, down: speed    right: step    r: restart    q: quit"


class Pace(Options):
    speed: float = Field(ge=SLOWEST, le=FASTEST)
    seconds: float = Field(12, gt=0, le=60)


class Playback:
    def __init__(
        self, policy: Policy | Location, task: str | Task | None, seed: int, options: dict[str, Any]
    ) -> None:
        policy = as_policy(policy)
        self.task = task_for([policy], task, options)
        if not isinstance(task, Task):
            self.task = self.task.on_reference_engine().but(**options)
        self._policy = controller_of(policy)
        seeds, starts = self.task.episodes_for(Purpose.TRAINING, checked_seed(seed))
        self._seed, self._start = int(seeds[0]), starts[0]
        self.world = self.task.world()
        self.restart()

    def restart(self) -> None:
        self._scene = scene_of(self.task)
        reset_policy(self._policy, self.task, self._seed)
        self._observation, self.info = self.world.reset(self._seed, self._start)
        self._dashboard = Dashboard(self._scene.draw(self.world.snapshot()).shape[1])
        self._steps_owed = 0.0
        self.step()  # the policy has a state to show only once it has acted

    def step(self) -> None:
        if self.world.running:
            action = self._policy.act(self._observation)
            self._observation, _, _, _, self.info = self.world.step(action)
            self._dashboard.note(live_state(self._policy))

    def play(self, seconds: float) -> None:
        self._steps_owed += seconds * self.task.steps_per_second
        while self._steps_owed >= 1 and self.world.running:
            self._steps_owed -= 1
            self.step()

    def frame(self, status: str, hint: str = "") -> Array:
        return np.vstack(
            [self._scene.draw(self.world.snapshot()), self._dashboard.draw(status, hint)]
        )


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
    speed = Pace(speed=playback.task.playback_speed if speed is None else speed).speed
    if not has_display():
        raise InputError(f"{NO_DISPLAY} Record a GIF instead, with --record FILE.gif or record().")
    window, paused = Window(f"Evolvarium: {playback.task.name}"), False
    try:
        # Nobody could close an invisible window, so that one closes when the episode ends.
        while not window.dismissed and (playback.world.running or is_visible()):
            status = (
                "paused" if paused else f"speed {speed:g}x" if playback.world.running else "the end"
            )
            for key in window.show(playback.frame(status, KEYS), WINDOW_RATE):
                match key:
                    case "space":
                        paused = not paused
                    case "up" | "+" | "=":
                        speed = min(speed * 2, FASTEST)
                    case "down" | "-":
                        speed = max(speed / 2, SLOWEST)
                    case "right":
                        paused = True
                        playback.step()
                    case "r":
                        playback.restart()
                    case "q" | "escape":
                        window.close()
            if not paused:
                playback.play(speed * window.seconds_per_frame)
    finally:
        window.close()
        playback.world.close()
    return float(playback.info["fitness"])


def record(
    policy: Policy | Location,
    path: Location,
    task: str | Task | None = None,
    *,
    seed: int = 0,
    speed: float | None = None,
    seconds: float = 12,
    **task_options: Any,
) -> None:
    """Save the start of an episode as a GIF that plays for at most `seconds`."""
    path = Path(path).expanduser()
    if path.suffix.lower() != ".gif":
        raise InputError(f"A recording's name must end in .gif, unlike '{path.name}'.")
    playback = Playback(policy, task, seed, task_options)
    pace = Pace(speed=playback.task.playback_speed if speed is None else speed, seconds=seconds)
    write_atomically(path, animation(playback, pace))


def animation(playback: Playback, pace: Pace, width: int = GIF_WIDTH) -> bytes:
    frames = []
    for _ in range(max(round(pace.seconds * GIF_RATE), 1)):
        image = Image.fromarray(playback.frame(f"speed {pace.speed:g}x"))
        image.thumbnail((width, image.height), Image.Resampling.BOX)
        frames.append(image.quantize(128, Image.Quantize.FASTOCTREE))
        if not playback.world.running:
            break
        playback.play(pace.speed / GIF_RATE)
    playback.world.close()
    durations = [1000 // GIF_RATE] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    content = io.BytesIO()
    frames[0].save(
        content, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return content.getvalue()
