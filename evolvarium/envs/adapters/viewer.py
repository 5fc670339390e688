"""An environment's `render_mode`."""

import warnings
from typing import TYPE_CHECKING, Any

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.task import Scene, Task
from evolvarium.core.transitions import Snapshot

if TYPE_CHECKING:
    from evolvarium.viewing.window import Window

RENDER_MODES = ["human", "rgb_array"]


class Viewer:
    """Loads pygame only when it first draws."""

    def __init__(self, task: Task, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise InputError(unknown("render_mode", mode, RENDER_MODES))
        self._task, self._mode = task, mode
        self._scene: Scene | None = None
        self._window: Window | None = None
        self._warned = False

    def render(self, snapshot: Snapshot) -> Array | None:
        if self._mode is None:
            return None
        self._scene = self._scene or scene_of(self._task)
        if self._mode == "rgb_array":
            return self._scene.draw(snapshot)
        if self._window is None and not self._warned:
            self._open_window()
        if self._window is not None and not self._window.dismissed:
            self._window.show(self._scene.draw(snapshot), self._task.steps_per_second)
        return None

    def _open_window(self) -> None:
        from evolvarium.viewing.window import Window

        try:
            self._window = Window(f"Evolvarium: {self._task.name}")
        except InputError as error:
            # No error, because Gymnasium's `check_env` tries every mode, on servers too.
            warnings.warn(f"{error} Use render_mode='rgb_array' to get frames.", stacklevel=2)
            self._warned = True

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}


def scene_of(task: Task) -> Scene:
    scene = task.scene()
    if scene is None:
        raise InputError(f"The task '{task.name}' has no scene, so it cannot be drawn.")
    return scene
