"""One episode, drawn with the controller's live state."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from evolvarium.controllers.compiled import CompiledController
from evolvarium.core.arrays import Array
from evolvarium.core.offers import offered
from evolvarium.core.options import Named, Options
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.envs.adapters.viewer import scene_of
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.simulation.rollout import reset_policy
from evolvarium.training.champion import Location, TrainedPolicy
from evolvarium.training.evaluation import as_policy, controller_of, task_for
from evolvarium.viewing.canvas import Point
from evolvarium.viewing.dashboard import Dashboard

SLOWEST, FASTEST = 1 / 64, 256


class Pace(Options):
    speed: float = Field(ge=SLOWEST, le=FASTEST)
    seconds: float = Field(12, gt=0, le=60)


def _kind_of(policy: Policy) -> type:
    """The method or the controller that made a policy, or else its own class."""
    if isinstance(policy, TrainedPolicy):
        return type(policy.settings.method)
    if isinstance(policy, KernelPolicy) and isinstance(policy.architecture, CompiledController):
        return type(policy.architecture.controller)
    return type(policy)


class Playback:
    def __init__(
        self, policy: Policy | Location, task: str | Task | None, seed: int, options: dict[str, Any]
    ) -> None:
        policy = as_policy(policy)
        self.task = task_for([policy], task, options)
        if not isinstance(task, Task):
            self.task = self.task.on_reference_engine().replace(**options)
        self._policy = controller_of(policy)
        kind = _kind_of(policy)
        self.name = kind.name if issubclass(kind, Named) else kind.__name__
        self._summary = inspect.cleandoc(kind.__doc__ or "").partition("\n")[0]
        self._scene_size = 0, 0
        self._episode_set = checked_seed(seed)
        self.world = self.task.world()
        self.restart()

    def pace(self, speed: float | None, seconds: float | None = None) -> Pace:
        """What is not given is the task's usual speed, or a recording's usual length."""
        length = {} if seconds is None else {"seconds": seconds}
        return Pace(speed=self.task.playback_speed if speed is None else speed, **length)

    def next_episode(self) -> None:
        self._episode_set += 1
        self.restart()

    def restart(self) -> None:
        (seed, *_), (start, *_) = self.task.episodes_for(Purpose.TRAINING, self._episode_set)
        self._scene = scene_of(self.task)
        reset_policy(self._policy, self.task, int(seed))
        self._observation, self.info = self.world.reset(int(seed), start)
        self._dashboard = Dashboard(self.name, self._summary)
        self._steps_owed = 0.0
        self.step()  # the policy has a state to show only once it has acted

    def step(self) -> None:
        if self.world.running:
            action = self._policy.act(self._observation)
            self._observation, _, _, _, self.info = self.world.step(action)
            self._dashboard.note(offered(self._policy, "state"))

    def play(self, seconds: float) -> None:
        self._steps_owed += seconds * self.task.steps_per_second
        while self._steps_owed >= 1 and self.world.running:
            self._steps_owed -= 1
            self.step()

    def drag(self, start: Point, end: Point) -> None:
        """Hand the task a stroke of the mouse that began in its scene."""
        width, height = self._scene_size
        if self.world.running and 0 <= start[0] < width and 0 <= start[1] < height:
            self.task.disturb_by_mouse(self.world, start, end)

    def frame(self, status: str, hints: Sequence[str] = ()) -> Array:
        scene = self._scene.draw(self.world.snapshot())
        self._scene_size = scene.shape[1], scene.shape[0]
        return np.vstack([scene, self._dashboard.draw(scene.shape[1], status, hints)])
