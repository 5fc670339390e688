"""`record`: an episode as a GIF."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task
from evolvarium.training.champion import Location
from evolvarium.training.files import write_atomically
from evolvarium.viewing.playback import Pace, Playback

GIF_RATE, GIF_WIDTH = 20, 720  # frames a second, and pixels
LAST_FRAME_MILLISECONDS = 1500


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
    """Save the start of an episode as a GIF. It needs no display.

    Args:
        policy: an object with `reset()` and `act(observation)`, or anything that `load` takes.
        path: a file whose name ends in .gif. One that exists is replaced.
        task: a task or its name; by default the one that the policy was trained on.
        seed: picks the episode, as for `evaluate`.
        speed: 1 is real time; by default the task's own.
        seconds: the longest that it plays, up to 60.
        **task_options: such as `n_agents`.

    Raises:
        InputError: the task cannot be drawn, or an argument is wrong.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() != ".gif":
        raise InputError(f"A recording's name must end in .gif, unlike '{path.name}'.")
    playback = Playback(policy, task, seed, task_options)
    write_atomically(path, animation(playback, playback.pace(speed, seconds)))


def animation(
    playback: Playback, pace: Pace, width: int = GIF_WIDTH, finish: bool = False
) -> bytes:
    """With `finish`, the rest of the episode is then played unseen."""
    frames = []
    for _ in range(max(round(pace.seconds * GIF_RATE), 1)):
        image = Image.fromarray(playback.frame(f"speed {pace.speed:g}x"))
        image.thumbnail((width, image.height), Image.Resampling.BOX)
        frames.append(image.quantize(128, Image.Quantize.FASTOCTREE))
        if not playback.world.running:
            break
        playback.play(pace.speed / GIF_RATE)
    while finish and playback.world.running:
        playback.step()
    playback.world.close()
    durations = [1000 // GIF_RATE] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    content = io.BytesIO()
    frames[0].save(
        content, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return content.getvalue()
